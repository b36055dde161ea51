import { posix } from 'node:path';
import { baseName, joinPath, lineage } from '../../host/files/names.ts';
import { NeedsRsync } from './api.ts';
import { afterLastClear, type Merge, type Pattern, parseRule, ruleLines } from './rules.ts';

/** A pattern from a folder's own file, where a leading slash means that folder. */
type Placed = Pattern & { readonly folder?: string };

export interface FilterSettings {
  readonly rules: readonly (Pattern | Merge)[];
  readonly deletesExcluded: boolean;
}

/** The rules that hold in one folder, on one side. On the receiver, what they exclude is safe from deletion. */
export class Filter {
  private readonly patterns: readonly Placed[];

  constructor(
    private readonly settings: FilterSettings,
    private readonly side: 's' | 'r',
    /** Absolute. The names of the transfer start here. */
    private readonly root: string,
    private readonly merged: ReadonlyMap<Merge, readonly Placed[]> = new Map(),
  ) {
    const applies = ({ modifiers }: Pattern) =>
      /[sr]/.test(modifiers) ? modifiers.includes(side) : side === 's' || !settings.deletesExcluded;
    this.patterns = settings.rules
      .flatMap((rule) => (rule.kind === 'pattern' ? [rule] : (merged.get(rule) ?? [])))
      .filter(applies);
  }

  private get merges(): Merge[] {
    return this.settings.rules.filter((rule) => rule.kind !== 'pattern');
  }

  /** The names that a folder's files of rules may have. */
  get fileNames(): string[] {
    return this.merges.map(({ file }) => baseName(file));
  }

  private absolute(name: string): string {
    return posix.resolve(this.root, name);
  }

  private foldersAbove(name: string): string[] {
    return lineage(this.absolute(name)).slice(0, -1);
  }

  /** With `-F`, the folders above the top one of a transfer have a say too. */
  filesAbove(name: string): string[] {
    const files = this.merges.filter(({ file }) => file.startsWith('/')).map(({ file }) => baseName(file));
    return this.foldersAbove(name).flatMap((folder) => files.map((file) => joinPath(folder, file)));
  }

  /** `texts` holds those of `filesAbove` that exist. */
  above(name: string, texts: ReadonlyMap<string, string>): Filter {
    return this.foldersAbove(name).reduce<Filter>(
      (filter, folder) =>
        filter.merging(folder, (file) => (file.startsWith('/') ? texts.get(joinPath(folder, baseName(file))) : '')),
      this,
    );
  }

  /** For what the folder `name` holds. `textOf` gives one of its files by name. */
  inside(name: string, textOf: (fileName: string) => string | undefined): Filter {
    return this.merging(this.absolute(name), (file) => textOf(baseName(file)));
  }

  private merging(folder: string, textOf: (file: string) => string | undefined): Filter {
    const isAffected = ({ file, modifiers }: Merge) => textOf(file) || modifiers.includes('n');
    if (!this.merges.some(isAffected)) return this;
    const merged = this.merges.map((merge): [Merge, Placed[]] => {
      const written = ruleLines(textOf(merge.file) ?? '').flatMap((line) => parseRule(line, merge.modifiers));
      const own = afterLastClear(written).map((rule) => {
        if (rule.kind === 'pattern') return { ...rule, folder };
        throw new NeedsRsync(`a merge rule inside ${joinPath(folder, baseName(merge.file))}`);
      });
      const inherits = own.length === written.length && !merge.modifiers.includes('n');
      return [merge, [...own, ...((inherits && this.merged.get(merge)) || [])]];
    });
    return new Filter(this.settings, this.side, this.root, new Map(merged));
  }

  /** The first rule that matches decides. A perishable one does not keep a folder from being deleted. */
  excludes(name: string, isFolder: boolean, isInDeletedFolder = false): boolean {
    const pathFor = ({ modifiers, isAnchored, folder }: Placed) => {
      if (modifiers.includes('/')) return this.absolute(name).slice(1);
      return isAnchored && folder ? posix.relative(folder, this.absolute(name)) : name;
    };
    const decides = (rule: Placed) =>
      !(isInDeletedFolder && rule.modifiers.includes('p')) && rule.matches(pathFor(rule), isFolder);
    return this.patterns.find(decides)?.includes === false;
  }
}
