import { shortPluginName } from '../../config/option.ts';
import { DroverError, Interruption } from '../../utilities/diagnostic.ts';
import { Overrun } from '../../utilities/watchdog.ts';
import { isTruthy } from '../../values/compare.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { ExternalPlugin, PluginKind } from '../api.ts';
import { filters } from '../filters/index.ts';
import type { Keywords, Plugin } from '../plugin.ts';
import { tests } from '../tests/index.ts';
import { TemplateError, Undefined, UndefinedError, undefinedFor } from '../undefined.ts';
import type { Evaluator } from './api.ts';
import { Handover } from './handover.ts';
import { blank, firstUndefined, orUndefined } from './objects.ts';

const builtinPrefix = 'ansible.builtin.';

/** The user's plugin shadows ours under a short name. Under a full name ours comes first, as it needs no Python. */
export function findPlugin<P>(
  evaluator: Evaluator,
  kind: PluginKind,
  name: string,
  own: ReadonlyMap<string, P>,
  adapt: (external: ExternalPlugin) => P,
): P | undefined {
  const short = shortPluginName(name);
  const native = own.get(short);
  if (native && (name.startsWith(builtinPrefix) || short.includes('.'))) return native;
  const external = evaluator.session.outside.findPlugin(kind, name.startsWith(builtinPrefix) ? name : short);
  return external ? adapt(external) : native;
}

/** Names the plugin in what it threw. Waits, interruptions and undefined values pass unchanged. */
export function pluginFailure(kind: PluginKind, name: string, thrown: unknown): unknown {
  if (!(thrown instanceof Error) || thrown instanceof Interruption || thrown instanceof UndefinedError) return thrown;
  if (thrown instanceof RangeError || thrown instanceof Overrun || thrown.message.startsWith('Recursive loop'))
    return thrown;
  const { at, remedy } = thrown instanceof DroverError ? thrown : { at: undefined, remedy: undefined };
  const isBuiltin = kind !== 'lookup' && !name.includes('.') && (kind === 'filter' ? filters : tests).has(name);
  const shown = isBuiltin ? builtinPrefix + name : name;
  return new TemplateError(`The ${kind} plugin '${shown}' failed: ${thrown.message}`, { at, remedy });
}

/** Calls a Python plugin once for each list of arguments, in order. A call that needs an undefined value gives that. */
export function callExternal(
  evaluator: Evaluator,
  plugin: ExternalPlugin,
  calls: readonly Value[][],
  keywords: ReadonlyMap<Value, Value>,
): Value[] {
  const { session } = evaluator;
  const handover = new Handover(evaluator);
  const assigned = handover.pack((plugin.readsContext && session.frame?.assigned()) || new Map());
  const pack = (value: Value) => handover.packArgument(value, plugin.acceptsUndefined);
  const packedKeywords: Dict = new Map(Array.from(keywords, ([name, value]) => [name, pack(value)]));
  const packedCalls = calls.map((args) => orUndefined(() => args.map(pack)));
  async function callAll(): Promise<{ replies: Value[] } | Value[]> {
    const caller = handover.caller();
    const results: Value[] = [];
    for (const args of packedCalls)
      results.push(args instanceof Undefined ? null : await plugin.call(args, packedKeywords, assigned, caller));
    return { replies: results };
  }
  const recorded = evaluator.wait(() => session.outside.record(callAll));
  // Release 0.1.0 recorded bare results.
  if (Array.isArray(recorded)) return recorded.map((result) => evaluator.open(result));
  return packedCalls.map((args, index) =>
    args instanceof Undefined ? args : handover.accept(recorded.replies[index] ?? null, calls[index] ?? []),
  );
}

function adaptExternal(evaluator: Evaluator, kind: 'filter' | 'test', external: ExternalPlugin): Plugin<Value> {
  function callEach(inputs: Value[], args: Value[], keywords: Keywords): Value[] {
    const calls = inputs.map((input) => [input, ...args]);
    const results = callExternal(evaluator, external, calls, keywords);
    return kind === 'test'
      ? results.map((result) => (result instanceof Undefined ? result : isTruthy(result)))
      : results;
  }
  const { acceptsUndefined } = external;
  return { acceptsUndefined, callEach, call: (input, args, keywords) => callEach([input], args, keywords)[0] ?? null };
}

export const findFilterOrTest = (
  evaluator: Evaluator,
  kind: 'filter' | 'test',
  name: string,
): Plugin<Value> | undefined =>
  findPlugin<Plugin<Value>>(evaluator, kind, name, kind === 'filter' ? filters : tests, (external) =>
    adaptExternal(evaluator, kind, external),
  );

/** An undefined value that a plugin used becomes its result. Anything else that it threw is a failure. */
function undefinedResult(kind: PluginKind, name: string, thrown: unknown): Undefined {
  if (thrown instanceof UndefinedError) return undefinedFor(thrown);
  throw pluginFailure(kind, name, thrown);
}

export function callPlugin(
  evaluator: Evaluator,
  kind: 'filter' | 'test',
  name: string,
  input: Value,
  args: Value[],
  keywords: Keywords,
): Value {
  const plugin = findFilterOrTest(evaluator, kind, name);
  if (!plugin) {
    throw new TemplateError(`Syntax error in template: No ${kind} named '${name}'.`, {
      remedy: `Check the spelling, or install the collection or ${kind}_plugins folder that provides it.`,
    });
  }
  if (input === blank && kind === 'test' && /^(un)?defined$/.test(shortPluginName(name)))
    return name.endsWith('undefined');
  if (!plugin.acceptsUndefined) {
    const missing = input instanceof Undefined ? input : firstUndefined(args, keywords);
    if (missing) return missing;
  }
  try {
    return plugin.call(input, args, keywords, evaluator);
  } catch (thrown) {
    return undefinedResult(kind, name, thrown);
  }
}

export function callPluginForEach(
  evaluator: Evaluator,
  kind: 'filter' | 'test',
  name: string,
  inputs: Value[],
  args: Value[],
  keywords: Keywords,
): Value[] {
  const plugin = findFilterOrTest(evaluator, kind, name);
  if (!plugin?.callEach) return inputs.map((input) => callPlugin(evaluator, kind, name, input, args, keywords));
  try {
    return plugin.callEach(inputs, args, keywords);
  } catch (thrown) {
    return Array(inputs.length).fill(undefinedResult(kind, name, thrown));
  }
}
