import type { Program, ProgramOptions, ProgramServices, TaskNode, TaskOutcome, TaskRun } from '../engine/api.ts';
import type { ModuleContext } from '../modules/api.ts';
import { toDict } from '../values/plain.ts';
import { connectionOf } from './connection.ts';
import { TaskContext } from './execute/context.ts';
import { execute } from './execute/execute.ts';
import { type ContextChoices, findDestination, moduleContext } from './execute/module-call.ts';
import { isSet, resultOfError, statusOf } from './execute/result.ts';
import { loadPlay } from './load/play.ts';
import { topOrigin } from './load/playbook.ts';
import { mainTasks } from './model.ts';
import { planPlay, planTask } from './plan.ts';
import { Project } from './project.ts';
import { scopeInRun } from './variables/scope.ts';

/** Gives what modules need to work on the host. The choices replace those of the run. */
export type ReachHost = (
  choices?: Partial<Pick<ModuleContext, 'checkMode' | 'noLog'>> & ContextChoices,
) => ModuleContext;

export type FixedOutcome = Pick<TaskOutcome, 'result' | 'changes'>;

/** A task that is written in code. It reaches its host as a playbook's task does, by the same variables and settings. */
export interface FixedTask {
  readonly name: string;
  readonly action: string;
  /** What it throws becomes a failed or unreachable result. */
  run(reach: ReachHost, run: TaskRun): Promise<FixedOutcome>;
}

export interface FixedPlay {
  readonly name: string;
  readonly pattern: string;
  readonly fingerprint: string;
  readonly gathersFacts: boolean;
  readonly tasks: readonly FixedTask[];
}

async function runFixedTask(project: Project, task: FixedTask, run: TaskRun): Promise<TaskOutcome> {
  const { settings } = project.options;
  const context = new TaskContext(project, run);
  const prepared = { handling: { noLog: settings.noLog }, diffMode: settings.diffMode, timeout: 0, asyncSeconds: 0 };
  async function attempt(): Promise<FixedOutcome> {
    const scope = await scopeInRun(context.site, context.templar);
    const destination = await findDestination(context, scope, prepared, { connection: {}, environment: new Map() });
    const reach: ReachHost = ({ checkMode = settings.checkMode, noLog = settings.noLog, ...choices } = {}) =>
      moduleContext(context, scope, { ...prepared, checkMode, handling: { noLog } }, destination, choices);
    return task.run(reach, run);
  }
  const { result, changes } = await attempt().catch((error): FixedOutcome => ({ result: resultOfError(error) }));
  return { status: statusOf(result), changed: isSet(result, 'changed'), result, changes };
}

/** The program of a front end other than playbooks: one play, whose tasks all hosts take in step. */
export function fixedProgram(fixed: FixedPlay, options: ProgramOptions, services: ProgramServices): Program {
  const settings = { ...options.settings, runTags: [], skipTags: [] };
  const project = new Project({ ...options, settings }, services);
  project.addPlaybookFolder(options.cwd);
  const written = toDict({
    name: fixed.name,
    hosts: fixed.pattern,
    strategy: 'linear',
    gather_facts: fixed.gathersFacts,
    tasks: fixed.tasks.map(({ name }) => ({ name, 'ansible.builtin.ping': null })),
  });
  const loaded = loadPlay(project, written, topOrigin(fixed.name, options.cwd));
  const standIns = mainTasks(loaded.body).filter((task) => !task.implicit && !task.gathersFacts);
  const tasks = new Map<TaskNode, FixedTask>();
  for (const [index, standIn] of standIns.entries()) {
    const task = fixed.tasks[index];
    if (task) tasks.set({ ...standIn, action: task.action }, task);
  }
  const play = { ...loaded, body: [...mainTasks(loaded.body).filter((task) => task.gathersFacts), ...tasks.keys()] };
  return {
    plays: [play],
    fingerprint: fixed.fingerprint,
    planPlay: (_play, view, surroundings) => planPlay(project, play, view, surroundings),
    planTask: (place) => planTask(project, place),
    connectionOf: (host, view, own) => connectionOf(project, play, host, view, own !== undefined),
    execute(run) {
      const task = tasks.get(run.task);
      return task ? runFixedTask(project, task, run) : execute(project, run);
    },
    expand() {
      throw new TypeError('A fixed play includes nothing');
    },
  };
}
