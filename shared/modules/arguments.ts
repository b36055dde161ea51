import { ModuleFailure } from '../host/failure.ts';
import { pyEquals } from '../values/compare.ts';
import { type Plain, toValue } from '../values/plain.ts';
import { pyStr } from '../values/text.ts';
import { type Dict, isDict, isList, parseBoolean, typeName, type Value } from '../values/value.ts';
import { type ArgumentType, ConversionError, converters } from './argument-types.ts';

export type { ArgumentType };

type Names = readonly string[];

export interface ArgumentRules {
  readonly mutuallyExclusive?: readonly Names[] | undefined;
  readonly requiredTogether?: readonly Names[] | undefined;
  readonly requiredOneOf?: readonly Names[] | undefined;
  /** When the argument has the value, all these are required; with `true`, one of them is enough. */
  readonly requiredIf?: readonly (readonly [name: string, value: Plain, needs: Names, any?: boolean])[] | undefined;
  readonly requiredBy?: Readonly<Record<string, Names>> | undefined;
}

export interface Option extends ArgumentRules {
  /** The default is `str`. */
  readonly type?: ArgumentType | undefined;
  readonly elements?: ArgumentType | undefined;
  readonly required?: boolean | undefined;
  readonly default?: Plain | undefined;
  readonly aliases?: Names | undefined;
  readonly choices?: readonly Plain[] | undefined;
  /** The value is masked wherever it shows in the result. */
  readonly noLog?: boolean | undefined;
  /** The entries of a `dict`, or of each element of a `list`. */
  readonly options?: Options | undefined;
  /** `options` are checked, and get their defaults, even if the argument is left out. */
  readonly applyDefaults?: boolean | undefined;
}

export type Options = Readonly<Record<string, Option>>;

export interface ArgumentSpec<O extends Options = Options> extends ArgumentRules {
  readonly options: O;
}

interface TypeTable {
  str: string;
  path: string;
  json: string;
  jsonarg: string;
  bool: boolean;
  int: number;
  float: number;
  bytes: number;
  bits: number;
  list: Value[];
  dict: Dict;
  raw: Value;
}

type Single<O, Type> = O extends { options: infer Nested extends Options }
  ? ArgumentsOf<Nested>
  : O extends { choices: readonly (infer Choice)[] }
    ? Choice
    : TypeTable[Type & ArgumentType];

type TypeOf<O> = O extends { type: 'list' }
  ? Single<O, O extends { elements: infer Element } ? Element : 'raw'>[]
  : Single<O, O extends { type: infer Type } ? Type : 'str'>;

/** Arguments under their main names. One that is left out or null, and has no default, is undefined. */
export type ArgumentsOf<O extends Options> = {
  readonly [Name in keyof O]: O[Name] extends { required: true } | { default: NonNullable<Plain> }
    ? TypeOf<O[Name]>
    : TypeOf<O[Name]> | undefined;
};

export interface Validation {
  /** Converted values under their main names, with defaults. */
  readonly values: Dict;
  /** In Ansible's words and order, without the unsupported arguments. */
  readonly errors: string[];
  /** The message about arguments that the spec lacks, without "Unsupported parameters for ...". */
  readonly unsupported: string | undefined;
  /** The texts of `noLog` arguments. */
  readonly secrets: string[];
}

interface Findings {
  readonly errors: string[];
  readonly unknown: string[];
  readonly supported: Options[];
  readonly secrets: string[];
}

function textsIn(value: Value): string[] {
  if (isList(value)) return value.flatMap(textsIn);
  if (isDict(value)) return [...value.values()].flatMap(textsIn);
  return value === null || value === '' || typeof value === 'boolean' ? [] : [pyStr(value)];
}

