// CHAOS_SEEDS=50 tries more seeds than the default.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';
import { appends } from './appends.ts';

const fleet = await startFleet('chaos', { hosts: 3 });
after(() => fleet.stop());

// The tests share their hosts, so only one of them may take the locks.
const playbook = ['playbook', '--no-lock', '-i', fleet.inventory, 'play.yml'];
const play = (tasks) => project({ 'play.yml': `- hosts: h1\n  gather_facts: false\n  tasks:\n${tasks}` }, { fleet });

// Most of the time goes in waiting for leases and commands, so the tests run side by side.
describe('on a stack', { concurrency: 7 }, () => {
  test('a 35-second command outlives its executors, runs once, and the next task has its output', async () => {
    const { drover } = play(`    - shell: echo ran >> long.log; sleep 35; echo answer
      register: long
    - shell: echo {{ long.stdout }} >> long.log`);
    const { status, stdout, stderr } = await drover(playbook, { stack: ['--timeout', '10'] });
    assert.equal(status, 0, stdout + stderr);
    assert.equal(await fleet.shell('h1', 'cat /home/ops/long.log'), 'ran\nanswer\n');
  });

  test('a run of more than 16 hand-overs finishes', async () => {
    const { drover, root } = play(
      '    - shell: echo {{ item }} >> many.log; sleep 8\n      loop: "{{ range(9) | list }}"',
    );
    const log = join(root, 'calls');
    const { status, stdout, stderr } = await drover(playbook, { stack: ['--timeout', '5', '--call-log', log] });
    assert.equal(status, 0, stdout + stderr);
    assert.equal(await fleet.shell('h1', 'tr -d "\\n" < /home/ops/many.log'), '012345678');
    const handOvers = readFileSync(log, 'utf8')
      .split('\n')
      .filter((call) => /Executor.*SendMessage/i.test(call));
    assert.ok(handOvers.length > 16, `${handOvers.length} hand-overs`);
  });

  test('50 MB of output reaches the next task whole', async () => {
    const { drover } = play(`    - shell: head -c 37500000 /dev/urandom | base64 -w0 | tee big
      register: big
    - shell: test {{ big.stdout | hash('md5') }} = $(md5sum < big | cut -c-32) && test {{ big.stdout | length }} = 50000000 && rm big`);
    const { status, stderr } = await drover(playbook, { stack: [] });
    assert.equal(status, 0, stderr);
  });

  for (let seed = 1; seed <= Number(process.env.CHAOS_SEEDS ?? 3); seed += 1) {
    test(`each line is written once and in order under chaos seed ${seed}`, async () => {
      const { drover, args, check } = appends(fleet, `chaos${seed}`);
      const result = await drover(seed === 1 ? args : [...args, '--no-lock'], {
        stack: ['--hosts-per-executor', String(1 + (seed % 3)), '--chaos', String(seed)],
      });
      await check(result);
      assert.match(result.stderr, /chaos: [1-9]\d* kills, [1-9]\d* duplicates/);
    });
  }
});
