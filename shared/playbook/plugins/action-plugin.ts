import type { Deed } from '../../engine/api.ts';
import { connectionFallbacks } from '../../engine/host-variables.ts';
import type { LayeredScope } from '../../engine/layers.ts';
import { isSet } from '../../engine/result.ts';
import { listOf, textOf } from '../../engine/written.ts';
import type { Inventory } from '../../inventory/api.ts';
import type { ActionPlugin } from '../../modules/api.ts';
import { modulesWith } from '../../modules/early-traits.ts';
import type { Answerer } from '../../python/api.ts';
import { exchangeAnswers } from '../../python/exchange.ts';
import type { PythonHost } from '../../python/host.ts';
import { InterpreterPool } from '../../python/pool.ts';
import { lacksPython } from '../../python/runtime.ts';
import type { Scope } from '../../template/api.ts';
import { handedOverLookups, WrittenVariables } from '../../template/runtime/written-variables.ts';
import { OutcomeUnknownError, TimeoutError, UnreachableError } from '../../transport/api.ts';
import { outcomeUnknown } from '../../transport/journal/transcript.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { cached } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { bounded } from '../../utilities/waiting.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { ModuleWork, Prepared } from '../actions/action.ts';
import type { Effects, TaskContext } from '../execute/context.ts';
import { findDestination, pollIfAsked } from '../execute/module-call.ts';
import { writtenPlay } from '../model.ts';
import type { Project } from '../project.ts';
import { describeTask } from './describe-task.ts';
import { HostCalls } from './host-calls.ts';
import { dictOf, effectsOf, resultIn } from './result.ts';
import { actionProgram } from './source.ts';

type Answers = Record<string, (...args: Value[]) => Value | Promise<Value>>;

const pools = new WeakMap<Project, InterpreterPool>();

function poolOf(project: Project, first: ActionPlugin): InterpreterPool {
  const { sidecar, vault } = project;
  const { runtime } = sidecar;
  if (!runtime) throw new DroverError(`The action plugin ${first.file} ${lacksPython()}.`);
  const { folders, settings } = sidecar.options;
  const answers: Answers = { ...exchangeAnswers(vault, () => {}), folders: () => [...folders] };
  function warmUp(host: PythonHost) {
    const given = {
      verbosity: BigInt(settings.verbosity),
      lookups: handedOverLookups,
      folders: BigInt(folders.length),
      isCopied: runtime?.canFork,
      replacedActions: modulesWith('replacesAction'),
      sourceSenders: modulesWith('sendsSource'),
    };
    const answer: Answerer = (question, args) => answers[question]?.(...args) ?? null;
    return host.call(actionProgram, 'warm_up', [given, [first.name, first.file]], answer).catch((error: Error) => {
      throw new DroverError(
        `Action plugins run on Ansible's own classes, which could not be loaded: ${error.message}`,
        {
          remedy: 'Install ansible-core, so that ansible-playbook is on the PATH.',
        },
      );
    });
  }
  const mostInterpreters = Math.max(runtime.mostInterpreters, runtime.canFork ? (settings.forks ?? 0) : 0);
  return new InterpreterPool({ canFork: runtime.canFork, mostInterpreters }, () => sidecar.start(runtime), warmUp);
}

/** A plugin may catch a lost host and try again, so that is an answer of its own. */
const reaching = (work: Promise<Value>): Promise<Value> =>
  work.then(
    (answer) => [true, answer],
    (error: unknown) => {
      if (error instanceof UnreachableError) return [false, error.describe()];
      throw error;
    },
  );

function outlineOf(inventory: Inventory): Dict {
  const { hosts, groups } = inventory.outline();
  const described = new Map<Value, Value>();
  for (const [name, group] of groups) described.set(name, toDict({ ...group }));
  return toDict({ hosts: new Map(hosts), groups: described });
}

function variablesOf(context: TaskContext, scope: Scope, machine: Scope): WrittenVariables {
  const { project } = context;
  return new WrittenVariables({
    scope,
    machine,
    unlisted: [...connectionFallbacks.keys()],
    findPlugin: project.findPlugin,
    decrypt: (envelope, at) => decodeText(project.vault.decrypt(envelope, at)),
    isAuthored(text) {
      const { untagged, unsafe } = project.writtenTexts();
      return untagged.has(text) && !unsafe.has(text);
    },
    compute: (inner, work) => context.evaluate(inner, work),
  });
}

