import { isUtf8 } from 'node:buffer';
import { usersLocale } from '../../modules/files/support/sections.ts';
import type { ByteSource } from '../../transport/api.ts';
import { Script, sh } from '../../transport/script.ts';
import { splitWords } from '../../utilities/words.ts';
import { expandWords } from '../expansion.ts';
import { ModuleFailure } from '../failure.ts';
import { type Step, type StepFault, systemError, type Work } from '../plan.ts';
import type { Snapshot } from './inspect.ts';
import { keepingSteps, mayBeNarrowed, narrowingSteps } from './keeping.ts';
import { baseName, folderOf, groupBy, inBatches, operand } from './names.ts';
import {
  type Adjustment,
  type Current,
  fullAdjustment,
  markingSteps,
  ownershipSteps,
  type Permissions,
} from './permissions.ts';
import { fileStage, folderStage, type Stage } from './staging.ts';
import type { FileStatus } from './status.ts';
import { tarArchive } from './tar.ts';

export const installOptions = { backup: { type: 'bool', default: false }, validate: {} } as const;

export interface InstallOptions {
  readonly backup?: boolean | undefined;
  /** A command that must accept the new content, whose path stands for `%s`; or a step that judges that file. */
  readonly validate?: string | ((staged: Script) => Step) | undefined;
  /** Where a file cannot be replaced, as with a bind mount, write into it. */
  readonly unsafe_writes?: boolean | undefined;
}

export interface Installation {
  readonly path: string;
  /** The bytes, or a script for the host that makes the file at the given word. */
  readonly source: Buffer | ByteSource | ((staged: Script) => Script);
  /** The file that is there now. Its owner, mode, access list and label are kept unless `wanted` says otherwise. */
  readonly replaces: FileStatus | undefined;
  readonly wanted: Permissions;
  /** The mode that `source` gives the file, if not the usual one for a new file. */
  readonly madeWithMode?: number | undefined;
  /** The link through which the user named the file. A backup goes beside it. */
  readonly link?: string | undefined;
}

/** Copies a file to Ansible's name for a backup, which is left in `$backup`. */
export function backupStep(path: string): Step {
  // One shell makes many backups within a second, so its process id alone is not unique.
  const script = sh`[ ! -e ${operand(path)} ] || {
  now=$(date +%Y-%m-%d@%H:%M:%S) n=$$
  while backup=${path}.$n.$now~; [ -e "$backup" ] || [ -L "$backup" ]; do n=$((n+1)); done
  cp -pL -- ${operand(path)} "$backup"; }`;
  return { script, failure: ({ reason }) => new ModuleFailure(`Could not make backup of '${path}': ${reason}`) };
}

/** The program that `validate` names refused the new content. */
class ValidationFailure extends ModuleFailure {
  constructor(readonly fault: StepFault) {
    super('failed to validate', { exit_status: fault.rc, stdout: fault.stdout, stderr: fault.stderr });
  }
}

/** Words a failed validation as the modules other than copy and template do. */
export const validationInOneLine = (failure: ModuleFailure): ModuleFailure =>
  failure instanceof ValidationFailure
    ? new ModuleFailure(`failed to validate: rc:${failure.fault.rc} error:${failure.fault.stderr}`)
    : failure;

/** Runs the `validate` command, without a shell, on a file. */
export function validationStep(validate: string, file: Script): Step {
  if (!validate.includes('%s')) throw new ModuleFailure(`validate must contain %s: ${validate}`);
  const pieces = splitWords(validate).map((word) => word.split(/(%[%s])/));
  const { prelude, words: expanded } = expandWords(pieces.flat().map((piece) => (piece === '%%' ? '%' : piece)));
  const words = pieces.map((word) => {
    const scripts = expanded.splice(0, word.length).map((script, index) => (word[index] === '%s' ? file : script));
    return Script.verbatim(scripts.map(({ text }) => text).join(''));
  });
  return {
    script: sh`(${usersLocale}\n${prelude}\nexec ${words}) </dev/null`,
    failure: (fault) =>
      fault.rc === 127 && /exec: .* not found$/m.test(fault.stderr)
        ? new ModuleFailure('Error executing command.', { rc: 2, stdout: fault.stdout, stderr: fault.stderr })
        : new ValidationFailure(fault),
  };
}

/** How many bytes travel from the controller. */
export const lengthOf = (source: Installation['source']): number => (typeof source === 'function' ? 0 : source.length);

const mostInlineBytes = 32 * 1024;
const isText = (data: Buffer | ByteSource): data is Buffer =>
  Buffer.isBuffer(data) && !data.includes(0) && isUtf8(data);

function deliveryWork(files: readonly Installation[], { spell: staged, nameOf }: Stage, umask: number): Work {
  const sent = files.flatMap(({ path, source }) => (typeof source === 'function' ? [] : [{ path, data: source }]));
  const made = files.flatMap(({ path, source }) =>
    typeof source === 'function' ? [{ script: source(staged(path)) }] : [],
  );
  // Short text travels in the script, which saves the processes that receive and copy standard input.
  const isShort = sent.reduce((sum, { data }) => sum + data.length, 0) <= mostInlineBytes;
  if (isShort && sent.every(({ data }) => isText(data))) {
    const written = sent.map(({ path, data }) => ({ script: sh`printf %s ${data.toString()} >${staged(path)}` }));
    return { steps: [...written, ...made] };
  }
  const [only] = sent;
  if (only && sent.length === 1)
    return { steps: [{ script: sh`cat >${staged(only.path)}` }, ...made], stdin: only.data };
  const members = sent.map(({ path, data }) => ({ name: nameOf(path), mode: 0o666 & ~umask, data }));
  return { steps: [{ script: sh`TAR_OPTIONS= tar -xmof - -C "$stage"` }, ...made], stdin: tarArchive(members) };
}

