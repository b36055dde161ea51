import { sh } from '../../../transport/script.ts';
import { newFolder } from './folders.ts';
import type { PathQuery, Snapshot } from './inspect.ts';
import { type Installation, type InstallOptions, installWork, lengthOf } from './install.ts';
import { setgid } from './mode.ts';
import { folderOf, groupBy, lineage } from './names.ts';
import type { Step, Work } from './plan.ts';

const mostFilesAtOnce = 2000;
const mostBytesAtOnce = 64 * 1024 * 1024;

/** What `transferWork` needs to know, besides the state of each file and of the folders above it. */
export const transferQuery = (root: string): PathQuery => ({ path: root, probes: { tar: sh`command -v tar` } });

/** Files can share a staging folder if they go to one file system, and would inherit the same group there. */
function stagingKey(folder: string, snapshot: Snapshot): string {
  const { target } = snapshot.at(folder);
  if (target) return `${target.device} ${target.mode & setgid ? target.gid : ''}`;
  const above = lineage(folder).findLast((path) => snapshot.at(path).target);
  const inherits = newFolder(folder, snapshot).mode & setgid;
  return above === undefined ? folder : `new ${snapshot.at(above).target?.device} ${inherits ? above : ''}`;
}

function inLoads(files: readonly Installation[], mostFiles: number): Installation[][] {
  const loads: Installation[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const file of files) {
    const length = lengthOf(file.source);
    bytes += length;
    if (bytes > mostBytesAtOnce || loads.at(-1)?.length === mostFiles) {
      loads.push([]);
      bytes = length;
    }
    loads.at(-1)?.push(file);
  }
  return loads;
}

export interface Transfer {
  readonly root: string;
  readonly first: readonly Step[];
  readonly files: readonly Installation[];
  readonly last: readonly Step[];
}

/** Installs many files in as few round trips as it can: usually one. */
export function transferWork(
  { root, first, files, last }: Transfer,
  options: InstallOptions,
  snapshot: Snapshot,
): Work[] {
  const mostFiles = snapshot.at(root).probes.tar && !options.unsafe_writes ? mostFilesAtOnce : 1;
  const folders = [...groupBy(files, ({ path }) => folderOf(path))];
  const stages = [...groupBy(folders, ([folder]) => stagingKey(folder, snapshot)).values()]
    .flatMap((group) =>
      inLoads(
        group.flatMap(([, inside]) => inside),
        mostFiles,
      ),
    )
    .map((load) => installWork(load, options, snapshot));
  if (stages.length === 0) return [{ steps: [...first, ...last] }];
  return stages.map(({ steps, stdin }, index) => ({
    steps: [...(index === 0 ? first : []), ...steps, ...(index === stages.length - 1 ? last : [])],
    stdin,
  }));
}
