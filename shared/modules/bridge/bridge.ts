import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { shortPluginName } from '../../config/option.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { takingTurns } from '../../host/guard.ts';
import { Script, sh } from '../../transport/script.ts';
import { cached, memoized } from '../../utilities/cache.ts';
import { fileVersion, statIfPresent } from '../../utilities/files.ts';
import { splitWords } from '../../utilities/words.ts';
import { type PlainObject, toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict } from '../../values/value.ts';
import type { Module, ModuleContext } from '../api.ts';
import { startJob } from '../commands/job.ts';
import { failedResult } from '../define.ts';
import { endWithNote, takeNote } from '../output.ts';
import { baseTree, importName, moduleTree, type PythonTree } from './imports.ts';
import { isFolder } from './installation.ts';
import { choosePython } from './interpreter.ts';
import { type Launch, pack, programLaunch, pythonLaunch, unwrapReply } from './launch.ts';
import { type Piece, pathOf, piece, runWithPieces, stagePieces } from './pieces.ts';
import { moduleResult } from './result.ts';
import type { SourceCache, Sources } from './sources.ts';
import { shebangOf, styleOf } from './style.ts';

interface Base {
  readonly tree: PythonTree;
  readonly piece: Piece;
}

const basesOf = memoized((_cache: SourceCache) => new Map<string, Base>());

function baseFor(sources: Sources): Base {
  return cached(basesOf(sources.cache), sources.userUtilityFolders().filter(isFolder).join('\0'), () => {
    const tree = baseTree(sources);
    return { tree, piece: pack(tree) };
  });
}

interface Prepared {
  readonly shebang: readonly string[];
  /** Ansible keeps a Python module for the run, and reads any other for each task. */
  isOutdated?(): boolean;
  launch(args: Dict, interpreter: Script): Launch;
}

function prepare(name: string, file: string, sources: Sources): Prepared {
  const version = fileVersion(statIfPresent(file));
  const bytes = readFileSync(file);
  const text = bytes.toString('latin1');
  const style = styleOf(text);
  const shebang = style === 'binary' ? [] : shebangOf(text);
  if (style !== 'python') {
    if (style !== 'binary' && shebang.length === 0)
      throw new ModuleFailure(`module (${file}) is missing interpreter line`);
    const code = piece(bytes);
    const isOutdated = () => fileVersion(statIfPresent(file)) !== version;
    return { shebang, isOutdated, launch: (args) => programLaunch(style, code, args) };
  }
  const base = baseFor(sources);
  if (!base.tree.has('ansible.module_utils.basic')) {
    throw new ModuleFailure(`The module "${name}" needs Ansible's module_utils. Install ansible-core, on the PATH.`);
  }
  const own = pack(moduleTree(name, text, sources, base.tree));
  return {
    shebang: shebang.length > 0 ? shebang : ['/usr/bin/python'],
    launch: (args, interpreter) => pythonLaunch(importName(name), base.piece, own, args, interpreter),
  };
}

/** `ansible_NAME_interpreter` replaces the program of a `#!` line. For `python` there is discovery too. */
async function chooseInterpreter([program, ...options]: readonly string[], context: ModuleContext) {
  if (program === undefined) return { select: sh`set --`, discovers: false };
  const name = posix.basename(program);
  const chosen = name === 'python' ? undefined : await context.variable(`ansible_${name}_interpreter`);
  const { select, discovers } =
    name === 'python'
      ? await choosePython(context)
      : { select: sh`set -- ${chosen ? splitWords(pyStr(chosen)) : program}`, discovers: false };
  const script = sh`${select}
[ $# -gt 0 ] && command -v "$1" >/dev/null || ${endWithNote('no-interpreter', sh`"\${1-python3}"`)}
set -- "$@" ${options}`;
  return { select: script, discovers };
}

