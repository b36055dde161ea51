// Compares the list with what the receiver has, and says what must change there.
import { baseName, folderOf, withoutTrailingSlash } from '../../host/files/names.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import {
  type Account,
  type AccountNames,
  type Addition,
  type Adjustment,
  type Changes,
  type Entry,
  rsyncFailure,
  type Side,
  Status,
} from './api.ts';
import { Deletions } from './deletions.ts';
import { isFolder, type Named, pathOf } from './folders.ts';
import type { RsyncOptions } from './options.ts';
import type { Item, SourceList } from './source-list.ts';
import { type Circumstances, judge, type Verdict, type Wanted } from './verdict.ts';

export interface Transfer {
  readonly sender: Side;
  readonly receiver: Side;
  readonly list: SourceList;
  /** Absolute, with the user's trailing slash. */
  readonly dest: string;
  readonly options: RsyncOptions;
  readonly arrow: Circumstances['arrow'];
}

export interface Comparison {
  readonly changes: Changes;
  /** What rsync would print. */
  readonly lines: readonly string[];
  readonly errors: readonly string[];
}

interface Destination extends Pick<Changes, 'root' | 'makesRoot'> {
  /** Where one item goes to a path of its own, and not into a folder: its name there. */
  readonly renamed?: string;
  /** By path. */
  readonly found: ReadonlyMap<string, Entry>;
  readonly account: Account;
  /** The root folder, unless it is yet to be made. */
  readonly rootEntry: Entry | undefined;
  /** That of the root folder once it exists. */
  readonly rootMode: number;
}

function accountNames(items: readonly Item[], { has, chown }: RsyncOptions): AccountNames {
  const namesOf = (kind: 'owner' | 'group') =>
    has(kind) ? [...new Set(items.flatMap(({ entry }) => chown[kind] ?? entry[kind] ?? []))] : [];
  return { users: namesOf('owner'), groups: namesOf('group') };
}

const followed = (entry: Entry | undefined) => entry?.target ?? entry;

async function findDestination({ receiver, list: { items }, dest, options }: Transfer): Promise<Destination> {
  const path = withoutTrailingSlash(dest);
  const paths = new Set([folderOf(path), path, ...items.map(({ name }) => pathOf(path, name))]);
  const [found, account] = await receiver.lookAsReceiver([...paths], accountNames(items, options));
  const [own, parent] = [followed(found.get(path)), followed(found.get(folderOf(path)))];
  if (own?.whyMissing) throw new DroverError(own.whyMissing);
  const inheritedMode = (0o777 & ~account.umask) | ((parent?.mode ?? 0) & 0o2000);
  const at = (root: string, rootEntry: Entry | undefined): Destination => {
    const makesRoot = !rootEntry && (options.has('mkpath') ? 'with its parents' : 'alone');
    return { root, makesRoot, found, account, rootEntry, rootMode: rootEntry?.mode ?? inheritedMode };
  };
  if (isFolder(own)) return at(path, own);
  const isOneItem = items.length === 1 && !dest.endsWith('/');
  if (own && (!isOneItem || isFolder(items[0]?.entry)))
    throw rsyncFailure(
      Status.selection,
      `ERROR: destination must be a directory when copying more than 1 file: ${dest}`,
    );
  if (!isOneItem) return at(path, undefined);
  if (!isFolder(parent) && !options.has('mkpath'))
    throw rsyncFailure(Status.selection, `change_dir "${folderOf(path)}" failed: No such file or directory`);
  return { ...at(folderOf(path), parent), renamed: baseName(path) };
}

/** An item of the list with what the receiver has in its place. */
interface Pair {
  readonly item: Item;
  /** On the receiver. */
  readonly name: string;
  readonly present: Entry | undefined;
}

type Decided = Pair & { readonly verdict: Verdict };

