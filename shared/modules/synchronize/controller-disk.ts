// The controller's files as `synchronize` must see them. On a stack they are a copy in another place, with other times
// and owners, so the stack puts a disk of its own in this one's place.
import { chmodSync, lchownSync, lstatSync, lutimesSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { kindOfMode } from '../../host/files/status.ts';
import { localUser } from '../../transport/local.ts';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import { once } from '../../utilities/cache.ts';
import { isFile } from '../../utilities/files.ts';
import type { Account, Adjustment, Entry } from './api.ts';

/** It takes paths as they are on the user's machine. */
export interface ControllerDisk {
  /** The controller's own rsync sees the same files, and so can do what we cannot. */
  readonly servesRsync?: boolean;
  /** Where the file is on this one. */
  place(path: string): string;
  /** The reverse. It leaves other paths as they are. */
  usersPath(place: string): string;
  /** Without what a link leads to. */
  entryAt(path: string): Entry | undefined;
  /** Undefined for a link that leads nowhere. */
  resolve(path: string): string | undefined;
  account(): Account;
  adjust(path: string, adjustment: Adjustment): void;
}

function readIds(file: string): Map<string, number> {
  const lines = isFile(file) ? readFileSync(file, 'utf8').matchAll(/^([^:#\n]+):[^:\n]*:(\d+):/gm) : [];
  return new Map(Array.from(lines, ([, name = '', id]) => [name, Number(id)]));
}

const ownAccount = once((): Account => {
  const [uid, name, users] = [process.getuid?.() ?? 0, localUser(), readIds('/etc/passwd')];
  if (name !== undefined) users.set(name, uid);
  const memberOf = [...new Set([process.getgid?.() ?? 0, ...(process.getgroups?.() ?? [])])];
  return { uid, memberOf, umask: process.umask(), users, groups: readIds('/etc/group') };
});

/** Gives the names of a file's ids. Of two names for one id, the first counts. */
export function ownerNames({ users, groups }: Account) {
  const byId = (ids: Account['users']) => new Map([...ids].reverse().map(([name, id]) => [id, name]));
  const [owners, owningGroups] = [byId(users), byId(groups)];
  return (uid: number, gid: number) => ({ owner: owners.get(uid), group: owningGroups.get(gid) });
}
const ownNames = once(() => ownerNames(ownAccount()));

function unlessGone<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|ELOOP)$/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

function entryAt(path: string): Entry | undefined {
  const status = unlessGone(() => lstatSync(encodeText(path), { throwIfNoEntry: false }));
  if (!status) return undefined;
  const { mode, uid, gid, size } = status;
  const kind = kindOfMode(mode);
  return {
    kind,
    mode: mode & 0o7777,
    uid,
    gid,
    ...ownNames()(uid, gid),
    size,
    modified: Math.floor(status.mtimeMs / 1000),
    identity: status.nlink > 1 || kind === 'directory' ? `${status.dev}:${status.ino}` : undefined,
    linkText: kind === 'link' ? decodeText(readlinkSync(encodeText(path), 'buffer')) : undefined,
  };
}

export const ownDisk: ControllerDisk = {
  servesRsync: true,
  place: (path) => path,
  usersPath: (place) => place,
  entryAt,
  resolve: (path) => unlessGone(() => decodeText(realpathSync.native(encodeText(path), 'buffer'))),
  account: ownAccount,
  adjust(path, { kind, mode, uid, gid, modified }) {
    const file = encodeText(path);
    if ((uid ?? gid) !== undefined) lchownSync(file, uid ?? -1, gid ?? -1);
    if (mode !== undefined && kind !== 'link') chmodSync(file, mode);
    if (modified !== undefined) lutimesSync(file, new Date(), new Date(modified * 1000));
  },
};
