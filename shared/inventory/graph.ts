import type { Settings } from '../config/settings.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { compareText } from '../values/compare.ts';
import { overlayVariables } from '../values/merge.ts';
import { noteMerge } from '../values/merge-trace.ts';
import { recordPositions } from '../values/positions.ts';
import { pyRepr } from '../values/text.ts';
import { keepUnsafeMarks } from '../values/unsafe.ts';
import type { Dict, Value } from '../values/value.ts';
import type { InventoryData } from './data.ts';

export interface Host {
  readonly name: string;
  /** Replaced, never changed: it may be shared with the stored data. */
  variables: Dict;
  readonly groups: Set<Group>;
}

export interface Group {
  readonly name: string;
  variables: Dict;
  priority: number;
  /** The longest chain of parents. */
  depth: number;
  readonly hosts: Set<Host>;
  readonly children: Set<Group>;
  readonly parents: Set<Group>;
}

export const localhostNames: readonly string[] = ['localhost', '127.0.0.1', '::1'];

export const safeGroupName = (name: string): string => name.replace(/^\p{Nd}|[^\p{L}\p{N}_]/gu, '_');

/** The groups and all their relatives of one kind, nearest first. */
function reach(start: Iterable<Group>, relation: 'children' | 'parents'): Set<Group> {
  const reached = new Set(start);
  for (const group of reached) for (const relative of group[relation]) reached.add(relative);
  return reached;
}

export function membersOf(group: Group): Host[] {
  const members = new Set<Host>();
  for (const descendant of reach([group], 'children')) for (const host of descendant.hosts) members.add(host);
  return [...members];
}

/** A host's groups without `all`, weakest first. */
export function groupsOf(host: Host): Group[] {
  return [...reach(host.groups, 'parents')]
    .filter((group) => group.name !== 'all')
    .sort((a, b) => a.depth - b.depth || a.priority - b.priority || compareText(a.name, b.name));
}

/** Hosts, groups and the variables written in the sources. */
export class InventoryGraph {
  readonly hosts = new Map<string, Host>();
  readonly groups = new Map<string, Group>();
  readonly computedNames = new Set<Value>();
  /** Rises with each change. */
  revision = 0;
  /** The source that is being read. */
  file: string | undefined;
  readonly all: Group;
  readonly ungrouped: Group;

  constructor(
    private readonly settings: Settings,
    private readonly warn: (message: string) => void = () => {},
  ) {
    this.all = this.addGroup('all');
    this.ungrouped = this.addGroup('ungrouped');
    this.addChild(this.all, this.ungrouped);
  }

  static from(data: InventoryData, settings: Settings): InventoryGraph {
    const graph = new InventoryGraph(settings);
    for (const [name, variables] of data.hosts) graph.addHost(name, variables);
    for (const [name, { variables, priority }] of data.groups)
      Object.assign(graph.addGroup(name), { variables, priority });
    for (const [name, { hosts, children }] of data.groups) {
      const group = graph.addGroup(name);
      for (const host of hosts) graph.addMember(group, graph.addHost(host));
      for (const child of children) graph.addChild(group, graph.addGroup(child));
    }
    for (const name of data.computedNames) graph.computedNames.add(name);
    return graph;
  }

  toData(sources: readonly string[], folders: readonly string[]): InventoryData {
    const names = (items: Iterable<Host | Group>) => Array.from(items, (item) => item.name);
    const groups = Array.from(this.groups.values(), ({ name, hosts, children, variables, priority }) => {
      return [name, { hosts: names(hosts), children: names(children), variables, priority }] as const;
    });
    const hosts = Array.from(this.hosts.values(), (host) => [host.name, host.variables] as const);
    const computedNames = [...this.computedNames];
    return { version: 1, hosts: new Map(hosts), groups: new Map(groups), computedNames, sources, folders };
  }

  private groupName(written: string): string {
    const { forceValidGroupNames } = this.settings;
    return forceValidGroupNames === 'always' || forceValidGroupNames === 'silently' ? safeGroupName(written) : written;
  }

