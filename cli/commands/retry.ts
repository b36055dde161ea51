import { allOptions, type OptionSpec } from '../../shared/config/run-options.ts';
import type { Options } from '../../shared/requests/api.ts';
import { commandLine, planRetry, retryRequestOf } from '../../shared/requests/invocation.ts';
import { ExitCode } from '../../shared/utilities/diagnostic.ts';
import { addOptions, examples } from '../flags.ts';
import { eventsAsJson, type HistoryFlags, runCommand, runRenderer, withRun } from '../history.ts';
import { launch } from '../launch.ts';
import { terminalCaller } from '../options.ts';
import { hostRange, shortRange } from '../output/host-range.ts';
import { print, printJson } from '../output/terminal.ts';

/** Their values may be secrets, so the history does not keep them and `retry` asks for them again. */
const withheld = Object.values<OptionSpec>(allOptions).filter(({ history }) => history === 'withheld');

export async function main(argv: string[]): Promise<number> {
  const description = "Runs a run's command again, with today's files, on the hosts that failed or were not reached.";
  const command = runCommand('retry', description, eventsAsJson).addHelpText(
    'after',
    examples('drover retry', 'drover retry 20270102-093000123-5f2c81aa -e release=1.4'),
  );
  for (const spec of withheld) addOptions(command, { spec: { ...spec, help: 'as in that run, if it had one' } });
  const flags = command.parse(argv, { from: 'user' }).opts<HistoryFlags & Options>();
  const [id, retry] = await withRun(
    command,
    async (backend, record) => [record.id, await planRetry(backend, record, flags)] as const,
  );
  if (!retry) {
    if (flags.json) printJson({ id, hosts: [] });
    else print(`No host failed in run ${id}, so there is nothing to retry.`);
    return ExitCode.ok;
  }
  if (!flags.json) print(`Retrying ${hostRange(retry.hosts, shortRange)}: ${commandLine(retry.of)}`);
  process.chdir(retry.of.cwd);
  const draft = await retryRequestOf(retry, terminalCaller());
  return launch(retry.call, draft, flags.json ? await runRenderer(flags) : undefined);
}
