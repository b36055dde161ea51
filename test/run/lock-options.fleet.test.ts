import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { droverBin, eventually, project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('lockopt', { hosts: 1 });
after(() => fleet.stop());

const play = (command) => `- {hosts: h1, gather_facts: false, tasks: [shell: "${command}"]}`;
const job = `schedule: rate(1 day), playbook: quick.yml, inventory: ${fleet.inventory}`;
const files = {
  'hold.yml': play('touch /tmp/held; until [ -e /tmp/go ]; do sleep 0.1; done'),
  'quick.yml': play('true'),
  'drover.yml': `schedules: {hurried: {${job}, lockTimeout: 1s}, heedless: {${job}, lock: false}}`,
  'program.cjs': `const { runPlaybook } = require('${join(dirname(droverBin), 'library.cjs')}');
    runPlaybook('quick.yml', JSON.parse(process.argv[2])).result.then(({ exitCode, contacted }) => {
      console.log(contacted.h1.result.msg);
      process.exitCode = exitCode;
    });`,
};

test('triggers and the library take lock and lockTimeout', async () => {
  const { drover, launch, run } = project(files, { fleet });
  const program = (options) =>
    run([process.execPath, 'program.cjs', JSON.stringify({ inventory: fleet.inventory, ...options })]).ended;
  const holder = launch(['playbook', '-i', fleet.inventory, 'hold.yml']);
  await eventually(async () => (await fleet.shell('h1', 'ls /tmp')).includes('held'));
  const runs = await Promise.all([
    drover(['trigger', 'hurried']),
    program({ lockTimeout: 1 }),
    drover(['trigger', 'heedless']),
    program({ lock: false }),
  ]);
  await fleet.shell('h1', 'touch /tmp/go');
  assert.deepEqual(
    [...runs, await holder.ended].map(({ status }) => status),
    [2, 2, 0, 0, 0],
  );
  for (const { stdout } of runs.slice(0, 2)) assert.match(stdout, /h1 is locked by run/);
});
