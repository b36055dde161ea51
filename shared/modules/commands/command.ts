import { expandWords } from '../../host/expansion.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { spareStartLimit, unitsStartedBy } from '../../host/start-limit.ts';
import { Script, sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { hasGlob } from '../../utilities/glob.ts';
import { quoteWord, splitWords } from '../../utilities/words.ts';
import { toDict } from '../../values/plain.ts';
import type { Module } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { endWithNote, takeNote } from '../output.ts';
import { type CommandRecord, commandResult } from './command-result.ts';
import { startJob } from './job.ts';

// The paths are declared as text, and expanded in the same round trip as the command.
const options = {
  _raw_params: {},
  _uses_shell: { type: 'bool', default: false },
  cmd: {},
  argv: { type: 'list', elements: 'str' },
  chdir: {},
  executable: {},
  expand_argument_vars: { type: 'bool', default: true },
  creates: {},
  removes: {},
  stdin: {},
  stdin_add_newline: { type: 'bool', default: true },
  strip_empty_ends: { type: 'bool', default: true },
} as const;

type Arguments = ArgumentsOf<typeof options>;

function withPath(path: string, use: (word: Script) => Script): Script {
  const { prelude, words } = expandWords([path]);
  return Script.lines([prelude, ...words.map(use)]);
}

/** Ends the script if a file matches (`creates`) or none does (`removes`). */
function guard(kind: 'creates' | 'removes', pattern: string): Script {
  const exists = sh`[ -e "$drover_file" ] || [ -L "$drover_file" ]`;
  const search = hasGlob(pattern)
    ? sh`IFS=; set +f; for drover_file in $drover_path; do ${exists} && break; done; unset IFS`
    : sh`drover_file=$drover_path`;
  const test = kind === 'creates' ? exists : sh`! { ${exists}; }`;
  const stop = endWithNote(kind, sh`"$drover_path"`);
  return withPath(pattern, (word) => sh`drover_path=${word}; ${search}\nif ${test}; then ${stop}; fi`);
}

function preconditions({ chdir, creates, removes }: Arguments): Script[] {
  const enter = (word: Script) => sh`drover_path=${word}
case $drover_path in /*) ;; *) drover_path=./$drover_path;; esac
cd -P "$drover_path" 2>/dev/null || ${endWithNote('chdir')}`;
  return [
    ...(chdir ? [withPath(chdir, enter)] : []),
    ...(creates ? [guard('creates', creates)] : []),
    ...(removes ? [guard('removes', removes)] : []),
  ];
}

// The shell gives 126 or 127 both when a program cannot start and when the program itself exits so.
const explainNoStart = sh`drover_why=missing
drover_try() {
[ -f "$1" ] && [ -x "$1" ] && exit $drover_rc
[ -e "$1" ] && drover_why=forbidden
}
case $1 in
*/*) drover_try "$1";;
*) IFS=:; set -f; for drover_path in $PATH; do drover_try "\${drover_path:-.}/$1"; done;;
esac
${endWithNote('unstarted', sh`$drover_why`)}`;

const binaryMarks = Script.verbatim('*[\x02\x03\x04\x05\x06\x07]* | ?ELF*');

/**
 * The kernel refuses a text without `#!`, and a shell would then run it as a script of its own. Python goes on along
 * the PATH. Looking at a file's start takes a process, so that is done once for each of the system's programs.
 */
const passOverBareText = sh`drover_why=missing
drover_runs() {
[ -f "$1" ] && [ -x "$1" ] || return
case $1 in /bin/* | /sbin/* | /usr/bin/* | /usr/sbin/*) drover_seen=$DROVER_TMP/runs-\${1##*/};; *) drover_seen=/dev/null;; esac
[ -f "$drover_seen" ] && [ "$drover_seen" -nt "$1" ] || [ ! -r "$1" ] && return
{ drover_line=$(PATH=$drover_login_path dd bs=128 count=1 <"$1") || IFS= read -r drover_line <"$1" || :; } 2>/dev/null
case $drover_line in '#!'* | ${binaryMarks}) true >|"$drover_seen" || :;; *) drover_why=formatless; false;; esac
}
case $1 in
*/*) drover_runs "$1";;
*) IFS=:; set -f; for drover_path in $PATH; do
drover_runs "\${drover_path:-.}/$1" || continue
[ $drover_why = missing ] || { drover_path=\${drover_path:-.}/$1; shift; set -- "$drover_path" "$@"; }
drover_why=missing; break
done; unset IFS;;
esac
[ $drover_why = missing ] || ${endWithNote('unstarted', 'formatless')}`;

/**
 * Runs the words in `$@`, and ends unless the status is 126 or 127. The shell tells a signal from an exit status above
 * 128 only by a remark on its own standard error, which bash does not make in its POSIX mode.
 */
const watching = sh`[ -z "\${BASH_VERSION-}" ] || [ "\${POSIXLY_CORRECT-y}" != y ] || set +o posix
exec 3>&2 2>|"$DROVER_TMP/remark"
(exec "$@" 2>&3 3>&-)
drover_rc=$?
[ $drover_rc -lt 126 ] && exit $drover_rc
exec 2>&3
[ $drover_rc -gt 128 ] && [ -s "$DROVER_TMP/remark" ] && ${endWithNote('signal', sh`$drover_rc`)}
[ $drover_rc -gt 127 ] && exit $drover_rc`;

const execution = (words: readonly Script[] | readonly string[]): Script =>
  sh`set -- ${words}\n${passOverBareText}\n${watching}\n${explainNoStart}`;

/** The transport's shell makes the remark, unless it is bash. */
const shellExecution = (words: readonly string[]): Script =>
  sh`set -- ${words}\n[ -n "\${BASH_VERSION-}" ] || exec "$@"\n${watching}\nexit $drover_rc`;

function wordsOf(text: string): string[] {
  try {
    return splitWords(text);
  } catch (error) {
    if (error instanceof DroverError) throw new ModuleFailure(`Task failed: Module failed: ${error.message}`);
    throw error;
  }
}

/** The command as the result shows it, and the words to execute. */
function commandLine(args: Arguments, usesShell: boolean, defaultShell: string) {
  const text = args._raw_params || args.cmd || '';
  const cmd = args.argv ?? (usesShell ? text : wordsOf(text));
  if (cmd.length === 0) throw new ModuleFailure('no command given', { rc: 256, cmd: null });
  if (!usesShell && typeof cmd !== 'string') return { cmd, words: cmd };
  const source = typeof cmd === 'string' ? cmd : cmd.map(quoteWord).join(' ');
  return { cmd, words: [args.executable || defaultShell, '-c', source] };
}

function defineCommand(alwaysShell: boolean): Module {
  return defineAction({
    name: 'ansible.legacy.command',
    hasLiveJob: true,
    options,
    mutuallyExclusive: [['_raw_params', 'cmd', 'argv']],
    requiredOneOf: [['_raw_params', 'cmd', 'argv']],
    supportsCheckMode: true,
    supportsAsync: true,
    async run(args, context) {
      const { checkMode, target, settings } = context;
      const usesShell = alwaysShell || args._uses_shell;
      if (!usesShell && args.executable) {
        context.warn(`"executable" (${args.executable}) is no longer supported by the command module. Use shell.`);
      }
      const chosenShell = usesShell ? await context.variable('ansible_shell_executable') : undefined;
      const { cmd, words } = commandLine(
        args,
        usesShell,
        typeof chosenShell === 'string' ? chosenShell : settings.executable,
      );
      const record: CommandRecord = {
        cmd,
        line: words.map(quoteWord).join(' '),
        stripEmptyEnds: args.strip_empty_ends,
        checkMode,
        guarded: Boolean(args.creates || args.removes),
      };
      // The transport itself runs on /bin/sh, so that cannot fail to start.
      const tellsSignals = usesShell && words[0] === '/bin/sh' && context.asyncSeconds === undefined;
      const steps = preconditions(args);
      const started = checkMode ? [] : unitsStartedBy(typeof cmd === 'string' ? cmd : record.line);
      if (started.length > 0) steps.push(spareStartLimit(sh`systemctl`, started));
      if (!checkMode && !usesShell && args.expand_argument_vars) {
        const expansion = expandWords(words);
        steps.push(expansion.prelude, execution(expansion.words));
      } else if (checkMode) steps.push(sh`:`);
      else steps.push(tellsSignals ? shellExecution(words) : execution(words));
      // Quoted once more, a secret in a shell's source would escape its mask.
      const script = Script.lines(steps).withGist(typeof cmd === 'string' ? cmd : record.line);
      const stdin = args.stdin ? encodeText(args.stdin + (args.stdin_add_newline ? '\n' : '')) : undefined;
      if (context.asyncSeconds !== undefined) return startJob({ script, stdin, command: record }, context);

      // These times reach only the result. A recorded reading would cost a checkpoint before every command.
      const start = Date.now();
      const how = { stdin, tellsSignals, hasUsersPath: true, live: { trim: takeNote } };
      const reply = await (checkMode ? target.read(script) : target.change(script, how));
      return commandResult(record, reply, { start, end: Date.now() }, settings);
    },
  });
}

export const command = defineCommand(false);
const anyShell = defineCommand(true);

export const shell: Module = {
  traits: { needsController: true, hasLiveJob: true },
  async run(args, context) {
    if (!args.has('expand_argument_vars')) return anyShell.run(args, context);
    const msg = 'Unsupported parameters for (shell) module: expand_argument_vars';
    return toDict({ changed: false, failed: true, msg });
  },
};
