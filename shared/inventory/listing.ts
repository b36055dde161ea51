import { DroverError } from '../utilities/diagnostic.ts';
import { compareText } from '../values/compare.ts';
import { overlayVariables } from '../values/merge.ts';
import { toDict } from '../values/plain.ts';
import { pyStr } from '../values/text.ts';
import { type Dict, isDict, isList, Template, trusted, type Value } from '../values/value.ts';
import type { Group, Host } from './graph.ts';
import type { LiveInventory } from './inventory.ts';

export interface ListingOptions {
  /** Shows each variable where it is set, instead of merged into the hosts. */
  readonly export: boolean;
  readonly playbookDirs: readonly string[];
  readonly extraVars: Dict;
  readonly hashBehaviour: 'replace' | 'merge';
  readonly limit?: ReadonlySet<string> | undefined;
}

const magicVariables = [
  'inventory_file',
  'inventory_dir',
  'inventory_hostname',
  'inventory_hostname_short',
  'group_names',
];

const withoutEmpty = (fields: Record<string, Dict | Value[] | undefined>): Dict =>
  new Map(
    Object.entries(fields).flatMap(([key, field]) =>
      field && (isList(field) ? field.length : field.size) ? [[key, field]] : [],
    ),
  );

/** Marks literal text that looks like a template, so that it stays literal when the listing is read as an inventory. */
export function markUnsafe(value: Value): Value {
  if (typeof value === 'string')
    return trusted(value) instanceof Template ? toDict({ __ansible_unsafe: value }) : value;
  if (isList(value)) return value.map(markUnsafe);
  if (!isDict(value)) return value;
  const marked: Dict = new Map();
  for (const [key, item] of value) marked.set(key, markUnsafe(item));
  return marked;
}

/** The views that `ansible-inventory` gives. */
export class InventoryListing {
  constructor(
    private readonly inventory: LiveInventory,
    private readonly options: ListingOptions,
  ) {}

  hostVariables(host: Host): Dict {
    const { levels } = this.inventory;
    const { playbookDirs, extraVars, hashBehaviour } = this.options;
    const variables = this.options.export ? levels.own(host, playbookDirs) : levels.ofHost(host, playbookDirs);
    if (!this.options.export) overlayVariables(variables, extraVars, hashBehaviour);
    for (const name of magicVariables) variables.delete(name);
    return variables;
  }

  /** What an inventory script would print. */
  flat(): Dict {
    const { graph } = this.inventory;
    const listing: Dict = new Map();
    for (const group of graph.groups.values()) {
      const body = withoutEmpty({
        hosts: this.shownHosts(group).map((host) => host.name),
        children: Array.from(group.children, (child) => child.name),
        vars: this.options.export ? this.groupVariables(group) : undefined,
      });
      if (body.size > 0) listing.set(group.name, body);
    }
    const hostvars: Dict = new Map();
    for (const host of graph.hosts.values()) {
      const variables = this.isShown(host) ? this.hostVariables(host) : undefined;
      if (variables?.size) hostvars.set(host.name, variables);
    }
    return listing.set('_meta', toDict({ hostvars, profile: 'inventory_legacy' }));
  }

  /** As a YAML inventory. A host or group is spelled out where it first appears. */
  nested(): Dict {
    const seen = new Set<Host | Group>();
    const isFirst = (item: Host | Group) => !seen.has(item) && seen.add(item);
    const describe = (group: Group): Dict => {
      const children: Dict = new Map();
      for (const child of group.children) {
        const body = isFirst(child) ? describe(child) : undefined;
        if (body?.size !== 0) children.set(child.name, body ?? new Map());
      }
      const hosts = this.shownHosts(group).map(
        (host) => [host.name, isFirst(host) ? this.hostVariables(host) : new Map()] as const,
      );
      return withoutEmpty({
        children,
        hosts: new Map(hosts),
        vars: this.options.export ? this.groupVariables(group) : undefined,
      });
    };
    return withoutEmpty({ all: describe(this.inventory.graph.all) });
  }

  /** As a TOML inventory: a table for each group. A host's variables stand where it first appears. */
  tables(): Dict {
    const { graph } = this.inventory;
    const seen = new Set<Host>();
    const tables: Dict = new Map();
    const visit = (group: Group): void => {
      if (tables.has(group.name)) return;
      tables.set(group.name, null);
      for (const child of group.children) visit(child);
      const hosts = this.shownHosts(group).map(
        (host) => [host.name, !seen.has(host) && seen.add(host) ? this.hostVariables(host) : new Map()] as const,
      );
      const table = withoutEmpty({
        children: group === graph.all ? [] : Array.from(group.children, (child) => child.name),
        hosts: new Map(hosts),
        vars: this.options.export ? this.groupVariables(group) : undefined,
      });
      if (table.size > 0) tables.set(group.name, table);
      else tables.delete(group.name);
    };
    visit(graph.all);
    return tables;
  }

  /** `show` gives a variable's text. Without it the tree has no variables. */
  tree(groupName: string, show?: (value: Value) => string): string {
    const top = this.inventory.graph.groups.get(groupName);
    if (!top)
      throw new DroverError(`There is no group "${groupName}"`, { remedy: '--graph takes the name of a group.' });
    const lines: string[] = [];
    const add = (depth: number, text: string) => lines.push(depth === 0 ? text : `${'  |'.repeat(depth)}--${text}`);
    const addVariables = (depth: number, read: () => Dict) => {
      if (!show) return;
      const entries = [...read()].sort(([a], [b]) => compareText(pyStr(a), pyStr(b)));
      for (const [name, value] of entries) add(depth, `{${pyStr(name)} = ${show(value)}}`);
    };
    const addGroup = (group: Group, depth: number) => {
      add(depth, `@${group.name}:`);
      for (const child of group.children) addGroup(child, depth + 1);
      for (const host of group.name === 'all' ? [] : group.hosts) {
        add(depth + 1, host.name);
        addVariables(depth + 2, () => this.hostVariables(host));
      }
      addVariables(depth + 1, () => this.groupVariables(group));
    };
    addGroup(top, 0);
    return lines.join('\n');
  }

  private groupVariables(group: Group): Dict {
    const variables = this.inventory.levels.own(group, this.options.playbookDirs);
    return group.priority === 1 ? variables : variables.set('ansible_group_priority', BigInt(group.priority));
  }

  private isShown(host: Host): boolean {
    return this.options.limit?.has(host.name) ?? true;
  }

  private shownHosts(group: Group): Host[] {
    return group.name === 'all' ? [] : [...group.hosts].filter((host) => this.isShown(host));
  }
}
