import { act, ask, type Command, has, isLinux, requireNative, requireProgram } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { baseName, folderOf, joinPath } from '../../host/files/names.ts';
import { realPathFunction } from '../../host/files/real-path.ts';
import { isRoot } from '../../host/files/status.ts';
import { type Script, sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import { defineAction } from '../define.ts';
import { type CronArguments, checkCronArguments, cronOptions, editCrontab, withoutInstallNotice } from './crontab.ts';
import { withOneWrite } from './one-write.ts';

/** Where a table is kept. `write` takes the new text from standard input. */
interface Table {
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

function warnAboutArguments({ cron_file, job, env, state }: CronArguments, context: ModuleContext): void {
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
  script: sh`backup=$(mktemp /tmp/crontabXXXXXXXX) && { { ${read}\n} >"$backup" 2>/dev/null; printf %s "$backup"; }`,
});

async function readTable(table: Table, { target }: ModuleContext): Promise<string> {
  const found = await ask(target, { linux: isLinux, program: has('crontab'), table: table.read });
  requireNative(found.linux, 'cron', 'Linux');
  requireProgram(found.program, 'crontab');
  // Status 1 means that the account has no table yet.
  if (found.table.rc > 1) throw new ModuleFailure(`Unable to read crontab: ${found.table.stderr.trim()}`);
  return found.table.stdout;
}

/** One item's result, and the new text if it changes any. */
function planEdit(args: CronArguments, before: string, { title }: Table, { diffMode }: ModuleContext) {
  const { cron_file, state } = args;
  const { changed, after, jobs, envs } = editCrontab(args, before);
  if (!changed) return { result: { jobs, envs, cron_file } };
  const removes = Boolean(cron_file) && state === 'absent' && !args.env && after.trim() === '';
  const sides = removes ? { after: '', after_header: '/dev/null' } : { after, after_header: title };
  const diff = diffMode ? { before, before_header: title, ...sides } : undefined;
  const result = { changed, cron_file, ...(removes ? { state } : { jobs, envs }), diff };
  return { result, change: { text: sides.after, removes } };
}

async function settle(items: readonly [CronArguments, ...CronArguments[]], context: ModuleContext) {
  for (const args of items) checkCronArguments(args);
  for (const args of items) warnAboutArguments(args, context);
  const [{ cron_file, user, backup }] = items;
  const path = cron_file && joinPath('/etc/cron.d', cron_file);
  const table = path ? fileTable(path) : accountTable(user);
  const listing = await readTable(table, context);
  const original = path ? listing : withoutInstallNotice(listing);

  let last: { text: string; removes: boolean } | undefined;
  const results: PlainObject[] = [];
  for (const args of items) {
    const { result, change = last } = planEdit(args, last?.text ?? original, table, context);
    results.push(result);
    last = change;
  }
  if (!last || context.checkMode) return results;

  const write: Command = {
    script: path && last.removes ? sh`rm -f ${path}` : table.write,
    failure: (outcome) => new ModuleFailure(`Failed to install new cronfile: ${outcome.stderr.trim()}`, { ...outcome }),
  };
  const [first] = await act(context.target, backup ? [backupCommand(table), write] : [write], encodeText(last.text));
  return backup ? results.map((result) => ({ ...result, backup_file: first?.stdout })) : results;
}

/** A file that one item removes and the next makes anew would lose its mode, so those do not share a write. */
const placeOf = ({ backup, cron_file, state, user }: CronArguments) =>
  backup ? undefined : cron_file ? [cron_file, state] : [user];

/** `crontab` must get to judge every entry, so no later item may replace or remove one before that. */
const canJoin = (items: readonly CronArguments[]) =>
  items.every(({ cron_file }) => cron_file) || new Set(items.map(({ name }) => name)).size === items.length;

export const cron = defineAction({
  name: 'cron',
  options: cronOptions,
  mutuallyExclusive: [['insertafter', 'insertbefore']],
  supportsCheckMode: true,
  ...withOneWrite(settle, placeOf, canJoin),
});
