// Compares many generated plays with the plain mode, or with the Ansible on PATH. Needs root and a build.
// Usage: node --import tsx test/guard/many.ts [--ansible] [COUNT] [FIRST_SEED]
import { parseArgs } from 'node:util';
import { compare, compareWithAnsible } from './compare.ts';
import { runners, runSeeds, seedsFrom, startHost } from './run.ts';

const { values, positionals } = parseArgs({ options: { ansible: { type: 'boolean' } }, allowPositionals: true });
const [count = 1000, first = 1] = positionals.map(Number);
const playsInOneRun = 25;
const reference = values.ansible ? runners.ansible : runners.plain;
const fleet = await startHost(`guard${process.pid}`);
let [failed, excused] = [0, 0];

try {
  for (let done = 0; done < count; done += playsInOneRun) {
    const seeds = seedsFrom(first + done, Math.min(playsInOneRun, count - done));
    const [wanted, got] = await Promise.all([reference, runners.normal].map((one) => runSeeds(fleet, one, seeds)));
    const verdict = values.ansible ? compareWithAnsible(wanted, got) : { reports: compare(wanted, got), excused: [] };
    for (const report of [...verdict.excused, ...verdict.reports]) console.log(report);
    failed += verdict.reports.length;
    excused += verdict.excused.length;
  }
} finally {
  await fleet.stop();
}
console.log(`${count - failed - excused} agree, ${excused} excused by a documented difference, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
