import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { hostRange } from '../../cli/output/host-range.ts';
import { TaskProgress } from '../../cli/output/progress.ts';
import { withoutHost } from '../../shared/run/shown/fields.ts';
import { droverBin, eventually, start } from '../support/cli.ts';
import { localProject, playbook } from './support.ts';

for (const [hosts, expected, most] of [
  ['web10 web9 web8 db', 'db, web[8:10]'],
  ['h01 h02 h04 h3', 'h3, h[01:02], h04'],
  ['a1.dc2.example a2.dc2.example', 'a[1:2].dc2.example'],
  ['10.0.0.1 10.0.0.2 10.0.1.3', '10.0.0.[1:2], 10.0.1.3'],
  ['a b c1 c2 c3', 'a and 4 more', 1],
]) {
  test(`${hosts} is ${expected}`, () => assert.equal(hostRange(hosts.split(' '), most), expected));
}

test('only the whole name of a host is replaced', () =>
  assert.equal(withoutHost('web1: /web1.conf web10 a-web1', 'web1'), '<host>: /<host>.conf web10 a-web1'));

test('a range names exactly its hosts', () => {
  const expand = (part) => {
    const [, before, first, last, after] = /^(.*)\[(\d+):(\d+)\](.*)$/.exec(part) ?? [];
    if (!first) return [part];
    return Array.from(
      { length: last - first + 1 },
      (_, n) => before + `${+first + n}`.padStart(first.length, '0') + after,
    );
  };
  const hosts = fc.uniqueArray(fc.stringMatching(/^[a0129.]{1,4}$/), { minLength: 1, maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(hosts, (names) =>
      assert.deepEqual(hostRange(names).split(', ').flatMap(expand).sort(), names.toSorted()),
    ),
    { seed: 1 },
  );
});

test('the live line names the slowest hosts, or those it waits for', () => {
  const progress = new TaskProgress();
  const task = (name) => progress.see({ kind: 'task', time: 0, task: { id: name, name }, hosts: 3 });
  const result = (host, status, time) => progress.see({ kind: 'result', host, status, startedAt: 0, time });
  task('First');
  result('a', 'changed', 100);
  result('b', 'ok', 900);
  assert.equal(progress.line(1000, 80), 'First 1.0s | 2/3 done, 1 changed, 0 failed | slowest b 0.9s, a 0.1s');
  result('c', 'ok', 950);
  task('Second');
  result('b', 'failed', 10);
  assert.equal(progress.line(2000, 80), 'Second 2.0s | 1/3 done, 0 changed, 1 failed | waiting for a, c');
});

function onTerminal({ cwd, home }, env = {}) {
  const command = [process.execPath, droverBin, ...playbook].map((word) => `'${word}'`).join(' ');
  const options = { cwd, env: { PATH: process.env.PATH, HOME: home, TERM: 'xterm', ...env }, stdio: 'pipe' };
  return start(['script', '-qec', command, '/dev/null'], options);
}

test('a terminal folds a large fleet, loses no failure, and a pipe folds nothing', async () => {
  const fleet = localProject(
    'web[01:30]',
    `- debug: {msg: "{{ inventory_hostname }} same\\e[2J"}\n- fail: {msg: "{{ inventory_hostname[-1] }}"}\n  when: inventory_hostname[-1] in '12'`,
  );
  const { stdout } = await onTerminal(fleet, { NO_COLOR: '1' }).ended;
  assert.match(stdout, /ok: \[30 hosts: web\[01:30\]\] => /);
  assert.match(stdout, /fatal: \[3 hosts: web01, web11, web21\]: FAILED! => .*"1"/);
  assert.match(stdout, /fatal: \[3 hosts: web02, web12, web22\]: FAILED! => .*"2"/);
  assert.match(stdout, /"<host> same/);
  assert.doesNotMatch(stdout, /\x1b\[(2J|[\d;]*m)/);
  const piped = (await fleet.drover(playbook)).stdout;
  assert.equal(piped.match(/^ok: \[web\d+\]/gm).length, 30);
  assert.equal(piped.match(/^Origin: .*play.yml:6:7$/gm).length, 1);
  assert.doesNotMatch(piped, /\x1b/);
});

test('the live line keeps away from a prompt', async () => {
  const { child, output, ended } = onTerminal(localProject('web1', '- command: sleep 0.5\n- pause: {prompt: Sure}'));
  await eventually(() => output.stdout.includes('Sure:'));
  await new Promise((resolve) => setTimeout(resolve, 400));
  const [before, after] = output.stdout.split('Sure:');
  child.stdin.write('yes\n');
  assert.match(before, /0\/1 done/);
  assert.doesNotMatch(after, /done/);
  assert.equal((await ended).status, 0);
});

for (const env of [{ ANSIBLE_CALLBACK_RESULT_FORMAT: 'yaml' }, { ANSIBLE_STDOUT_CALLBACK: 'community.general.yaml' }]) {
  test(`results are YAML with ${Object.keys(env)}`, async () => {
    const { drover } = localProject('a', '- debug: {msg: {text: "a\\nb", x: [1, {y: null}], z: "yes"}}');
    const expected =
      "ok: [a] => \n    msg:\n        text: |-\n            a\n            b\n        x:\n        - 1\n        -   y: null\n        z: 'yes'\n";
    assert.equal(/^ok: .*?\n(?=\n)/ms.exec((await drover(playbook, { env })).stdout)[0], expected);
  });
}

test('bash completes commands, subcommands and options', async () => {
  const { shell } = localProject('a', '');
  const script = `
    source <(drover completion bash)
    tab() { COMP_WORDS=(drover "$@"); COMP_CWORD=$#; _drover; echo "\${COMPREPLY[*]}"; }
    tab rep; tab playbook x.yml --li; tab vault rek; tab vault rekey --new-vault-i`;
  const { stdout } = await shell(script);
  assert.equal(stdout, 'report\n--list-hosts --list-tasks --list-tags --live --limit\nrekey\n--new-vault-id\n');
});
