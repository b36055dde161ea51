import { Command, Option } from 'commander';
import type { Backend } from '../../shared/backend/backend.ts';
import type { HostStats, RunRecord } from '../../shared/run/api.ts';
import { listRuns, readRecap } from '../../shared/run/history.ts';
import { hostVerdict } from '../../shared/run/stats.ts';
import { ExitCode } from '../../shared/utilities/diagnostic.ts';
import { addStackOption, examples, wholeNumber } from '../flags.ts';
import { type HistoryFlags, type RunStatus, runAsJson, runColours, starterOf, statusOf } from '../history.ts';
import { withBackend } from '../launch.ts';
import { duration, localTime, type TableCell, table } from '../output/format.ts';
import { print, printJson, printPainted } from '../output/terminal.ts';

interface Flags extends HistoryFlags {
  readonly host?: string;
  readonly status?: RunStatus;
  readonly trigger?: string;
  readonly count: number;
}

interface Listed {
  readonly record: RunRecord;
  readonly status: RunStatus;
  /** Of the host that was asked for. */
  readonly recap?: HostStats | undefined;
}

/** How many runs are looked at side by side, as each may cost a request. */
const groupSize = 25;

async function admit(backend: Backend, record: RunRecord, flags: Flags): Promise<Listed | undefined> {
  const { kind, name } = record.startedBy;
  if (flags.trigger !== undefined && flags.trigger !== kind && flags.trigger !== name) return undefined;
  const status = await statusOf(backend, record);
  if (flags.status !== undefined && flags.status !== status) return undefined;
  if (flags.host === undefined) return { record, status };
  const recap = (await readRecap(backend.ports, record.id, flags.host)).get(flags.host);
  return recap && { record, status, recap };
}

async function findRuns(backend: Backend, flags: Flags): Promise<Listed[]> {
  const wanted = flags.count || Number.POSITIVE_INFINITY;
  const found: Listed[] = [];
  const group: RunRecord[] = [];
  async function takeGroup(): Promise<void> {
    const admitted = await Promise.all(group.splice(0).map((record) => admit(backend, record, flags)));
    found.push(...admitted.filter((listed) => listed !== undefined));
  }
  for await (const record of listRuns(backend.ports)) {
    if (group.push(record) === groupSize) await takeGroup();
    if (found.length >= wanted) break;
  }
  await takeGroup();
  return found.slice(0, wanted);
}

function row({ record, status, recap }: Listed): TableCell[] {
  const { id, startedAt, end, title, checkMode } = record;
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
    checkMode ? `${title} (check)` : title,
  ];
}

export function main(argv: string[]): Promise<number> {
  const command = new Command('drover runs')
    .description('Lists runs, newest first.')
    .option('--host <name>', 'only runs in which this host took part')
    .addOption(new Option('--status <status>', 'only runs with this status').choices(Object.keys(runColours)))
    .option('--trigger <name>', 'only runs started by "user", "schedule" or "event", or by the one of this name')
    .option('-n, --count <count>', 'at most this many; 0 for all', wholeNumber(0), 20)
    .option('--json', 'print JSON')
    .addHelpText('after', examples('drover runs --status failed', 'drover runs --host web1 -n 5 --json'));
  const flags = addStackOption(command).parse(argv, { from: 'user' }).opts<Flags>();
  return withBackend(flags, async (backend) => {
    const runs = await findRuns(backend, flags);
    const ofHost = flags.host === undefined ? [] : ['THIS HOST'];
    const heading = ['ID', 'STARTED', 'TOOK', 'STATUS', ...ofHost, 'HOSTS', 'CHANGED', 'FAILED', 'BY', 'WHAT'];
    if (flags.json) printJson(runs.map(({ record, status, recap }) => ({ ...runAsJson(record, status), recap })));
    else if (runs.length > 0) printPainted(table([heading, ...runs.map(row)]));
    else print(`No runs found. Runs are kept for ${backend.retentionDays} days.`);
    return ExitCode.ok;
  });
}
