import { isIPv4, isIPv6 } from 'node:net';
import { dirname, join } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { type DataLoader, dataExtensions } from '../formats/loader.ts';
import { ParseError } from '../utilities/diagnostic.ts';
import { listFolder, statIfPresent } from '../utilities/files.ts';
import { compareText } from '../values/compare.ts';
import { overlayVariables } from '../values/merge.ts';
import type { Dict, Value } from '../values/value.ts';
import { type Group, groupsOf, type Host, type InventoryGraph } from './graph.ts';

export interface InventoryServices {
  readonly loader: DataLoader;
  readonly settings: Settings;
}

type Kind = 'group_vars' | 'host_vars';

export const groupNamesOf = (host: Host): string[] =>
  groupsOf(host)
    .map((group) => group.name)
    .sort(compareText);

// Node takes milliseconds to compile its IPv6 pattern.
const isAddress = (name: string): boolean => (name.includes(':') ? isIPv6(name) : isIPv4(name));

export const identityOf = (host: Host): [string, Value][] => [
  ['inventory_hostname', host.name],
  ['inventory_hostname_short', isAddress(host.name) ? host.name : (host.name.split('.')[0] ?? '')],
  ['group_names', groupNamesOf(host)],
];

const namesIn = (folder: string): string[] => (statIfPresent(folder)?.isDirectory() ? listFolder(folder) : []);

export function refuseVarsPlugins(base: string): void {
  const folder = join(base, 'vars_plugins');
  const plugin = namesIn(folder).find((name) => name.endsWith('.py') && name !== '__init__.py');
  if (plugin === undefined) return;
  throw new ParseError(`${join(folder, plugin)}: Drover runs no vars plugins`, {
    remedy: 'Put the variables in group_vars and host_vars.',
  });
}

/** Merges the inventory's levels of precedence. `folders` are those of the sources. */
export class InventoryVariables {
  private readonly listings = new Map<string, ReadonlySet<string>>();
  private readonly loaded = new Map<string, Dict[]>();

  constructor(
    private readonly graph: InventoryGraph,
    private readonly folders: readonly string[],
    private readonly services: InventoryServices,
  ) {}

  ofHost(host: Host, playbookDirs: readonly string[], inAll = true): Dict {
    const variables = this.merge([
      ...this.groupLayers(groupsOf(host), playbookDirs, inAll),
      ...this.ownLayers(host, playbookDirs),
    ]);
    for (const [name, value] of identityOf(host)) variables.set(name, value);
    return variables;
  }

  /** Only what is set on this host or group itself. */
  own(owner: Host | Group, playbookDirs: readonly string[]): Dict {
    return this.merge(this.ownLayers(owner, playbookDirs));
  }

  private merge(layers: readonly Dict[]): Dict {
    const merged: Dict = new Map();
    for (const layer of layers) overlayVariables(merged, layer, this.services.settings.hashBehaviour);
    return merged;
  }

  private ownLayers(owner: Host | Group, playbookDirs: readonly string[]): Dict[] {
    const kind = 'children' in owner ? 'group_vars' : 'host_vars';
    return [owner.variables, ...this.files([...this.folders, ...playbookDirs], kind, [owner])];
  }

  private groupLayers(groups: readonly Group[], playbookDirs: readonly string[], inAll: boolean): Dict[] {
    const everyone = inAll ? [this.graph.all] : [];
    return this.services.settings.variablePrecedence.flatMap((level) => {
      const owners = level.startsWith('all') ? everyone : groups;
      if (!level.includes('plugins')) return owners.map((group) => group.variables);
      return this.files(level.endsWith('play') ? playbookDirs : this.folders, 'group_vars', owners);
    });
  }

  private files(bases: readonly string[], kind: Kind, owners: readonly (Host | Group)[]): Dict[] {
    const layers: Dict[] = [];
    for (const base of bases) {
      const folder = `${base}/${kind}`;
      const listing = this.listing(folder);
      if (listing.size === 0) continue;
      for (const { name } of owners) {
        if (listing.has(name) || dataExtensions.some((extension) => listing.has(name + extension)))
          layers.push(...this.load(folder, name));
      }
    }
    return layers;
  }

  private listing(folder: string): ReadonlySet<string> {
    let names = this.listings.get(folder);
    if (!names) {
      refuseVarsPlugins(dirname(folder));
      names = new Set(this.services.loader.listVariableFolder(folder));
      this.listings.set(folder, names);
    }
    return names;
  }

  private load(folder: string, name: string): Dict[] {
    const { loader } = this.services;
    const key = join(folder, name);
    const layers =
      this.loaded.get(key) ?? loader.findVariableFiles(folder, name).map((file) => loader.loadVariables(file));
    this.loaded.set(key, layers);
    return layers;
  }
}
