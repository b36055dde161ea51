import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('applynative', { hosts: 2 });
after(() => fleet.stop());

const fixture = fileURLToPath(new URL('fixtures/native', import.meta.url));
const read = (name) => readFileSync(join(fixture, name), 'utf8');
const state = (host) => fleet.shell(host, `(${read('state.sh')}) 2>/dev/null || :`);
const told = (stdout, status) => stdout.match(new RegExp(`(?<=^${status}: .*?item=)\\w+\\[.*?\\]`, 'gm')) ?? [];

async function prepared(host: string, stack?: string[]) {
  await fleet.shell(host, read('before.sh'));
  const { cwd, drover } = project({}, { fleet });
  cpSync(fixture, cwd, { recursive: true });
  const words = ['apply', 'site.pp', '-i', fleet.inventory, '--become', '--limit', host, '--diff'];
  return (...flags: string[]) => drover([...words, ...flags], { stack });
}

const failures = ['File_line[no file]', 'Ini_setting[no folder]', 'Concat_file[/t/invalid]'];

// expected.txt is what state.sh prints after Puppet 7.23 has applied the manifest once, with the modules' own types.
test("modules' common types and facts leave the host as Puppet does, and --noop leaves it alone", async () => {
  const apply = await prepared('h1');
  const before = await state('h1');
  const trial = await apply('--noop');
  assert.match(trial.stdout, /Resources\[user\]: removed User\[u3\] \(noop\)/);
  assert.match(trial.stdout, /Exec\[echo concat .*would be refreshed/);
  assert.equal(await state('h1'), before);

  const { stdout, stderr } = await apply();
  assert.deepEqual(told(stdout, 'failed'), failures, stdout);
  assert.match(stderr, /Concat_fragment\[lost\] goes into no file/);
  assert.doesNotMatch(trial.stdout + stdout, /hush/);
  assert.equal(await state('h1'), read('expected.txt'));
  assert.deepEqual(told((await apply()).stdout, 'changed'), ['Tidy[/t/logs]', 'Exec[echo tidy >>/t/refreshed]']);
});

test("keys are not copied through a link to another account's file", async () => {
  await fleet.shell('h1', 'useradd -m linker && mkdir ~linker/.ssh && ln -s /etc/shadow ~linker/.ssh/authorized_keys');
  const { drover } = project(
    { 'site.pp': "ssh_authorized_key { 'k': user => linker, type => rsa, key => 'AAAA' }" },
    { fleet },
  );
  const { stdout } = await drover(['apply', 'site.pp', '-i', fleet.inventory, '--become', '--limit', 'h1']);
  assert.match(stdout, /is a link to a file that linker does not own/);
  assert.equal(await fleet.shell('h1', 'readlink ~linker/.ssh/authorized_keys'), '/etc/shadow\n');
});

test('those types and facts leave the same through a stack', async () => {
  const { stdout } = await (await prepared('h2', []))();
  assert.deepEqual(told(stdout, 'failed'), failures, stdout);
  assert.equal(await state('h2'), read('expected.txt'));
});
