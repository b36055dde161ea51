import { Command } from 'commander';
import { listOptions } from '../../shared/config/history-options.ts';
import { findRuns, type Listed, type RunFilter, starterOf } from '../../shared/requests/history.ts';
import { hostVerdict } from '../../shared/run/stats.ts';
import { ExitCode } from '../../shared/utilities/diagnostic.ts';
import { addOptions, addStackOption, examples } from '../flags.ts';
import { type HistoryFlags, runAsJson, runColours } from '../history.ts';
import { withBackend } from '../launch.ts';
import { duration, localTime, type TableCell, table } from '../output/format.ts';
import { print, printJson, printPainted } from '../output/terminal.ts';

type Flags = HistoryFlags & RunFilter;

function row({ record, status, recap }: Listed, hasCommits: boolean): TableCell[] {
  const { id, startedAt, end, title, checkMode, revision } = record;
  const counts = end ? [end.hosts.total, end.hosts.changed, end.hosts.failed + end.hosts.unreachable] : ['', '', ''];
  const verdict = recap && hostVerdict(recap);
  const ofHost: TableCell[] = verdict
    ? [[verdict === 'ok' && recap.changed > 0 ? 'changed' : verdict, runColours[verdict]]]
    : [];
  return [
    id,
    localTime(startedAt),
    end ? duration(end.time - startedAt) : '',
    [status, runColours[status]],
    ...ofHost,
    ...counts.map(String),
    starterOf(record),
    ...(hasCommits ? [revision ? `${revision.commit.slice(0, 7)}${revision.modified ? '+' : ''}` : ''] : []),
    checkMode ? `${title} (check)` : title,
  ];
}

export function main(argv: string[]): Promise<number> {
  const command = addOptions(new Command('drover runs'), listOptions)
    .description('Lists runs, newest first.')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('drover runs --status failed', 'drover runs --host web1 -n 5 --json'));
  const flags = addStackOption(command).parse(argv, { from: 'user' }).opts<Flags>();
  return withBackend(flags, async (backend) => {
    const runs = await findRuns(backend, flags);
    const ofHost = flags.host === undefined ? [] : ['THIS HOST'];
    const commit = runs.some(({ record }) => record.revision) ? ['COMMIT'] : [];
    const heading = [
      'ID',
      'STARTED',
      'TOOK',
      'STATUS',
      ...ofHost,
      'HOSTS',
      'CHANGED',
      'FAILED',
      'BY',
      ...commit,
      'WHAT',
    ];
    if (flags.json) printJson(runs.map(({ record, status, recap }) => ({ ...runAsJson(record, status), recap })));
    else if (runs.length > 0) printPainted(table([heading, ...runs.map((run) => row(run, commit.length > 0))]));
    else print(`No runs found. Runs are kept for ${backend.retentionDays} days.`);
    return ExitCode.ok;
  });
}
