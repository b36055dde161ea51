import { has } from '../../../host/commands.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import { textToEdit } from '../../../host/files/text-file.ts';
import { withPreview } from '../../../host/plan.ts';
import { ask, requireProgram } from '../../../host/reading.ts';
import { accountTable, tableWork } from '../../../modules/system/cron.ts';
import { withoutInstallNotice } from '../../../modules/system/crontab.ts';
import { joinLines, linesOf } from '../../../utilities/lines.ts';
import type { Parameters } from '../parameters.ts';
import type { Host, ResourceType } from '../resource.ts';
import { asRewrite, type Edit, tellingEdit, withoutLines } from './text.ts';

/** What is undefined stays as it is. */
export interface Job {
  readonly name: string;
  readonly isPresent: boolean;
  readonly command?: string | undefined;
  /** Minute, hour, day of the month, month and weekday. */
  readonly times: readonly (string | undefined)[];
  /** Empty for none. */
  readonly special?: string | undefined;
  readonly environment?: readonly string[] | undefined;
}

const fields = [
  { name: 'minute', least: 0, most: 59, words: '' },
  { name: 'hour', least: 0, most: 23, words: '' },
  { name: 'monthday', least: 1, most: 31, words: '' },
  {
    name: 'month',
    least: 1,
    most: 12,
    words: 'january february march april may june july august september october november december',
  },
  { name: 'weekday', least: 0, most: 7, words: 'sunday monday tuesday wednesday thursday friday saturday' },
] as const;

const specials = ['reboot', 'yearly', 'annually', 'monthly', 'weekly', 'daily', 'midnight', 'hourly', 'absent'];

/** Puppet's own mark, so that the jobs it made are taken over. */
const markOf = (name: string) => `# Puppet Name: ${name}`;
const isMark = (line: string) => line.startsWith(markOf(''));
const isVariable = (line: string) => /^\s*\w+\s*=/.test(line);

function parseJob(line: string) {
  const found = /^\s*(?:@(\w+)|([\d*]\S*(?:\s+\S+){4}))\s+(.*?)\s*$/.exec(line);
  return found ? { special: found[1], times: found[2]?.split(/\s+/), command: found[3] } : undefined;
}

function jobLine(job: Job, old?: ReturnType<typeof parseJob>): string {
  const command = job.command ?? old?.command;
  if (command === undefined) throw new ModuleFailure('A new cron job needs a command.');
  const special = job.special ?? (job.times.some(Boolean) ? undefined : old?.special);
  const times = job.times.map((time, index) => time ?? old?.times?.[index] ?? '*');
  return `${special ? `@${special}` : times.join(' ')} ${command}`;
}

/** A job as it stands, spaced as a new one would be. */
const respelled = (old: ReturnType<typeof parseJob>) =>
  jobLine({ name: '', isPresent: true, times: fields.map(() => undefined) }, old);

/** The lines of a job: from its mark to its command. A job without a mark is adopted if it is the same. */
function findJob(lines: readonly string[], job: Job): [start: number, end: number] | undefined {
  const start = lines.findIndex((line) => line.trimEnd() === markOf(job.name));
  if (start >= 0) {
    const end = lines.findIndex((line, index) => index > start && (isMark(line) || parseJob(line)));
    return end < 0 || isMark(lines[end] ?? '') ? [start, start] : [start, end];
  }
  let isClaimed = false;
  for (const [index, line] of lines.entries()) {
    const old = parseJob(line);
    if (old && !isClaimed && job.command !== undefined && respelled(old) === jobLine(job)) return [index, index];
    isClaimed = isMark(line) || (isClaimed && !old);
  }
  return undefined;
}

export function editJobs(text: string, job: Job): Edit | undefined {
  const lines = linesOf(text);
  const [start = lines.length, end = start - 1] = findJob(lines, job) ?? [];
  const block = lines.slice(start, end + 1);
  const replaced = (by: string[]) => joinLines(lines.toSpliced(start, block.length, ...by));
  if (!job.isPresent) return block.length > 0 ? { text: replaced([]), message: 'removed' } : undefined;
  const old = parseJob(block.at(-1) ?? '');
  const before = block.filter(isVariable);
  const entry = [...(job.environment ?? before), jobLine(job, old)];
  const asIs = old && [...before, respelled(old)];
  if (asIs?.join('\n') === entry.join('\n')) return undefined;
  return { text: replaced([markOf(job.name), ...entry]), message: old ? 'changed' : 'created' };
}

