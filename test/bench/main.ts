import { Command, Option } from 'commander';
import { wholeNumber } from '../../cli/flags.ts';
import { contenders } from './contenders.ts';
import { manifestRows } from './manifest-rows.ts';
import { type Results, runRace } from './race.ts';
import { measureStartUp } from './start-up.ts';
import { describeVerdict, rows, type Verdict } from './targets.ts';

const choice = (flags: string, help: string, names: string[]) =>
  new Option(flags, help).choices(names).default(names, 'all');

const options = new Command('npm run bench --')
  .description('Times Drover and its peers on one fleet. DROVER_DIST names a build to use in place of a new one.')
  .addOption(choice('--workloads <names...>', 'what to run', [...Object.keys(rows), 'manifest', 'nginx', 'start-up']))
  .addOption(choice('--contenders <names...>', 'who runs it', Object.keys(contenders)))
  .option('--modules <folder>', 'for the nginx workload: holds the Forge modules nginx, concat and stdlib')
  .option('--rounds <n>', 'the samples behind each median', wholeNumber(1), 3)
  .option('--fleet <name>', 'the name of the fleet, which is replaced', 'bench')
  .parse()
  .opts<{ workloads: string[]; contenders: string[]; rounds: number; fleet: string; modules?: string }>();

function printVerdicts(verdicts: readonly Verdict[]): void {
  for (const verdict of verdicts) if (!Number.isNaN(verdict.value)) console.log(describeVerdict(verdict));
}

const finished: Record<string, Results> = {};
for (const [name, row] of Object.entries({ ...rows, ...manifestRows(options.modules) })) {
  const chosen = row.contenders.filter((contender) => options.contenders.includes(contender));
  if (!options.workloads.includes(name) || chosen.length === 0) continue;
  console.log(`\n${name}: ${row.workload} on ${row.hosts} hosts${row.rtt ? `, ${row.rtt} ms away` : ''}`);
  try {
    const results = runRace({ ...row, contenders: chosen }, options.fleet, options.rounds);
    for (const [contender, { first, again }] of Object.entries(results)) {
      console.log(
        `  ${contender.padEnd(10)}first ${first.toFixed(2).padStart(6)} s  again ${again.toFixed(2).padStart(6)} s`,
      );
    }
    printVerdicts(row.judge(results, finished));
    finished[name] = results;
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  }
}
if (options.workloads.includes('nginx') && !options.modules) console.log('\nnginx: not run without --modules');
if (options.workloads.includes('start-up')) {
  console.log('\nstart-up');
  printVerdicts(measureStartUp());
}
