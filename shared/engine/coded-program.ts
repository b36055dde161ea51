import type { ModuleContext } from '../modules/api.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { underTaskTimeout } from '../utilities/watchdog.ts';
import { toDict } from '../values/plain.ts';
import type { Dict } from '../values/value.ts';
import type { Program, ProgramOptions, ProgramServices, TaskNode, TaskOutcome, TaskRun } from './api.ts';
import { blankPlan } from './blanks.ts';
import { connectionIfKnown } from './connection.ts';
import { Controller } from './controller.ts';
import { hasFactsAlready, silentOutcome } from './gathering.ts';
import { connectionFallbacks, engineLayers, hostLayers, hostScope } from './host-variables.ts';
import { computedLayer, LayeredScope } from './layers.ts';
import { type ContextChoices, createModuleContext, loginTo } from './module-context.ts';
import { censored, completeResult, factsOf, isSet, resultOfError, statusOf, warningsOf } from './result.ts';
import { type Standpoint, taskSurroundings, templarAt } from './standpoint.ts';
import { emptyDict } from './written.ts';

/** Gives what modules need to work on the host. The choices replace those of the run. */
export type ReachHost = (
  choices?: Partial<Pick<ModuleContext, 'checkMode' | 'noLog'>> & ContextChoices & { readonly timeout?: number },
) => ModuleContext;

export type CodedOutcome = Pick<TaskOutcome, 'result' | 'changes' | 'hasGathered'> &
  Partial<Pick<TaskOutcome, 'status'>>;

/** A task that is written in code. It reaches its host by the same variables and settings as any other. */
export interface CodedTask extends Pick<TaskNode, 'action' | 'gathersFacts'> {
  readonly name: string;
  /** Whether to pass over it in silence, before the host's connection is even worked out. */
  isNeedless?(run: TaskRun): Promise<boolean>;
  /** What it throws becomes a failed or unreachable result. */
  run(reach: ReachHost, run: TaskRun): Promise<CodedOutcome>;
}

/** Tasks that all hosts of a pattern take in step. */
export interface CodedTasks {
  readonly pattern: string;
  readonly fingerprint: string;
  readonly tasks: readonly CodedTask[];
}

export const gatheringTask = ({ settings }: ProgramOptions): CodedTask => ({
  name: 'Gathering Facts',
  action: 'gather_facts',
  gathersFacts: true,
  isNeedless: (run) => hasFactsAlready(run, settings),
  async run(reach) {
    const timeout = settings.taskTimeout;
    const context = reach({ timeout });
    const gather = () => context.runModule('ansible.legacy.gather_facts', emptyDict);
    const result = await underTaskTimeout(timeout, gather).then(completeResult, (error) =>
      resultOfError(error, timeout),
    );
    for (const warning of warningsOf(result)) context.warn(warning);
    const [status, facts] = [statusOf(result), factsOf(result)];
    const changes = facts && !isSet(result, 'failed') ? [{ layer: 'facts', values: facts } as const] : [];
    return { status, result: settings.noLog ? censored(result) : result, changes, hasGathered: true };
  },
});

/** The program of a front end whose tasks are written in code. */
export function codedProgram(coded: CodedTasks, options: ProgramOptions, services: ProgramServices): Program {
  const { settings, cwd, extraVars } = options;
  const project = new Controller(options, services);
  project.addPluginFolder(cwd);
  const origin: Standpoint = { project, folder: cwd, searchPath: () => [cwd] };
  const search = { folders: [cwd], collections: [] };
  const ownVariables = toDict({ ansible_play_name: coded.pattern, ansible_search_path: [cwd] });
  const tasks = new Map(
    coded.tasks.map((task): [TaskNode, CodedTask] => [
      { kind: 'task', at: undefined, action: task.action, gathersFacts: task.gathersFacts },
      task,
    ]),
  );

  function taskOf(node: TaskNode): CodedTask {
    const task = tasks.get(node);
    if (!task) throw new TypeError('The task is of another program');
    return task;
  }

  function scopeAt(point: Standpoint): LayeredScope {
    const { low, high } = hostLayers(point);
    const layers = [...low, ...high, extraVars, ownVariables, ...engineLayers(point)];
    return new LayeredScope(layers, settings.hashBehaviour, [], computedLayer(connectionFallbacks, point));
  }

  async function runModule(name: string, args: Dict, context: ModuleContext): Promise<Dict> {
    const found = project.findModule(name, search);
    if (found) return found.module.run(args, context);
    throw new DroverError(`Couldn't resolve module/action '${name}'.`, {
      remedy: 'Install the collection that provides it.',
    });
  }

  async function reachFor(run: TaskRun): Promise<ReachHost> {
    const point = { ...origin, view: run.view, host: run.host };
    const surroundings = taskSurroundings(run.surroundings, () => settings.noLog);
    const caller = { point, run, surroundings, templar: templarAt(point, surroundings) };
    const scope = scopeAt(point);
    const login = await loginTo(caller, run.host, scope, {});
    const destination = { scope, options: { ...login, environment: new Map(), isDelegated: false } };
    return ({ checkMode = settings.checkMode, noLog = settings.noLog, timeout = 0, ...choices } = {}) => {
      const manner = { checkMode, noLog, timeout, diffMode: settings.diffMode, asyncSeconds: 0, runModule };
      return createModuleContext(caller, scope, manner, destination, choices);
    };
  }

  return {
    plays: [{ at: undefined, playbookIndex: 0, body: [...tasks.keys()], handlers: [] }],
    fingerprint: coded.fingerprint,
    planPlay: async () => ({
      name: coded.pattern,
      patterns: [coded.pattern],
      serial: [],
      order: 'inventory',
      strategy: 'linear',
      maxFailPercentage: undefined,
      forceHandlers: false,
    }),
    planTask: async ({ task }) => ({
      ...blankPlan,
      name: taskOf(task).name,
      anyErrorsFatal: settings.anyErrorsFatal,
    }),
    connectionOf: (host, given, play) =>
      connectionIfKnown({ ...origin, host, view: given }, (view) =>
        (play ? scopeAt : hostScope)({ ...origin, host, view }),
      ),
    async execute(run) {
      const task = taskOf(run.task);
      if (await task.isNeedless?.(run)) return silentOutcome;
      const { result, changes, hasGathered, status } = await reachFor(run)
        .then((reach) => task.run(reach, run))
        .catch((error): CodedOutcome => ({ result: resultOfError(error) }));
      return { status: status ?? statusOf(result), changed: isSet(result, 'changed'), result, changes, hasGathered };
    },
    expand() {
      throw new TypeError('Coded tasks include nothing');
    },
  };
}
