import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { usersPath } from '../../host/commands.ts';
import { expandWords } from '../../host/expansion.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { makeProgramFolder } from '../../transport/scratch.ts';
import { Script, sh } from '../../transport/script.ts';
import { splitWords } from '../../utilities/words.ts';
import { defineAction } from '../define.ts';
import { endWithNote, takeNote } from '../output.ts';
import { hasTerminal, onTerminal, terminalResult } from './raw.ts';

function guard(kind: 'creates' | 'removes', path: string | undefined): Script[] {
  if (!path) return [];
  const { prelude, words } = expandWords([path]);
  return [prelude, sh`if [ ${kind === 'removes' ? ['!'] : []} -e ${words} ]; then ${endWithNote(kind)}; fi`];
}

/** The script's name, and the rest of the line, which the host's shell reads. */
function splitLine(line: string): { source: string; rest: string } {
  const [first = ''] = /^(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/s.exec(line) ?? [];
  const [source] = splitWords(first);
  if (!source) throw new ModuleFailure(`No script is named in "${line}".`);
  return { source, rest: line.slice(first.length) };
}

export const script = defineAction({
  name: 'ansible.builtin.script',
  needsController: true,
  options: {
    _raw_params: {},
    cmd: {},
    creates: {},
    removes: {},
    chdir: {},
    executable: {},
    decrypt: { type: 'bool', default: true },
  },
  mutuallyExclusive: [['_raw_params', 'cmd']],
  requiredOneOf: [['_raw_params', 'cmd']],
  unlogged: ['_raw_params', 'cmd'],
  supportsCheckMode: true,
  async run(args, context) {
    const { target, files, checkMode, settings } = context;
    const { creates, removes, chdir, executable } = args;
    if (chdir && !chdir.startsWith('/')) {
      throw new ModuleFailure(`chdir ${chdir} must be an absolute path for a Unix-aware remote node`);
    }
    const { source, rest } = splitLine((args._raw_params ?? args.cmd ?? '').trim());
    const path = files.find('files', source);
    if (!statSync(path).isFile()) throw new ModuleFailure(`The script ${path} is not a file.`);
    const guards = [...guard('creates', creates), ...guard('removes', removes)];
    if (checkMode && guards.length === 0) return { skipped: true, msg: 'Check mode is not supported for this task.' };

    const terminal = await hasTerminal(context);
    const line = `${executable ?? ''} "$0"${rest}`;
    const run = sh`${makeProgramFolder}
drover_file=$drover_folder/${basename(source)}
[ -n "$drover_folder" ] && cat >"$drover_file" && chmod 700 "$drover_file" &&
${onTerminal(sh`{ ${chdir ? sh`cd ${chdir} &&` : []} ${usersPath} ${settings.executable} -c ${line} "$drover_file" </dev/null; }`, terminal)}
drover_rc=$?
rm -rf "$drover_folder"
exit $drover_rc`;
    const content = () => (args.decrypt ? files.decrypted(path) : undefined) ?? readFileSync(path);
    const reply = takeNote(
      await (checkMode
        ? target.read(Script.lines(guards))
        : target.change(Script.lines([...guards, run]).withGist(source + rest), {
            stdin: content(),
            live: { trim: takeNote },
          })),
    );
    if (reply.note === 'creates') return { skipped: true, msg: `${creates} exists, matching creates option` };
    if (reply.note === 'removes') return { skipped: true, msg: `${removes} does not exist, matching removes option` };
    return checkMode ? { changed: true } : terminalResult(reply, terminal);
  },
});
