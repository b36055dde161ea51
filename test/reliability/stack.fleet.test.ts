// CHAOS_SEEDS=50 tries more seeds than the default.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { eventually, project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';
import { appends } from './appends.ts';

const fleet = await startFleet('chaos', { hosts: 3 });
after(() => fleet.stop());

// The tests share their hosts, so only one of them may take the locks.
const playbook = ['playbook', '--no-lock', '-i', fleet.inventory, 'play.yml'];
const play = (tasks) => project({ 'play.yml': `- hosts: h1\n  gather_facts: false\n  tasks:\n${tasks}` }, { fleet });

function descendantsOf(pid) {
  const children = spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' })
    .stdout.split('\n')
    .filter(Boolean);
  return children.flatMap((child) => [Number(child), ...descendantsOf(child)]);
}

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

  test('live output goes on, each line once, when its executor is killed in mid-command', async () => {
    const wait = (name) => `until [ -e ${name} ]; do sleep 0.1; done`;
    const { launch } = play(
      `    - shell: echo ran >> live.log; echo before; ${wait('killed')}; echo after; ${wait('seen')}; echo last`,
    );
    const { child, output, ended } = launch([...playbook, '--live'], { stack: [] });
    await eventually(() => output.stdout.includes('h1 | before'), 120);
    const executors = descendantsOf(child.pid).filter((pid) =>
      /FUNCTION_NAME=[^\0]*Executor/i.test(readFileSync(`/proc/${pid}/environ`, 'utf8')),
    );
    assert.notEqual(executors.length, 0);
    for (const pid of executors) process.kill(pid, 'SIGKILL');
    await fleet.shell('h1', 'touch /home/ops/killed');
    await eventually(() => output.stdout.includes('h1 | after'), 120);
    await fleet.shell('h1', 'touch /home/ops/seen');
    const { status, stdout } = await ended;
    assert.deepEqual([status, stdout.match(/(?<=^h1 \| ).*/gm)], [0, ['before', 'after', 'last']]);
    assert.equal(await fleet.shell('h1', 'cat /home/ops/live.log'), 'ran\n');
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
