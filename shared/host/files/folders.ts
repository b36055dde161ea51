import { sh } from '../../transport/script.ts';
import { ModuleFailure } from '../failure.ts';
import { type Step, systemError, type Work } from '../plan.ts';
import type { PathQuery, Snapshot } from './inspect.ts';
import { setgid } from './mode.ts';
import { folderOf, inBatches, lineage, operand } from './names.ts';
import { type Adjustment, adjustmentSteps, type Current, fullAdjustment, type Permissions } from './permissions.ts';

/** What `missingFolders` and `folderSteps` need to know. */
export const lineageQueries = (folder: string): PathQuery[] => lineage(folder).map((path) => ({ path }));

/** The folders to make so that `folder` exists, outermost first. */
export function missingFolders(folder: string, snapshot: Snapshot): string[] {
  const paths = lineage(folder);
  // `new/..` cannot be seen yet, but names a folder that is there already.
  return paths
    .slice(paths.findLastIndex((path) => snapshot.at(path).target) + 1)
    .filter((path) => !/\/\.\.?$/.test(path));
}

/** A folder as `mkdir` will make it. */
export function newFolder(path: string, snapshot: Snapshot): Current {
  const above = lineage(folderOf(path)).findLast((folder) => snapshot.at(folder).target) ?? '/';
  return { kind: 'directory', mode: (0o777 & ~snapshot.umask) | ((snapshot.at(above).target?.mode ?? 0) & setgid) };
}

/** Makes folders, given outermost first, and adjusts each. */
export function makingSteps(folders: readonly Adjustment[]): Step[] {
  const make = (paths: string[]): Step => ({
    script: sh`mkdir -p ${paths.map(operand)}`,
    failure: ({ reason }) => {
      const [first = ''] = paths;
      const message = `There was an issue creating ${first} as requested: ${systemError(reason, first)}`;
      return new ModuleFailure(message, { path: paths.at(-1) });
    },
  });
  return [...inBatches(folders.map(({ path }) => path)).map(make), ...adjustmentSteps(folders)];
}

/** Makes folders, given outermost first, and sets `wanted` on each. */
export function folderWork(paths: readonly string[], wanted: Permissions, snapshot: Snapshot): Work {
  const folders = paths.map((path) => fullAdjustment(path, newFolder(path, snapshot), wanted, snapshot));
  return { steps: makingSteps(folders), effect: { kind: 'make', folders } };
}

export const folderSteps = (paths: readonly string[], wanted: Permissions, snapshot: Snapshot): readonly Step[] =>
  folderWork(paths, wanted, snapshot).steps;
