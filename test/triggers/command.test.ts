import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { encryptVault } from '../../shared/formats/vault.ts';
import { project } from '../support/cli.ts';

const files = {
  'drover.yml': `
schedules:
  drift: {schedule: rate(1 day), playbook: mark.yml, inventory: hosts, check: true}
remediations:
  mark: {events: {source: [app]}, hostPath: detail.host, playbook: mark.yml, inventory: hosts, vars: {note: fixed}}
  judge: {events: {source: [app]}, hostPath: detail.host, playbook: judge.yml, inventory: hosts}
  send: {events: {source: [app]}, hostPath: detail.host, inventory: hosts, upload: {content: hello, destination: sent}}
`,
  hosts: 'a ansible_connection=local\nb ansible_connection=local\n',
  'mark.yml': `
- hosts: all
  gather_facts: false
  tasks:
    - copy: {content: "{{ note | default('') }} {{ drover_event.detail.text | default('') }}", dest: "{{ inventory_hostname }}.mark"}
`,
  'judge.yml': '- {hosts: all, gather_facts: false, tasks: [assert: {that: "{{ drover_event.detail.text }}"}]}',
  'event.json': JSON.stringify({ id: '1', detail: { host: 'b', text: '{{ 6 * 7 }}' } }),
  'code.json': JSON.stringify({ id: '2', detail: { host: 'b', text: '6 * 7 == 42' } }),
};
const marks = ({ cwd }) => readdirSync(cwd).filter((name) => name.endsWith('.mark'));

for (const stack of [undefined, []]) {
  test(`a remediation runs on the event's host only, with its text as text, ${stack ? 'on a stack' : 'embedded'}`, async () => {
    const place = project(files);
    const { status, stdout, stderr } = await place.drover(['trigger', 'mark', '--event', 'event.json'], { stack });
    assert.equal(status, 0, stdout + stderr);
    assert.deepEqual(marks(place), ['b.mark']);
    assert.equal(readFileSync(join(place.cwd, 'b.mark'), 'utf8'), 'fixed {{ 6 * 7 }}');
  });
}

test('a rehearsal uses nothing up, and suppressed events are shown with their reasons', async () => {
  const { drover } = project(files);
  const fire = async (...args) => (await drover(['trigger', 'mark', '--event', ...args])).stdout;
  assert.match(await fire('event.json', '--check'), /changed=1/);
  assert.match(await fire('event.json'), /changed=1/);
  assert.match(await fire('event.json'), /Suppressed.*duplicate/);
  assert.match(await fire('code.json'), /Suppressed.*cooldown/);
  assert.match(
    (await drover(['trigger', '--history'])).stdout,
    /suppressed {2}cooldown.*\n.*duplicate.*\n.*started \S+ on b\n/,
  );
});

test("an event's text is never evaluated as a condition", async () => {
  const { status, stdout } = await project(files).drover(['trigger', 'judge', '--event', 'code.json']);
  assert.equal(status, 2);
  assert.match(stdout, /untrusted/);
});

test('a check-only schedule changes nothing, and an upload is sent', async () => {
  const place = project(files);
  assert.equal((await place.drover(['trigger', 'drift'])).stdout.match(/changed=1/g)?.length, 2);
  assert.deepEqual(marks(place), []);
  await place.drover(['trigger', 'send', '--event', 'event.json']);
  assert.equal(readFileSync(join(place.cwd, 'sent'), 'utf8'), 'hello');
});

test('a wrong name and a wrong event are refused', async () => {
  const { drover } = project(files);
  assert.match((await drover(['trigger', 'marc'])).stderr, /no trigger "marc".*\n.*drift, mark/);
  assert.match((await drover(['trigger', 'mark', '--event', 'hosts'])).stderr, /hosts: .*JSON/);
});

test("a manifest is applied to the event's host only", async () => {
  const place = project({
    ...files,
    'drover.yml':
      'remediations:\n  fix: {events: {source: [app]}, hostPath: detail.host, manifest: site.pp, inventory: hosts}',
  });
  place.write('site.pp', `file { "${place.cwd}/\${trusted['certname']}.mark": content => 'x' }`);
  const { status, stdout, stderr } = await place.drover(['trigger', 'fix', '--event', 'event.json']);
  assert.equal(status, 0, stdout + stderr);
  assert.deepEqual(marks(place), ['b.mark']);
});

test("a trigger's tags, numbers and time zone mean what they do on a command line", async () => {
  const { drover } = project({
    ...files,
    'drover.yml': `
schedules:
  say:
    {schedule: rate(1 day), playbook: say.yml, inventory: hosts, limit: a, skipTags: "x, y", env: {TZ: Asia/Tokyo},
     vars: {release: 3.0, nested: [{huge: 123456789012345678901}]}}`,
    'say.yml': `
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ release }} {{ nested[0].huge + 1 }} {{ '%H' | strftime(0) }}"}
    - {fail: {}, tags: y}`,
  });
  const { status, stdout } = await drover(['trigger', 'say']);
  assert.equal(status, 0, stdout);
  assert.match(stdout, /"3.0 123456789012345678902 09"/);
});

test("the paths in flags start in the caller's folder, not in the project", async () => {
  const place = project({
    ...files,
    '../elsewhere/vars.yml': encryptVault(Buffer.from('note: given'), Buffer.from('word')),
    '../elsewhere/password': 'word',
    '../elsewhere/chosen': 'b\n',
  });
  const { status, stdout, stderr } = await place.shell(`cd ../elsewhere
    drover trigger mark --config ../project/drover.yml --event ../project/event.json \\
      -e @vars.yml --vault-id dev@password --become-password-file password --limit @chosen`);
  assert.equal(status, 0, stdout + stderr);
  assert.match(readFileSync(join(place.cwd, 'b.mark'), 'utf8'), /^given /);
});

test('under the minimal callback, the history keeps what that printed', async () => {
  const { drover } = project({ ...files, 'ansible.cfg': '[defaults]\nstdout_callback = minimal\n' });
  assert.match((await drover(['trigger', 'mark', '--event', 'event.json'])).stdout, /"checksum"/);
  assert.match((await drover(['watch', '--json'])).stdout, /"checksum"/);
  assert.match(
    (await drover(['trigger', 'send', '--event', 'event.json', '-M', 'a'])).stderr,
    /--module-path does nothing/,
  );
});
