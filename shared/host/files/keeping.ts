import { sh } from '../../transport/script.ts';
import { has, isLinux } from '../commands.ts';
import type { Command } from '../plan.ts';
import type { Installation } from './effects.ts';
import { setuid } from './mode.ts';
import { inBatches, operand } from './names.ts';
import type { Snapshot } from './path-state.ts';
import { fullAdjustment } from './permissions.ts';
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

/** The mode that lets nobody new in under another owner and group. Undefined if the usual mode does not either. */
function narrowedMode({ path, replaces, wanted }: Installation, snapshot: Snapshot): number | undefined {
  if (!replaces) return undefined;
  const finalFrom = (mode: number) => fullAdjustment(path, { ...replaces, mode }, wanted, snapshot).mode ?? mode;
  const forAll = (replaces.mode >> 3) & replaces.mode & 0o7;
  const narrowed = finalFrom((replaces.mode & 0o700) | (forAll << 3) | forAll);
  return narrowed === finalFrom(replaces.mode) ? undefined : narrowed;
}

/** Whether the login may be unable to keep the old owner and group, and the mode depends on that. */
export const mayBeNarrowed = (file: Installation, snapshot: Snapshot): boolean =>
  !snapshot.isRoot && !snapshot.at(file.path).owned && narrowedMode(file, snapshot) !== undefined;

/** The old group's rights must not pass to another group, nor a set-user-id bit to another owner. */
export function narrowingCommands(file: Installation, { spell }: Stage, snapshot: Snapshot): Command[] {
  const { path, replaces, wanted } = file;
  const mode = narrowedMode(file, snapshot);
  if (!replaces || mode === undefined) return [];
  const { uid = replaces.uid, gid = replaces.gid } = fullAdjustment(path, replaces, wanted, snapshot);
  const [found, expected] = replaces.mode & setuid ? [sh`$uid:$gid`, `${uid}:${gid}`] : [sh`$gid`, gid];
  const isSure = snapshot.isRoot ? sh`[ -z "\${refused-}" ]` : sh`[ -O ${operand(path)} ] && [ -G ${operand(path)} ]`;
  const isKept = sh`ls -dn ${spell(path)} | { read -r x x uid gid x; [ "${found}" = ${expected} ]; }`;
  return [{ script: sh`${isSure} || ${isKept} || chmod ${mode.toString(8)} ${spell(path)}` }];
}
