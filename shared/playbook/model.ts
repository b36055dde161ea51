import type { Expansion, Node, PlayNode, TaskNode } from '../engine/api.ts';
import type { ModuleSearch } from '../modules/api.ts';
import type { Position } from '../utilities/diagnostic.ts';
import { positionOf } from '../values/positions.ts';
import { isUnsafeEntry } from '../values/unsafe.ts';
import { type Dict, isList, type Value } from '../values/value.ts';

// What the language keeps on the nodes that the run walks.

export interface Role {
  /** With its collection, if it is in one. */
  readonly name: string;
  readonly shortName: string;
  readonly collection: string | undefined;
  readonly path: string;
  readonly identity: NonNullable<TaskNode['role']>;
  /** By `include_role` or `import_role`. */
  readonly isIncluded: boolean;
  /** The keywords of the entry that named the role. */
  readonly keywords: Dict;
  readonly params: Dict;
  /** The entry's `vars` keyword, which only the role itself sees. */
  readonly privateVars: Dict;
  readonly defaults: Dict;
  readonly vars: Dict;
  readonly collections: readonly string[];
  readonly dependencies: readonly Role[];
  readonly tasksFile: string | undefined;
  readonly handlersFile: string | undefined;
  /** The task that checks the role's argument spec, as if it had been written. */
  readonly validation: Dict | undefined;
}

/** What all tasks of a play share. */
export interface PlayHeader {
  readonly written: Dict;
  /** The folder of the playbook file that holds the play. */
  readonly folder: string;
  readonly vars: Dict;
  readonly varsFiles: readonly Value[];
  /** Listed and imported roles. It grows while the play loads. */
  readonly roles: Role[];
  /** Those of `roles` whose variables the whole play sees. */
  readonly publicRoles: Role[];
}

export interface Condition {
  readonly value: Value;
  readonly at: Position | undefined;
  /** Tagged `!unsafe`: reaching it is an error. */
  readonly isUnsafe: boolean;
}

/** All that a task takes from the play, roles, imports and blocks around it. Lists run from the outside in. */
export interface Lineage {
  readonly play: PlayHeader;
  /** The roles that led here. The last is the task's own. */
  readonly roles: readonly Role[];
  /** Keywords of which the innermost wins. Outer ones are kept, as `omit` falls back to them. */
  readonly keywords: ReadonlyMap<string, readonly Value[]>;
  readonly when: readonly Condition[];
  readonly tags: readonly string[];
  readonly environment: readonly Value[];
  readonly moduleDefaults: readonly Value[];
  readonly collections: readonly string[];
  readonly vars: readonly Dict[];
  readonly includeParams: readonly Dict[];
  /** The folders of the task files that were imported or included on the way. */
  readonly includeFolders: readonly string[];
  readonly depth: number;
  readonly isHandler: boolean;
}

export interface Task extends TaskNode {
  readonly written: Dict;
  readonly name: Value | undefined;
  /** A `Template` if the task chooses its module while it runs. */
  readonly writtenAction: Value;
  readonly args: Dict;
  /** A template that gives a dictionary of further arguments. */
  readonly templatedArgs: Value | undefined;
  readonly loop: { readonly lookup: string | undefined; readonly terms: Value } | undefined;
  readonly search: ModuleSearch;
  /** With the task's own keywords. */
  readonly lineage: Lineage;
  /** Without them: what a dynamic include passes on. */
  readonly outer: Lineage;
  /** Of a handler: the same object for all in its block, or in its run of handlers between blocks. */
  readonly handlerGroup?: object;
}

export interface Play extends PlayNode {
  readonly lineage: Lineage;
  /** The file named on the command line. */
  readonly playbook: string;
  /** On the first play of a later playbook: the files that only this playbook has read. */
  readonly playbookFiles?: readonly string[] | undefined;
}

export interface LoadedExpansion extends Expansion {
  /** The roles that it adds to the play. */
  readonly roles: readonly Role[];
  readonly publicRoles: readonly Role[];
}

// The run only hands back what the language made.
export const asTask = (node: TaskNode): Task => node as Task;
export const asPlay = (node: PlayNode): Play => node as Play;
export const asLoaded = (expansion: Expansion): LoadedExpansion => expansion as LoadedExpansion;

export { shortPluginName as builtinName } from '../config/option.ts';

export function tasksIn(nodes: readonly Node[]): Task[] {
  return nodes.flatMap((node) =>
    node.kind === 'task' ? [asTask(node)] : tasksIn([...node.block, ...node.rescue, ...node.always]),
  );
}

/** The tasks outside `rescue` and `always`: all that Ansible lists, and all of a block that counts as handlers. */
export const mainTasks = (nodes: readonly Node[]): Task[] =>
  nodes.flatMap((node) => (node.kind === 'block' ? mainTasks(node.block) : [asTask(node)]));

export function withRolePrefix(task: Task, name: string): string {
  return task.role ? `${task.role.name} : ${name}` : name;
}

export function conditionsOf(owner: Dict, keyword: string, fallback?: Position): Condition[] {
  const written = owner.get(keyword) ?? null;
  if (written === null) return [];
  const at = positionOf(owner, keyword) ?? fallback;
  if (!isList(written)) return [{ value: written, at, isUnsafe: isUnsafeEntry(owner, keyword) }];
  return written.map((value, index) => ({ value, at, isUnsafe: isUnsafeEntry(written, index) }));
}

const taskLists = new Set<Value>(['roles', 'pre_tasks', 'tasks', 'post_tasks', 'handlers']);

/** A play as it is written, without its tasks. */
export const writtenPlay = ({ written, vars }: Lineage['play']): Dict =>
  new Map([...written].filter(([name]) => !taskLists.has(name))).set('vars', vars);
