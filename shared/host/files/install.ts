import { isUtf8 } from 'node:buffer';
import type { ByteSource } from '../../transport/api.ts';
import { boundFor } from '../../transport/scratch.ts';
import { Script, sh } from '../../transport/script.ts';
import { groupBy } from '../../utilities/groups.ts';
import { splitWords } from '../../utilities/words.ts';
import { usersEnvironment } from '../commands.ts';
import { expandWords } from '../expansion.ts';
import { ModuleFailure } from '../failure.ts';
import { fileGuards, guarded } from '../guard.ts';
import type { Command, CommandFault, Work } from '../plan.ts';
import { systemError } from '../system-errors.ts';
import type { Adjustment, Installation } from './effects.ts';
import { keepingCommands, mayBeNarrowed, narrowingCommands } from './keeping.ts';
import { baseName, folderOf, inBatches, operand } from './names.ts';
import type { Snapshot } from './path-state.ts';
import { type Current, fullAdjustment, markingCommands, ownershipCommands } from './permissions.ts';
import { fileStage, folderStage, type Stage } from './staging.ts';
import { tarArchive } from './tar.ts';

export const installOptions = { backup: { type: 'bool', default: false }, validate: {} } as const;

export interface InstallOptions {
  readonly backup?: boolean | undefined;
  /** A command that must accept the new content, whose path stands for `%s`; or a command that judges that file. */
  readonly validate?: string | ((staged: Script, path: string) => Command) | undefined;
  /** Where a file cannot be replaced, as with a bind mount, write into it. */
  readonly unsafe_writes?: boolean | undefined;
  /** Write into the file in any case, so that all its names get the content. */
  readonly inPlace?: boolean | undefined;
  /** Do not give a new file the SELinux label that the policy has for its path. */
  readonly skipsUsualLabel?: boolean | undefined;
}

/** Copies a file to Ansible's name for a backup, which is left in `$backup`. */
export function backupCommand(path: string): Command {
  // One shell makes many backups within a second, so its process id alone is not unique.
  const script = sh`[ ! -e ${operand(path)} ] || {
  now=$(date +%Y-%m-%d@%H:%M:%S) || exit; n=$$
  while backup=${path}.$n.$now~; [ -e "$backup" ] || [ -L "$backup" ]; do n=$((n+1)); done
  cp -p -- ${operand(path)} "$backup"; }`;
  return { script, failure: ({ reason }) => new ModuleFailure(`Could not make backup of '${path}': ${reason}`) };
}

/** The program that `validate` names refused the new content. */
class ValidationFailure extends ModuleFailure {
  constructor(readonly fault: CommandFault) {
    super('failed to validate', { exit_status: fault.rc, stdout: fault.stdout, stderr: fault.stderr });
  }
}

/** Words a failed validation as the modules other than copy and template do. */
export function validationInOneLine(failure: ModuleFailure): never {
  if (!(failure instanceof ValidationFailure)) throw failure;
  throw new ModuleFailure(`failed to validate: rc:${failure.fault.rc} error:${failure.fault.stderr}`);
}

/** Runs the `validate` command, without a shell, on a file. */
export function validationCommand(validate: string, file: Script): Command {
  if (!validate.includes('%s')) throw new ModuleFailure(`validate must contain %s: ${validate}`);
  const pieces = splitWords(validate).map((word) => word.split(/(%[%s])/));
  const { prelude, words: expanded } = expandWords(pieces.flat().map((piece) => (piece === '%%' ? '%' : piece)));
  const words = pieces.map((word) => {
    const scripts = expanded.splice(0, word.length).map((script, index) => (word[index] === '%s' ? file : script));
    return Script.verbatim(scripts.map(({ text }) => text).join(''));
  });
  return {
    script: sh`(${usersEnvironment}\n${prelude}\nexec ${words}) </dev/null`,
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
    return { commands: [...written, ...made] };
  }
  const [only] = sent;
  if (only && sent.length === 1)
    return { commands: [{ script: sh`cat >${staged(only.path)}` }, ...made], stdin: only.data };
  const members = sent.map(({ path, data }) => ({ name: nameOf(path), mode: 0o666 & ~umask, data }));
  return { commands: [{ script: sh`TAR_OPTIONS= tar -xmof - -C "$stage"` }, ...made], stdin: tarArchive(members) };
}

