import { dirname } from 'node:path';
import type { Node } from '../../engine/api.ts';
import { emptyDict, textOf } from '../../engine/written.ts';
import { isDynamicInclude } from '../../modules/early-traits.ts';
import { formatPosition, ParseError, type Position } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isDict, isList, typeName, type Value } from '../../values/value.ts';
import { builtinName, type Lineage, mainTasks, type Role, type Task } from '../model.ts';
import type { Project } from '../project.ts';
import { findTaskFile, includeTarget, roleFlag } from './include-arguments.ts';
import { checkBlock, dictKeyword, listKeyword, taskOnlyKeywords } from './keywords.ts';
import { deeper, descend, resolveStatically } from './lineage.ts';
import { loadRole } from './role.ts';
import { implicitTask, readTask } from './task.ts';

const maxTasks = 500_000;

const isBlock = (entry: Value): boolean => isDict(entry) && ['block', 'rescue', 'always'].some((key) => entry.has(key));

function asHandler(task: Task, handlerGroup: object): Task {
  const { role, name, at } = task;
  const isFixed = role && at && typeof name === 'string';
  return { ...task, handlerGroup, handlerKey: isFixed ? `${role.name} ${formatPosition(at)}` : undefined };
}

/** Builds the nodes of one play or one dynamic include, following imports. */
export class TreeBuilder {
  /** The handlers of the roles it met, in order. */
  readonly roleHandlers: Task[] = [];
  private count = 0;

  /** `onImport` hears of each `import_role` before the role's tasks load. */
  constructor(
    private readonly project: Project,
    private readonly onImport: (role: Role, isPublic: boolean) => void,
  ) {}

  list(lineage: Lineage, entries: Value[]): Node[] {
    return entries.flatMap((_, index) => this.entry(lineage, entries, index));
  }

  handlers(outer: Lineage, entries: Value[]): Task[] {
    const lineage = { ...outer, isHandler: true };
    let group = {};
    return entries.flatMap((entry, index) => {
      if (isBlock(entry) || isBlock(entries[index - 1] ?? null)) group = {};
      return mainTasks(this.entry(lineage, entries, index)).map((task) => asHandler(task, group));
    });
  }

  file(outer: Lineage, path: string, at: Position | undefined): Node[] {
    const lineage = { ...deeper(outer, at), includeFolders: [...outer.includeFolders, dirname(path)] };
    return this.list(lineage, this.entriesOf(path));
  }

  /** The tasks of a role, after those of its dependencies. */
  role(outer: Lineage, role: Role, at: Position | undefined): Node[] {
    const entered = { ...deeper(outer, at), roles: [...outer.roles, role], includeFolders: [] };
    const lineage = { ...descend(this.project, entered, role.keywords), collections: role.collections };
    const dependencies = role.dependencies.flatMap((dependency) => this.role(lineage, dependency, at));
    this.roleHandlers.push(...this.handlers(lineage, this.entriesOf(role.handlersFile)));
    return [
      ...dependencies,
      ...(role.validation ? this.list(lineage, [role.validation]) : []),
      ...this.list(lineage, this.entriesOf(role.tasksFile)),
      implicitTask(lineage, 'roleComplete'),
    ];
  }

  private entriesOf(path: string | undefined): Value[] {
    if (path === undefined) return [];
    const entries = this.project.load(path) ?? [];
    if (isList(entries)) return entries;
    throw new ParseError(`A task file must hold a list of tasks, not a value of type ${typeName(entries)}.`, {
      at: { file: path, line: 1, column: 1 },
      remedy: 'Start each task with "- ".',
    });
  }

  private entry(lineage: Lineage, entries: Value[], index: number): Node[] {
    const written = entries[index] ?? null;
    if (written === null) return [];
    if (!isDict(written)) {
      throw new ParseError(`A task must be a dictionary, but this is of type ${typeName(written)}.`, {
        at: positionOf(entries, index),
        remedy: 'Write it as "- module: arguments".',
      });
    }
    if (++this.count > maxTasks) {
      throw new ParseError(`A play may hold at most ${maxTasks} tasks.`, { at: positionOf(written) });
    }
    if (isBlock(written)) return [this.block(lineage, written)];
    const task = readTask(this.project, lineage, written);
    const action = builtinName(task.action);
    if (lineage.isHandler && /^(include|import)_role$/.test(action)) {
      throw new ParseError(`Using '${task.action}' as a handler is not supported.`, { at: task.at });
    }
    if (action === 'import_tasks' || action === 'import_role') return this.imported(task);
    if (isDynamicInclude(action)) includeTarget(task);
    return [task];
  }

  private block(outer: Lineage, written: Dict): Node {
    checkBlock(written, listKeyword(written, 'block').length > 0);
    const lineage = descend(this.project, outer, written);
    const load = (name: string) => this.list(lineage, listKeyword(written, name));
    return { kind: 'block', block: load('block'), rescue: load('rescue'), always: load('always') };
  }

  private imported(task: Task): Node[] {
    const { project } = this;
    const { lineage, at, action, written } = task;
    if (task.loop) {
      const remedy = `Use ${action.replace('import_', 'include_')} instead.`;
      throw new ParseError(`You cannot use loops on '${action}' statements.`, { at, remedy });
    }
    for (const keyword of [...taskOnlyKeywords, 'listen'].filter((name) => written.has(name))) {
      project.services.warn(new ParseError(`'${keyword}' has no effect on ${action}.`, { at }).describe());
    }
    const target = textOf(resolveStatically(project, lineage, includeTarget(task), at));
    if (builtinName(action) === 'import_tasks') return this.file(lineage, findTaskFile(task, target), at);
    const args = resolveStatically(project, lineage, task.args, at);
    const include = isDict(args) ? args : emptyDict;
    const role = includedRole(project, task, target, include, dictKeyword(written, 'vars') ?? emptyDict);
    this.onImport(role, roleFlag(include, 'public', at) ?? !project.options.settings.privateRoleVars);
    return this.role(lineage, role, at);
  }
}

export function includedRole(project: Project, task: Task, name: string, include: Dict, vars: Dict): Role {
  return loadRole(project, task.lineage, { name, at: task.at, keywords: emptyDict, params: emptyDict, vars, include });
}
