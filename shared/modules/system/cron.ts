import type { Reader } from '../../host/api.ts';
import { has, isLinux } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { baseName, folderOf, joinPath } from '../../host/files/names.ts';
import { realPathFunction } from '../../host/files/real-path.ts';
import { isRoot } from '../../host/files/status.ts';
import { textToEdit } from '../../host/files/text-file.ts';
import { guarded, outputGuard } from '../../host/guard.ts';
import type { Command, Plan, Work } from '../../host/plan.ts';
import { ask, requireNative, requireProgram } from '../../host/reading.ts';
import { type Script, sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { PlanContext } from '../api.ts';
import { defineModule } from '../define.ts';
import { type CronArguments, checkCronArguments, cronOptions, editCrontab, withoutInstallNotice } from './crontab.ts';

/** Where a table is kept. `write` takes the new text from standard input. */
export interface Table {
  readonly title: string;
  readonly read: Script;
  readonly write: Script;
}

export function accountTable(user: string | undefined): Table {
  // Only root may give -u, even for its own account.
  const isSelf = (name: string) => sh`! ${isRoot} && [ "$(id -un)" = ${name} ]`;
  const crontab = (word: string) =>
    user ? sh`if ${isSelf(user)}; then crontab ${word}; else crontab -u ${user} ${word}; fi` : sh`crontab ${word}`;
  return { title: user ? `crontab for user "${user}"` : 'crontab', read: crontab('-l'), write: crontab('-') };
}

/** The old group's rights must not pass to the login's group. */
const closeIfGroupIsLost = sh`{ ${isRoot} || [ "$(stat -c %g "$file")" = "$(stat -c %g "$new")" ] || chmod go= "$new"; }`;

/** The new file is made under a name with a dot, which cron passes over, and keeps the old one's owner and mode. */
const fileTable = (path: string): Table => ({
  title: path,
  read: sh`[ ! -e ${path} ] || cat ${path} || (exit 2)`,
  write: sh`${realPathFunction}
file=$(real_path ${path}) && new=$(mktemp "\${file%/*}/.drover-XXXXXX") && {
  if [ -e "$file" ]; then cp -p "$file" "$new" && ${closeIfGroupIsLost}; else chmod 644 "$new"; fi &&
  cat >"$new" && mv -f "$new" "$file" || { rm -f "$new"; false; }; } && { restorecon "$file" 2>/dev/null || :; } ||
  { echo Could not write ${path} in ${folderOf(path)} >&2; false; }`,
});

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

async function readTable(table: Table, target: Reader): Promise<string> {
  const found = await ask(target, { linux: isLinux, program: has('crontab'), table: table.read });
  requireNative(found.linux, 'cron', 'Linux');
  requireProgram(found.program, 'crontab');
  // Status 1 means that the account has no table yet.
  if (found.table.rc > 1) throw new ModuleFailure(`Unable to read crontab: ${found.table.stderr.trim()}`);
  return found.table.stdout;
}

/** Gives a table this text by these commands, if it still lists as it did. */
export const tableWork = (table: Table, listing: string, commands: readonly Command[], text: string): Work => ({
  commands: guarded([outputGuard(table.title, table.read, encodeText(listing))], commands),
  stdin: encodeText(text),
});

async function plan(args: CronArguments, context: PlanContext): Promise<Plan> {
  const { cron_file, state, backup } = args;
  checkCronArguments(args);
  warnAboutArguments(args, context);
  const path = cron_file && joinPath('/etc/cron.d', cron_file);
  const table = path ? fileTable(path) : accountTable(args.user);
  const { title } = table;
  const listing = await readTable(table, context.target);
  // A file that one item removes and the next makes anew would lose its mode, so those do not share a write.
  const subject = backup ? undefined : path ? `${state} in ${path}` : title;
  const before = textToEdit(context.target, subject, path ? listing : withoutInstallNotice(listing));
  const { changed, after, jobs, envs } = editCrontab(args, before);
  if (!changed) return { result: { jobs, envs, cron_file } };

  const removes = path && state === 'absent' && !args.env && after.trim() === '';
  const text = removes ? '' : after;
  const write: Command = {
    script: removes ? sh`rm -f ${path}` : table.write,
    failure: ({ rc, stdout, stderr }) =>
      new ModuleFailure(`Failed to install new cronfile: ${stderr.trim()}`, { rc, stdout, stderr }),
  };
  const work = tableWork(table, listing, backup ? [backupCommand(table), write] : [write], text);
  const effect = subject && ({ kind: 'rewrite', subject, text, entry: path ? undefined : args.name } as const);
  return {
    work: () => ({ ...work, effect: effect || undefined }),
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
