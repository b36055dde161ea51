import { encode } from '../../formats/codec.ts';
import type { Module, ModuleContext, ResolvedModule } from '../../modules/api.ts';
import { nativeModules } from '../../modules/native.ts';
import type { Lookahead } from '../../modules/rehearsal.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Dict } from '../../values/value.ts';
import type { Prepared } from '../actions/action.ts';
import { controllerActions } from '../actions/index.ts';
import { builtinName } from '../model.ts';
import type { LayeredScope } from '../variables/layers.ts';
import { type Preparation, skipOrPrepare } from './attempts.ts';
import { TaskContext } from './context.ts';
import { loopControlOf } from './loop-items.ts';
import { type Destination, findDestination, moduleContext } from './module-call.ts';
import { isSet, resultOfError } from './result.ts';

// A loop goes to its module in one piece, or is rehearsed, when no item can depend on an earlier one.

/** For each item: how it ended without running, or what the module gave. */
export type BatchedItem = Exclude<Preparation, { prepared: Prepared }> | { prepared: Prepared; result: Dict };

type Batched = Pick<Lookahead<BatchedItem>, 'outcomeOf' | 'ranInEarnest'>;

/** Native modules that give no facts and touch nothing on the controller, and so can be rehearsed. */
const rehearsed = new Set([
  ...'apt_repository cron debconf dpkg_selections group known_hosts service systemd systemd_service user'
    .split(' ')
    .map((name) => `ansible.builtin.${name}`),
  ...['authorized_key', 'mount', 'sysctl'].map((name) => `ansible.posix.${name}`),
]);

function loopedModule({ task, project }: TaskContext, count: number): ResolvedModule | undefined {
  if (count < 2 || controllerActions.has(builtinName(task.action))) return undefined;
  if (loopControlOf(task).has('break_when') || loopControlOf(task).has('pause')) return undefined;
  return project.findModule(task.action, task.search);
}

const isPlain = ({ attempts, asyncSeconds, timeout }: Prepared) => attempts === 1 && asyncSeconds <= 0 && timeout <= 0;

/** A context and a layer of variables that notice if an item reads the task's own result or asks the outside world. */
function watchDependence(context: TaskContext) {
  let isFound = false;
  const probe = new TaskContext(context.project, context.run, () => {
    isFound = true;
    return Promise.reject(new DroverError('This lookup has to wait for its turn.'));
  });
  const register = context.task.written.get('register');
  const watcher = {
    get(name: string) {
      isFound ||= name === register;
      return undefined;
    },
    keys: () => [],
  };
  return { probe, watcher, isDependent: () => isFound };
}

/** Prepares every item ahead of time. Undefined if one is dependent. */
async function prepareAll(context: TaskContext, scopes: readonly LayeredScope[]) {
  const { probe, watcher, isDependent } = watchDependence(context);
  const preparations: Preparation[] = [];
  let shared: { prepared: Prepared; destination: Destination; scope: LayeredScope; settings: string } | undefined;
  for (const scope of scopes) {
    const watched = scope.with(watcher);
    const preparation = await skipOrPrepare(probe, watched);
    if (isDependent()) return undefined;
    preparations.push(preparation);
    if ('ending' in preparation) continue;
    const { prepared } = preparation;
    if (prepared.work.kind !== 'module' || !isPlain(prepared)) return undefined;
    const destination = await findDestination(probe, watched, prepared, prepared.work);
    const { checkMode, diffMode, handling } = prepared;
    const settings = encode([destination.options, checkMode, diffMode, handling.noLog, handling.delegate]);
    shared ??= { prepared, destination, scope, settings };
    // On the controller itself, an item may change a file that the next one's lookup reads.
    if (isDependent() || settings !== shared.settings || destination.options.connection.kind === 'local')
      return undefined;
  }
  return shared && { preparations, ...shared };
}

type Batch = NonNullable<Awaited<ReturnType<typeof prepareAll>>>;

/** Renders ahead of the item's turn, and rejects if the template depends on earlier items. */
function earlyRenderer(context: TaskContext, scope: LayeredScope): ModuleContext['renderFile'] {
  return async (...file) => {
    const { probe, watcher, isDependent } = watchDependence(context);
    const text = await probe.evaluate(scope.with(watcher), (evaluation) => evaluation.renderFile(...file));
    if (isDependent()) throw new DroverError('This template has to wait for its turn.');
    return text;
  };
}

/** Undefined, before any change, if the module cannot take these items in one piece. */
async function runWhole(
  context: TaskContext,
  { module }: ResolvedModule,
  scopes: readonly LayeredScope[],
  batch: Batch,
) {
  const { preparations, prepared, destination, scope } = batch;
  const args = preparations.flatMap((item) => ('prepared' in item ? [item.prepared.args] : []));
  const running = scopes.filter((_, index) => 'prepared' in (preparations[index] ?? {}));
  const rendererOfItem = (index: number) => earlyRenderer(context, running[index] ?? scope);
  context.hidden = prepared.handling.noLog;
  const results = await module
    .runLoop?.(args, { ...moduleContext(context, scope, prepared, destination), rendererOfItem })
    .catch((error: unknown) => ({ error }));
  if (!results) return undefined;
  let next = 0;
  return preparations.map((item): BatchedItem => {
    if ('ending' in item) return item;
    if ('error' in results) return { ending: { ...item.prepared.handling, result: resultOfError(results.error) } };
    return { ...item, result: results[next++] ?? new Map() };
  });
}

async function rehearseItems(context: TaskContext, module: Module, scopes: readonly LayeredScope[], batch: Batch) {
  const { Lookahead } = await import('../../modules/rehearsal.ts');
  const { preparations, destination } = batch;
  const { target } = moduleContext(context, batch.scope, batch.prepared, destination);
  return new Lookahead<BatchedItem>(target, scopes.length, async (index, confine) => {
    const [item, scope] = [preparations[index], scopes[index]];
    if (!item || !scope || 'ending' in item) return item && 'ending' in item ? item : undefined;
    const { probe, watcher, isDependent } = watchDependence(context);
    const confined = confine(moduleContext(probe, scope.with(watcher), item.prepared, destination));
    // A module that stands for another needs that one's `module_defaults`, which only a run in earnest has.
    const runModule = () => Promise.reject(new DroverError('This module has to wait for its turn.'));
    const result = await module.run(item.prepared.args, { ...confined, runModule });
    return isDependent() || isSet(result, 'failed') ? undefined : { ...item, result };
  });
}

/** Undefined if the items must simply run one by one. */
export async function batchItems(context: TaskContext, scopes: readonly LayeredScope[]): Promise<Batched | undefined> {
  const found = loopedModule(context, scopes.length);
  if (!found?.module.runLoop) return undefined;
  const batch = await prepareAll(context, scopes).catch((error: unknown) => {
    if (error instanceof DroverError) return undefined;
    throw error;
  });
  if (!batch) return undefined;
  const items = await runWhole(context, found, scopes, batch);
  if (items) return { outcomeOf: async (index) => items[index], ranInEarnest() {} };
  const load = found.how === 'native' && rehearsed.has(found.name) && nativeModules.get(found.name);
  return load ? rehearseItems(context, await load(), scopes, batch) : undefined;
}
