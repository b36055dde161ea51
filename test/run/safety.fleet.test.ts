import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { openEmbeddedPorts } from '../../shared/backend/embedded/ports.ts';
import { encode } from '../../shared/formats/codec.ts';
import { followRun } from '../../shared/run/follow.ts';
import { listRuns } from '../../shared/run/history.ts';
import { project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('safety', { hosts: 2 });
after(() => fleet.stop());

const playbook = ['playbook', '-i', fleet.inventory, 'play.yml'];
const backends = [
  { title: 'embedded', options: {} },
  { title: 'on a stack', options: { stack: ['--hosts-per-executor', '1'] } },
];
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

for (const { title, options } of backends) {
  for (const hop of ['bastion', 'h1']) {
    test(`a wrong host key on ${hop} runs nothing, ${title}`, async () => {
      const { drover, write, cwd } = project(
        { 'play.yml': '- hosts: h1\n  gather_facts: false\n  tasks:\n    - command: touch /tmp/ran\n' },
        { fleet },
      );
      const otherKey = readFileSync(join(fleet.folder, 'key.pub'), 'utf8').split(' ').slice(0, 2).join(' ');
      write(
        'known',
        readFileSync(join(fleet.folder, 'known_hosts'), 'utf8').replace(
          new RegExp(`^${hop} .*`, 'm'),
          `${hop} ${otherKey}`,
        ),
      );
      write(
        'ssh_config',
        readFileSync(join(fleet.folder, 'ssh_config'), 'utf8').replace(
          /UserKnownHostsFile .*/,
          `UserKnownHostsFile ${cwd}/known`,
        ),
      );
      const key = options.stack && { stack: [...options.stack, '--ssh-key', join(fleet.folder, 'key')] };
      const { status, stdout } = await drover(
        [...playbook, '-e', `ansible_ssh_common_args='-F ${cwd}/ssh_config'`],
        key,
      );
      assert.equal(status, 4, stdout);
      assert.match(stdout, new RegExp(`UNREACHABLE.*host key.*${hop}`, 'i'));
      assert.equal(await fleet.shell('h1', 'ls /tmp | grep -c ran || true'), '0\n');
    });
  }

  test(`what a host returns stays text, ${title}`, async () => {
    const text = '{{ 6 * 7 }} $(touch /tmp/expanded) {% raw %}';
    await fleet.shell('h1', `printf %s '${text}' > /tmp/said`);
    const play = `- hosts: fleet
  gather_facts: false
  tasks:
    - command: cat /tmp/said
      register: said
      run_once: true
    - set_fact: {kept: "{{ hostvars.h1.said.stdout }}"}
    - copy: {content: "{{ kept }}", dest: "/tmp/{{ inventory_hostname }}.copy"}
    - shell: printf %s "$TEXT" {{ item | quote }} > /tmp/both
      environment: {TEXT: "{{ kept }}"}
      loop: ["{{ kept }}"]
`;
    const { status, stdout } = await project({ 'play.yml': play }, { fleet }).drover(playbook, options);
    assert.equal(status, 0, stdout);
    assert.equal(
      await fleet.shell('h2', 'cat /tmp/h2.copy /tmp/both; ls /tmp | grep expanded; rm /tmp/h2.copy /tmp/both'),
      text.repeat(3),
    );
  });
}

const secret = 'hunter2-Zq81xw';
const secretPlay = `- hosts: fleet
  gather_facts: false
  no_log: true
  tasks:
    - shell: echo {{ token }}
      register: said
    - debug: {msg: "{{ item }}"}
      loop: ["{{ said.stdout }}"]
    - set_fact: {copy: "{{ token }}", cacheable: true}
      run_once: true
    - copy: {content: "{{ copy }}", dest: /tmp/secret}
      diff: true
    - file: {path: /tmp/secret, state: absent}
    - shell: echo {{ token }} >&2; exit 1
      retries: 1
      delay: 0
      ignore_errors: true
    - debug: {msg: "{{ token | nosuchfilter }}"}
      ignore_errors: true
    - debug: {msg: "{{ said.stdout | length }}"}
      no_log: false
`;
const secretRun = [...playbook, '-vvvv', '-e', `token=${secret}`];
const leftOnHost = () =>
  fleet.shell(
    'h1',
    `grep -rl ${secret} /tmp /var/tmp /home /root /run /var/log; find /tmp /var/tmp /home /run -name '*drover*' ! -empty`,
  );

test('a no_log value is in no output, stored result or leftover file', async () => {
  const { drover, home } = project({ 'play.yml': secretPlay }, { fleet });
  const env = { DROVER_HOME: home, ANSIBLE_CACHE_PLUGIN: 'jsonfile' };
  for (const callback of ['default', 'json']) {
    const { status, stdout, stderr } = await drover(secretRun, { env: { ...env, ANSIBLE_STDOUT_CALLBACK: callback } });
    assert.equal(status, 0, stdout + stderr);
    assert.match(stdout, new RegExp(`"msg": ${secret.length}`));
    assert.ok(!(stdout + stderr).includes(secret));
  }
  assert.deepEqual(
    filesIn(home).filter((file) => readFileSync(file).includes(secret) || file.includes('keys')),
    [],
  );
  const ports = await openEmbeddedPorts(home);
  const stored = [];
  for await (const run of listRuns(ports)) for await (const event of followRun(ports, run.id)) stored.push(run, event);
  await ports.close();
  assert.ok(stored.length > 40 && !encode(stored).includes(secret));
  assert.equal(await leftOnHost(), '');
});

test('a no_log value is in no message, item, blob or log of a stack', async () => {
  const { drover, root } = project({ 'play.yml': secretPlay }, { fleet });
  const [traffic, log] = [join(root, 'traffic'), join(root, 'log')];
  const stack = ['--hosts-per-executor', '1', '--traffic', traffic, '--function-log', log];
  // The JSON output is all that the stored results hold.
  const { status, stdout, stderr } = await drover(secretRun, { stack, env: { ANSIBLE_STDOUT_CALLBACK: 'json' } });
  assert.equal(status, 0, stdout + stderr);
  const sent = readFileSync(traffic, 'latin1');
  const items = [...sent.matchAll(/"B":"([^"]+)"/g)].map(([, data]) => Buffer.from(data, 'base64').toString('latin1'));
  assert.ok(sent.includes('MessageBody') && items.some((item) => item.includes('censored')));
  assert.ok(![stdout, stderr, sent, ...items, readFileSync(log, 'utf8')].join().includes(secret));
  assert.equal(await leftOnHost(), '');
});
