import type { HostState } from '../../engine/api.ts';
import { factsLayer } from '../../engine/facts-layer.ts';
import type { Layer, LayeredScope } from '../../engine/layers.ts';
import {
  completeResult,
  factsOf,
  isSet,
  noTraceback,
  resultOfError,
  unknownFailure,
  warningsOf,
  withLines,
} from '../../engine/result.ts';
import { emptyDict } from '../../engine/written.ts';
import { isDynamicInclude } from '../../modules/early-traits.ts';
import type { Evaluation } from '../../template/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { underTaskTimeout } from '../../utilities/watchdog.ts';
import type { Dict } from '../../values/value.ts';
import type { Prepared } from '../actions/action.ts';
import { ignoresCondition } from '../load/meta-task.ts';
import { conditionsOf } from '../model.ts';
import { firstFalse } from './conditions.ts';
import type { Effects, Ending, TaskContext } from './context.ts';
import { chooseDelegate, type Delegation } from './delegation.ts';
import { callModule } from './module-call.ts';
import { prepare, readHandling, skippedResult } from './prepare.ts';

// One loop item, or a task without a loop: its condition, its attempts and its verdicts.

export type Preparation = { readonly prepared: Prepared; readonly scope: LayeredScope } | { readonly ending: Ending };

export async function skipOrPrepare(context: TaskContext, given: LayeredScope): Promise<Preparation> {
  const { task, run } = context;
  let delegation: Delegation = { delegate: undefined, scope: given };
  const endWith = (evaluation: Evaluation, result: Dict) => ({
    ending: { ...readHandling(context, evaluation), delegate: delegation.delegate, result },
  });
  try {
    delegation = await chooseDelegate(context, given);
    const { delegate, scope } = delegation;
    return await context.evaluate(scope, (evaluation): Preparation => {
      const unmet = ignoresCondition(task) ? undefined : firstFalse(evaluation, task.lineage.when);
      if (unmet) return endWith(evaluation, skippedResult(unmet));
      if (run.scouting?.mustBeSkipped) run.scouting.halt();
      return { prepared: prepare(context, evaluation, delegate), scope };
    });
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    return context.evaluate(delegation.scope, (evaluation) => endWith(evaluation, resultOfError(error)));
  }
}

/** What the task has just learnt, for its own conditions and its later items to see. */
export function learntLayers({ project, task, run }: TaskContext, result: Dict, learnt?: Partial<HostState>): Layer[] {
  const layers: Layer[] = [];
  const { facts, includedVars, variables } = learnt ?? {};
  if (facts?.size) {
    const merged = factsLayer(
      () => new Map([...run.view.hostState(run.host).facts, ...facts]),
      project.options.settings,
    );
    const isNew = (name: string) => name === 'ansible_facts' || facts.has(name);
    layers.push({ get: (name) => (isNew(name) ? merged.get(name) : undefined), keys: () => [] });
  }
  const register = task.written.get('register') ?? null;
  return [...layers, includedVars ?? emptyDict, variables ?? emptyDict, new Map([[register, result]])];
}

/** The result is copied: it is still to change, and a template may be repeated for a value that is the very same. */
const scopeAfter = (context: TaskContext, scope: LayeredScope, { result, learnt }: Effects): LayeredScope =>
  learntLayers(context, new Map(result), learnt).reduce((below, layer) => below.with(layer), scope);

/** Applies `changed_when` and `failed_when` to the result. */
async function judge(context: TaskContext, scope: LayeredScope, effects: Effects): Promise<void> {
  const { result } = effects;
  if (isSet(result, 'skipped')) return;
  for (const field of ['changed', 'failed']) {
    const conditions = conditionsOf(context.task.written, `${field}_when`);
    if (conditions.length === 0) continue;
    try {
      const unmet = await context.evaluate(scopeAfter(context, scope, effects), (evaluation) =>
        firstFalse(evaluation, conditions),
      );
      result.set(field, !unmet);
      if (field !== 'failed') continue;
      result.set('failed_when_result', !unmet);
      if (unmet && effects.moduleFailed) result.set('failed_when_suppressed_exception', noTraceback);
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      result.set('failed', true).set(`${field}_when_result`, error.describe());
      if (!result.get('msg')) result.set('msg', error.describe());
      return;
    }
  }
}

