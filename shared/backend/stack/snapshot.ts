import { readdirSync, type Stats } from 'node:fs';
import { statLink } from './paths.ts';

/** A mark for each path that changes whenever the file does. Folders come before what is in them. */
export type Snapshot = Map<string, string>;

export const markOf = (status: Stats): string =>
  status.isDirectory() ? `${status.mode}` : `${status.mode} ${status.ino} ${status.size} ${status.ctimeMs}`;

/** A task may remove a folder, or lock it, at any moment. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (['ENOENT', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw error;
  }
}

export function takeSnapshot(folders: readonly string[]): Snapshot {
  const snapshot: Snapshot = new Map();
  function visit(folder: string): void {
    for (const name of namesIn(folder)) {
      const path = `${folder}/${name}`;
      const status = statLink(path);
      if (status) snapshot.set(path, markOf(status));
      if (status?.isDirectory()) visit(path);
    }
  }
  for (const folder of folders) visit(folder);
  return snapshot;
}

export function isUnchanged(folders: readonly string[], before: Snapshot): boolean {
  const current = takeSnapshot(folders);
  return current.size === before.size && [...current].every(([path, mark]) => before.get(path) === mark);
}
