// Decides about one item of the list, given what the receiver has under its name.
import { setgid } from '../../host/files/mode.ts';
import { type Account, type Adjustment, type Entry, rsyncFailure, Status } from './api.ts';
import { isFolder } from './folders.ts';
import { changeMode, type RsyncOptions } from './options.ts';
import { type Item, isUnsafe } from './source-list.ts';

export type Wanted = Omit<Adjustment, 'name' | 'kind'>;

export type Verdict =
  | { readonly action: 'skip'; readonly note?: string }
  | {
      readonly action: 'write' | 'keep';
      /** All that a new file gets, or that a kept one should have. */
      readonly wanted: Wanted & { readonly mode: number };
      /** rsync's summary of the change, as in `>f.st......`. Undefined if there is none. */
      readonly code: string | undefined;
    };

export interface Circumstances {
  readonly options: RsyncOptions;
  readonly account: Account;
  /** `<` for a push, `>` otherwise. */
  readonly arrow: string;
  /** Only asked with `--checksum`, of files of one size. */
  hasSameContent(item: Item): boolean;
}

/** An account goes by its name where the receiver knows that. Root's id is the same everywhere. */
function idFor(id: number, name: string | undefined, forced: string | undefined, ids: Account['users']): number {
  if (forced === undefined) return (id !== 0 && name !== undefined ? ids.get(name) : undefined) ?? id;
  const found = /^\d+$/.test(forced) ? Number(forced) : ids.get(forced);
  if (found === undefined) throw rsyncFailure(Status.partial, `Unknown --chown name on receiver: ${forced}`);
  return found;
}

function ownership({ uid, gid, owner, group }: Entry, { options: { has, chown }, account }: Circumstances): Wanted {
  const [isRoot, byName] = [account.uid === 0, !has('numeric-ids')];
  const groupId = has('group') ? idFor(gid, byName ? group : undefined, chown.group, account.groups) : undefined;
  return {
    uid: has('owner') && isRoot ? idFor(uid, byName ? owner : undefined, chown.owner, account.users) : undefined,
    gid: groupId !== undefined && (isRoot || account.memberOf.includes(groupId)) ? groupId : undefined,
  };
}

function modeFor(
  entry: Entry,
  old: Entry | undefined,
  parentMode: number,
  { options, account }: Circumstances,
): number {
  if (entry.kind === 'link') return old?.mode ?? entry.mode;
  const mode = changeMode(options.chmod, entry.mode, isFolder(entry), account.umask);
  if (options.has('perms')) return mode;
  if (!old) return (mode & 0o777 & ~account.umask) | (isFolder(entry) ? parentMode & setgid : 0);
  if (!options.has('executability') || entry.kind !== 'file') return old.mode;
  if (!(mode & 0o111)) return old.mode & ~0o111;
  return old.mode & 0o111 ? old.mode : old.mode | ((old.mode & 0o444) >> 2);
}

function reasonToSkip(
  item: Item,
  present: Entry | undefined,
  { has, sizes, modifyWindow }: RsyncOptions,
): Verdict | undefined {
  const { name, entry } = item;
  const skip = { action: 'skip' } as const;
  if (name === '.') return undefined;
  if (present ? has('ignore-existing') && !(isFolder(entry) && isFolder(present)) : has('existing')) return skip;
  if (isFolder(entry)) return undefined;
  if (entry.kind === 'link' && has('links'))
    return has('safe-links') && isUnsafe(item)
      ? { ...skip, note: `ignoring unsafe symlink "${name}" -> "${entry.linkText}"` }
      : undefined;
  if (entry.kind !== 'file') return { ...skip, note: `skipping non-regular file "${name}"` };
  const isOlder = present?.kind === 'file' && entry.modified - present.modified < modifyWindow;
  return entry.size > sizes.most || entry.size < sizes.least || (has('update') && isOlder) ? skip : undefined;
}

/** `parentMode` is that of the folder it goes into, as it is when the item arrives. */
export function judge(item: Item, present: Entry | undefined, parentMode: number, given: Circumstances): Verdict {
  const { has, modifyWindow } = given.options;
  const skipped = reasonToSkip(item, present, given.options);
  if (skipped) return skipped;
  const { entry } = item;
  const old = present?.kind === entry.kind ? present : undefined;
  const [isFile, isLink] = [entry.kind === 'file', entry.kind === 'link'];
  const keepsTime = has('times') && (isFile || !has(isLink ? 'omit-link-times' : 'omit-dir-times'));
  const wanted = {
    ...ownership(entry, given),
    mode: modeFor(entry, old, parentMode, given),
    modified: keepsTime ? entry.modified : undefined,
  };
  const written = isFile ? `${given.arrow}f` : isLink ? 'cL' : 'cd';
  if (!old) return { action: 'write', wanted, code: `${written}+++++++++` };

  const timeDiffers = Math.abs(entry.modified - old.modified) > modifyWindow;
  const sizeDiffers = isFile && entry.size !== old.size;
  const contentDiffers = isFile
    ? has('checksum') && (sizeDiffers || !given.hasSameContent(item))
    : entry.linkText !== old.linkText;
  const goesByTime = isFile && !has('checksum') && !has('size-only');
  const isWritten = contentDiffers || sizeDiffers || (goesByTime && (timeDiffers || has('ignore-times')));
  const marks = [
    contentDiffers && 'c',
    sizeDiffers && 's',
    (keepsTime ? timeDiffers : isWritten) && (has('times') ? 't' : 'T'),
    wanted.mode !== old.mode && 'p',
    (wanted.uid ?? old.uid) !== old.uid && 'o',
    (wanted.gid ?? old.gid) !== old.gid && 'g',
  ];
  const flags = `${marks.map((mark) => mark || '.').join('')}...`;
  if (isWritten) return { action: 'write', wanted, code: written + flags };
  const modified = keepsTime && !timeDiffers ? old.modified : wanted.modified;
  return {
    action: 'keep',
    wanted: { ...wanted, modified },
    code: marks.some(Boolean) ? `.${written[1]}${flags}` : undefined,
  };
}