export const moduleEffects = (result: Dict): Effects => ({
  result: withLines(result),
  moduleFailed: isSet(result, 'failed'),
  learnt: { facts: factsOf(result) ?? emptyDict },
});

/** Completes what a module or action gave, and judges it. */
export async function conclude(context: TaskContext, scope: LayeredScope, given: Effects, attempt?: number) {
  if (given.inclusion) return given;
  const effects = { ...given, result: completeResult(given.result) };
  for (const warning of warningsOf(effects.result)) context.surroundings.warn(warning);
  if (attempt !== undefined) effects.result.set('attempts', BigInt(attempt));
  await judge(context, scope, effects);
  return effects;
}

async function perform(context: TaskContext, scope: LayeredScope, prepared: Prepared): Promise<Effects> {
  const { work } = prepared;
  if (work.kind === 'module' && work.module.plugin) {
    const { runActionPlugin } = await import('../plugins/action-plugin.ts');
    return runActionPlugin(context, scope, prepared, work, work.module.plugin);
  }
  if (work.kind === 'module') return moduleEffects(await callModule(context, scope, prepared, work));
  if (prepared.asyncSeconds > 0) throw new DroverError(`This action (${context.task.action}) does not support async.`);
  return work.action.run({ context, scope, prepared, args: prepared.args });
}

async function isDone(context: TaskContext, scope: LayeredScope, effects: Effects): Promise<boolean> {
  const until = conditionsOf(context.task.written, 'until');
  if (until.length === 0) return !isSet(effects.result, 'failed');
  return context.evaluate(scopeAfter(context, scope, effects), (evaluation) => !firstFalse(evaluation, until));
}

/** Whatever is thrown ends the attempts, so an unknown outcome is never tried again. */
async function attemptUntilDone(context: TaskContext, scope: LayeredScope, prepared: Prepared): Promise<Effects> {
  const { attempts, delay } = prepared;
  if (attempts === 1) return conclude(context, scope, await perform(context, scope, prepared));
  for (let attempt = 1; ; attempt++) {
    const effects = await conclude(context, scope, await perform(context, scope, prepared), attempt);
    if (await isDone(context, scope, effects)) return effects;
    if (attempt === attempts) {
      effects.result
        .set('attempts', BigInt(attempts - 1))
        .set('failed', true)
        .delete('skipped');
      return effects;
    }
    context.run.progress({ kind: 'retry', retriesLeft: attempts - attempt });
    await context.surroundings.sleep(delay);
  }
}

/** A `rescue` may count on `ansible_failed_result.msg`. */
function explainFailure(result: Dict): void {
  if (isSet(result, 'failed') && !result.has('msg')) result.set('msg', unknownFailure);
}

export async function runOnce(context: TaskContext, given: LayeredScope): Promise<Ending> {
  const preparation = await skipOrPrepare(context, given);
  if ('ending' in preparation) return preparation.ending;
  const { prepared, scope } = preparation;
  const { handling } = prepared;
  context.prepared = prepared;
  try {
    const effects = await underTaskTimeout(prepared.timeout, () => attemptUntilDone(context, scope, prepared));
    explainFailure(effects.result);
    return Object.assign({}, handling, effects, { noLog: handling.noLog || effects.isSecret === true });
  } catch (error) {
    const isUnloadable = isDynamicInclude(context.task.action);
    return {
      ...handling,
      ignoreErrors: handling.ignoreErrors && !isUnloadable,
      isUnloadable,
      result: resultOfError(error, prepared.timeout),
    };
  }
}