async function withSettings(name: string, args: Dict, context: ModuleContext): Promise<Dict> {
  const { settings } = context;
  const version = await context.variable('ansible_version');
  const internal = toDict({
    _ansible_check_mode: context.checkMode,
    _ansible_no_log: context.noLog || settings.noTargetSyslog === true,
    _ansible_debug: false,
    _ansible_diff: context.diffMode,
    _ansible_verbosity: settings.verbosity,
    _ansible_version: isDict(version) ? version.get('full') : undefined,
    _ansible_module_name: shortPluginName(name),
    _ansible_syslog_facility:
      (await context.variable('ansible_syslog_facility')) ?? settings.syslogFacility ?? 'LOG_USER',
    _ansible_shell_executable: settings.executable,
    _ansible_keep_remote_files: settings.keepRemoteFiles,
    _ansible_tmpdir: null,
    _ansible_remote_tmp: (await context.variable('ansible_remote_tmp')) ?? settings.remoteTmp,
  });
  return new Map([...args, ...internal]);
}

const copyPieces = ({ pieces }: Launch, folder: Script) =>
  pieces.length > 0 ? sh`cp ${pieces.map(pathOf)} ${folder}` : sh`:`;

/** Runs from a lasting folder, which keeps the code and the input for whoever debugs the module. */
function keepingFiles(launch: Launch, context: ModuleContext): Script {
  return sh`drover_kept=$HOME/.ansible/tmp/${`drover-${context.randomBytes(6).toString('hex')}`}
(PATH=$drover_login_path; umask 077; mkdir -p "$drover_kept" && ${copyPieces(launch, sh`"$drover_kept"`)} && cat >"$drover_kept/input") || exit
DROVER_TMP=$drover_kept
exec <"$drover_kept/input"
${launch.standalone}`;
}

/** Modules that edit a file, such as `htpasswd` and `xml`, name it in one of these arguments. */
const editedPath = (args: Dict): string | undefined =>
  ['path', 'dest', 'destfile', 'file'].map((name) => args.get(name)).find((path) => typeof path === 'string');

const discoveryMark = /^drover-python=(.*)\n/;

async function execute(name: string, module: Prepared, args: Dict, context: ModuleContext): Promise<PlainObject> {
  // The module logs its own arguments, and alone knows which are secret. This line adds the run.
  context.target.describe?.(() => name);
  const { select, discovers } = await chooseInterpreter(module.shebang, context);
  const launch = module.launch(await withSettings(name, args, context), select);
  const { pieces, stdin, standalone, warm = standalone } = launch;
  if (context.asyncSeconds !== undefined) {
    await stagePieces(pieces, context.target);
    const provision = copyPieces(launch, sh`"$drover_work"`);
    return startJob({ script: Script.lines([select, standalone]), stdin, provision }, context);
  }

  const announce = discovers ? [sh`printf 'drover-python=%s\\n' "$1" >&2`] : [];
  const script = Script.lines([
    select,
    ...announce,
    context.settings.keepRemoteFiles ? keepingFiles(launch, context) : warm,
  ]);
  const edited = context.checkMode ? undefined : editedPath(args);
  const reply = await (edited === undefined
    ? runWithPieces(pieces, script, stdin, context)
    : context.target.queueEdit(edited, () => runWithPieces(pieces, takingTurns(edited, script), stdin, context)));
  const { note, detail } = takeNote(reply);
  if (note === 'no-interpreter') {
    const remedy = 'Install it on the host, or name another in ansible_python_interpreter or its like.';
    throw new ModuleFailure(`The module interpreter '${detail}' was not found. ${remedy}`, { rc: 127 });
  }
  const [mark = '', python] = discoveryMark.exec(reply.stderr.toString('latin1')) ?? [];
  const result = moduleResult(unwrapReply({ ...reply, stderr: reply.stderr.subarray(mark.length) }), context);
  if (python === undefined || (await context.variable('discovered_interpreter_python'))) return result;
  const facts = isDict(result.ansible_facts) ? result.ansible_facts : [];
  return { ...result, ansible_facts: new Map([...facts, ['discovered_interpreter_python', python]]) };
}

/** Runs the module in `file` on the host. */
export function createBridge(name: string, file: string, sources: Sources): Module {
  let prepared: Prepared | undefined;
  return {
    async run(args, context) {
      try {
        if (!prepared || prepared.isOutdated?.()) prepared = prepare(name, file, sources);
        return toDict({ changed: false, ...(await execute(name, prepared, args, context)) });
      } catch (error) {
        if (error instanceof ModuleFailure) return failedResult(error);
        throw error;
      }
    },
  };
}
