// Finds what a transfer sends.
import { posix } from 'node:path';
import { baseName, folderOf, lineage } from '../../host/files/names.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { groupBy } from '../../utilities/groups.ts';
import { type Entry, NeedsRsync, type Side } from './api.ts';
import { Filter } from './filter.ts';
import { inListOrder, isFolder, type Named, nameIn, pathOf, readFolders, readRuleFiles } from './folders.ts';
import type { RsyncOptions } from './options.ts';

export interface Item extends Named {
  /** On the sender. */
  readonly path: string;
  /** A folder whose contents are in the list. Only in such a one is anything deleted. */
  readonly isListed?: boolean;
}

export interface SourceList {
  /** In rsync's order. */
  readonly items: readonly Item[];
  /** The paths that the rules left out. */
  readonly excluded: readonly string[];
  /** The files of rules that were read. */
  readonly ruleFiles: readonly string[];
  readonly notes: readonly string[];
  /** What could not be read. The rest is still sent, but nothing is deleted. */
  readonly errors: readonly string[];
}

/** Whether the link leads out of the transfer, by its text alone. */
export function isUnsafe({ name, entry: { linkText = '' } }: Named): boolean {
  const climbsLater = /(^|\/)(?!\.\.?\/)[^/]+\/(.*\/)?\.\.(\/|$)/.test(linkText);
  return linkText.startsWith('/') || climbsLater || /^\.\.(\/|$)/.test(posix.join(folderOf(name), linkText));
}

function withoutEmptyFolders(items: readonly Item[]): Item[] {
  const filled = new Set(items.flatMap(({ name, entry }) => (isFolder(entry) ? [] : lineage(name))));
  return items.filter(({ name }) => name === '.' || filled.has(name));
}

function refuseWhatCannotBeSent(items: readonly Item[], options: RsyncOptions): void {
  for (const { path, entry } of items) {
    if (entry.whyMissing) throw new DroverError(`${entry.whyMissing} If the host does not need it, exclude it.`);
    const isSpecial = /fifo|socket/.test(entry.kind) && options.has('specials');
    if (isSpecial || (/block|character/.test(entry.kind) && options.has('devices')))
      throw new NeedsRsync(`copying the ${isSpecial ? entry.kind : 'device'} ${path}`);
  }
  if (!options.has('hard-links')) return;
  const files = groupBy(items, ({ entry }) => (isFolder(entry) ? undefined : entry.identity));
  const twins = [...files.values()].find((names) => names.length > 1);
  if (twins) throw new NeedsRsync(`keeping the hard links of ${twins[0]?.path} (--hard-links)`);
}

interface Visit extends Item {
  readonly filter: Filter;
  /** The identities of the folders on the way, which a link must not lead back to. */
  readonly trail: readonly (string | undefined)[];
}

class Lister {
  readonly excluded: string[] = [];
  readonly ruleFiles: string[] = [];
  readonly notes: string[] = [];
  readonly errors: string[] = [];
  private readonly contents = new Map<string, Item[]>();

  constructor(
    private readonly side: Side,
    private readonly root: string,
    private readonly options: RsyncOptions,
  ) {}

  /** What is sent of it, if anything. */
  select(found: Named, filter: Filter): Item[] {
    const { has } = this.options;
    const { name, entry: own } = found;
    const path = pathOf(this.root, name);
    const isFollowed =
      own.kind === 'link' &&
      (has('copy-links') ||
        (has('copy-dirlinks') && isFolder(own.target)) ||
        (has('copy-unsafe-links') && isUnsafe(found)));
    const entry: Entry | undefined = isFollowed ? own.target : own;
    if (name !== '.' && filter.excludes(name, isFolder(entry))) this.excluded.push(path);
    else if (!entry) this.errors.push(`symlink has no referent: "${path}"`);
    else if (isFolder(entry) && !has('recursive') && !has('dirs')) this.notes.push(`skipping directory ${name}`);
    else return [{ name, entry, path }];
    return [];
  }

  async descend(tops: readonly Item[], top: Filter): Promise<void> {
    const isEntered = ({ name, entry }: Item) =>
      isFolder(entry) && !entry.whyMissing && (this.options.has('recursive') || name === '.');
    const [first] = tops.filter(isEntered);
    if (!first) return;
    const textsAbove = await this.side.read(top.filesAbove(first.name));
    this.ruleFiles.push(...textsAbove.keys());
    const outer = top.above(first.name, textsAbove);
    let level = tops.filter(isEntered).map((item): Visit => ({ ...item, filter: outer, trail: [] }));
    while (level.length > 0) {
      const names = level.map(({ name }) => name);
      const contents = await readFolders(this.side, this.root, names);
      const texts = await readRuleFiles(this.side, this.root, contents, top);
      for (const name of texts.keys()) this.ruleFiles.push(pathOf(this.root, name));
      level = level.flatMap(({ name, path, entry, filter: inherited, trail }) => {
        const isCircle = entry.identity !== undefined && trail.includes(entry.identity);
        const found = isCircle ? undefined : contents.get(name);
        if (!found) {
          this.errors.push(`opendir "${path}" failed: ${isCircle ? 'its links form a circle' : 'Permission denied'}`);
          return [];
        }
        const filter = inherited.inside(name, (file) => texts.get(nameIn(name, file)));
        const items = found.flatMap((each) => this.select(each, filter));
        this.contents.set(name, items);
        return items.filter(isEntered).map((item) => ({ ...item, filter, trail: [...trail, entry.identity] }));
      });
    }
  }

  flatten(items: readonly Item[]): Item[] {
    return inListOrder(items).flatMap((item) => {
      const inside = this.contents.get(item.name);
      return inside ? [{ ...item, isListed: true }, ...this.flatten(inside)] : [item];
    });
  }
}

/** A source that ends in a slash stands for what it holds. Several sources must lie in one folder. */
export async function listSource(side: Side, sources: readonly string[], options: RsyncOptions): Promise<SourceList> {
  const [first = '/'] = sources;
  const isContents = /\/\.{0,2}$/.test(first);
  if (sources.length > 1 && (isContents || sources.some((source) => folderOf(source) !== folderOf(first))))
    throw new NeedsRsync(`a wildcard that matches in several folders (${sources.slice(0, 2).join(', ')})`);
  const root = isContents ? first.replace(/(?<=.)\/+\.?$/, '') : folderOf(first);
  const names = isContents ? ['.'] : sources.map(baseName);
  const found = await side.look(names.map((name) => pathOf(root, name)));
  const lister = new Lister(side, root, options);
  const filter = new Filter(options, 's', root);
  const tops = names.flatMap((name) => {
    const own = found.get(pathOf(root, name));
    const entry = isContents ? (own?.target ?? own) : own;
    if (entry && (!isContents || isFolder(entry))) return lister.select({ name, entry }, filter);
    const reason = entry ? 'Not a directory' : 'No such file or directory';
    lister.errors.push(`${isContents ? 'change_dir' : 'link_stat'} "${pathOf(root, name)}" failed: ${reason}`);
    return [];
  });
  await lister.descend(tops, filter);
  const items = lister.flatten(tops);
  refuseWhatCannotBeSent(items, options);
  const { excluded, ruleFiles, notes, errors } = lister;
  return {
    items: options.has('prune-empty-dirs') ? withoutEmptyFolders(items) : items,
    excluded,
    ruleFiles,
    notes,
    errors,
  };
}
