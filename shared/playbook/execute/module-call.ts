import type { LayeredScope } from '../../engine/layers.ts';
import { type ContextChoices, createModuleContext, type Destination, loginTo } from '../../engine/module-context.ts';
import { isSet } from '../../engine/result.ts';
import { listOf, textOf } from '../../engine/written.ts';
import type { ModuleContext, ModuleSearch } from '../../modules/api.ts';
import type { Logins } from '../../modules/logins.ts';
import { usualTraits } from '../../modules/native.ts';
import type { Scope } from '../../template/api.ts';
import { encodeText } from '../../utilities/bytes.ts';
import { memoized } from '../../utilities/cache.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict } from '../../values/value.ts';
import type { ModuleWork, Prepared } from '../actions/action.ts';
import { unknownAction } from '../load/action-names.ts';
import { defaultArguments } from './arguments.ts';
import type { TaskContext } from './context.ts';
import { machineScope } from './delegation.ts';

type Warn = ModuleContext['warn'];

export async function findDestination(
  context: TaskContext,
  scope: LayeredScope,
  { handling: { delegate } }: Pick<Prepared, 'handling'>,
  work: Pick<ModuleWork, 'connection' | 'environment'>,
): Promise<Destination> {
  const machine = await machineScope(context, scope, delegate);
  const resolved = await loginTo(context, delegate ?? context.run.host, machine, work.connection);
  const isDelegated = delegate !== undefined && delegate !== context.run.host;
  return { scope: machine, options: { ...resolved, environment: work.environment, isDelegated } };
}

const modulesIn = memoized((search: ModuleSearch): ModuleSearch => ({ ...search, skipsPlugins: true }));

export function moduleContext(
  context: TaskContext,
  scope: Scope,
  { handling: { noLog }, checkMode, diffMode, timeout, asyncSeconds, keepsInvocation: isAsked }: Prepared,
  destination: Destination,
  choices?: ContextChoices & { readonly logins?: Logins | undefined },
): ModuleContext {
  const { project, task } = context;
  async function runModule(name: string, args: Dict, own: ModuleContext): Promise<Dict> {
    const found = project.findModule(name, modulesIn(task.search));
    if (!found) throw unknownAction(name, task.written);
    // Only the modules that stand for another take that one's defaults.
    const { standsFor } = await usualTraits(task.action);
    const defaults = standsFor
      ? await context.evaluate(scope, (evaluation) => defaultArguments(project, task, name, evaluation))
      : [];
    return found.module.run(
      new Map([...defaults, ...args]),
      choices?.logins ? { ...own, logins: choices.logins } : own,
    );
  }
  const keepsInvocation = isAsked || (task.loop !== undefined && task.written.has('register'));
  const manner = { noLog, checkMode, diffMode, timeout, asyncSeconds, keepsInvocation, runModule };
  return createModuleContext(context, scope, manner, destination, choices);
}

/** Waits for an `async` job. It looks more often than `poll` asks at first, as most jobs are short. */
async function awaitJob(started: Dict, prepared: Prepared, context: ModuleContext): Promise<Dict> {
  const jid = started.get('ansible_job_id');
  if (jid === undefined || isSet(started, 'failed') || isSet(started, 'skipped')) return started;
  const end = context.now() + prepared.asyncSeconds * 1000;
  for (let pause = 0.1; ; pause *= 2) {
    await context.sleep(Math.min(pause, prepared.pollSeconds));
    const status = await context.runModule('ansible.builtin.async_status', toDict({ jid }));
    if (isSet(status, 'finished') || isSet(status, 'failed')) {
      await context.runModule('ansible.builtin.async_status', toDict({ jid, mode: 'cleanup' }));
      return status;
    }
    if (context.now() >= end) {
      const msg = `async task did not complete within the requested time - ${prepared.asyncSeconds}s`;
      return toDict({ failed: true, msg, async_result: status });
    }
  }
}

async function followJob(started: Dict, prepared: Prepared, context: ModuleContext): Promise<Dict> {
  const { work } = prepared;
  const isLive = work.kind === 'module' && work.module.how === 'native' && (await work.module.traits()).hasLiveJob;
  const file = started.get('results_file');
  const ended = isLive && typeof file === 'string' && context.target.follow?.(`${file}.out`, `${file}.err`);
  if (!ended) return awaitJob(started, prepared, context);
  let status: Dict | undefined;
  try {
    status = await awaitJob(started, prepared, context);
    return status;
  } finally {
    const printed = (stream: string) => encodeText(textOf(status?.get(stream) ?? ''));
    await ended(status && { rc: 0, stdout: printed('stdout'), stderr: printed('stderr') });
  }
}

/** What the task's job comes to, if `result` started one that the task waits for. */
export function pollIfAsked(
  context: TaskContext,
  scope: LayeredScope,
  prepared: Prepared,
  destination: Destination,
  result: Dict,
  choices?: ContextChoices,
): Dict | Promise<Dict> {
  if (prepared.asyncSeconds <= 0 || prepared.pollSeconds <= 0) return result;
  const polling = { ...prepared, asyncSeconds: 0, timeout: 0 };
  return followJob(result, prepared, moduleContext(context, scope, polling, destination, choices));
}

export function loginsOf(
  context: TaskContext,
  scope: LayeredScope,
  prepared: Prepared,
  work: ModuleWork,
  destination: Destination,
  warn: Warn,
): Logins {
  return {
    delegate: prepared.handling.delegate,
    inUse: destination.options,
    async ownConnection() {
      if (!destination.options.isDelegated) return destination.options.connection;
      // The keyword `connection` is about the delegate, as in `local_action`.
      const keywords = { ...work.connection, connection: undefined, become: false };
      return (await loginTo(context, context.run.host, scope, keywords)).connection;
    },
    reach({ connection, become }, machine) {
      const ofOwnHost = machine === 'own host' && { environment: new Map(), isDelegated: false };
      const options = { ...destination.options, connection, become, ...ofOwnHost };
      return moduleContext(context, scope, prepared, { ...destination, options }, { warn }).target;
    },
  };
}

async function runOnTarget(
  context: TaskContext,
  scope: LayeredScope,
  prepared: Prepared,
  work: ModuleWork,
  warn: Warn,
) {
  const destination = await findDestination(context, scope, prepared, work);
  const own = moduleContext(context, scope, prepared, destination, { warn });
  const logins = loginsOf(context, scope, prepared, work, destination, warn);
  const result = await work.module.module.run(prepared.args, { ...own, logins });
  return pollIfAsked(context, scope, prepared, destination, result, { warn });
}

/** Puts the warnings that a module gives into its result. */
export async function withWarnings(context: TaskContext, run: (warn: Warn) => Promise<Dict>): Promise<Dict> {
  const warnings = new Set<string>();
  try {
    const result = await run((message) => warnings.add(message));
    return warnings.size > 0
      ? new Map(result).set('warnings', [...listOf(result.get('warnings')), ...warnings])
      : result;
  } catch (error) {
    for (const message of warnings) context.surroundings.warn(message);
    throw error;
  }
}

export const callModule = (context: TaskContext, scope: LayeredScope, prepared: Prepared, work: ModuleWork) =>
  withWarnings(context, (warn) => runOnTarget(context, scope, prepared, work, warn));