function underMainNames(options: Options, args: Dict, path: Names, findings: Findings): Dict {
  const values: Dict = new Map();
  const aliased: Dict = new Map();
  for (const [key, value] of args) {
    const given = pyStr(key);
    if (Object.hasOwn(options, given)) {
      values.set(given, value);
      continue;
    }
    const name = Object.keys(options).find((candidate) => options[candidate]?.aliases?.includes(given));
    if (name !== undefined) aliased.set(name, value);
    else {
      findings.unknown.push([...path, given].join('.'));
      findings.supported.push(options);
    }
  }
  // An alias wins over the main name.
  for (const [name, value] of aliased) values.set(name, value);
  return values;
}

function convert(name: string, option: Option, value: Value, path: Names, errors: string[]): Value {
  const place = path.length > 0 ? ` found in '${path.join(' -> ')}'` : '';
  const attempt = (type: ArgumentType, item: Value, subject: string): Value => {
    try {
      return converters[type](item);
    } catch (error) {
      if (!(error instanceof ConversionError)) throw error;
      errors.push(`${subject} and we were unable to convert to ${type}: ${error.message}`);
      return item;
    }
  };
  const kind = `argument '${name}' is of type ${typeName(value)}${place && `${place}.`}`;
  const converted = attempt(option.type ?? 'str', value, kind);
  const { elements } = option;
  if (elements === undefined || !isList(converted)) return converted;
  return converted.map((item) =>
    attempt(elements, item, `Elements value for option '${name}'${place} is of type ${typeName(item)}`),
  );
}

/** Gives the value as the spec spells it: YAML turns `yes` into a boolean, which a `str` argument reads as "True". */
function matchChoices(name: string, choices: Value[], value: Value, complain: (message: string) => void): Value {
  const isChoice = (item: Value) => choices.some((choice) => pyEquals(choice, item));
  const listed = () => choices.map((choice) => pyStr(choice)).join(', ');
  if (isList(value)) {
    const strays = value.filter((item) => !isChoice(item)).map((item) => pyStr(item));
    if (strays.length > 0) {
      complain(`value of ${name} must be one or more of: ${listed()}. Got no match for: ${strays.join(', ')}`);
    }
    return value;
  }
  if (isChoice(value)) return value;
  if (value === 'True' || value === 'False') {
    const [only, ...others] = choices.filter((choice) => parseBoolean(choice) === (value === 'True'));
    if (only !== undefined && others.length === 0) return only;
  }
  complain(`value of ${name} must be one of: ${listed()}, got: ${pyStr(value)}`);
  return value;
}

function brokenRequirements(rules: ArgumentRules, values: Dict): string[] {
  const missing = (names: Names) => names.filter((name) => !values.has(name));
  const isSet = (name: string) => (values.get(name) ?? null) !== null;
  const messages: string[] = [];
  for (const names of rules.requiredTogether ?? []) {
    const count = missing(names).length;
    if (count > 0 && count < names.length) messages.push(`parameters are required together: ${names.join(', ')}`);
  }
  for (const names of rules.requiredOneOf ?? []) {
    if (missing(names).length === names.length) messages.push(`one of the following is required: ${names.join(', ')}`);
  }
  for (const [name, wanted, needs, any = false] of rules.requiredIf ?? []) {
    const absent = missing(needs);
    if (!pyEquals(values.get(name) ?? null, toValue(wanted)) || absent.length < (any ? needs.length : 1)) continue;
    const state = `${name} is ${pyStr(toValue(wanted))}`;
    messages.push(`${state} but ${any ? 'any' : 'all'} of the following are missing: ${absent.join(', ')}`);
  }
  for (const [name, needs] of Object.entries(rules.requiredBy ?? {})) {
    const absent = isSet(name) ? needs.filter((need) => !isSet(need)) : [];
    if (absent.length > 0) messages.push(`missing parameter(s) required by '${name}': ${absent.join(', ')}`);
  }
  return messages;
}

