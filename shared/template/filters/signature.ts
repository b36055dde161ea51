import { encodeText } from '../../utilities/bytes.ts';
import { isTruthy, iterate } from '../../values/compare.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, typeName, type Value } from '../../values/value.ts';
import type { CallContext, Keywords, Plugin } from '../plugin.ts';
import { TemplateError, Undefined } from '../undefined.ts';

/** Turns an argument into what a plugin works with, or refuses it. `what` names it in the message. */
export type Reader<T> = (value: Value, what: string) => T;

export function refuse(cause: string, remedy?: string): never {
  throw new TemplateError(cause, { remedy });
}

export function wrongType(value: Value, what: string, expected: string): never {
  if (value instanceof Undefined) value.fail();
  return refuse(`${what} must be ${expected}, not ${typeName(value)}`);
}

export const anything = (value: Value): Value => value;
export const defined = (value: Value): Value => (value instanceof Undefined ? value.fail() : value);
export const flag = (value: Value): boolean => isTruthy(value);
export const printed = (value: Value): string => pyStr(value);
export const text: Reader<string> = (value, what) =>
  typeof value === 'string' ? value : wrongType(value, what, 'a string');
export const dict: Reader<Dict> = (value, what) => (isDict(value) ? value : wrongType(value, what, 'a dictionary'));

export const list: Reader<Value[]> = (value, what) => (isList(value) ? value : wrongType(value, what, 'a list'));
export const bytes: Reader<Uint8Array> = (value, what) =>
  value instanceof Uint8Array ? value : encodeText(text(value, what));

/** A new list of the items of anything iterable. All must be defined. */
export const items = (value: Value): Value[] => iterate(value).map(defined);

export const bigInteger: Reader<bigint> = (value, what) =>
  typeof value === 'bigint' || typeof value === 'boolean' ? BigInt(value) : wrongType(value, what, 'an integer');
export const integer: Reader<number> = (value, what) => Number(bigInteger(value, what));
export const numeric: Reader<bigint | number> = (value, what) => {
  if (typeof value === 'bigint' || typeof value === 'number') return value;
  return typeof value === 'boolean' ? BigInt(value) : wrongType(value, what, 'a number');
};
export const real: Reader<number> = (value, what) => Number(numeric(value, what));

const maxSize = 10_000_000;

/** A count that decides how much memory a result takes. */
export const size: Reader<number> = (value, what) => checkSize(integer(value, what), what);

export function checkSize(count: number, what: string): number {
  return count > maxSize ? refuse(`${what} is above the limit of ${maxSize}`) : count;
}

export const oneOf =
  <const T extends string>(...choices: T[]): Reader<T> =>
  (value, what) =>
    choices.find((choice) => choice === value) ?? refuse(`${what} must be one of: ${choices.join(', ')}`);

export const orNone =
  <T>(reader: Reader<T>): Reader<T | undefined> =>
  (value, what) =>
    value === null ? undefined : reader(value, what);

type Parameter<T> =
  | { readonly kind: 'single'; read(value: Value | undefined, name: string): T }
  | { readonly kind: 'rest'; read(values: Value[]): T }
  | { readonly kind: 'keywords'; read(keywords: Keywords): T };

export const required = <T>(reader: Reader<T>): Parameter<T> => ({
  kind: 'single',
  read: (value, name) =>
    value === undefined ? refuse(`the argument "${name}" is missing`) : reader(value, `"${name}"`),
});

export const optional = <T, const D = undefined>(reader: Reader<T>, fallback?: D): Parameter<T | NoInfer<D>> => ({
  kind: 'single',
  read: (value, name) => (value === undefined ? (fallback as D) : reader(value, `"${name}"`)),
});

/** A parameter whose default is None: giving None is the same as leaving it out. */
export const nullable = <T>(reader: Reader<T>): Parameter<T | undefined> => ({
  kind: 'single',
  read: (value, name) => (value === undefined || value === null ? undefined : reader(value, `"${name}"`)),
});

/** Python's `*args`. The parameters after it are given by name only. */
export const rest: Parameter<Value[]> = { kind: 'rest', read: (values) => values };

/** Python's bare `*`. */
export const byNameOnly: Parameter<undefined> = {
  kind: 'rest',
  read: (values) => (values.length > 0 ? refuse('too many arguments are given without a name') : undefined),
};

/** Python's `**kwargs`. It comes last. */
export const otherKeywords: Parameter<Keywords> = { kind: 'keywords', read: (keywords) => keywords };

export type Signature = Readonly<Record<string, Parameter<unknown>>>;
export type Bound<S extends Signature> = { [Name in keyof S]: ReturnType<S[Name]['read']> };

const namesIn = (signature: Signature): string[] =>
  Object.keys(signature).filter((name) => signature[name]?.kind === 'single');

function othersThan(signature: Signature, keywords: Keywords): Keywords {
  const known = namesIn(signature);
  return new Map([...keywords].filter(([name]) => !known.includes(name)));
}

/** Matches arguments to parameters as Python does, in the order of `signature`. */
export function bind<S extends Signature>(signature: S, args: readonly Value[], keywords: Keywords): Bound<S> {
  const bound: Record<string, unknown> = {};
  let next = 0;
  let unusedNames = keywords.size;
  // Every call of a filter comes here, so nothing is copied.
  for (const name in signature) {
    const parameter = signature[name] as Parameter<unknown>;
    if (parameter.kind === 'rest') {
      bound[name] = parameter.read(args.slice(next));
      next = args.length;
    } else if (parameter.kind === 'keywords') {
      bound[name] = parameter.read(othersThan(signature, keywords));
      unusedNames = 0;
    } else if (unusedNames > 0 && keywords.has(name)) {
      if (next < args.length) refuse(`the argument "${name}" is given twice`);
      bound[name] = parameter.read(keywords.get(name), name);
      unusedNames--;
    } else bound[name] = parameter.read(next < args.length ? args[next++] : undefined, name);
  }
  if (next < args.length) refuse(`at most ${next} arguments are taken, but ${args.length} are given`);
  if (unusedNames > 0) {
    const known = namesIn(signature);
    const [name] = othersThan(signature, keywords).keys();
    refuse(`there is no argument "${name}"`, known.length > 0 ? `Use one of: ${known.join(', ')}.` : 'Remove it.');
  }
  return bound as Bound<S>;
}

/** A filter or test: how its input is read, its parameters, and what it does. */
export function define<Input, S extends Signature, Result extends Value>(
  readInput: Reader<Input>,
  signature: S,
  body: (input: Input, args: Bound<S>, context: CallContext) => Result,
): Plugin<Result> {
  return {
    call: (input, args, keywords, context) =>
      body(readInput(input, 'the input'), bind(signature, args, keywords), context),
  };
}

export const acceptingUndefined = <Result extends Value>(plugin: Plugin<Result>): Plugin<Result> => ({
  ...plugin,
  acceptsUndefined: true,
});

/** Registers a collection's plugins under their full names, and those that Ansible redirects under short ones too. */
export function inCollection<P>(
  collection: string,
  plugins: Readonly<Record<string, P>>,
  redirected: readonly string[] = [],
): Record<string, P> {
  const named: Record<string, P> = {};
  for (const [name, plugin] of Object.entries(plugins)) {
    named[`${collection}.${name}`] = plugin;
    if (redirected.includes(name)) named[name] = plugin;
  }
  return named;
}
