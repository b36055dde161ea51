import assert from 'node:assert/strict';
import { userInfo } from 'node:os';
import { test } from 'node:test';
import { jsonOf, localProject, playbook } from './support.ts';

const { drover } = localProject('web1', '- ping:');

for (const [first, hint] of [
  ['playbok', 'Did you mean "drover playbook"?'],
  ['site.yml', '"drover playbook site.yml"'],
  ['site.pp', '"drover apply site.pp"'],
  ['-i', 'The command comes first'],
  ['frobnicate', '"drover --help"'],
]) {
  test(`"drover ${first}" says what to type instead`, async () => {
    const { status, stderr } = await drover([first]);
    assert.equal(status, 5);
    assert.ok(stderr.includes(hint), stderr);
  });
}

test('"drover help COMMAND" gives the help of that command', async () => {
  assert.match((await drover(['help', 'retry'])).stdout, /^Usage: drover retry/);
});

test('a run without USER names its account, and resuming it says that it is over', async () => {
  await drover(playbook);
  assert.ok(JSON.stringify(await jsonOf(drover, ['runs'])).includes(`"${userInfo().username}"`));
  assert.match((await drover(['resume'])).stderr, /already over/);
});

test('the arguments of scp and sftp are accepted with a warning', async () => {
  const { status, stderr } = await drover([...playbook, '--scp-extra-args=-O', '--sftp-extra-args', '-l 100']);
  assert.equal(status, 0);
  assert.deepEqual(stderr.match(/--\w+-extra-args has no effect/g)?.length, 2);
});

test("the commands that stand in for Ansible's exit with 2 for an unknown flag", async () => {
  for (const command of [playbook, ['inventory'], ['vault', 'view', 'file']])
    assert.equal((await drover([...command, '--unknown'])).status, 2, command[0]);
});

test('a flag that would do nothing for a command is refused', async () => {
  const calls = [
    ['run', 'all', '--no-lock'],
    ['unlock', 'all', '--lock-timeout=1s'],
    ['doctor', 'all', '--flush-cache'],
    ['apply', 'site.pp', '--module-path=a'],
  ];
  for (const { stderr } of await Promise.all(calls.map((call) => drover(call)))) assert.match(stderr, /unknown option/);
});