function validateLevel(spec: ArgumentSpec, args: Dict, path: Names, findings: Findings): Dict {
  const complain = (message: string) => {
    findings.errors.push(path.length > 0 ? `${message} found in ${path.join(' -> ')}` : message);
  };
  const values = underMainNames(spec.options, args, path, findings);
  const clashes = spec.mutuallyExclusive?.filter((names) => names.filter((name) => values.has(name)).length > 1) ?? [];
  if (clashes.length > 0) {
    complain(`parameters are mutually exclusive: ${clashes.map((names) => names.join('|')).join(', ')}`);
  }

  const options = Object.entries(spec.options);
  const missing = options.filter(([name, option]) => option.required && !values.has(name)).map(([name]) => name);
  if (missing.length > 0) complain(`missing required arguments: ${missing.sort().join(', ')}`);

  for (const [name, option] of options) {
    const fallback = toValue(option.default ?? null);
    const value = values.has(name) ? (values.get(name) ?? null) : fallback;
    if (option.noLog) findings.secrets.push(...textsIn(value));
    const mustConvert = value !== null || (values.has(name) && (option.required || fallback !== null));
    if (mustConvert) values.set(name, convert(name, option, value, path, findings.errors));
  }
  for (const [name, { choices }] of options) {
    const value = values.get(name);
    if (choices && value !== undefined) values.set(name, matchChoices(name, choices.map(toValue), value, complain));
  }
  brokenRequirements(spec, values).forEach(complain);

  for (const [name, option] of options) {
    if (!option.options) continue;
    const value = values.get(name) ?? (option.applyDefaults ? new Map() : undefined);
    if (value === undefined) continue;
    const nested = { ...option, options: option.options };
    const descend = (item: Value) => (isDict(item) ? validateLevel(nested, item, [...path, name], findings) : item);
    values.set(name, isList(value) ? value.map(descend) : descend(value));
  }
  return values;
}

function describeUnsupported({ unknown, supported }: Findings): string {
  const options: Options = Object.assign({}, ...supported);
  const aliases = Object.values(options).flatMap((option) => option.aliases ?? []);
  const names = Object.keys(options).sort().join(', ');
  const also = aliases.length > 0 ? ` (${aliases.sort().join(', ')})` : '';
  return `${[...new Set(unknown)].sort().join(', ')}. Supported parameters include: ${names}${also}.`;
}

/** Checks arguments against a spec, and reports every fault. */
export function validateArguments(spec: ArgumentSpec, args: Dict): Validation {
  const findings: Findings = { errors: [], unknown: [], supported: [], secrets: [] };
  const values = validateLevel(spec, args, [], findings);
  const unsupported = findings.unknown.length > 0 ? describeUnsupported(findings) : undefined;
  return { values, errors: findings.errors, unsupported, secrets: findings.secrets };
}

function typedValue(option: Option, type: ArgumentType | undefined, value: Value): unknown {
  if (type === 'list' && isList(value) && option.elements !== 'list') {
    return value.map((item) => typedValue(option, option.elements ?? 'raw', item));
  }
  if (option.options && isDict(value)) return typedValues(option.options, value);
  return typeof value === 'bigint' && type !== 'raw' ? Number(value) : value;
}

function typedValues<O extends Options>(options: O, values: Dict): ArgumentsOf<O> {
  const typed: Record<string, unknown> = {};
  for (const [name, option] of Object.entries(options)) {
    const value = values.get(name) ?? null;
    typed[name] = value === null ? undefined : typedValue(option, option.type, value);
  }
  return typed as ArgumentsOf<O>;
}

/** The typed arguments of a validation. Throws a `ModuleFailure` with its first fault. */
export function acceptArguments<O extends Options>(moduleName: string, options: O, found: Validation): ArgumentsOf<O> {
  const unsupported = found.unsupported && `Unsupported parameters for (${moduleName}) module: ${found.unsupported}`;
  const fault = found.errors[0] ?? unsupported;
  if (fault !== undefined) throw new ModuleFailure(fault);
  return typedValues(options, found.values);
}

export function parseArguments<const O extends Options>(
  moduleName: string,
  spec: ArgumentSpec<O>,
  args: Dict,
): ArgumentsOf<O> {
  return acceptArguments(moduleName, spec.options, validateArguments(spec, args));
}
