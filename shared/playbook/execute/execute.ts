import type { HostChange, Status, TaskOutcome, TaskRun } from '../../engine/api.ts';
import { hasFactsAlready, silentOutcome } from '../../engine/gathering.ts';
import { hiddenLabel, isSet, noTraceback, resultOfError } from '../../engine/result.ts';
import { listOf } from '../../engine/written.ts';
import { describeError, ExitCode, ParseError } from '../../utilities/diagnostic.ts';
import { overlayVariables } from '../../values/merge.ts';
import type { Dict } from '../../values/value.ts';
import { combineStats } from '../actions/set-stats.ts';
import { isLanguageAction } from '../load/action-names.ts';
import { expandInclusion } from '../load/expand.ts';
import { metaActionOf } from '../load/meta-task.ts';
import { builtinName } from '../model.ts';
import type { Project } from '../project.ts';
import { scopeInRun } from '../variables/scope.ts';
import { runOnce } from './attempts.ts';
import { type Ending, hostLayerNames, TaskContext } from './context.ts';
import { failedTask } from './failed-task.ts';
import { Keywords } from './keywords.ts';
import { type LoopEnding, runLoop } from './loop.ts';
import { findHandlers } from './notify.ts';
import { shownResult } from './shown-result.ts';

async function needsFacts(context: TaskContext): Promise<boolean> {
  const { run, site, templar, project, task } = context;
  if (await hasFactsAlready(run, project.options.settings)) return false;
  const { written } = task.lineage.play;
  if (typeof (written.get('gather_facts') ?? true) === 'boolean') return true;
  const scope = await scopeInRun({ ...site, host: undefined }, templar);
  return context.evaluate(scope, (evaluation) => new Keywords(evaluation, written).flag('gather_facts') ?? true);
}

function changesOf({ project }: TaskContext, endings: readonly Ending[]): HostChange[] {
  const { hashBehaviour } = project.options.settings;
  const changes = new Map<string, HostChange & { values: Dict }>();
  for (const { learnt, factsHost: host, result } of endings) {
    for (const layer of isSet(result, 'skipped') ? [] : hostLayerNames) {
      const values = learnt?.[layer];
      if (!values?.size) continue;
      const key = `${layer} ${host ?? ''}`;
      const change = changes.get(key) ?? { host, layer, values: new Map() };
      changes.set(key, change);
      overlayVariables(change.values, values, hashBehaviour);
    }
  }
  return [...changes.values()];
}

function asRegistered(result: Dict): Dict {
  const registered = new Map(result);
  if (isSet(result, 'failed') && !result.has('exception')) registered.set('exception', noTraceback);
  return registered;
}

function registration({ task }: TaskContext, { whole, items }: LoopEnding): HostChange[] {
  const register = task.written.get('register') ?? null;
  if (register === null) return [];
  const results = items?.map((item) => asRegistered(item.result));
  const registered = results ? new Map(whole.result).set('results', results) : asRegistered(whole.result);
  registered.delete('invocation');
  return [{ layer: 'variables', values: new Map([[register, registered]]) }];
}

const rescueVariables = (context: TaskContext, ending: Ending): Dict =>
  new Map([
    ['ansible_failed_task', failedTask(context, ending)],
    ['ansible_failed_result', ending.result],
  ]);

async function notificationsOf(context: TaskContext, endings: readonly Ending[], hidden: boolean) {
  const notified = new Set<number>();
  for (const name of new Set(endings.flatMap((ending) => ending.notify ?? []))) {
    const found = await findHandlers(context, name);
    for (const index of found) notified.add(index);
    if (found.length > 0) continue;
    const isWritten = context.task.lineage.keywords.get('notify')?.flatMap(listOf).includes(name);
    const missing = `The requested handler '${hidden && !isWritten ? hiddenLabel : name}' was not found`;
    const message = `${missing} in either the main handlers list nor in the listening handlers list`;
    if (context.project.options.settings.errorOnMissingHandler) return { abort: { message, exitCode: ExitCode.error } };
    context.run.surroundings.warn(message);
  }
  return { notified: [...notified] };
}

