import { expandPaths, needsExpansion } from '../host/expansion.ts';
import { failureFields, ModuleFailure, NotNative, requireSuccess } from '../host/failure.ts';
import type { ByteSource, Reply } from '../transport/api.ts';
import { Script, sh } from '../transport/script.ts';
import { type Plain, type PlainObject, toDict } from '../values/plain.ts';
import { pyStr } from '../values/text.ts';
import { type Dict, isDict, isList, type Value } from '../values/value.ts';
import type { Module, ModuleContext } from './api.ts';
import {
  type ArgumentSpec,
  type ArgumentsOf,
  acceptArguments,
  type Options,
  type Validation,
  validateArguments,
} from './arguments.ts';
import { placeControllerWrite, writesFile } from './controller-writes.ts';

type Awaitable<T> = T | Promise<T>;

export interface Declaration<O extends Options> extends ArgumentSpec<O> {
  /** As Ansible's messages spell it, such as `ansible.legacy.command` or `lineinfile`. */
  readonly name: string;
  /** Arguments of Ansible's module that this one lacks. A task that gives one goes to the bridge. */
  readonly bridged?: readonly string[];
  /** The module starts its own job under `async`. Otherwise such a task goes to the bridge. */
  readonly supportsAsync?: boolean;
  /** Arguments that may be secret or large, which `invocation` leaves out. */
  readonly unquoted?: readonly string[];
}

export interface ActionDefinition<O extends Options> extends Declaration<O> {
  /** `run` looks at `context.checkMode` itself. Otherwise the task is skipped in check mode. */
  readonly supportsCheckMode?: boolean;
  /** Gives the result fields; `changed` defaults to false. */
  run(args: ArgumentsOf<O>, context: ModuleContext): Awaitable<PlainObject>;
  /** See `Module.runLoop`. Called only if every item's arguments are valid. */
  runLoop?(items: ArgumentsOf<O>[], context: ModuleContext): Promise<PlainObject[] | undefined>;
}

export interface Decision {
  /** Run in order in one round trip and one shell, up to the first that fails. None means nothing changed. */
  readonly changes: readonly Script[];
  readonly stdin?: Uint8Array | ByteSource | undefined;
  /** Shown in diff mode, if there are changes. */
  readonly diff?: Plain | undefined;
  readonly result?: PlainObject | undefined;
  /** Adds the result fields known only after the changes ran. It also judges their exit status. */
  readonly finish?: ((reply: Reply) => PlainObject) | undefined;
}

export interface ModuleDefinition<O extends Options, State> extends Declaration<O> {
  read(args: ArgumentsOf<O>, context: ModuleContext): Awaitable<State>;
  decide(args: ArgumentsOf<O>, state: State): Decision;
  runLoop?: ActionDefinition<O>['runLoop'];
}

export const failedResult = (failure: ModuleFailure): Dict => toDict({ changed: false, ...failureFields(failure) });

function mask(value: Value, secrets: readonly string[]): Value {
  if (isList(value)) return value.map((item) => mask(item, secrets));
  if (isDict(value)) return new Map([...value].map(([key, item]) => [key, mask(item, secrets)]));
  if (typeof value === 'object' || typeof value === 'boolean') return value;
  const text = pyStr(value);
  if (!secrets.some((secret) => text.includes(secret))) return value;
  if (typeof value !== 'string' || secrets.includes(text)) return 'VALUE_SPECIFIED_IN_NO_LOG_PARAMETER';
  return secrets.reduce((masked, secret) => masked.replaceAll(secret, '********'), text);
}

function withoutSecrets(result: Dict, secrets: readonly string[]): Dict {
  if (secrets.length === 0) return result;
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  return new Map([...result].map(([key, value]) => [key, mask(value, longestFirst)]));
}

async function expandPathArguments(options: Options, values: Dict, context: ModuleContext): Promise<void> {
  const names = Object.keys(options).filter((name) => (options[name]?.elements ?? options[name]?.type) === 'path');
  const paths = names
    .flatMap((name) => values.get(name) ?? [])
    .filter((path): path is string => typeof path === 'string' && needsExpansion(path));
  if (paths.length === 0) return;
  const expanded = await expandPaths(context.target, paths);
  const replace = (path: Value) => (typeof path === 'string' ? (expanded[paths.indexOf(path)] ?? path) : path);
  for (const name of names) {
    const value = values.get(name);
    if (value !== undefined) values.set(name, isList(value) ? value.map(replace) : replace(value));
  }
}