function renameCommand(folder: string, paths: readonly string[], { spell, outward }: Stage): Command {
  return {
    script: sh`mv -f ${paths.map(spell)} ${outward(folder)}`,
    failure: ({ reason, stderr }) => {
      const path = paths.find((candidate) => stderr.includes(`${baseName(candidate)}'`)) ?? paths[0] ?? folder;
      return new ModuleFailure(`Unable to replace ${path}: ${systemError(reason, path)}`);
    },
  };
}

function renameOrOverwriteCommand(adjustment: Adjustment, stage: Stage, { inPlace }: InstallOptions): Command {
  const { path } = adjustment;
  const rename = inPlace ? sh`false` : renameCommand(folderOf(path), [path], stage).script;
  const restrict = ownershipCommands([adjustment]).map(({ script }) => sh`${script} &&`);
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
  const { withheldRights = 0 } = wanted;
  // A folder's access list may give a new file more than the umask does, and set-id bits must not pass to a new owner.
  if (replaces ? replaces.mode & withheldRights : withheldRights)
    return { ...adjustment, mode: current.mode & ~withheldRights & (uid === replaces?.uid ? 0o7777 : 0o1777) };
  // The staged file has the old mode already.
  if (replaces && replaces.mode <= 0o777 && adjustment.mode === replaces.mode)
    return { ...adjustment, mode: undefined };
  // Any chown drops the set-id bits, even one to the same owner.
  const keepsBits = replaces && replaces.mode > 0o1777 && uid === replaces.uid && gid === replaces.gid;
  return keepsBits ? { ...adjustment, mode: adjustment.mode ?? replaces.mode } : adjustment;
}

/**
 * Whether the new content may be staged as a plain file beside its target, which is cheaper than a private folder.
 * That is safe only if the staged file is never open to anyone who may not read the final one.
 */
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
  const mayOverwrite = options.unsafe_writes || options.inPlace;
  const only = files.length === 1 && !validate && !mayOverwrite ? files[0] : undefined;
  const stage =
    only && adjustments.every((adjustment) => needsNoFolder(only, adjustment, snapshot))
      ? fileStage(only.path)
      : folderStage([...new Set(pathsOf(files).map(folderOf))], mayOverwrite);
  const { spell } = stage;
  const delivery = deliveryWork(files, stage, snapshot.umask);
  const created =
    snapshot.selinux && !options.skipsUsualLabel ? inBatches(pathsOf(files.filter(({ replaces }) => !replaces))) : [];
  const replacing = mayOverwrite
    ? adjustments.map((adjustment) => renameOrOverwriteCommand(adjustment, stage, options))
    : folders.flatMap(([folder, inside]) =>
        inBatches(pathsOf(inside)).map((paths) => renameCommand(folder, paths, stage)),
      );
  const commands: Command[] = [
    ...stage.commands,
    ...delivery.commands,
    ...(options.backup ? files.map(({ path, link }) => backupCommand(link ?? path)) : []),
    ...folders.flatMap(([folder, inside]) => keepingCommands(inside, folder, stage)),
    ...ownershipCommands(adjustments, spell),
    ...files.flatMap((file) => narrowingCommands(file, stage, snapshot)),
    ...(validate
      ? pathsOf(files).map((path) =>
          typeof validate === 'string' ? validationCommand(validate, spell(path)) : validate(spell(path), path),
        )
      : []),
    ...guarded(fileGuards(files), replacing),
    ...created.map((paths) => ({ script: sh`restorecon -F ${paths.map(operand)} 2>/dev/null || :` })),
    ...markingCommands(adjustments),
  ];
  return {
    commands,
    stdin: delivery.stdin && boundFor(folderOf(files[0]?.path ?? '.'), delivery.stdin),
    effect: only && !options.backup && !only.wanted.withheldRights ? { kind: 'install', file: only } : undefined,
  };
}