/** Loads what the task chose to include, so that a fault is this task's. One of syntax ends the run. */
function checkInclusions({ project, task }: TaskContext, ending: LoopEnding): LoopEnding {
  const { whole, items = [whole] } = ending;
  try {
    for (const { inclusion } of items) if (inclusion) expandInclusion(project, task, inclusion);
    return ending;
  } catch (error) {
    const result = resultOfError(error);
    const message = whole.noLog ? 'An included file could not be loaded.' : describeError(error);
    const abort = error instanceof ParseError ? { message, exitCode: error.exitCode } : undefined;
    return { whole: { result, noLog: whole.noLog, abort, isUnloadable: true } };
  }
}

/** What a task that neither failed nor lost its host passes on to the run. */
function consequencesOf(context: TaskContext, endings: readonly Ending[], status: Status, registered: HostChange[]) {
  const meta = metaActionOf(context.task);
  const cleared: HostChange[] = meta === 'clear_facts' && status === 'ok' ? [{ layer: 'facts', values: null }] : [];
  const inclusions = endings.flatMap((ending) =>
    ending.inclusion ? [{ ...ending.inclusion, label: shownResult(ending).label }] : [],
  );
  return {
    meta,
    changes: [...cleared, ...changesOf(context, endings), ...registered],
    inclusions: inclusions.length > 0 ? inclusions : undefined,
    inventoryChanges: endings.flatMap((ending) => ending.inventoryChanges ?? []),
    stats: combineStats(endings.flatMap((ending) => ending.stats ?? [])),
  };
}

async function gatheringOf({ project, task }: TaskContext): Promise<Pick<TaskOutcome, 'hasGathered'>> {
  const module = isLanguageAction(task.action) ? undefined : project.findModule(task.action, task.search);
  return { hasGathered: (await module?.traits())?.gathersFacts };
}

// `Object.assign` stands in for spreads here, which cost Node 20 several times as much.
async function outcomeOf(context: TaskContext, { whole, items }: LoopEnding): Promise<TaskOutcome> {
  const { result, noLog } = whole;
  const endings = items ?? [whole];
  const changed = isSet(result, 'changed');
  const changes = registration(context, { whole, items });
  // Only one outcome tells of them, so it must be one that counts.
  if (context.project.newlyKeptFiles.length > 0) context.run.scouting?.halt();
  const keptFiles = context.project.newlyKeptFiles.splice(0);
  const outcome = Object.assign(shownResult(whole, items), { changed, changes, abort: whole.abort, keptFiles });
  if (outcome.status === 'unreachable') return { ...outcome, ignored: whole.ignoreUnreachable };
  if (outcome.status === 'failed') {
    const forRescue = whole.ignoreErrors ? undefined : rescueVariables(context, whole);
    return { ...outcome, ignored: whole.ignoreErrors, rescueVariables: forRescue, isUnloadable: whole.isUnloadable };
  }
  const notifies = changed && endings.some((ending) => ending.notify?.length);
  const notifications = notifies ? await notificationsOf(context, endings, noLog) : {};
  const gathering = endings.some(({ learnt }) => learnt?.facts?.size) ? await gatheringOf(context) : {};
  return Object.assign(outcome, notifications, gathering, consequencesOf(context, endings, outcome.status, changes));
}

export async function execute(project: Project, run: TaskRun): Promise<TaskOutcome> {
  const context = new TaskContext(project, run);
  const { task } = context;
  try {
    if (task.gathersFacts && !(await needsFacts(context))) return silentOutcome;
    const scope = await scopeInRun(context.site, context.templar);
    const loops = task.loop && builtinName(task.action) !== 'meta';
    const ending = loops ? await runLoop(context, scope) : { whole: await runOnce(context, scope) };
    return await outcomeOf(context, checkInclusions(context, ending));
  } catch (error) {
    const ignoreErrors = task.lineage.keywords.get('ignore_errors')?.at(-1) === true;
    return outcomeOf(context, { whole: { result: resultOfError(error), noLog: context.hidden, ignoreErrors } });
  }
}
