import type { HostState, Inclusion, Surroundings, TaskOutcome, TaskPlace, TaskRun } from '../../engine/api.ts';
import type { Caller } from '../../engine/module-context.ts';
import { type Standpoint, taskSurroundings, templarAt } from '../../engine/standpoint.ts';
import type { Evaluation, Scope, Templar } from '../../template/api.ts';
import type { ConnectionKeywords } from '../../transport/resolve.ts';
import type { Dict, Value } from '../../values/value.ts';
import { type Site, standpointOf } from '../environment.ts';
import { asTask, type Task } from '../model.ts';
import type { Project } from '../project.ts';
import { Keywords } from './keywords.ts';

/** What a module or a controller action did, besides giving a result. */
export interface Effects extends Pick<TaskOutcome, 'verbose' | 'inventoryChanges' | 'stats' | 'abort'> {
  readonly result: Dict;
  /** Before `failed_when` had its say. */
  readonly moduleFailed?: boolean | undefined;
  /** New variables of the host. A module's `ansible_facts` need not be repeated here. */
  readonly learnt?: Partial<HostState> | undefined;
  /** The result is hidden as under `no_log`: it came from a vaulted file. */
  readonly isSecret?: boolean | undefined;
  /** The result may hold templates, which are evaluated when they are read, and shown as written. */
  readonly holdsMarks?: boolean | undefined;
  /** The handlers to notify of a change. An action plugin may choose others than its task names. */
  readonly notify?: readonly string[] | undefined;
  readonly inclusion?: Omit<Inclusion, 'label'> | undefined;
}

/** How one run of a task, or of one loop item, ended. */
export interface Ending extends Effects {
  readonly noLog: boolean;
  readonly diffMode?: boolean | undefined;
  readonly ignoreErrors?: boolean | undefined;
  readonly ignoreUnreachable?: boolean | undefined;
  readonly delegate?: string | undefined;
  /** The delegate, under `delegate_facts`. */
  readonly factsHost?: string | undefined;
  readonly label?: Value | undefined;
  readonly isUnloadable?: boolean | undefined;
}

/** The part of a prepared task that `ansible_failed_task` shows. */
export interface Evaluated {
  readonly args: Dict;
  readonly work: {
    readonly kind: string;
    readonly connection?: ConnectionKeywords;
    readonly module?: { readonly name: string };
  };
  readonly checkMode: boolean;
  readonly diffMode: boolean;
  readonly timeout: number;
  readonly asyncSeconds: number;
  readonly pollSeconds: number;
  readonly delay: number;
}

export const siteOf = (project: Project, { task, view, host }: TaskPlace): Site => ({
  project,
  lineage: asTask(task).lineage,
  at: task.at,
  view,
  host,
});

export const keywordsOf = (task: Task, evaluation: Pick<Evaluation, 'resolve'>): Keywords =>
  new Keywords(evaluation, task.written, task.lineage.keywords);

/** Whether the task may be under `no_log`, judged without evaluating anything. */
export function mayBeHidden(project: Project, task: Task): boolean {
  const written = task.lineage.keywords.get('no_log')?.at(-1) ?? null;
  return written === null ? project.options.settings.noLog : written !== false;
}

/** One task on one host. */
export class TaskContext implements Caller {
  readonly point: Standpoint;
  readonly task: Task;
  readonly site: Site;
  readonly templar: Templar;
  readonly surroundings: Surroundings;
  /** Follows the item in hand. While it is set, warnings lose their text. */
  hidden: boolean;
  /** What was evaluated for the last item that ran by itself. */
  prepared: Evaluated | undefined;

  constructor(
    readonly project: Project,
    readonly run: TaskRun,
    record?: Surroundings['record'],
  ) {
    this.task = asTask(run.task);
    this.site = siteOf(project, run);
    this.hidden = mayBeHidden(project, this.task);
    this.surroundings = taskSurroundings(run.surroundings, () => this.hidden, record);
    this.point = standpointOf(this.site);
    this.templar = templarAt(this.point, this.surroundings, run);
  }

  evaluate<T>(scope: Scope, work: (evaluation: Evaluation) => T): Promise<T> {
    return this.templar.compute(scope, work);
  }
}

/** The evaluated name as Ansible's task object has it: without the role, and empty if none is written. */
export const ownName = (task: Task, { plan }: TaskRun): string =>
  task.name === undefined ? '' : plan.name.replace(task.role ? `${task.role.name} : ` : '', '');

export const hostLayerNames = ['facts', 'includedVars', 'variables'] as const;
