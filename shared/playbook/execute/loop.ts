import type { HostState } from '../../engine/api.ts';
import type { LayeredScope } from '../../engine/layers.ts';
import { isSet, noticeFields, resultOfError } from '../../engine/result.ts';
import { listOf } from '../../engine/written.ts';
import { UndefinedError } from '../../template/undefined.ts';
import { DroverError, faultAsValue, undefinedOnFault } from '../../utilities/diagnostic.ts';
import { toDict } from '../../values/plain.ts';
import { Revisions } from '../../values/revisions.ts';
import type { Dict, Value } from '../../values/value.ts';
import { conditionsOf } from '../model.ts';
import { conclude, learntLayers, moduleEffects, runOnce } from './attempts.ts';
import { type BatchedItem, batchItems } from './batch.ts';
import { firstFalse } from './conditions.ts';
import { type Ending, hostLayerNames, type TaskContext } from './context.ts';
import { expandLoop, loopControlOf, loopVariables, readLoopControl } from './loop-items.ts';
import { readHandling, skippedResult } from './prepare.ts';
import { shownResult } from './shown-result.ts';

export interface LoopEnding {
  readonly whole: Ending;
  /** Undefined if the loop never began. */
  readonly items?: readonly Ending[] | undefined;
}

function summarize(items: readonly Ending[]): Ending {
  const having = (field: string) => items.filter(({ result }) => isSet(result, field));
  const [failed, unreachable] = [having('failed'), having('unreachable')];
  const skipped = having('skipped').length === items.length;
  const otherwise = skipped ? 'All items skipped' : 'All items completed';
  const result = toDict({
    skipped,
    changed: having('changed').length > 0,
    failed: failed.length > 0 || undefined,
    unreachable: unreachable.length > 0 || undefined,
    msg: failed.length > 0 ? 'One or more items failed' : otherwise,
  });
  for (const field of noticeFields) {
    const notices = items.flatMap((item) => listOf(item.result.get(field)));
    if (notices.length > 0) result.set(field, notices);
    for (const item of items) item.result.delete(field);
  }
  return {
    result: new Map<Value, Value>([['results', items.map((item) => item.result)], ...result]),
    noLog: items.some((item) => item.noLog),
    ignoreErrors: failed.every((item) => item.ignoreErrors),
    ignoreUnreachable: unreachable.every((item) => item.ignoreUnreachable),
    verbose: items.some((item) => item.verbose),
    abort: items.find((item) => item.abort)?.abort,
  };
}

/** A loop that cannot be expanded is no fault if the task's condition is false. */
function endBeforeLoop(context: TaskContext, scope: LayeredScope, error: DroverError): Promise<Ending> {
  return context.evaluate(scope, (evaluation) => {
    const mayBeUnused = error instanceof UndefinedError;
    const unmet = mayBeUnused && undefinedOnFault(() => firstFalse(evaluation, context.task.lineage.when));
    return { ...readHandling(context, evaluation), result: unmet ? skippedResult(unmet) : resultOfError(error) };
  });
}

async function labelOf(context: TaskContext, scope: LayeredScope, item: Value): Promise<Value> {
  const label = loopControlOf(context.task).get('label') ?? null;
  return label === null ? item : context.evaluate(scope, (evaluation) => evaluation.resolve(label) ?? null);
}

async function finishBatched(context: TaskContext, scope: LayeredScope, item: BatchedItem): Promise<Ending> {
  if ('ending' in item) return item.ending;
  return { ...item.prepared.handling, ...(await conclude(context, scope, moduleEffects(item.result))) };
}

/** Adds the loop's variables and label to an item's ending, and tells whether `break_when` holds. */
async function closeItem(context: TaskContext, scope: LayeredScope, ending: Ending, variables: Dict, item: Value) {
  const { result, inclusion } = ending;
  for (const [name, value] of variables) result.set(name, value);
  const breakWhen = conditionsOf(loopControlOf(context.task), 'break_when');
  try {
    const label = await labelOf(context, scope, item);
    const stops =
      breakWhen.length > 0 && !(await context.evaluate(scope, (evaluation) => firstFalse(evaluation, breakWhen)));
    const details = inclusion && new Map([...inclusion.details, ['variables', variables]]);
    return { ending: { ...ending, label, inclusion: inclusion && details && { ...inclusion, details } }, stops };
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    result.set('failed', true).set('msg', error.describe()).delete('skipped');
    return { ending: { ...ending, label: item, inclusion: undefined }, stops: breakWhen.length > 0 };
  }
}

const longLoop = 32;

/** Keeps what `set_fact` has set as an edit of what the item before it set. */
function compacted(ending: Ending, revisions: Revisions): Ending {
  const { result, learnt } = ending;
  if (!learnt?.variables || result.get('ansible_facts') !== learnt.variables) return ending;
  const variables = revisions.add(learnt.variables);
  result.set('ansible_facts', variables);
  return { ...ending, learnt: learnt.facts ? { variables, facts: variables } : { variables } };
}

export async function runLoop(context: TaskContext, base: LayeredScope): Promise<LoopEnding> {
  const { task, run } = context;
  const expanded = await context
    .evaluate(base, (evaluation) => ({
      items: run.plan.items ?? expandLoop(task, evaluation),
      control: readLoopControl(task, evaluation),
    }))
    .catch(faultAsValue);
  if (expanded instanceof DroverError) return { whole: await endBeforeLoop(context, base, expanded) };
  const { items, control } = expanded;
  if (items.length === 0) {
    const result = toDict({ changed: false, skipped: true, skipped_reason: 'No items in the list', results: [] });
    const { noLog } = await context.evaluate(base, (evaluation) => readHandling(context, evaluation));
    return { whole: { result, noLog } };
  }

  const turns = items.map((_, index) => loopVariables(control, items, index));
  const batched = await batchItems(
    context,
    turns.map((variables) => base.with(variables)),
  );
  const learnt: HostState = { facts: new Map(), includedVars: new Map(), variables: new Map() };
  const scopeAfter = (last: Ending | undefined, variables: Dict) => {
    const layers = last ? learntLayers(context, last.result, learnt) : [];
    return [...layers, variables].reduce((below: LayeredScope, layer) => below.with(layer), base);
  };
  const endings: Ending[] = [];
  const revisions = items.length > longLoop ? new Revisions() : undefined;
  for (const [index, variables] of turns.entries()) {
    if (index > 0 && control.pause > 0) await context.surroundings.sleep(control.pause);
    const scope = scopeAfter(endings.at(-1), variables);
    const ready = await batched?.run(index);
    const ran = await (ready ? finishBatched(context, scope, ready) : runOnce(context, scope));
    if (!ready) batched?.outdate(isSet(ran.result, 'changed') || isSet(ran.result, 'failed'));
    if (ran.factsHost === undefined) absorb(learnt, ran.learnt);
    const { ending: closed, stops } = await closeItem(
      context,
      scopeAfter(ran, variables),
      ran,
      variables,
      items[index] ?? null,
    );
    const ending = revisions ? compacted(closed, revisions) : closed;
    endings.push(ending);
    if (!ending.inclusion) run.progress({ kind: 'item', ...shownResult(ending) });
    if (stops) break;
    // `set_fact` waits for nothing, so signals and the lease would get no turn.
    if (ending !== closed && index % longLoop === longLoop - 1) await context.surroundings.sleep(0);
  }
  return { whole: summarize(endings), items: endings };
}

function absorb(all: HostState, learnt: Partial<HostState> | undefined): void {
  for (const layer of hostLayerNames) {
    for (const [name, value] of learnt?.[layer] ?? []) all[layer].set(name, value);
  }
}
