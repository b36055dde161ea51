import type { Settings } from '../config/settings.ts';
import { type DataLoader, dataExtensions } from '../formats/loader.ts';
import { cached, memoized } from '../utilities/cache.ts';
import { isFolder } from '../utilities/files.ts';
import type { Dict } from '../values/value.ts';
import type { VarsPlugins } from './plugins/vars-plugins.ts';

export interface InventoryServices {
  readonly loader: DataLoader;
  /** In place of `loader`, for what is read only in passing and so may change. */
  readonly passingLoader?: DataLoader | undefined;
  readonly settings: Settings;
  /** Without them, only `group_vars` and `host_vars` count. */
  readonly varsPlugins?: VarsPlugins | undefined;
  /** The interpreter of the implicit localhost. */
  readonly localPython?: (() => string) | undefined;
}

/** What one loader has seen of the folders since the last `lookAgain`. Undefined stands for a missing folder. */
type Listings = Map<string, ReadonlySet<string> | undefined>;

/**
 * The entries of `group_vars` and `host_vars` folders. Ansible reads an entry when a host of a play first needs it, and
 * keeps it, or its absence, for the run. Until then `hostvars` reads it in passing, as it is at that task.
 */
class VariableFiles {
  private readonly kept = new Map<string, Dict[]>();
  private readonly missingFolders = new Set<string>();
  private readonly passing = new Map<string, Dict[]>();
  private readonly listings: Record<'kept' | 'passing', Listings> = { kept: new Map(), passing: new Map() };

  constructor(private readonly services: InventoryServices) {}

  layers(folder: string, names: readonly string[], how: 'kept' | 'passing'): Dict[] {
    if (this.missingFolders.has(folder)) return [];
    return names.flatMap((name) => {
      const key = `${folder}/${name}`;
      return this.kept.get(key) ?? cached(this[how], key, () => this.read(folder, name, how));
    });
  }

  lookAgain(): void {
    for (const seen of [this.passing, this.listings.kept, this.listings.passing]) seen.clear();
  }

  private read(folder: string, name: string, how: 'kept' | 'passing'): Dict[] {
    const loader = (how === 'passing' && this.services.passingLoader) || this.services.loader;
    const listing = cached(this.listings[how], folder, () => {
      const names = loader.listVariableFolder(folder);
      return names.length > 0 || isFolder(folder) ? new Set(names) : undefined;
    });
    if (!listing && how === 'kept') this.missingFolders.add(folder);
    if (!['', ...dataExtensions].some((extension) => listing?.has(name + extension))) return [];
    return loader.findVariableFiles(folder, name).map((file) => loader.loadVariables(file));
  }
}

/** Inventories with the same services share them, as `refresh_inventory` does not read these files again. */
export const variableFilesOf = memoized((services: InventoryServices) => new VariableFiles(services));
