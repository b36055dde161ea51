import type { Command } from 'commander';
import type { Invocation, RunRecord } from '../../shared/run/api.ts';
import { readHostsToRetry } from '../../shared/run/history.ts';
import { ExitCode } from '../../shared/utilities/diagnostic.ts';
import { statIfPresent } from '../../shared/utilities/files.ts';
import { quoteWord } from '../../shared/utilities/words.ts';
import { commands } from '../commands.ts';
import { collect, examples, misuse } from '../flags.ts';
import { eventsAsJson, type HistoryFlags, runCommand, runRenderer, starterOf } from '../history.ts';
import { commandLine, isWithheld, withheldOptions } from '../invocation.ts';
import { chooseRun, withBackend } from '../launch.ts';
import { hostRange, shortRange } from '../output/host-range.ts';
import { print, printJson, warn } from '../output/terminal.ts';

/** The values that the history does not keep. Each must be given again, and nothing may be added. */
function withheldWords(command: Command, id: string, invocation: Invocation): string[] {
  return command.options.flatMap((option) => {
    const name = option.long ?? '';
    if (!isWithheld(name)) return [];
    const values: string[] = command.getOptionValue(option.attributeName()) ?? [];
    const wanted = invocation.withheld[name] ?? 0;
    if (values.length === wanted) return values.map((value) => `${name}=${value}`);
    const was = `Run ${id} was: ${commandLine(invocation)}`;
    if (wanted === 0) throw misuse(was, `A retry repeats it as it was. Leave out ${name}, or start a new run.`);
    throw misuse(
      was,
      `The history keeps no value of ${name}, as it may be a secret. Give the same ${wanted === 1 ? 'value' : `${wanted} values`} to "drover retry".`,
    );
  });
}

function repeatable(record: RunRecord, hosts: readonly string[], stack: string | undefined): Invocation {
  const { id, invocation, title } = record;
  const further = `--limit ${quoteWord(hosts.join(','))}${stack ? ` --stack ${stack}` : ''}`;
  if (!invocation) {
    throw misuse(
      `Run ${id} was started by ${starterOf(record)} without a command line that could be repeated.`,
      `In its project, run this with its inventory and variables: drover ${title} ${further}`,
    );
  }
  if (statIfPresent(invocation.cwd)?.isDirectory()) return invocation;
  throw misuse(
    `Run ${id} was started in ${invocation.cwd}, which is not on this machine.`,
    `In its project, run: ${commandLine(invocation)} ${further}`,
  );
}

export async function main(argv: string[]): Promise<number> {
  const description = "Runs a run's command again, with today's files, on the hosts that failed or were not reached.";
  const command = runCommand('retry', description, eventsAsJson).addHelpText(
    'after',
    examples('drover retry', 'drover retry 20270102-093000123-5f2c81aa -e release=1.4'),
  );
  for (const option of withheldOptions) command.option(`${option} <value>`, 'as in that run, if it had one', collect);
  const flags = command.parse(argv, { from: 'user' }).opts<HistoryFlags>();
  const { record, hosts, stack } = await withBackend(flags, async (backend) => {
    const record = await chooseRun(backend, command.args[0]);
    if (!record.end) throw misuse(`Run ${record.id} is not over.`, 'Use "drover watch", "resume" or "cancel" first.');
    return { record, hosts: await readHostsToRetry(backend.ports, record.id), stack: backend.stack };
  });
  const { id, end } = record;
  if (hosts.length === 0) {
    if (end?.verdict !== 'ok')
      throw misuse(`No host failed in run ${id}, which ended as "${end?.verdict}".`, 'Start it anew.');
    if (flags.json) printJson({ id, hosts });
    else print(`No host failed in run ${id}, so there is nothing to retry.`);
    return ExitCode.ok;
  }
  const invocation = repeatable(record, hosts, stack);
  const words = [
    ...invocation.options,
    ...withheldWords(command, id, invocation),
    ...(stack ? [`--stack=${stack}`] : []),
  ];
  const repeated = await commands[invocation.command]?.load();
  if (!repeated) throw misuse(`This release has no command "${invocation.command}".`, 'Upgrade Drover.');
  if (end?.verdict === 'error') warn(`Run ${id} ended with an error, so the hosts of its later plays may be unknown.`);
  if (!flags.json) print(`Retrying ${hostRange(hosts, shortRange)}: ${commandLine(invocation)}`);
  process.chdir(invocation.cwd);
  const renderer = flags.json ? await runRenderer(flags) : undefined;
  return repeated.main([...words, '--', ...invocation.operands], { of: invocation, hosts, renderer });
}
