import { DroverError } from '../../utilities/diagnostic.ts';
import { textLength } from '../../values/text.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { iterationOf, PuppetIterator } from './iterate.ts';
import { isNumeric, type Numeric } from './numbers.ts';
import { foldCase, Sensitive } from './objects.ts';
import { Regexp } from './regexp.ts';
import { kindOf } from './text.ts';
import { Alias, anyType, DataType, numberTypes, type Range, Reference } from './types.ts';

const named = (name: string, ...args: Value[]) => new DataType(name, args);
const variant = (...types: (DataType | string)[]) =>
  named('Variant', ...types.map((type) => (typeof type === 'string' ? named(type) : type)));

const collections = (name: string, key: DataType) => [named('Array', named(name)), named('Hash', key, named(name))];

/** The types that are only a choice between others. */
const unions: Readonly<Record<string, DataType>> = {
  ScalarData: variant('Numeric', 'String', 'Boolean'),
  Scalar: variant('ScalarData', 'Regexp', 'Timestamp', 'Timespan', 'SemVer'),
  Data: variant('ScalarData', 'Undef', ...collections('Data', named('String'))),
  RichData: variant(
    ...['Scalar', 'Undef', 'Default', 'Binary', 'Sensitive', 'Type', 'Deferred'],
    ...collections('RichData', variant('String', 'Numeric')),
  ),
};

/** The first argument as a type. A string there stands for itself. */
function inner({ args: [first] }: DataType): DataType {
  return typeof first === 'string' ? named('Enum', first) : first instanceof DataType ? first : anyType;
}

function choices(type: DataType): DataType[] | undefined {
  if (type.name === 'Optional') return [named('Undef'), inner(type)];
  return type.name === 'Variant' ? type.types : unions[type.name]?.types;
}

const within = (size: Numeric, { from, to }: Range): boolean => from <= size && size <= to;
const covers = (outer: Range, { from, to }: Range): boolean => outer.from <= from && to <= outer.to;
const elementAt = ({ types }: DataType, index: number): DataType => types[index] ?? types.at(-1) ?? anyType;

interface Member {
  readonly name: Value;
  readonly type: DataType;
  readonly isOptional: boolean;
}

function members({ args: [written] }: DataType): Member[] {
  return [...(isDict(written) ? written : [])].map(([key, value]) => {
    const type = value instanceof DataType ? value : anyType;
    if (key instanceof DataType) return { name: key.args[0] ?? null, type, isOptional: key.name === 'Optional' };
    return { name: key, type, isOptional: isInstance(type, null) };
  });
}

function fitsStruct(type: DataType, value: Value): boolean {
  if (!isDict(value)) return false;
  const expected = members(type);
  const present = expected.filter(({ name }) => value.has(name));
  return (
    present.length === value.size &&
    present.every((member) => isInstance(member.type, value.get(member.name) ?? null)) &&
    expected.every(({ name, isOptional }) => isOptional || value.has(name))
  );
}

function fitsEnum({ args }: DataType, text: string): boolean {
  if (args.at(-1) !== true) return args.length === 0 || args.includes(text);
  return args.some((word) => typeof word === 'string' && foldCase(word) === foldCase(text));
}

function isIterableOf(element: DataType, value: Value): boolean {
  const items = iterationOf(value);
  if (!items || element.name === 'Any' || value instanceof PuppetIterator) return items !== undefined;
  return items().every((item) => isInstance(element, item));
}

export function isInstance(written: DataType, value: Value): boolean {
  const type = written.resolved;
  const { name, args } = type;
  if (type instanceof Reference) return false;
  const options = choices(type);
  if (options) return options.some((option) => isInstance(option, value));
  switch (name) {
    case 'Any':
      return true;
    case 'NotUndef':
      return value !== null && isInstance(inner(type), value);
    case 'Numeric':
      return isNumeric(value);
    case 'Integer':
    case 'Float':
      return isNumeric(value) && kindOf(value) === name && within(value, type.range);
    case 'String':
      return typeof value === 'string' && (args.length === 0 || within(textLength(value), type.range));
    case 'Enum':
      return typeof value === 'string' && fitsEnum(type, value);
    case 'Pattern':
      return typeof value === 'string' && (!args[0] || args.some((arg) => arg instanceof Regexp && arg.test(value)));
    case 'Boolean':
      return typeof value === 'boolean' && (args[0] ?? value) === value;
    case 'Regexp':
      return value instanceof Regexp && value.equals(args[0] ?? value);
    case 'Array':
    case 'Tuple':
      return (
        isList(value) && within(value.length, type.range) && value.every((v, i) => isInstance(elementAt(type, i), v))
      );
    case 'Hash':
      return (
        isDict(value) &&
        within(value.size, type.range) &&
        [...value].every((entry) => entry.every((part, index) => isInstance(elementAt(type, index), part)))
      );
    case 'Struct':
      return fitsStruct(type, value);
    case 'Collection':
      return (isList(value) || isDict(value)) && within([...value.keys()].length, type.range);
    case 'Iterable':
      return isIterableOf(inner(type), value);
    case 'Init':
      throw new DroverError("The type 'Init' is not supported", { remedy: 'Name the types that are allowed.' });
    case 'Type':
      return value instanceof DataType && isAssignable(inner(type), value);
    case 'Sensitive':
      return value instanceof Sensitive && isInstance(inner(type), value.secret);
    default:
      return kindOf(value) === name;
  }
}

