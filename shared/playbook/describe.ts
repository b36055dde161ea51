import type { Program } from '../engine/api.ts';
import { isLiteral, textOf } from '../engine/written.ts';
import type { ResolvedModule } from '../modules/api.ts';
import { DroverError, formatPosition, type Position } from '../utilities/diagnostic.ts';
import { type Dict, Template } from '../values/value.ts';
import { chooseInclusion } from './actions/include.ts';
import { searchPathOf } from './environment.ts';
import { isDynamicInclude, isLanguageAction } from './load/action-names.ts';
import { expandInclusion } from './load/expand.ts';
import { defaultName, fullName } from './load/selection.ts';
import { type Task, tasksIn } from './model.ts';
import { loaded } from './program.ts';
import { allDependencies, type Project } from './project.ts';

export interface TaskDescription {
  readonly at: Position | undefined;
  readonly name: string;
  /** As written. */
  readonly action: string;
  readonly args: Dict;
  /** The innermost `delegate_to` and `connection`, as written. */
  readonly delegate: string | undefined;
  readonly connection: string | undefined;
  readonly becomeMethod: string | undefined;
  /** Where its relative files are looked for. */
  readonly searchPath: readonly string[];
  /** `controller` actions and includes have no module. Nor has a `templated` action, chosen while it runs. */
  readonly kind: 'module' | 'controller' | 'include' | 'templated';
  /** Undefined for a `module` task if there is no such module. */
  readonly module: ResolvedModule | undefined;
  readonly search: Task['search'];
  /** Why an include was not followed. */
  readonly notFollowed?: 'templated' | DroverError | undefined;
}

export interface ProjectDescription {
  /** Each task once, handlers included. */
  readonly tasks: readonly TaskDescription[];
  /** The folders of the playbooks and roles. */
  readonly folders: readonly string[];
  /** The playbooks, task files and variable files that were read. */
  readonly files: readonly string[];
}

function kindOf({ action, writtenAction }: Task): TaskDescription['kind'] {
  if (writtenAction instanceof Template) return 'templated';
  if (isDynamicInclude(action)) return 'include';
  return isLanguageAction(action) ? 'controller' : 'module';
}

function describeTask(project: Project, task: Task): TaskDescription {
  const kind = kindOf(task);
  const keyword = (name: string) => task.lineage.keywords.get(name)?.map(textOf).at(-1);
  return {
    at: task.at,
    name: task.name === undefined ? defaultName(task) : fullName(task, textOf(task.name)),
    action: task.action,
    args: task.args,
    delegate: keyword('delegate_to'),
    connection: keyword('connection'),
    becomeMethod: keyword('become_method'),
    searchPath: searchPathOf({ project, lineage: task.lineage, at: task.at }),
    kind,
    search: task.search,
    module: kind === 'module' ? project.findModule(task.action, task.search) : undefined,
  };
}

function follow(project: Project, task: Task): Task[] | NonNullable<TaskDescription['notFollowed']> {
  if (![...task.args].every(([name, value]) => name === 'apply' || isLiteral(value))) return 'templated';
  try {
    const { nodes, handlers } = expandInclusion(project, task, chooseInclusion(task, task.args));
    return tasksIn([...nodes, ...handlers]);
  } catch (error) {
    if (error instanceof DroverError) return error;
    throw error;
  }
}

/** Every task that can be found without running, through includes too if their target is plain text. */
export function describeTasks(program: Program): ProjectDescription {
  const { project, plays } = loaded(program);
  const tasks = new Map<string | Task, TaskDescription>();
  const folders = new Set(project.folders);
  const visit = (task: Task) => {
    for (const role of task.lineage.roles) for (const { path } of [role, ...allDependencies(role)]) folders.add(path);
    const key = task.at ? `${formatPosition(task.at)} ${task.action}` : task;
    if (task.implicit || tasks.has(key)) return;
    const description = describeTask(project, task);
    const followed = description.kind === 'include' ? follow(project, task) : [];
    tasks.set(key, Array.isArray(followed) ? description : { ...description, notFollowed: followed });
    if (Array.isArray(followed)) followed.forEach(visit);
  };
  for (const play of plays) tasksIn([...play.body, ...play.handlers]).forEach(visit);
  return { tasks: [...tasks.values()], folders: [...folders], files: project.loadedFiles() };
}
