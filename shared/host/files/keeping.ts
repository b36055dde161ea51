import { sh } from '../../transport/script.ts';
import { has, isLinux } from '../commands.ts';
import type { Command } from '../plan.ts';
import type { Installation } from './effects.ts';
import { newFile } from './folders.ts';
import { setuid } from './mode.ts';
import { folderOf, inBatches, operand } from './names.ts';
import type { Snapshot } from './path-state.ts';
import { type Current, fullAdjustment } from './permissions.ts';
import type { Stage } from './staging.ts';

// What a new file takes over from the one that it replaces.

const copyExtendedAttributes = `import os, sys
for old, new in zip(sys.argv[1::2], sys.argv[2::2]):
 for name in os.listxattr(old):
  try: os.setxattr(new, name, os.getxattr(old, name))
  except OSError: pass`;

/** GNU cp carries over access lists, extended attributes and labels too. Without it, only Python on Linux can. */
export function keepingCommands(files: readonly Installation[], folder: string, { spell, inward }: Stage): Command[] {
  const old = new Map(files.flatMap(({ path, replaces }) => (replaces ? [[path, replaces] as const] : [])));
  const filled = new Set(
    files.flatMap(({ path, source }) => (typeof source !== 'function' && source.length > 0 ? [path] : [])),
  );
  return inBatches([...old.keys()]).map((paths) => {
    const byHand = paths.flatMap((path) => {
      const status = old.get(path);
      if (!status) return [];
      const relabel = status.label ? sh`chcon ${status.label} ${spell(path)} 2>/dev/null;` : [];
      const giveTo = (owner: string) => sh`chown ${`${owner}:${status.gid}`} ${spell(path)} 2>/dev/null`;
      const chown = sh`${giveTo(String(status.uid))} || { refused=yes; ${giveTo('')}; };`;
      return [sh`{ ${relabel} ${chown} chmod ${status.mode.toString(8)} ${spell(path)}; } &&`];
    });
    const pairs = paths.map((path) => [operand(path), spell(path)]);
    const extended = sh`{ ! { ${isLinux} && ${has('python3')}; } || python3 -ISc ${copyExtendedAttributes} ${pairs} 2>/dev/null || :; }`;
    const copy = sh`cp --attributes-only --preserve=all --no-preserve=timestamps,links ${paths.map(operand)} ${inward(folder)}`;
    // Some old versions of cp empty the file whose attributes they set.
    const checks = paths.filter((path) => filled.has(path)).map((path) => sh`&& [ -s ${spell(path)} ]`);
    return { script: sh`{ ${copy} 2>/dev/null || { ${byHand} ${extended}; }; } ${checks}` };
  });
}

/** The modes of a file that is not simply given the old one: if it has the old group, and if it has another. */
type Fallback = readonly [inGroup: number, outOfGroup: number];

/** The rights of `mode` that let nobody read or write who could not before. */
function fallbackFrom(mode: number, old: number): Fallback {
  const withRunning = (rights: number) => rights | ((rights >> 2) & 1);
  const within = (group: number, others: number) => mode & (0o700 | (withRunning(group) << 3) | withRunning(others));
  const [group, others] = [(old >> 3) & 0o7, old & 0o7];
  return [within(group, others), within(group & others, group & others)];
}

/** Ansible first puts an empty file in the place of a link, and then replaces that. */
function predecessorOf({ path, replaces, temporary }: Installation, snapshot: Snapshot): Current | undefined {
  return replaces ?? (temporary && snapshot.at(path).own?.kind === 'link' ? newFile(path, snapshot) : undefined);
}

/** For when the old owner or group cannot be kept, and for a lent file. Each is undefined if the usual mode results. */
function fallbacksOf(file: Installation, snapshot: Snapshot) {
  const { path, wanted, temporary } = file;
  const replaces = predecessorOf(file, snapshot);
  if (!replaces) return {};
  const finalFrom = (mode: number) =>
    (fullAdjustment(path, { ...replaces, mode }, wanted, snapshot).mode ?? mode) & ~(wanted.withheldRights ?? 0);
  const unlessUsual = ([inGroup, outOfGroup]: Fallback): Fallback | undefined => {
    const modes = [finalFrom(inGroup), finalFrom(outOfGroup)] as const;
    return modes.every((mode) => mode === finalFrom(replaces.mode)) ? undefined : modes;
  };
  const old = replaces.mode;
  if (!temporary) return { unowned: unlessUsual([old, fallbackFrom(old, old)[1]]) };
  const { mode, lentMode } = temporary;
  return {
    unowned: unlessUsual(fallbackFrom(mode, old)),
    lent: lentMode === undefined ? undefined : unlessUsual(fallbackFrom(lentMode, old)),
  };
}

/** Whether the mode depends on what only the write will show. */
export function mayBeNarrowed(file: Installation, snapshot: Snapshot): boolean {
  if (snapshot.isRoot) return false;
  const { unowned, lent } = fallbacksOf(file, snapshot);
  return lent !== undefined || (unowned !== undefined && !snapshot.at(file.path).owned);
}

/** The old group's rights must not pass to another group, nor a set-user-id bit to another owner. */
export function narrowingCommands(file: Installation, { spell }: Stage, snapshot: Snapshot): Command[] {
  const { path, wanted, temporary } = file;
  const replaces = predecessorOf(file, snapshot);
  const { unowned, lent } = fallbacksOf(file, snapshot);
  if (!replaces || !(unowned ?? lent)) return [];
  const { uid = replaces.uid, gid = replaces.gid } = fullAdjustment(path, replaces, wanted, snapshot);
  const [found, expected] = replaces.mode & setuid ? [sh`$uid:$gid`, `${uid}:${gid}`] : [sh`$gid`, gid ?? ''];
  const isKept = sh`ls -dn ${spell(path)} | { read -r x x uid gid x; [ "${found}" = ${expected} ]; }`;
  const chmod = (mode: number) => sh`chmod ${mode.toString(8)} ${spell(path)}`;
  const fallBack = (modes: Fallback | undefined) => {
    if (!modes) return sh`:`;
    const [inGroup, outOfGroup] = modes;
    return inGroup === outOfGroup
      ? chmod(inGroup)
      : sh`if ${isKept}; then ${chmod(inGroup)}; else ${chmod(outOfGroup)}; fi`;
  };
  // The empty file in a link's place would have got the group of a set-group-id folder.
  const model = operand(file.replaces ? path : `${folderOf(path)}/.`);
  const isOwn = file.replaces ? sh`[ -O ${model} ]` : sh`true`;
  const hasOwnGroup = file.replaces ? sh`[ -G ${model} ]` : sh`[ ! -g ${model} ]`;
  const isMember = sh`ls -dn ${model} | { read -r x x x gid x; case " $(id -G) " in *" $gid "*) ;; *) false;; esac; }`;
  const keepsOwners = snapshot.isRoot ? sh`[ -z "\${refused-}" ]` : sh`${isOwn} && { ${hasOwnGroup} || ${isMember}; }`;
  const usual = sh`${keepsOwners} || ${fallBack(unowned)}`;
  const isLent = temporary?.lentMode !== undefined && !snapshot.isRoot;
  return [{ script: isLent ? sh`if ${has('setfacl')}; then ${fallBack(lent)}; else ${usual}; fi` : usual }];
}
