import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { isNumeric, type Numeric } from './numbers.ts';
import { defaultValue, flatten, isSame, PuppetObject } from './objects.ts';
import { asRegexp, Regexp } from './regexp.ts';
import { capitalizeSegments, kindOf, plainName, quoted, toSource } from './text.ts';

export interface Range {
  readonly from: Numeric;
  readonly to: Numeric;
}

const sourceOf = (value: Value): string => {
  if (value instanceof Alias) return value.name;
  if (!isDict(value)) return toSource(value);
  return `{${Array.from(value, (entry) => entry.map(sourceOf).join(' => ')).join(', ')}}`;
};

/** A data type, as its name and the arguments in its brackets. */
export class DataType extends PuppetObject {
  readonly typeName = 'Type';

  constructor(
    readonly name: string,
    readonly args: readonly Value[] = [],
  ) {
    super();
  }

  /** The type behind any aliases. */
  get resolved(): DataType {
    return this;
  }

  get types(): DataType[] {
    return this.args.filter((arg) => arg instanceof DataType);
  }

  /** The bounds of a number, or of the size of a string or a collection. */
  get range(): Range {
    const [from, to] = this.args.filter((arg) => isNumeric(arg) || arg === defaultValue);
    const count = BigInt(this.types.length);
    if (this.name === 'Tuple' && from === undefined && count > 0n) return { from: count, to: count };
    const lowest = numberTypes.includes(this.name) ? -Infinity : 0n;
    return { from: isNumeric(from) ? from : lowest, to: isNumeric(to) ? to : Infinity };
  }

  toText(): string {
    return this.args.length > 0 ? `${this.name}[${this.args.map(sourceOf).join(', ')}]` : this.name;
  }

  override equals(other: Value): boolean {
    if (this === other) return true;
    if (!(other instanceof DataType)) return false;
    const [ours, theirs] = [this.resolved, other.resolved];
    return ours.toText() === theirs.toText() && isSame([...ours.args], [...theirs.args]);
  }
}

export class Alias extends DataType {
  private target: DataType | undefined;
  private isResolving = false;

  /** `define` runs on first use, since an alias may mention itself. */
  constructor(
    name: string,
    private readonly define: () => DataType,
  ) {
    super(name);
  }

  override get resolved(): DataType {
    if (this.target) return this.target;
    if (this.isResolving) throw new DroverError(`Type alias '${this.name}' cannot be resolved to a real type`);
    this.isResolving = true;
    try {
      this.target = this.define().resolved;
      return this.target;
    } finally {
      this.isResolving = false;
    }
  }

  override toText(): string {
    return `${this.name} = ${this.resolved.toText()}`;
  }
}

/** A resource type such as `File`, or with a title one resource. `Class` is a type like the others. */
export class Reference extends DataType {
  readonly title: string | undefined;

  constructor(type: string, title?: string) {
    super(capitalizeSegments(type));
    this.title = title !== undefined && this.name === 'Class' ? plainName(title) : title;
  }

  override toText(): string {
    if (this.title === undefined) return this.name;
    return `${this.name}[${this.name === 'Class' ? this.title : quoted(this.title)}]`;
  }

  /** As the catalog writes it. */
  get ref(): string {
    return this.title === undefined ? this.name : `${this.name}[${catalogTitle(this.name, this.title)}]`;
  }
}

export const catalogTitle = (type: string, title: string): string =>
  type !== 'Class' ? title : ['', 'main'].includes(plainName(title)) ? 'main' : capitalizeSegments(title);

/** Reads a reference that is written as text, such as `File[/etc/motd]`. */
export function parseReference(text: string): Reference | undefined {
  const [, type, title] = /^([^[\]]+)\[(.+)\]$/s.exec(text) ?? [];
  return type === undefined ? undefined : new Reference(type, title);
}

export const numberTypes = ['Integer', 'Float'];
export const anyType = new DataType('Any');

