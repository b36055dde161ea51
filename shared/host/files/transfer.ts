import { sh } from '../../transport/script.ts';
import { groupBy, inLoads } from '../../utilities/groups.ts';
import type { Command, Work } from '../plan.ts';
import type { Installation } from './effects.ts';
import { newFolder } from './folders.ts';
import { type InstallOptions, installWork, lengthOf } from './install.ts';
import { setgid } from './mode.ts';
import { folderOf, inBatches, lineage, operand } from './names.ts';
import type { PathQuery, PathState, Snapshot } from './path-state.ts';

const mostFilesAtOnce = 2000;
const mostBytesAtOnce = 64 * 1024 * 1024;

/** What `transferWork` needs to know, besides the state of each file and of the folders above it. */
export function transferQuery(root: string, entries: readonly string[]): PathQuery {
  const folders = [...new Set(entries.map(folderOf))];
  const listings = inBatches(folders.length > 1 ? folders : []).map(
    (batch) => sh`[ ! -d "$path" ] || ls -dLnq ${batch.map(operand)} 2>/dev/null`,
  );
  const probes = Object.fromEntries(listings.map((listing) => [listing.text, listing]));
  return { path: root, probes: { tar: sh`command -v tar`, ...probes } };
}

/** `ls` marks a folder that has one with a plus. */
const hasAccessLists = ({ probes }: PathState) => Object.values(probes).some((output) => /^d.{9}\+/m.test(output));

/** Files can share a staging folder if they go to one file system, and would inherit the same group there. */
function stagingKey(folder: string, snapshot: Snapshot): string {
  if (!snapshot.covers(folder)) return folder;
  const { target } = snapshot.at(folder);
  if (target) return `${target.device} ${target.mode & setgid || snapshot.foldersGiveGroup ? target.gid : ''}`;
  const above = lineage(folder).findLast((path) => snapshot.at(path).target);
  const inherits = newFolder(folder, snapshot).mode & setgid || snapshot.foldersGiveGroup;
  return above === undefined ? folder : `new ${snapshot.at(above).target?.device} ${inherits ? above : ''}`;
}

export interface Transfer {
  readonly root: string;
  readonly first: readonly Command[];
  readonly files: readonly Installation[];
  readonly last: readonly Command[];
}

/** Installs many files in as few round trips as it can: usually one. */
export function transferWork(
  { root, first, files, last }: Transfer,
  options: InstallOptions,
  snapshot: Snapshot,
): Work[] {
  const mostFiles = snapshot.at(root).probes.tar && !options.unsafe_writes ? mostFilesAtOnce : 1;
  const folders = [...groupBy(files, ({ path }) => folderOf(path))];
  // A new file inherits the default access list of the folder in which it is staged.
  const staysApart = hasAccessLists(snapshot.at(root));
  const stages = [...groupBy(folders, ([folder]) => (staysApart ? folder : stagingKey(folder, snapshot))).values()]
    .flatMap((group) =>
      inLoads(
        group.flatMap(([, inside]) => inside),
        ({ source }) => lengthOf(source),
        mostBytesAtOnce,
        mostFiles,
      ),
    )
    .map((load) => installWork(load, options, snapshot));
  if (stages.length === 0) return [{ commands: [...first, ...last] }];
  return stages.map(({ commands, stdin }, index) => ({
    commands: [...(index === 0 ? first : []), ...commands, ...(index === stages.length - 1 ? last : [])],
    stdin,
  }));
}
