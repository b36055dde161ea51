import type { Reader } from '../api.ts';
import { ModuleFailure } from '../failure.ts';
import type { Adjustment, Permissions } from './effects.ts';
import { inspect } from './inspect.ts';
import { listFolders } from './listing.ts';
import type { Snapshot } from './path-state.ts';
import { comparePermissions, needsProbes, permissionInquiry } from './permissions.ts';
import { type FileStatus, identityOf } from './status.ts';

export interface Found {
  readonly path: string;
  readonly status: FileStatus;
}

/** Everything under a folder. With `follow`, also what its links lead to, each once. */
export async function everythingUnder(target: Reader, root: Found, follow: boolean): Promise<Found[]> {
  const found: Found[] = [];
  const seen = new Set([identityOf(root.status)]);
  const isNew = ({ status }: Found) => !seen.has(identityOf(status)) && seen.add(identityOf(status)).size > 0;
  for (let folders = [root.path]; folders.length > 0; ) {
    const listings = await listFolders(target, folders);
    const complaint = listings.flatMap(({ complaints }) => complaints)[0];
    if (complaint !== undefined) throw new ModuleFailure(`Could not read all of ${root.path}: ${complaint}`);
    const entries = listings.flatMap((listing) => listing.entries).filter(isNew);
    const links = follow ? entries.filter(({ status }) => status.kind === 'link').map(({ path }) => ({ path })) : [];
    const snapshot = links.length > 0 ? await inspect(target, { paths: links }) : undefined;
    const reached = links
      .flatMap(({ path }) => {
        const state = snapshot?.at(path);
        return state?.target ? [{ path: state.resolved, status: state.target }] : [];
      })
      .filter(isNew);
    for (const entry of [...entries, ...reached]) found.push(entry);
    folders = reached.filter(({ status }) => status.kind === 'directory').map(({ path }) => path);
  }
  return found;
}

/** What must be set so that all these files are as wanted. */
export async function adjustmentsFor(
  target: Reader,
  files: readonly Found[],
  wanted: Permissions,
  snapshot: Snapshot,
): Promise<Adjustment[]> {
  const queries = files.map(({ path }) => ({ path }));
  const known = needsProbes(wanted) ? await inspect(target, permissionInquiry(wanted, queries)) : snapshot;
  return files.flatMap(({ path, status }) => comparePermissions(path, status, wanted, known).adjustment ?? []);
}
