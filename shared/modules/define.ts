import { converge } from '../host/converge.ts';
import { expandPaths, type Home, needsExpansion } from '../host/expansion.ts';
import { failureFields, ModuleFailure, NotNative } from '../host/failure.ts';
import type { Awaitable, Plan } from '../host/plan.ts';
import { ignoringAccounts } from '../host/targets.ts';
import { type PlainObject, toDict } from '../values/plain.ts';
import { pyStr } from '../values/text.ts';
import { type Dict, isDict, isList, type Value } from '../values/value.ts';
import type { Module, ModuleContext, PlanContext, Traits } from './api.ts';
import {
  type ArgumentSpec,
  type ArgumentsOf,
  acceptArguments,
  type Options,
  parseArguments,
  type Validation,
  validateArguments,
} from './arguments.ts';
import { placeControllerWrite } from './controller-writes.ts';
import { logEntry } from './log-entry.ts';

export interface Declaration<O extends Options> extends ArgumentSpec<O>, Traits {
  /** As Ansible's messages spell it, such as `ansible.legacy.command` or `lineinfile`. */
  readonly name: string;
  /** Arguments of Ansible's module that this one lacks. A task that gives one goes to the bridge. */
  readonly bridged?: readonly string[];
  /** The module starts its own job under `async`. Otherwise such a task goes to the bridge. */
  readonly supportsAsync?: boolean;
  /** Arguments that may be secret or large, which `invocation` leaves out. */
  readonly unquoted?: readonly string[];
  /** Further arguments that the host's own log leaves out, as Ansible's never sees them. */
  readonly unlogged?: readonly string[];
  /** The paths that Ansible expands before the task's environment applies, so that `~` is not the task's HOME. */
  loginPaths?(args: Dict): readonly string[];
  /** It runs no command of the user's but `validate`. See `RequestOptions.ignoresAccounts`. */
  readonly ignoresAccounts?: boolean;
}

export interface ActionDefinition<O extends Options> extends Declaration<O> {
  /** `run` looks at `context.checkMode` itself. Otherwise the task is skipped in check mode. */
  readonly supportsCheckMode?: boolean;
  /** The fields of such a skipped task, where Ansible does not give its usual message. */
  readonly skippedWith?: PlainObject;
  /** Gives the result fields; `changed` defaults to false. */
  run(args: ArgumentsOf<O>, context: ModuleContext): Awaitable<PlainObject>;
}

export interface ModuleDefinition<O extends Options> extends Declaration<O> {
  /** Reads the host and says what has to change. It may be called more than once. */
  plan(args: ArgumentsOf<O>, context: PlanContext): Awaitable<Plan>;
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

async function expandPathArguments<O extends Options>(
  { options, loginPaths }: Declaration<O>,
  values: Dict,
  context: ModuleContext,
): Promise<void> {
  const names = Object.keys(options).filter((name) => (options[name]?.elements ?? options[name]?.type) === 'path');
  const early = loginPaths?.(values) ?? [];
  const isEarly = (name: string) => early.includes(name);
  await expandArguments(names.filter(isEarly), values, context, 'login');
  await expandArguments(
    names.filter((name) => !isEarly(name)),
    values,
    context,
    'task',
  );
}

async function expandArguments(
  names: readonly string[],
  values: Dict,
  context: ModuleContext,
  home: Home,
): Promise<void> {
  const paths = names
    .flatMap((name) => values.get(name) ?? [])
    .filter((path): path is string => typeof path === 'string' && needsExpansion(path));
  if (paths.length === 0) return;
  const expanded = await expandPaths(context.target, paths, home);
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

/** For the few modules that cannot say beforehand what they will change, such as `command` and `reboot`. */
export function defineAction<const O extends Options>(definition: ActionDefinition<O>): Module {
  const { name, options, skippedWith = { msg: `remote module (${name}) does not support check mode` } } = definition;

  async function resultOf(validation: Validation, context: ModuleContext): Promise<Dict> {
    try {
      if (validation.errors.length === 0) {
        await expandPathArguments(definition, validation.values, context);
        if (definition.writesFile) placeControllerWrite(validation.values, context);
      }
      const accepted = acceptArguments(name, options, validation);
      if (context.checkMode && !definition.supportsCheckMode) {
        return toDict({ changed: false, skipped: true, ...skippedWith });
      }
      return toDict({ changed: false, ...(await definition.run(accepted, context)) });
    } catch (error) {
      if (error instanceof ModuleFailure) return failedResult(error);
      throw error;
    }
  }

  async function run(args: Dict, context: ModuleContext): Promise<Dict> {
    const refused = refusal(definition, args, context);
    if (refused) throw refused;
    const validation = validate(definition, args);
    const { unquoted = [], unlogged = [] } = definition;
    context.target.describe?.(() =>
      logEntry(name, withoutSecrets(args, validation.secrets), [...unquoted, ...unlogged]),
    );
    const isRelaxed = definition.ignoresAccounts && !args.has('validate');
    const target = isRelaxed ? ignoringAccounts(context.target) : context.target;
    const result = await resultOf(validation, { ...context, target });
    if (context.keepsInvocation) result.set('invocation', invocationOf(definition, args, validation.values));
    return withoutSecrets(result, validation.secrets);
  }

  return { run, declaration: definition, traits: definition };
}

/** A module that brings the host to a state. The harness gives it check mode, diff mode, `changed` and quick loops. */
export const defineModule = <const O extends Options>(definition: ModuleDefinition<O>): Module => ({
  ...defineAction<O>({
    readsAhead: true,
    ...definition,
    supportsCheckMode: true,
    run: (args, context) => converge(() => definition.plan(args, context), context),
  }),
  plan: async (args, context) => definition.plan(parseArguments(definition.name, definition, args), context),
});