  /** Until `reconcile`, a host belongs to `all` only if a source put it or one of its groups there. */
  isInAll(host: Host): boolean {
    return reach(host.groups, 'parents').has(this.all);
  }

  findGroup(written: string): Group | undefined {
    return this.groups.get(this.groupName(written));
  }

  addGroup(written: string): Group {
    const known = this.findGroup(written);
    if (known) return known;
    if (written === '') throw new DroverError('A group name is empty');
    const name = this.groupName(written);
    if (name !== written && this.settings.forceValidGroupNames === 'always')
      this.warn(`The group "${written}" is renamed to "${name}"`);
    const group: Group = {
      name,
      variables: new Map(),
      priority: 1,
      depth: 0,
      hosts: new Set(),
      children: new Set(),
      parents: new Set(),
    };
    this.groups.set(name, group);
    this.revision += 1;
    return group;
  }

  /** `variables` count only if the host is new. */
  addHost(name: string, variables: Dict = new Map()): Host {
    const known = this.hosts.get(name);
    if (known) return known;
    if (name === '') throw new DroverError('A host name is empty');
    const host = { name, variables, groups: new Set<Group>() };
    this.hosts.set(name, host);
    this.revision += 1;
    return host;
  }

  /** Whether this is news. */
  addMember(group: Group, host: Host): boolean {
    if (group.hosts.has(host)) return false;
    group.hosts.add(host);
    host.groups.add(group);
    this.revision += 1;
    return true;
  }

  /** Whether this is news. */
  addChild(parent: Group, child: Group): boolean {
    if (parent.children.has(child)) return false;
    if (child === this.all || reach([parent], 'parents').has(child)) {
      throw new DroverError(
        `Adding group '${child.name}' as child to '${parent.name}' creates a recursive dependency loop`,
      );
    }
    parent.children.add(child);
    child.parents.add(parent);
    this.revision += 1;
    const deepened = [parent];
    for (const group of deepened) {
      for (const next of group === parent ? [child] : group.children) {
        if (next.depth > group.depth) continue;
        next.depth = group.depth + 1;
        deepened.push(next);
      }
    }
    return true;
  }

  setVariables(owner: Host | Group, variables: Dict): void {
    if (variables.size === 0) return;
    this.revision += 1;
    const before = owner.variables;
    owner.variables = keepUnsafeMarks(new Map(before), [before]);
    noteMerge(owner.variables, before);
    overlayVariables(owner.variables, variables, this.settings.hashBehaviour);
    const priority = variables.get('ansible_group_priority');
    if (priority === undefined || !('priority' in owner)) return;
    owner.priority = Math.trunc(Number(priority));
    if (Number.isNaN(owner.priority))
      throw new DroverError(`ansible_group_priority must be a number, not ${pyRepr(priority)}`);
    owner.variables.delete('ansible_group_priority');
  }

  /** For variables whose text the author did not write, and which therefore have no line. */
  setComputed(owner: Host | Group, variables: Dict): void {
    for (const name of variables.keys()) this.computedNames.add(name);
    const { file } = this;
    if (file !== undefined) recordPositions(variables, () => ({ file, line: 0, column: 0 }));
    this.setVariables(owner, variables);
  }

  /** Puts groups without a parent under `all`, and exactly the hosts without a group in `ungrouped`. */
  reconcile(hosts: Iterable<Host> = this.hosts.values(), groups: Iterable<Group> = this.groups.values()): void {
    for (const group of groups) if (group !== this.all && group.parents.size === 0) this.addChild(this.all, group);
    for (const host of hosts) {
      const isGrouped = [...host.groups].some((group) => group !== this.all && group !== this.ungrouped);
      if (!isGrouped) this.addMember(this.ungrouped, host);
      else if (host.groups.delete(this.ungrouped)) this.ungrouped.hosts.delete(host);
    }
  }
}
