import { cached } from '../utilities/cache.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { pyEquals } from '../values/compare.ts';
import { toDict } from '../values/plain.ts';
import { keepUnsafeMarks } from '../values/unsafe.ts';
import type { Dict } from '../values/value.ts';
import type { Inventory, InventoryChange, VariablesEdit } from './api.ts';
import type { InventoryData } from './data.ts';
import { type Group, type Host, InventoryGraph, localhostNames, membersOf } from './graph.ts';
import { matchTerms, splitPattern } from './patterns.ts';
import { type InventoryServices, variableFilesOf } from './variable-files.ts';
import { groupNamesOf, InventoryVariables, identityOf } from './variables.ts';

export class LiveInventory implements Inventory {
  readonly graph: InventoryGraph;
  readonly levels: InventoryVariables;
  private readonly members = new Map<string, string[]>();
  private readonly merged = new Map<string, Dict>();
  private readonly passingLevels: InventoryVariables;
  private readonly mergedInPassing = new Map<string, Dict>();
  private hasPlayed = (_host: string) => true;
  /** What callback plugins have made of the implicit localhost's variables. */
  private localVariables: Dict | undefined;
  private groupsVariable: Dict | undefined;

  constructor(
    data: InventoryData,
    private readonly services: InventoryServices,
  ) {
    this.graph = InventoryGraph.from(data, services.settings);
    this.levels = new InventoryVariables(this.graph, data.folders, services);
    this.passingLevels = new InventoryVariables(this.graph, data.folders, services, 'passing');
  }

  match(pattern: string | readonly string[], warn?: (message: string) => void, onMismatch?: 'ignore'): string[] {
    const terms = [pattern].flat().flatMap(splitPattern);
    if (terms.length === 0) return [];
    return matchTerms(terms, {
      hosts: this.graph.hosts,
      groups: this.graph.groups,
      members: (group) => this.memberNames(group),
      localhost: (name) => this.findHost(name)?.name,
      onMismatch: (term) => {
        const hostPatternMismatch = onMismatch ?? this.services.settings.hostPatternMismatch;
        if (hostPatternMismatch === 'error') throw new DroverError(`Could not match supplied host pattern: ${term}`);
        if (hostPatternMismatch === 'warning') warn?.(`Could not match supplied host pattern, ignoring: ${term}`);
      },
    });
  }

  has(host: string): boolean {
    return this.graph.hosts.has(host) || localhostNames.includes(host);
  }

  groups(): Dict {
    this.groupsVariable ??= new Map(Array.from(this.graph.groups.keys(), (name) => [name, this.memberNames(name)]));
    return this.groupsVariable;
  }

  groupNames(host: string): string[] {
    return groupNamesOf(this.hostNamed(host));
  }

  variables(host: string, playbookDirs: readonly string[]): Dict {
    const key = `${host}\0${playbookDirs.join('\0')}`;
    const [merged, levels] = this.hasPlayed(host)
      ? [this.merged, this.levels]
      : [this.mergedInPassing, this.passingLevels];
    return cached(merged, key, () => levels.ofHost(this.hostNamed(host), playbookDirs));
  }

  lookAgain(hasPlayed: (host: string) => boolean): void {
    this.hasPlayed = hasPlayed;
    this.mergedInPassing.clear();
    variableFilesOf(this.services).lookAgain();
  }

  authoredVariables(host: string, playbookDirs: readonly string[]): Dict {
    const variables = this.variables(host, playbookDirs);
    const authored = new Map(variables);
    for (const name of this.graph.computedNames) authored.delete(name);
    for (const [name] of identityOf(this.hostNamed(host))) authored.delete(name);
    return keepUnsafeMarks(authored, [variables]);
  }

  outline(): Pick<InventoryData, 'hosts' | 'groups'> {
    const { hosts, groups } = this.graph.toData([], []);
    return { hosts, groups };
  }

  apply(change: InventoryChange): boolean {
    if (change.kind === 'variables') return this.edit(change);
    const isChanged = change.kind === 'addHost' ? this.addHost(change) : this.groupBy(change);
    if (isChanged) {
      this.members.clear();
      this.merged.clear();
      this.mergedInPassing.clear();
      this.groupsVariable = undefined;
    }
    return isChanged;
  }

  /** A name that the inventory lacks, such as a delegate's, gets the variables of `all`. */
  hostNamed(name: string): Host {
    return this.findHost(name) ?? { name, variables: new Map(), groups: new Set() };
  }

  private findHost(name: string): Host | undefined {
    const { hosts } = this.graph;
    if (hosts.has(name) || !localhostNames.includes(name)) return hosts.get(name);
    const listed = localhostNames.map((alias) => hosts.get(alias)).find(Boolean);
    if (listed) return listed;
    const variables =
      this.localVariables ??
      toDict({
        ansible_connection: 'local',
        ansible_python_interpreter: this.services.localPython?.(),
      });
    return { name, variables, groups: new Set() };
  }

  private memberNames(name: string): string[] {
    const names = this.members.get(name) ?? membersOf(this.graph.addGroup(name)).map((host) => host.name);
    this.members.set(name, names);
    return names;
  }

  private edit({ owner: kind, name, set, removed, priority }: VariablesEdit): boolean {
    const { graph } = this;
    const owner = kind === 'host' ? this.findHost(name) : graph.groups.get(name);
    if (!owner) return false;
    const variables = keepUnsafeMarks(new Map([...owner.variables, ...set]), [owner.variables]);
    for (const key of removed) variables.delete(key);
    for (const key of set.keys()) graph.computedNames.add(key);
    owner.variables = variables;
    if ('priority' in owner) owner.priority = priority ?? owner.priority;
    else if (!graph.hosts.has(owner.name)) this.localVariables = variables;
    this.merged.clear();
    this.mergedInPassing.clear();
    return true;
  }

  private addHost({ host: name, groups, variables }: InventoryChange & { kind: 'addHost' }): boolean {
    const { graph } = this;
    const isNew = !graph.hosts.has(name);
    const host = graph.addHost(name, toDict({ inventory_file: null, inventory_dir: null }));
    if (isNew) graph.addMember(graph.all, host);
    const before = host.variables;
    graph.setComputed(host, variables);
    const joined = this.join(
      host,
      groups.map((group) => graph.addGroup(group)),
    );
    return isNew || joined || !pyEquals(before, host.variables);
  }

  private groupBy({ host: name, group: groupName, parents }: InventoryChange & { kind: 'groupBy' }): boolean {
    // A refreshed inventory may have lost the host.
    if (!this.has(name)) return false;
    const { graph } = this;
    const group = graph.addGroup(groupName);
    const parentGroups = parents.map((parent) => graph.addGroup(parent));
    const adopted = parentGroups.filter((parent) => graph.addChild(parent, group));
    graph.reconcile([], parentGroups);
    // The implicit localhost becomes a listed host when it joins a group.
    const { name: listedName, variables } = this.hostNamed(name);
    return this.join(graph.addHost(listedName, variables), [group]) || adopted.length > 0;
  }

  private join(host: Host, groups: readonly Group[]): boolean {
    const before = new Set(host.groups);
    for (const group of groups) this.graph.addMember(group, host);
    this.graph.reconcile([host], groups);
    return before.size !== host.groups.size || [...before].some((group) => !host.groups.has(group));
  }
}

export const createInventory = (data: InventoryData, services: InventoryServices): Inventory =>
  new LiveInventory(data, services);
