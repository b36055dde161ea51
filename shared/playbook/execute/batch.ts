import type { LayeredScope } from '../../engine/layers.ts';
import type { Destination } from '../../engine/module-context.ts';
import { resultOfError } from '../../engine/result.ts';
import { encode } from '../../formats/codec.ts';
import type { Turn } from '../../host/read-ahead/item.ts';
import type { ReadAhead } from '../../host/read-ahead/read-ahead.ts';
import type { ModuleContext, ResolvedModule } from '../../modules/api.ts';
import { isPlainMode } from '../../transport/plain-mode.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Dict } from '../../values/value.ts';
import type { Prepared } from '../actions/action.ts';
import { controllerActions } from '../actions/index.ts';
import { builtinName } from '../model.ts';
import { type Preparation, skipOrPrepare } from './attempts.ts';
import { TaskContext } from './context.ts';
import { loopControlOf } from './loop-items.ts';
import { findDestination, moduleContext, withWarnings } from './module-call.ts';

// A loop's items start ahead of their turn when no item's arguments can depend on an earlier one's result.

/** For each item: how it ended without running, or what the module gave. */
export type BatchedItem = Exclude<Preparation, { prepared: Prepared }> | { prepared: Prepared; result: Dict };

function loopedModule({ task, project }: TaskContext, count: number): ResolvedModule | undefined {
  if (count < 2 || controllerActions.has(builtinName(task.action))) return undefined;
  if (loopControlOf(task).has('break_when') || loopControlOf(task).has('pause')) return undefined;
  return project.findModule(task.action, task.search);
}

const isPlain = ({ attempts, asyncSeconds, timeout }: Prepared) => attempts === 1 && asyncSeconds <= 0 && timeout <= 0;

/** A context and a layer of variables that notice if an item reads the task's own result or asks the outside world. */
function watchDependence(context: TaskContext, turn?: Turn) {
  let isFound = false;
  const probe = new TaskContext(context.project, context.run, (work) => {
    if (turn?.hasCome) return context.surroundings.record(work);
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

/** Undefined, before any change, if its template depends on earlier items. */
async function runAhead(
  context: TaskContext,
  { module }: ResolvedModule,
  { prepared, scope }: Extract<Preparation, { prepared: Prepared }>,
  destination: Destination,
  turn: Turn,
): Promise<BatchedItem | undefined> {
  const { probe, watcher, isDependent } = watchDependence(context, turn);
  probe.hidden = prepared.handling.noLog;
  const running = withWarnings(probe, (warn) => {
    const early = moduleContext(probe, scope.with(watcher), prepared, destination, { warn, turn });
    const renderFile: ModuleContext['renderFile'] = async (...file) => {
      const text = await early.renderFile(...file);
      if (isDependent()) throw new DroverError('This template has to wait for its turn.');
      return text;
    };
    return module.run(prepared.args, { ...early, renderFile });
  });
  const item = await running.then(
    (result): BatchedItem => ({ prepared, result }),
    (error: unknown) => ({ ending: { ...prepared.handling, result: resultOfError(error) } }),
  );
  return isDependent() && !turn.hasCome ? undefined : item;
}

/** Undefined if the items must simply run one by one. */
export async function batchItems(
  context: TaskContext,
  scopes: readonly LayeredScope[],
): Promise<ReadAhead<BatchedItem> | undefined> {
  const found = loopedModule(context, scopes.length);
  if (!found || isPlainMode() || !(await found.traits()).readsAhead) return undefined;
  const batch = await prepareAll(context, scopes).catch((error: unknown) => {
    if (error instanceof DroverError) return undefined;
    throw error;
  });
  if (!batch) return undefined;
  const { ReadAhead } = await import('../../host/read-ahead/read-ahead.ts');
  const { preparations, prepared, destination, scope } = batch;
  context.hidden = prepared.handling.noLog;
  return new ReadAhead(moduleContext(context, scope, prepared, destination).target, {
    length: scopes.length,
    async run(index, turn) {
      const item = preparations[index];
      return item && 'prepared' in item ? runAhead(context, found, item, destination, turn) : item;
    },
  });
}
