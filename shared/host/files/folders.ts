import { sh } from '../../transport/script.ts';
import { ModuleFailure } from '../failure.ts';
import type { Command, Work } from '../plan.ts';
import { systemError } from '../system-errors.ts';
import type { Adjustment, Permissions } from './effects.ts';
import { setgid } from './mode.ts';
import { folderOf, inBatches, lineage, operand } from './names.ts';
import type { PathQuery, PathState, Snapshot } from './path-state.ts';
import { adjustmentCommands, type Current, fullAdjustment } from './permissions.ts';

/** What `missingFolders` and `folderCommands` need to know. */
export const lineageQueries = (folder: string): PathQuery[] => lineage(folder).map((path) => ({ path }));

/** The folders to make so that `folder` exists, outermost first. */
export function missingFolders(folder: string, snapshot: Snapshot): string[] {
  const paths = lineage(folder);
  // `new/..` cannot be seen yet, but names a folder that is there already.
  return paths
    .slice(paths.findLastIndex((path) => snapshot.at(path).target) + 1)
    .filter((path) => !/\/\.\.?$/.test(path));
}

const nearestFolder = (path: string, snapshot: Snapshot): PathState =>
  snapshot.at(lineage(folderOf(path)).findLast((folder) => snapshot.at(folder).target) ?? '/');

/** A file as the login will make it. Only root's ids are known, and those of a login that owns the folder. */
export function newFile(path: string, snapshot: Snapshot): Current {
  const { target: above, owned } = nearestFolder(path, snapshot);
  const login = snapshot.isRoot ? { uid: 0, gid: 0 } : owned ? above : undefined;
  const inherited = above && (above.mode & setgid || snapshot.foldersGiveGroup) ? above.gid : undefined;
  return { kind: 'file', mode: 0o666 & ~snapshot.umask, ...(login && { uid: login.uid, gid: inherited ?? login.gid }) };
}

/** A folder as `mkdir` will make it. */
export function newFolder(path: string, snapshot: Snapshot): Current {
  const above = nearestFolder(path, snapshot);
  return { kind: 'directory', mode: (0o777 & ~snapshot.umask) | ((above.target?.mode ?? 0) & setgid) };
}

/** Makes folders, given outermost first, and adjusts each. */
export function makingCommands(folders: readonly Adjustment[]): Command[] {
  const make = (paths: string[]): Command => ({
    script: sh`mkdir -p ${paths.map(operand)}`,
    failure: ({ reason }) => {
      const [first = ''] = paths;
      const message = `There was an issue creating ${first} as requested: ${systemError(reason, first)}`;
      return new ModuleFailure(message, { path: paths.at(-1) });
    },
  });
  return [...inBatches(folders.map(({ path }) => path)).map(make), ...adjustmentCommands(folders)];
}

/** Makes folders, given outermost first, and sets `wanted` on each. */
export function folderWork(paths: readonly string[], wanted: Permissions, snapshot: Snapshot): Work {
  const folders = paths.map((path) => fullAdjustment(path, newFolder(path, snapshot), wanted, snapshot));
  return { commands: makingCommands(folders), effect: { kind: 'make', folders } };
}

/** As if each were adjusted before the next is made. That shows where a mode keeps a group from being handed down. */
export function stepwiseFolderWork(paths: readonly string[], wanted: Permissions, snapshot: Snapshot): Work {
  const [first = '/', ...rest] = paths;
  const made = newFolder(first, snapshot);
  const outer = fullAdjustment(first, made, wanted, snapshot);
  if (rest.length === 0 || !(made.mode & ~(outer.mode ?? made.mode) & setgid))
    return folderWork(paths, wanted, snapshot);
  const inner = rest.map((path) => fullAdjustment(path, { ...made, mode: made.mode & ~setgid }, wanted, snapshot));
  return { commands: [...makingCommands([outer]), ...makingCommands(inner)] };
}

export const folderCommands = (paths: readonly string[], wanted: Permissions, snapshot: Snapshot): readonly Command[] =>
  folderWork(paths, wanted, snapshot).commands;