/** Each job's lines, and its name. One without a mark goes by its line. */
function jobsIn(lines: readonly string[]) {
  let mark: number | undefined;
  return lines.flatMap((line, index) => {
    if (isMark(line)) mark = index;
    if (!parseJob(line)) return [];
    const name = mark === undefined ? undefined : lines[mark]?.slice(markOf('').length).trimEnd();
    const found = { name: name ?? `unmanaged: ${line.trim()}`, start: mark ?? index, end: index };
    mark = undefined;
    return [found];
  });
}

/** The names of a table's jobs that are not `kept`, and that none of its `declared` jobs adopts. */
export function unmanagedJobs(text: string, kept: ReadonlySet<string>, declared: readonly Job[]): string[] {
  const lines = linesOf(text);
  const adopted = new Set(declared.map((job) => findJob(lines, job)?.[1]));
  return jobsIn(lines).flatMap(({ name, end }) => (kept.has(name) || adopted.has(end) ? [] : name));
}

export function withoutJobs(text: string, names: readonly string[]): Edit | undefined {
  const strays = jobsIn(linesOf(text)).filter(({ name }) => names.includes(name));
  return withoutLines(text, (_, index) => strays.some(({ start, end }) => index >= start && index <= end));
}

function readTime(parameters: Parameters, { name, least, most, words }: (typeof fields)[number]): string | undefined {
  const readOne = (text: string) => {
    if (text === 'absent') return '*';
    const word = text.toLowerCase();
    const named = words.split(' ').findIndex((full) => word !== '' && (full === word || full.slice(0, 3) === word));
    if (named >= 0) return String(named + least);
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return text;
    if (/^(\*|\d+-\d+)(\/\d+)?$/.test(text)) return text;
    throw parameters.invalid(name, `a number from ${least} to ${most}, a range, or a list of them`);
  };
  return (
    parameters
      .texts(name)
      ?.flatMap((text) => text.split(','))
      .map(readOne)
      .join(',') || undefined
  );
}

export function declaredJob(parameters: Parameters) {
  const environment = parameters.texts('environment')?.filter((line) => line !== 'absent' && line !== '');
  const job: Job = {
    name: parameters.line('name') ?? '',
    isPresent: parameters.isPresent(),
    command: parameters.text('command')?.trim(),
    times: fields.map((field) => readTime(parameters, field)),
    special: parameters.choice('special', specials)?.replace('absent', ''),
    environment,
  };
  const [user, target] = [parameters.text('user'), parameters.text('target')];
  parameters.choice('provider', ['crontab']);
  if (job.command?.includes('\n')) throw parameters.fault('command cannot hold a line break.');
  if (environment?.some((line) => !isVariable(line) || line.includes('\n'))) {
    throw parameters.invalid('environment', 'entries such as NAME=value');
  }
  if (job.special && job.times.some((time) => (time ?? '*') !== '*')) {
    throw parameters.fault('special cannot go with minute, hour, monthday, month or weekday.');
  }
  return { job, user, account: user ?? target };
}

export async function planTable(
  { target }: Host,
  account: string | undefined,
  change: (text: string) => Edit | undefined,
) {
  const table = accountTable(account);
  const found = await ask(target, { program: has('crontab'), table: table.read });
  // Status 1 means that the account has no table yet.
  if (found.program.rc === 0 && found.table.rc > 1) {
    throw new ModuleFailure(`Could not read the ${table.title}: ${found.table.stderr.trim()}`);
  }
  const before = textToEdit(target, table.title, withoutInstallNotice(found.table.stdout));
  const edit = change(before);
  const told = edit ? tellingEdit(table.title, before, edit) : {};
  // An earlier resource of a real run may install the program.
  return withPreview(told, () => {
    requireProgram(found.program, 'crontab');
    if (!edit) return {};
    const work = tableWork(table, found.table.stdout, [{ script: table.write }], edit.text);
    return { ...told, work: () => asRewrite(work, table.title, edit) };
  });
}

export const cron: ResourceType = (parameters) => {
  const { job, user, account } = declaredJob(parameters);
  return {
    autorequires: [user && `User[${user}]`],
    plan: (host) => planTable(host, account, (text) => editJobs(text, job)),
  };
};