function pairUp({ list, options }: Transfer, { root, renamed, found, rootEntry }: Destination): Pair[] {
  // Below a link or a file, the receiver's answers are about some other place.
  const folders = new Set(rootEntry ? ['.'] : []);
  return list.items.map((item) => {
    const name = renamed ?? item.name;
    const own = folders.has(folderOf(name)) ? found.get(pathOf(root, name)) : undefined;
    const goesThrough = name === '.' || (options.has('keep-dirlinks') && isFolder(item.entry) && isFolder(own?.target));
    const present = goesThrough ? followed(own) : own;
    if (present?.whyMissing) throw new DroverError(present.whyMissing);
    if (isFolder(present)) folders.add(name);
    return { item, name, present };
  });
}

async function decide(transfer: Transfer, destination: Destination): Promise<Decided[]> {
  const { sender, receiver, options, arrow } = transfer;
  const pairs = pairUp(transfer, destination);
  const isInDoubt = ({ item: { entry }, present }: Pair) =>
    entry.kind === 'file' && present?.kind === 'file' && entry.size === present.size;
  const doubts = options.has('checksum') ? pairs.filter(isInDoubt) : [];
  const ours = await sender.checksums(doubts.map(({ item }) => item.path));
  const theirs = await receiver.checksums(doubts.map(({ name }) => pathOf(destination.root, name)));
  const hasSameContent = ({ name, path }: Item) =>
    ours.has(path) && ours.get(path) === theirs.get(pathOf(destination.root, destination.renamed ?? name));
  const circumstances = { options, account: destination.account, arrow, hasSameContent };

  const folderModes = new Map([['.', destination.rootMode]]);
  return pairs.flatMap((pair) => {
    const parentMode = folderModes.get(folderOf(pair.name));
    if (parentMode === undefined) return [];
    const verdict = judge(
      pair.item.name === '.' ? { ...pair.item, name: pair.name } : pair.item,
      pair.present,
      parentMode,
      circumstances,
    );
    if (verdict.action !== 'skip' && isFolder(pair.item.entry)) folderModes.set(pair.name, verdict.wanted.mode);
    return [{ ...pair, verdict }];
  });
}

const isWritten = ({ verdict }: Decided) => verdict.action === 'write';
const isObstructed = (each: Decided) => isWritten(each) && isFolder(each.present) && !isFolder(each.item.entry);

function findDeletions(
  transfer: Transfer,
  { root, found }: Destination,
  decided: readonly Decided[],
  deletes: boolean,
) {
  const { sender, receiver, options, list } = transfer;
  const isShared = ({ item, present }: Pair) => deletes && item.isListed && isFolder(present);
  async function arriving(fileNames: readonly string[]) {
    const isInTime = options.deletes === 'after' && !options.has('dry-run');
    const files = decided.filter((each) => isInTime && isWritten(each) && fileNames.includes(baseName(each.name)));
    const texts = await sender.read(files.map(({ item }) => item.path));
    return new Map(files.map(({ name, item }) => [name, texts.get(item.path) ?? '']));
  }
  return Deletions.find({
    receiver,
    root,
    settings: options,
    shared: decided.filter(isShared).map(({ name }) => name),
    obstacles: decided.filter(isObstructed).map(({ name }) => name),
    sent: new Set(list.items.map(({ name }) => name)),
    known: found,
    arriving,
  });
}

/** Only what differs. A change of owner clears the set-id bits, so the mode is then set again. */
function difference(
  name: string,
  old: Entry,
  { mode, uid, gid, modified }: Wanted,
  isDisturbed: boolean,
): Adjustment[] {
  const unless = (wanted: number | undefined, isAlready: boolean) => (isAlready ? undefined : wanted);
  const owners = { uid: unless(uid, uid === old.uid), gid: unless(gid, gid === old.gid) };
  const losesBits = (owners.uid ?? owners.gid) !== undefined && (old.mode & 0o6000) !== 0;
  const wanted = {
    ...owners,
    mode: unless(mode, mode === old.mode && !losesBits),
    modified: unless(modified, modified === old.modified && !isDisturbed),
  };
  return Object.values(wanted).some((value) => value !== undefined) ? [{ name, kind: old.kind, ...wanted }] : [];
}

interface Edits {
  readonly obstacles: readonly Named[];
  readonly additions: readonly Addition[];
  readonly removals: readonly Named[];
}