function refusal<O extends Options>(declaration: Declaration<O>, args: Dict, context: ModuleContext) {
  if (context.asyncSeconds !== undefined && !declaration.supportsAsync) {
    return new NotNative(`The native ${declaration.name} module cannot run with "async".`);
  }
  const lacking = declaration.bridged?.find((name) => (args.get(name) ?? null) !== null);
  return lacking && new NotNative(`The native ${declaration.name} module does not support the argument "${lacking}".`);
}

function validate<O extends Options>(declaration: Declaration<O>, args: Dict) {
  const { bridged } = declaration;
  const given = bridged ? new Map([...args].filter(([name]) => !bridged.includes(pyStr(name)))) : args;
  return validateArguments(declaration, given);
}

/** Every option with its settled value, beside the aliases that the task used. */
function invocationOf<O extends Options>({ options, unquoted }: Declaration<O>, given: Dict, values: Dict): Dict {
  const args: Dict = new Map([...Object.keys(options).map((name) => [name, null] as const), ...given, ...values]);
  for (const name of unquoted ?? []) args.delete(name);
  return toDict({ module_args: args });
}

/** A module that cannot predict its effect, or needs several steps. */
export function defineAction<const O extends Options>(definition: ActionDefinition<O>): Module {
  const { name, options } = definition;
  const skips = (context: ModuleContext) => context.checkMode && !definition.supportsCheckMode;

  function finish(result: Dict, given: Dict, { values, secrets }: Validation, context: ModuleContext): Dict {
    if (context.keepsInvocation) result.set('invocation', invocationOf(definition, given, values));
    return withoutSecrets(result, secrets);
  }

  async function run(args: Dict, context: ModuleContext): Promise<Dict> {
    const refused = refusal(definition, args, context);
    if (refused) throw refused;
    const validation = validate(definition, args);
    try {
      if (validation.errors.length === 0) await expandPathArguments(options, validation.values, context);
      if (validation.errors.length === 0) placeControllerWrite(name, validation.values, context);
      const accepted = acceptArguments(name, options, validation);
      const result = skips(context)
        ? { skipped: true, msg: `remote module (${name}) does not support check mode` }
        : await definition.run(accepted, context);
      return finish(toDict({ changed: false, ...result }), args, validation, context);
    } catch (error) {
      if (error instanceof ModuleFailure) return finish(failedResult(error), args, validation, context);
      throw error;
    }
  }

  async function runLoop(items: readonly Dict[], context: ModuleContext): Promise<Dict[] | undefined> {
    if (skips(context) || items.some((args) => refusal(definition, args, context))) return undefined;
    // Each item must be free to fail on its own.
    if (context.target.isLocal && writesFile(name)) return undefined;
    const validations = items.map((args) => validate(definition, args));
    if (validations.some(({ errors, unsupported }) => errors.length > 0 || unsupported)) return undefined;
    for (const { values } of validations) await expandPathArguments(options, values, context);
    const accepted = validations.map((validation) => acceptArguments(name, options, validation));
    const secrets = validations.flatMap((validation) => validation.secrets);
    const finishAll = (resultAt: (index: number) => Dict) =>
      validations.map((validation, index) =>
        finish(resultAt(index), items[index] ?? new Map(), { ...validation, secrets }, context),
      );
    try {
      const results = await definition.runLoop?.(accepted, context);
      return results && finishAll((index) => toDict({ changed: false, ...results[index] }));
    } catch (error) {
      if (error instanceof ModuleFailure) return finishAll(() => failedResult(error));
      throw error;
    }
  }

  return definition.runLoop ? { run, runLoop } : { run };
}

/** Carries out a decision, or in check mode only reports it. */
export async function converge(decision: Decision, context: ModuleContext): Promise<PlainObject> {
  const { changes, stdin, diff, result, finish } = decision;
  if (changes.length === 0) return { changed: false, ...result };
  const report = { changed: true, diff: context.diffMode ? diff : undefined, ...result };
  if (context.checkMode) return report;
  const script = Script.lines(changes.map((change) => sh`{ ${change}\n} || exit`));
  const reply = await context.target.change(script, { stdin });
  if (finish) return { ...report, ...finish(reply) };
  requireSuccess(reply);
  return report;
}

/** A module that reads, decides purely and applies. It never learns about check mode. */
export function defineModule<const O extends Options, State>(definition: ModuleDefinition<O, State>): Module {
  return defineAction<O>({
    ...definition,
    supportsCheckMode: true,
    run: async (args, context) => converge(definition.decide(args, await definition.read(args, context)), context),
  });
}