// Each argument is a letter: Type, Integer, Float, default, String, Regexp, Boolean or Hash.
const argumentForms: Readonly<Record<string, RegExp>> = {
  Integer: /^[Id]{1,2}$/,
  Float: /^[IFd]{1,2}$/,
  String: /^[Id]{1,2}$/,
  Collection: /^[Id]{1,2}$/,
  Boolean: /^B$/,
  Array: /^T?[Id]{0,2}$/,
  Hash: /^(TT)?[Id]{0,2}$/,
  Tuple: /^T*[Id]{0,2}$/,
  Struct: /^H$/,
  Enum: /^S+B?$/,
  Pattern: /^[SRT]+$/,
  Regexp: /^[SR]$/,
  Variant: /^T+$/,
  Optional: /^[TS]$/,
  NotUndef: /^[TS]$/,
  Type: /^T$/,
  Sensitive: /^T$/,
  Iterable: /^T$/,
  Callable: /^/,
};

export const lookupContextType = 'Puppet::LookupContext';

const plainTypes =
  'Any Undef Default Numeric Scalar ScalarData Data RichData Binary CatalogEntry Timestamp Timespan SemVer Iterator Error Deferred';
/** No value has one of these types here. */
const unsupportedTypes = 'SemVerRange URI Object TypeSet Runtime Init';
const knownNames = new Map(
  [...Object.keys(argumentForms), ...`${plainTypes} ${lookupContextType} ${unsupportedTypes}`.split(' ')].map((n) => [
    n.toLowerCase(),
    n,
  ]),
);

export function coreType(written: string): DataType | undefined {
  const name = knownNames.get(plainName(written));
  return name === undefined ? undefined : new DataType(name);
}

function checkStruct(members: Dict): void {
  for (const [key, type] of members) {
    const name = key instanceof DataType ? key.args[0] : key;
    if (typeof name === 'string' && type instanceof DataType) continue;
    throw new DroverError('A Struct takes a hash from names to types', {
      remedy: "Write Struct[{ 'name' => String }].",
    });
  }
}

function normalized(name: string, args: Value[]): Value[] {
  if (name === 'Float') return args.map((arg) => (typeof arg === 'bigint' ? Number(arg) : arg));
  if (name === 'Enum') {
    const words = args.filter((arg) => typeof arg === 'string');
    return [...[...new Set(words)].sort(), ...(args.at(-1) === true ? [true] : [])];
  }
  if (name !== 'Pattern' && name !== 'Regexp') return args;
  return args.flatMap((arg) => {
    if (arg instanceof DataType) return arg.resolved.args;
    return [typeof arg === 'string' || arg instanceof Regexp ? asRegexp(arg) : arg];
  });
}

/** `Integer[1, 5]`, from `Integer` and the values in the brackets. */
export function parameterize(base: DataType, written: Value[]): DataType {
  const { name } = base;
  const given = flatten(written).flatMap((arg, index) => {
    const givesSize = arg instanceof DataType && arg.name === 'Integer' && isSizeSlot(name, index);
    return givesSize ? arg.args : [arg];
  });
  const letters = given.map((arg) => (arg === defaultValue ? 'd' : kindOf(arg).charAt(0))).join('');
  const form = base.args.length === 0 && !(base instanceof Alias) ? argumentForms[name] : undefined;
  if (!form?.test(letters)) {
    const kinds = written.map((arg) => (isList(arg) ? 'Array' : kindOf(arg))).join(', ');
    throw new DroverError(`The type ${name} cannot be given the parameters [${kinds}]`);
  }
  if (isDict(given[0])) checkStruct(given[0]);
  const args = normalized(name, given);
  if (args.at(-1) === defaultValue && /[IFd]d$/.test(letters)) args.pop();
  const [only] = args;
  if (name === 'Variant' && args.length === 1 && only instanceof DataType) return only;
  const saysNothing = (arg: Value) => arg === defaultValue || (/^(Array|Hash)$/.test(name) && anyType.equals(arg));
  const type = new DataType(name, args.every(saysNothing) ? [] : args);
  if (type.range.from > type.range.to) throw new DroverError(`${type.toText()}: 'from' must be less or equal to 'to'`);
  return type;
}

const isSizeSlot = (name: string, index: number): boolean =>
  index === { String: 0, Collection: 0, Array: 1, Hash: 2 }[name];
