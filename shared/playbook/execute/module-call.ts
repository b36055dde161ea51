import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import type { LayeredScope } from '../../engine/layers.ts';
import { isVaulted } from '../../formats/vault.ts';
import type { Turn } from '../../host/read-ahead/step.ts';
import { readOnly } from '../../host/targets.ts';
import type { ControllerFiles, ModuleContext } from '../../modules/api.ts';
import type { Scope } from '../../template/api.ts';
import { findInSearchPath, searchCandidates } from '../../template/search.ts';
import { type TargetOptions, TimeoutError } from '../../transport/api.ts';
import { resolveConnection } from '../../transport/resolve.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict } from '../../values/value.ts';
import type { ModuleWork, Prepared } from '../actions/action.ts';
import { searchPathOf } from '../environment.ts';
import { unknownAction } from '../load/action-names.ts';
import { listOf } from '../written.ts';
import { defaultArguments } from './arguments.ts';
import type { TaskContext } from './context.ts';
import { machineScope } from './delegation.ts';
import { isSet } from './result.ts';

export function controllerFiles({ site, project, surroundings }: TaskContext): ControllerFiles {
  return {
    find(folder, name) {
      const searchPath = searchPathOf(site);
      const found = findInSearchPath(searchPath, folder, name);
      if (found !== undefined) return found;
      const tried = searchCandidates(searchPath, folder, name).join('\n\t');
      throw new DroverError(`Could not find or access '${name}'\nSearched in:\n\t${tried} on the Ansible Controller.`);
    },
    decrypted(path) {
      if (!isVaulted(readStart(path))) return undefined;
      return project.vault.decrypt(readFileSync(path, 'utf8'), { file: path, line: 1, column: 1 });
    },
    forWriting: (path) => surroundings.forWriting(path),
  };
}

/** A file to copy may be too large to read just to see whether it is vaulted. */
function readStart(path: string): Buffer {
  const start = Buffer.alloc(64);
  const file = openSync(path, 'r');
  try {
    return start.subarray(0, readSync(file, start));
  } finally {
    closeSync(file);
  }
}

type Warn = ModuleContext['warn'];

export interface Destination {
  readonly scope: Scope;
  readonly options: TargetOptions;
}

export async function findDestination(
  context: TaskContext,
  scope: LayeredScope,
  { handling: { delegate } }: Pick<Prepared, 'handling'>,
  work: Pick<ModuleWork, 'connection' | 'environment'>,
): Promise<Destination> {
  const { options } = context.project;
  const machine = await machineScope(context, scope, delegate);
  const resolved = await context.evaluate(machine, (evaluation) => {
    const variable = (name: string) => (machine.defines(name) ? evaluation.variable(name) : undefined);
    return resolveConnection(delegate ?? context.run.host, variable, work.connection, options.settings, options);
  });
  const isDelegated = delegate !== undefined && delegate !== context.run.host;
  return { scope: machine, options: { ...resolved, environment: work.environment, isDelegated } };
}

export interface ContextChoices {
  readonly warn?: Warn;
  /** For a step of a loop or a catalog that starts ahead of its turn. */
  readonly turn?: Turn | undefined;
}

export function moduleContext(
  context: TaskContext,
  scope: Scope,
  prepared: Pick<Prepared, 'handling' | 'checkMode' | 'diffMode' | 'timeout' | 'asyncSeconds'>,
  destination: Destination,
  { warn = context.surroundings.warn, turn }: ContextChoices = {},
): ModuleContext {
  const { project, task, run, surroundings } = context;
  const deadline = prepared.timeout > 0 ? surroundings.now() + prepared.timeout * 1000 : undefined;
  const queued = { milliseconds: 0 };
  const own = run.session.target({ ...destination.options, deadline, queued, isSecret: prepared.handling.noLog });
  const shared = turn?.share(own) ?? own;
  const self: ModuleContext = {
    host: run.host,
    target: prepared.checkMode ? readOnly(shared) : shared,
    checkMode: prepared.checkMode,
    diffMode: prepared.diffMode,
    noLog: prepared.handling.noLog,
    keepsInvocation: task.loop !== undefined && task.written.has('register'),
    asyncSeconds: prepared.asyncSeconds > 0 ? prepared.asyncSeconds : undefined,
    settings: project.options.settings,
    files: controllerFiles(context),
    variable: (name) => context.evaluate(destination.scope, (evaluation) => evaluation.variable(name)),
    renderFile: (path, options, variables) =>
      context.evaluate(scope, (evaluation) => evaluation.renderFile(path, options, variables)),
    async runModule(name, args) {
      const found = project.findModule(name, task.search);
      if (!found) throw unknownAction(name, task.written);
      // Only the modules that stand for another take that one's defaults.
      const standsIn = /(^|\.)(package|service)$/.test(task.action);
      const defaults = standsIn
        ? await context.evaluate(scope, (evaluation) => defaultArguments(project, task, name, evaluation))
        : [];
      return found.module.run(new Map([...defaults, ...args]), self);
    },
    now: surroundings.now,
    async sleep(seconds) {
      await turn?.wait();
      const left =
        deadline === undefined ? seconds : Math.max(0, deadline + queued.milliseconds - surroundings.now()) / 1000;
      await surroundings.sleep(Math.min(seconds, left));
      if (left < seconds) throw new TimeoutError('The task ran past its timeout.');
    },
    randomBytes: surroundings.randomBytes,
    record: turn ? (look) => turn.wait().then(() => surroundings.record(look)) : surroundings.record,
    warn,
  };
  return self;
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

async function runOnTarget(
  context: TaskContext,
  scope: LayeredScope,
  prepared: Prepared,
  work: ModuleWork,
  warn: Warn,
) {
  const destination = await findDestination(context, scope, prepared, work);
  const contextFor = (settled: Prepared) => moduleContext(context, scope, settled, destination, { warn });
  const result = await work.module.module.run(prepared.args, contextFor(prepared));
  if (prepared.asyncSeconds <= 0 || prepared.pollSeconds <= 0) return result;
  return awaitJob(result, prepared, contextFor({ ...prepared, asyncSeconds: 0, timeout: 0 }));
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