function answersFor(context: TaskContext, variables: WrittenVariables, calls: HostCalls, deed: Deed): Answers {
  const { project, surroundings, task, run } = context;
  const { extraVars, limit = null } = project.options;
  return {
    ...exchangeAnswers(project.vault, surroundings.warn),
    folders: () => [...project.sidecar.options.folders],
    effect: () => deed.begin().then(() => null),
    ...variables.answers(),
    extraVars: () => variables.marked(extraVars),
    play: () => variables.marked(writtenPlay(task.lineage.play)),
    inventory: () => [outlineOf(run.view.inventory), limit, run.view.batch],
    module: (name, args, how) => reaching(calls.module(textOf(name), dictOf(args), dictOf(how))),
    command: (line, stdin, how) => reaching(calls.command(textOf(line), stdin, dictOf(how))),
    put: (source, path, mode) => reaching(calls.put(source, textOf(path), Number(mode))),
    fetch: (source, path, isScratch, account) =>
      reaching(calls.fetch(textOf(source), textOf(path), isScratch === true, account)),
    reset: () => reaching(calls.reset()),
  };
}

/** After these the plugin must not go on, whatever it catches. */
const endsTask = (error: unknown): boolean =>
  !(error instanceof DroverError) || error instanceof OutcomeUnknownError || error instanceof TimeoutError;

async function converse(host: PythonHost, given: object, answers: Answers, timeout: number, signal?: AbortSignal) {
  let ending: { readonly error: unknown } | undefined;
  let answering: Promise<unknown> = Promise.resolve();
  function end(error: unknown): never {
    ending ??= { error };
    host.stop();
    throw ending.error;
  }
  const answer: Answerer = (question, args) => {
    const work = (async () => answers[question]?.(...args) ?? null)().catch((error: unknown) => {
      if (endsTask(error)) end(error);
      throw error;
    });
    answering = work.catch(() => {});
    return work;
  };
  const error = () => new TimeoutError('The task ran past its timeout.');
  const limit = timeout > 0 ? { milliseconds: timeout * 1000, error } : undefined;
  try {
    signal?.throwIfAborted();
    return dictOf(await bounded(host.call(actionProgram, 'run', [given], answer), { signal, limit }).catch(end));
  } finally {
    // The task's next request must not overlap one that is under way.
    await answering;
  }
}

/** Runs a task, or one item or attempt of it, whose action is a Python plugin. */
export async function runActionPlugin(
  context: TaskContext,
  scope: LayeredScope,
  prepared: Prepared,
  work: ModuleWork,
  plugin: ActionPlugin,
): Promise<Effects> {
  const { project, surroundings } = context;
  const deed = surroundings.deed();
  if (deed.wasBegun) throw outcomeUnknown('its action plugin had acted on the controller, so it cannot be resumed');
  const destination = await findDestination(context, scope, prepared, work);
  const variables = variablesOf(context, scope, destination.scope);
  const given = {
    ...plugin,
    ...(await describeTask(context, prepared, destination, (value) => variables.marked(value))),
    folders: BigInt(project.sidecar.options.folders.length),
    seed: surroundings.randomBytes(32),
  };
  const reply: Dict = await cached(pools, project, () => poolOf(project, plugin)).run((host) => {
    const answers = answersFor(context, variables, new HostCalls(context, scope, prepared, work, destination), deed);
    return converse(host, given, answers, prepared.timeout, surroundings.signal);
  });
  const result = resultIn(reply);
  const isSecret = isSet(reply, 'noLog') || isSet(result, '_ansible_no_log');
  context.hidden ||= isSecret;
  const final = await pollIfAsked(context, scope, prepared, destination, result);
  const effects = await effectsOf({ context, scope, prepared, args: prepared.args }, final, isSecret);
  return { ...effects, notify: listOf(reply.get('notify')).map(textOf) };
}
