// A bundle holds no times and no owners, so that the same files give the same bundle. `synchronize` needs them, so
// they travel beside the entries of a project that uses it.
import { lutimesSync } from 'node:fs';
import type { FileKind } from '../../../host/files/status.ts';
import type { Mirror } from '../mirror.ts';
import { statLink } from '../paths.ts';

export type Original = readonly [kind: FileKind, mode: number, uid: number, gid: number, modified: number];

export interface Originals {
  /** By path on the user's machine, also for what was left out. */
  readonly files: Readonly<Record<string, Original>>;
  /** The folders that hold more there than the bundle tells of. */
  readonly partial: readonly string[];
  /** The user's. Names are given only for the ids that may come up. */
  readonly account: {
    readonly uid: number;
    readonly memberOf: readonly number[];
    readonly umask: number;
    readonly users: readonly (readonly [string, number])[];
    readonly groups: readonly (readonly [string, number])[];
  };
}

/** A folder's time moves whenever a run makes a file in it, so it is set again for each run. */
export function restoreTimes({ files }: Originals, mirror: Mirror, of: 'folders' | 'files'): void {
  for (const [path, [, , , , modified]] of Object.entries(files))
    if (statLink(mirror.here(path))?.isDirectory() === (of === 'folders'))
      lutimesSync(mirror.here(path), new Date(), new Date(modified * 1000));
}
