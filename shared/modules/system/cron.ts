import type { Reader } from '../../host/api.ts';
import { has, isLinux } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { baseName, joinPath } from '../../host/files/names.ts';
import { isRoot } from '../../host/files/status.ts';
import { readTextFile, textToEdit } from '../../host/files/text-file.ts';
import { guarded, outputGuard } from '../../host/guard.ts';
import type { Outcome } from '../../host/outcome.ts';
import { type Command, followedBy, type Plan, precededBy, type Work } from '../../host/plan.ts';
import { ask, requireNative, requireProgram } from '../../host/reading.ts';
import { type Script, sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { PlanContext } from '../api.ts';
import { defineModule } from '../define.ts';
import { type CronArguments, checkCronArguments, cronOptions, editCrontab, withoutInstallNotice } from './crontab.ts';

/** Where a table is kept. */
export interface Table {
  readonly title: string;
  readonly read: Script;
}

/** A table as it was found. `workFor` runs `first`, and then puts a text in its place. */
interface FoundTable extends Table {
  readonly listing: string;
  workFor(text: string, first: readonly Command[]): Work;
}

/** `write` takes the new text from standard input. */
export function accountTable(user: string | undefined): Table & { readonly write: Script } {
  // Only root may give -u, even for its own account.
  const isSelf = (name: string) => sh`! ${isRoot} && [ "$(id -un)" = ${name} ]`;
  const crontab = (word: string) =>
    user ? sh`if ${isSelf(user)}; then crontab ${word}; else crontab -u ${user} ${word}; fi` : sh`crontab ${word}`;
  return { title: user ? `crontab for user "${user}"` : 'crontab', read: crontab('-l'), write: crontab('-') };
}

function warnAboutArguments({ cron_file, job, env, state }: CronArguments, context: PlanContext): void {
  if (cron_file && !/^[\w-]+$/.test(baseName(cron_file))) {
    context.warn(
      `Filename portion of cron_file ("${baseName(cron_file)}") should consist solely of upper- and lower-case letters, digits, underscores, and hyphens`,
    );
  }
  if (state === 'present' && !env && /[^\r\n][\r\n]+[^\r\n]/.test(job ?? '')) {
    context.warn('Job should not contain line breaks');
  }
}

const backupCommand = ({ read }: Table): Command => ({
  script: sh`backup=$(mktemp /tmp/crontabXXXXXXXX) && { { ${read}\n} >"$backup" 2>/dev/null; :; }`,
});

/** Gives a table this text by these commands, if it still lists as it did. */
export const tableWork = (table: Table, listing: string, commands: readonly Command[], text: string): Work => ({
  commands: guarded([outputGuard(table.title, table.read, encodeText(listing))], commands),
  stdin: encodeText(text),
});

function requireCron(found: Record<'linux' | 'program', Pick<Outcome, 'rc'>>): void {
  requireNative(found.linux, 'cron', 'Linux');
  requireProgram(found.program, 'crontab');
}

async function findAccountTable(user: string | undefined, target: Reader): Promise<FoundTable> {
  const table = accountTable(user);
  const found = await ask(target, { linux: isLinux, program: has('crontab'), table: table.read });
  requireCron(found);
  // Status 1 means that the account has no table yet.
  if (found.table.rc > 1) throw new ModuleFailure(`Unable to read crontab: ${found.table.stderr.trim()}`);
  const listing = found.table.stdout;
  const write: Command = {
    script: table.write,
    failure: ({ rc, stdout, stderr }) =>
      new ModuleFailure(`Failed to install new cronfile: ${stderr.trim()}`, { rc, stdout, stderr }),
  };
  return { ...table, listing, workFor: (text, first) => tableWork(table, listing, [...first, write], text) };
}

async function findFileTable(path: string, target: Reader): Promise<FoundTable> {
  const statusOf = (test: Script) => sh`${test}; echo $?`;
  const file = await readTextFile(target, path, { linux: statusOf(isLinux), program: statusOf(has('crontab')) });
  requireCron({ linux: { rc: Number(file.probes.linux) }, program: { rc: Number(file.probes.program) } });
  // Ansible gives the usual SELinux label also to a file that had another.
  const relabel = { script: sh`restorecon ${path} 2>/dev/null || :` };
  return {
    title: path,
    read: sh`cat ${path}`,
    listing: file.text,
    workFor: (text, first) => followedBy(precededBy(first, file.replaceWith(text)), [relabel]),
  };
}

async function plan(args: CronArguments, context: PlanContext): Promise<Plan> {
  const { cron_file, state, backup } = args;
  checkCronArguments(args);
  warnAboutArguments(args, context);
  const path = cron_file && joinPath('/etc/cron.d', cron_file);
  const table = await (path ? findFileTable(path, context.target) : findAccountTable(args.user, context.target));
  const { title, listing } = table;
  const subject = backup ? undefined : title;
  const before = textToEdit(context.target, subject, path ? listing : withoutInstallNotice(listing));
  const { changed, after, jobs, envs } = editCrontab(args, before);
  if (!changed) return { result: { jobs, envs, cron_file } };

  const removes = path && state === 'absent' && !args.env && after.trim() === '';
  const text = removes ? '' : after;
  const first = backup ? [backupCommand(table)] : [];
  const work = removes
    ? tableWork(table, listing, [...first, { script: sh`rm -f ${path}` }], text)
    : table.workFor(text, first);
  const entry = path ? undefined : args.name;
  // A removal cannot stand for the edits before it: those reach the file behind a link, and it does not.
  const effect = subject && !removes ? ({ kind: 'rewrite', subject, text, entry } as const) : undefined;
  return {
    work: () => ({ ...work, effect }),
    failed(failure) {
      throw path ? new ModuleFailure(`Could not write ${path}: ${failure.message}`, failure.fields) : failure;
    },
    result: { cron_file, ...(removes ? { state } : { jobs, envs }) },
    diff: () => ({ before, before_header: title, after: text, after_header: removes ? '/dev/null' : title }),
  };
}

export const cron = defineModule({
  name: 'cron',
  options: cronOptions,
  mutuallyExclusive: [['insertafter', 'insertbefore']],
  plan,
});