/** A Struct seen as a Hash. */
function asHash(type: DataType): DataType {
  if (type.name !== 'Struct') return type;
  const all = members(type);
  const sizes = [all.filter(({ isOptional }) => !isOptional).length, all.length].map(BigInt);
  return named('Hash', named('Enum', ...all.map(({ name }) => name)), variant(...all.map((m) => m.type)), ...sizes);
}

type Accepts = (wide: DataType, narrow: DataType) => boolean;

function acceptsElements(wide: DataType, narrow: DataType, accepts: Accepts): boolean {
  if (!covers(wide.range, narrow.range)) return false;
  const count = narrow.range.to === 0n ? 0 : Math.max(1, wide.types.length, narrow.types.length);
  return Array.from({ length: count }).every((_, index) => accepts(elementAt(wide, index), elementAt(narrow, index)));
}

function acceptsStruct(wide: DataType, narrow: DataType, accepts: Accepts): boolean {
  const [expected, given] = [members(wide), members(narrow)];
  return (
    given.every(({ name }) => expected.some((member) => member.name === name)) &&
    expected.every(({ name, type, isOptional }) => {
      const other = given.find((member) => member.name === name);
      return other ? accepts(type, other.type) && (isOptional || !other.isOptional) : isOptional;
    })
  );
}

function acceptsSingle(wide: DataType, narrow: DataType, accepts: Accepts): boolean {
  if (wide instanceof Reference || narrow instanceof Reference) {
    if (!(narrow instanceof Reference)) return false;
    if (!(wide instanceof Reference)) return wide.name === 'CatalogEntry';
    if (wide.name === 'Resource') return narrow.name !== 'Class';
    return wide.name === narrow.name && (wide.title ?? narrow.title) === narrow.title;
  }
  const pair = `${wide.name} ${narrow.name}`;
  if (narrow.name === 'Enum' && narrow.args.length > 0)
    return narrow.args.every((w) => w === true || isInstance(wide, w));
  if (/^(String|Enum|Pattern) (String|Enum|Pattern)$/.test(pair) && wide.args.length === 0) return true;
  if (/^(Array|Tuple) (Array|Tuple)$/.test(pair)) return acceptsElements(wide, narrow, accepts);
  if (/^Hash (Hash|Struct)$/.test(pair)) return acceptsElements(wide, asHash(narrow), accepts);
  if (/^Collection (Array|Tuple|Hash|Struct|Collection)$/.test(pair)) return covers(wide.range, asHash(narrow).range);
  if (/^Iterable (Array|Tuple|Hash|Struct|String)$/.test(pair)) return true;
  if (/^Numeric (Integer|Float)$/.test(pair)) return true;
  if (wide.name !== narrow.name) return false;
  if (wide.name === 'Struct') return acceptsStruct(wide, narrow, accepts);
  if (wide.name === 'String' || numberTypes.includes(wide.name)) return covers(wide.range, narrow.range);
  if (wide.name === 'Type' || wide.name === 'Sensitive') return accepts(inner(wide), inner(narrow));
  return wide.args.length === 0 || wide.equals(narrow);
}

/** Whether every value of the second type is one of the first. */
export function isAssignable(widest: DataType, narrowest: DataType): boolean {
  const assumed = new Set<string>();
  const accepts: Accepts = (wideWritten, narrowWritten) => {
    const [wide, narrow] = [wideWritten.resolved, narrowWritten.resolved];
    if (wide.name === 'Any' || wide.equals(narrow)) return true;
    const question = `${wide.toText()} ${narrow.toText()}`;
    // A recursive type asks the same question again.
    if (assumed.has(question)) return true;
    assumed.add(question);
    const answer = decide(wide, narrow);
    assumed.delete(question);
    return answer;
  };
  const decide: Accepts = (wide, narrow) => {
    if (wide.name === 'NotUndef') return !isInstance(narrow, null) && accepts(inner(wide), narrow);
    if (narrow.name === 'NotUndef') return accepts(variant(wide, 'Undef'), inner(narrow));
    return (
      choices(narrow)?.every((option) => accepts(wide, option)) ??
      choices(wide)?.some((option) => accepts(option, narrow)) ??
      acceptsSingle(wide, narrow, accepts)
    );
  };
  return accepts(widest, narrowest);
}

export function checkType(type: DataType, value: Value, subject: string): Value {
  if (isInstance(type, value)) return value;
  const expected = type instanceof Alias ? type.toText() : `${type.toText()} value`;
  const article = /^[AEIOU]/.test(expected) ? 'an' : 'a';
  const isWord = typeof value === 'string' && /Enum/.test(expected);
  const got = isWord ? `'${value}'` : isNumeric(value) ? `${kindOf(value)}[${value}, ${value}]` : kindOf(value);
  const verb = /^(Enum|Pattern)/.test(type.resolved.name) ? `a match for ${type.toText()}` : `${article} ${expected}`;
  throw new DroverError(`${subject} expects ${verb}, got ${got}`, { remedy: 'Give a value of that type.' });
}