/** Adds what the edits mean for the folders that they are made in, and the attributes of all that is kept. */
function withAdjustments(edits: Edits, decided: readonly Decided[], destination: Destination): Changes {
  const { root, makesRoot, account } = destination;
  const removed = [...edits.obstacles, ...edits.removals];
  const disturbed = new Set([...removed, ...edits.additions].map(({ name }) => folderOf(name)));
  const isLocked = (name: string, { uid, mode }: Entry) =>
    disturbed.has(name) && account.uid !== 0 && uid === account.uid && (mode & 0o700) !== 0o700;
  const unlocked = removed.filter(({ name, entry }) => isLocked(name, entry)).map(({ name }) => name);
  const adjustments = decided.flatMap(({ name, present, verdict }): Adjustment[] => {
    if (verdict.action === 'skip') return [];
    if (name === '.' && !present) return [{ name, kind: 'directory', ...verdict.wanted }];
    if (verdict.action === 'write' || !present) return [];
    if (!isLocked(name, present)) return difference(name, present, verdict.wanted, disturbed.has(name));
    unlocked.push(name);
    return difference(name, { ...present, mode: present.mode | 0o700 }, verdict.wanted, true);
  });
  const brief = ({ name, entry: { kind } }: Named) => ({ name, kind });
  const { additions, obstacles, removals } = edits;
  return {
    root,
    makesRoot,
    unlocked,
    obstacles: obstacles.map(brief),
    additions,
    removals: removals.map(brief),
    adjustments,
  };
}

function lineFor({ name, entry }: Item, code: string): string {
  return `${code} ${name}${isFolder(entry) ? '/' : ''}${entry.kind === 'link' ? ` -> ${entry.linkText}` : ''}`;
}

/** The list must not be empty. */
export async function compare(transfer: Transfer): Promise<Comparison> {
  const { list, options } = transfer;
  const destination = await findDestination(transfer);
  const decided = await decide(transfer, destination);
  // What could not be listed would be taken for gone.
  const deletes = options.deletes !== undefined && list.errors.length === 0;
  const deletions = await findDeletions(transfer, destination, decided, deletes);
  const lines = destination.makesRoot && !destination.renamed ? [`created directory ${destination.root}`] : [];
  const errors = [...deletions.errors];
  const obstacles: (readonly Named[])[] = [];
  const additions: Addition[] = [];

  function makeWay({ name, present }: Pair): boolean {
    const clearance = deletions.clear(name);
    const isAllowed = options.deletes !== undefined || options.has('force') || clearance.removed.length === 0;
    if (!present || !isAllowed || !clearance.isEmptied) return false;
    obstacles.push([...clearance.removed, { name, entry: present }]);
    for (const line of clearance.lines) lines.push(line);
    return true;
  }

  for (const each of decided) {
    const { item, name, present, verdict } = each;
    const { kind, size, linkText, isUnreadable } = item.entry;
    if (verdict.action === 'skip') {
      if (verdict.note) lines.push(verdict.note);
    } else if (isWritten(each) && kind === 'file' && isUnreadable) {
      errors.push(`failed to open "${item.path}": Permission denied`);
    } else if (isObstructed(each) && !makeWay(each)) {
      errors.push(`could not make way for ${name}: cannot delete non-empty directory`);
    } else {
      if (verdict.code) lines.push(lineFor(item, verdict.code));
      if (!isWritten(each) || name === '.') continue;
      if (present && kind === 'directory') obstacles.push([{ name, entry: present }]);
      additions.push({ name, kind, size, linkText, source: item.path, ...verdict.wanted });
    }
  }

  const cleared = decided.flatMap(({ name, item, present }) =>
    deletes && item.isListed && isFolder(present) ? [deletions.clear(name)] : [],
  );
  const deleted = cleared.flatMap((clearance) => clearance.lines);
  const edits = { obstacles: obstacles.flat(), additions, removals: cleared.flatMap(({ removed }) => removed) };
  return {
    changes: withAdjustments(edits, decided, destination),
    lines: /after|delay/.test(options.deletes ?? '') ? [...lines, ...deleted] : [...deleted, ...lines],
    errors,
  };
}
