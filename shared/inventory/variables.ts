import { isIPv4, isIPv6 } from 'node:net';
import { compareText } from '../values/compare.ts';
import { overlayVariables } from '../values/merge.ts';
import type { Dict, Value } from '../values/value.ts';
import { type Group, groupsOf, type Host, type InventoryGraph } from './graph.ts';
import { type InventoryServices, variableFilesOf } from './variable-files.ts';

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

/** Merges the inventory's levels of precedence. `folders` are those of the sources. */
export class InventoryVariables {
  constructor(
    private readonly graph: InventoryGraph,
    private readonly folders: readonly string[],
    private readonly services: InventoryServices,
    private readonly how: 'kept' | 'passing' = 'kept',
  ) {}

  ofHost(host: Host, playbookDirs: readonly string[], inAll = true): Dict {
    return this.merge([
      ...this.groupLayers(groupsOf(host), playbookDirs, inAll),
      ...this.ownLayers(host, playbookDirs),
      new Map(identityOf(host)),
    ]);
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
    return [...this.written(kind, owner), ...this.files([...this.folders, ...playbookDirs], kind, [owner])];
  }

  private groupLayers(groups: readonly Group[], playbookDirs: readonly string[], inAll: boolean): Dict[] {
    const everyone = inAll ? [this.graph.all] : [];
    return this.services.settings.variablePrecedence.flatMap((level) => {
      const owners = level.startsWith('all') ? everyone : groups;
      if (!level.includes('plugins')) return owners.flatMap((group) => this.written('group_vars', group));
      return this.files(level.endsWith('play') ? playbookDirs : this.folders, 'group_vars', owners);
    });
  }

  /** What the sources set, and the plugins that are asked as those are read. */
  private written(kind: Kind, owner: Host | Group): Dict[] {
    const isInSources = 'children' in owner || typeof owner.variables.get('inventory_file') === 'string';
    if (!this.services.varsPlugins?.areInUse || !isInSources) return [owner.variables];
    return [owner.variables, ...this.files(this.folders, kind, [owner], 'inventory')];
  }

  private files(
    bases: readonly string[],
    kind: Kind,
    owners: readonly (Host | Group)[],
    stage: 'task' | 'inventory' = 'task',
  ): Dict[] {
    const names = owners.map(({ name }) => name);
    const { varsPlugins } = this.services;
    return bases.flatMap((folder) => {
      const fromFiles = () => variableFilesOf(this.services).layers(`${folder}/${kind}`, names, this.how);
      if (!varsPlugins) return fromFiles();
      return varsPlugins.layers(this.graph, { folder, kind, names, stage }).flatMap((layer) => layer ?? fromFiles());
    });
  }
}