function renameStep(folder: string, paths: readonly string[], { spell, outward }: Stage): Step {
  return {
    script: sh`mv -f ${paths.map(spell)} ${outward(folder)}`,
    failure: ({ reason, stderr }) => {
      const path = paths.find((candidate) => stderr.includes(`${baseName(candidate)}'`)) ?? paths[0] ?? folder;
      return new ModuleFailure(`Unable to replace ${path}: ${systemError(reason, path)}`);
    },
  };
}

function renameOrOverwriteStep(adjustment: Adjustment, stage: Stage): Step {
  const { path } = adjustment;
  const rename = renameStep(folderOf(path), [path], stage).script;
  const restrict = ownershipSteps([adjustment]).map(({ script }) => sh`${script} &&`);
  const overwrite = sh`true >>${operand(path)} && ${restrict} cat ${stage.spell(path)} >${operand(path)}`;
  return {
    script: sh`{ [ -z "$elsewhere" ] && ${rename} 2>/dev/null; } || { ${overwrite}; }`,
    failure: ({ reason }) => new ModuleFailure(`Could not write data to file (${path}): ${reason}`),
  };
}

function stagedAdjustment({ path, replaces, wanted, madeWithMode }: Installation, snapshot: Snapshot): Adjustment {
  const current: Current = replaces ?? { kind: 'file', mode: madeWithMode ?? 0o666 & ~snapshot.umask };
  const adjustment = fullAdjustment(path, current, wanted, snapshot);
  const { uid = replaces?.uid, gid = replaces?.gid } = adjustment;
  // The staged file has the old mode already.
  if (replaces && replaces.mode <= 0o777 && adjustment.mode === replaces.mode)
    return { ...adjustment, mode: undefined };
  // Any chown drops the set-id bits, even one to the same owner.
  const keepsBits = replaces && replaces.mode > 0o1777 && uid === replaces.uid && gid === replaces.gid;
  return keepsBits ? { ...adjustment, mode: adjustment.mode ?? replaces.mode } : adjustment;
}

/** Whether a file can wait in plain sight. It must then never be open to anyone to whom the final file is not. */
function needsNoFolder(file: Installation, { uid, gid, mode }: Adjustment, snapshot: Snapshot) {
  const { path, source, replaces } = file;
  const { own } = snapshot.at(path);
  const folder = snapshot.at(folderOf(path)).target;
  // In a shared folder, the file's new owner could swap it for a link before its mode is set.
  if (typeof source === 'function' || !snapshot.covers(path) || !folder || folder.mode & 0o022) return false;
  // Without a mode, a new file must be made as the umask and the folder's access list have it.
  if (!replaces) return !own && mode !== undefined;
  if (mayBeNarrowed(file, snapshot)) return false;
  const isSame = (wanted: number | undefined, old: number) => (wanted ?? old) === old;
  return own?.kind === 'file' && isSame(uid, replaces.uid) && isSame(gid, replaces.gid) && isSame(mode, replaces.mode);
}

/**
 * Puts files in place atomically, each with its final owner and mode. Their folders must exist and share a file
 * system. Several files that come from the controller may travel as one archive, and so need `tar` on the host.
 */
export function installWork(files: readonly Installation[], options: InstallOptions, snapshot: Snapshot): Work {
  const folders = [...groupBy(files, ({ path }) => folderOf(path))];
  const pathsOf = (some: readonly { path: string }[]) => some.map(({ path }) => path);
  const adjustments = files.map((file) => stagedAdjustment(file, snapshot));
  const { validate } = options;
  const only = files.length === 1 && !validate && !options.unsafe_writes ? files[0] : undefined;
  const stage =
    only && adjustments.every((adjustment) => needsNoFolder(only, adjustment, snapshot))
      ? fileStage(only.path)
      : folderStage([...new Set(pathsOf(files).map(folderOf))], options.unsafe_writes);
  const { spell } = stage;
  const delivery = deliveryWork(files, stage, snapshot.umask);
  const created = snapshot.selinux ? inBatches(pathsOf(files.filter(({ replaces }) => !replaces))) : [];
  const steps: Step[] = [
    ...stage.steps,
    ...delivery.steps,
    ...(options.backup ? files.map(({ path, link }) => backupStep(link ?? path)) : []),
    ...folders.flatMap(([folder, inside]) => keepingSteps(inside, folder, stage)),
    ...ownershipSteps(adjustments, spell),
    ...files.flatMap((file) => narrowingSteps(file, stage, snapshot)),
    ...(validate
      ? pathsOf(files).map((path) =>
          typeof validate === 'string' ? validationStep(validate, spell(path)) : validate(spell(path)),
        )
      : []),
    ...(options.unsafe_writes
      ? adjustments.map((adjustment) => renameOrOverwriteStep(adjustment, stage))
      : folders.flatMap(([folder, inside]) =>
          inBatches(pathsOf(inside)).map((paths) => renameStep(folder, paths, stage)),
        )),
    ...created.map((paths) => ({ script: sh`restorecon -F ${paths.map(operand)} 2>/dev/null || :` })),
    ...markingSteps(adjustments),
  ];
  return {
    steps,
    stdin: delivery.stdin,
    effect: only && !options.backup ? { kind: 'install', file: only } : undefined,
  };
}

export const precededBy = (steps: readonly Step[], work: Work): Work =>
  steps.length === 0 ? work : { steps: [...steps, ...work.steps], stdin: work.stdin };

export const followedBy = (work: Work, steps: readonly Step[]): Work =>
  steps.length === 0 ? work : { steps: [...work.steps, ...steps], stdin: work.stdin };
