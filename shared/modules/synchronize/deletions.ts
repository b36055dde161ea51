// Finds what the receiver deletes. Only what has been seen and judged here is ever removed.
import { folderOf } from '../../host/files/names.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Entry, Side } from './api.ts';
import { Filter, type FilterSettings } from './filter.ts';
import { inListOrder, isFolder, type Named, nameIn, readFolders, readRuleFiles } from './folders.ts';

/** What becomes of a folder's contents. */
export interface Clearance {
  /** In the order of removal. */
  readonly removed: readonly Named[];
  readonly lines: readonly string[];
  readonly isEmptied: boolean;
}

export interface DeletionRequest {
  readonly receiver: Side;
  readonly root: string;
  readonly settings: FilterSettings;
  /** The folders of the transfer that the receiver has, outer ones first. */
  readonly shared: readonly string[];
  /** Folders that stand where a file is to go. */
  readonly obstacles: readonly string[];
  /** The names of the transfer, which stay. */
  readonly sent: ReadonlySet<string>;
  /** By path. */
  readonly known: ReadonlyMap<string, Entry>;
  /** The files of rules that will have arrived by the time of the deletion, by name. */
  arriving(fileNames: readonly string[]): Promise<ReadonlyMap<string, string>>;
}

export class Deletions {
  private readonly contents = new Map<string, readonly Named[]>();
  private readonly filters = new Map<string, Filter>();
  /** The folders that are to go as a whole. */
  private readonly doomed = new Set<string>();
  readonly errors: string[] = [];

  private constructor(private readonly request: DeletionRequest) {}

  static async find(request: DeletionRequest): Promise<Deletions> {
    const deletions = new Deletions(request);
    await deletions.read();
    return deletions;
  }

  private async read(): Promise<void> {
    const { receiver, root, settings, shared, obstacles, known, arriving } = this.request;
    for (const name of obstacles) this.doomed.add(name);
    let level = [...shared, ...obstacles];
    const [first] = level;
    if (first === undefined) return;
    const top = new Filter(settings, 'r', root);
    const outer = top.above(first, await receiver.read(top.filesAbove(first)));
    const newTexts = await arriving(top.fileNames);
    while (level.length > 0) {
      const contents = await readFolders(receiver, root, level, known);
      const texts = await readRuleFiles(receiver, root, contents, top);
      for (const name of level) {
        const inherited = (name !== '.' && this.filters.get(folderOf(name))) || outer;
        const textOf = (file: string) => newTexts.get(nameIn(name, file)) ?? texts.get(nameIn(name, file));
        this.filters.set(name, inherited.inside(name, textOf));
        const inside = contents.get(name);
        if (inside) this.contents.set(name, inside);
        else this.errors.push(`opendir "${name}" failed in ${root}: Permission denied`);
      }
      level = level.flatMap((name) => this.unwanted(name).flatMap((each) => (isFolder(each.entry) ? each.name : [])));
      for (const name of level) this.doomed.add(name);
    }
  }

  private unwanted(folder: string): Named[] {
    const isKept = ({ name, entry }: Named) =>
      this.request.sent.has(name) || this.filters.get(folder)?.excludes(name, isFolder(entry), this.doomed.has(folder));
    const unwanted = (this.contents.get(folder) ?? []).filter((each) => !isKept(each));
    const unseen = unwanted.find(({ entry }) => entry.whyMissing)?.entry.whyMissing;
    if (unseen) throw new DroverError(`${unseen} So it cannot be deleted from there.`);
    return unwanted;
  }

  clear(folder: string): Clearance {
    const unwanted = inListOrder(this.unwanted(folder)).reverse();
    const parts = unwanted.map((each): Clearance => {
      const { name, entry } = each;
      if (!isFolder(entry)) return { removed: [each], lines: [`*deleting   ${name}`], isEmptied: true };
      const { removed, lines, isEmptied } = this.clear(name);
      if (!isEmptied) return { removed, lines: [...lines, `cannot delete non-empty directory: ${name}`], isEmptied };
      return { removed: [...removed, each], lines: [...lines, `*deleting   ${name}/`], isEmptied };
    });
    return {
      removed: parts.flatMap(({ removed }) => removed),
      lines: parts.flatMap(({ lines }) => lines),
      isEmptied: unwanted.length === this.contents.get(folder)?.length && parts.every(({ isEmptied }) => isEmptied),
    };
  }
}
