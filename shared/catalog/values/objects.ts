import { type Group, groupBy } from '../../utilities/groups.ts';
import { type Dict, isDict, isList, PyObject, type Value } from '../../values/value.ts';
import { isNumeric } from './numbers.ts';

// Puppet's values are the shared ones, with `null` as undef, and the objects below.

/** A value that is equal to another of its class with the same text. */
export abstract class PuppetObject extends PyObject {
  abstract override toText(): string;

  override equals(other: Value): boolean {
    return other instanceof PuppetObject && other.typeName === this.typeName && other.toText() === this.toText();
  }
}

class Default extends PuppetObject {
  readonly typeName = 'Default';
  toText = () => 'default';
}

/** The keyword `default`. */
export const defaultValue: PuppetObject = new Default();

export class Sensitive extends PuppetObject {
  readonly typeName = 'Sensitive';
  constructor(readonly secret: Value) {
    super();
  }

  toText(): string {
    return 'Sensitive [value redacted]';
  }

  override equals(other: Value): boolean {
    return other instanceof Sensitive && isSame(this.secret, other.secret);
  }
}

export const reveal = (value: Value): Value => (value instanceof Sensitive ? value.secret : value);

export const isTrue = (value: Value | undefined): boolean => value !== null && value !== false && value !== undefined;

export const flatten = (values: readonly Value[]): Value[] =>
  values.flatMap((value) => (isList(value) ? flatten(value) : [value]));

/** Empty for what is no list. */
export const asList = (value: Value): Value[] => (isList(value) ? value : [value]);

/** The key under which `hash` holds `key`. A Map alone would tell equal arrays apart. */
function keyIn(hash: Dict, key: Value): Value {
  if (key === null || typeof key !== 'object') return key;
  return [...hash.keys()].find((known) => isSame(known, key)) ?? key;
}

export const entryOf = (hash: Dict, key: Value): Value | undefined => hash.get(keyIn(hash, key));

/** A new hash of the entries, laid over `base`. */
export function makeHash(entries: Iterable<readonly [Value, Value]>, base?: Dict): Dict {
  const hash: Dict = new Map(base);
  for (const [key, value] of entries) hash.set(keyIn(hash, key), value);
  return hash;
}

export const mapValues = (hash: Dict, convert: (value: Value) => Value): Dict =>
  new Map(Array.from(hash, ([key, value]) => [key, convert(value)]));

function compareWith(scalars: (left: Value, right: Value) => boolean) {
  return function alike(left: Value, right: Value | undefined): boolean {
    if (left === right) return true;
    if (right === undefined) return false;
    if (isList(left)) return isList(right) && left.length === right.length && left.every((v, i) => alike(v, right[i]));
    if (isDict(left)) {
      return isDict(right) && left.size === right.size && [...left].every(([key, v]) => alike(v, entryOf(right, key)));
    }
    if (left instanceof Uint8Array) return right instanceof Uint8Array && Buffer.compare(left, right) === 0;
    return left instanceof PyObject ? (left.equals?.(right) ?? false) : scalars(left, right);
  };
}

export const foldCase = (text: string): string =>
  text === text.toLowerCase() ? text : text.replace(/[A-Z]+/g, (upper) => upper.toLowerCase());

/** Equality that minds letter case and the type of a number, as hash keys and `unique` do. */
export const isSame = compareWith(() => false);

const areEqualNumbers = (left: Value, right: Value): boolean =>
  isNumeric(left) && isNumeric(right) && left <= right && left >= right;

/** Ruby's `==`, which minds letter case but takes 1.0 for 1. */
export const isRubyEqual = compareWith(areEqualNumbers);

/** Puppet's `==`. */
export const isEqual = compareWith((left, right) => {
  if (typeof left !== 'string') return areEqualNumbers(left, right);
  return typeof right === 'string' && left.length === right.length && foldCase(left) === foldCase(right);
});

function fingerprintWith(float: (value: number) => string) {
  return function fingerprint(value: Value): string {
    if (typeof value === 'string') return JSON.stringify(value);
    if (typeof value === 'number') return float(value);
    if (isList(value)) return `[${value.map(fingerprint)}]`;
    if (isDict(value)) return `{${Array.from(value, fingerprint).sort()}}`;
    if (value instanceof Sensitive) return `Sensitive(${fingerprint(value.secret)})`;
    if (value instanceof Uint8Array) return `Binary(${value})`;
    return value instanceof PuppetObject ? `${value.typeName}(${fingerprint(value.toText())})` : String(value);
  };
}

/** A text that values share if `isSame` holds for them. A set of these saves comparing each value with each. */
const identityOf = fingerprintWith((value) => `Float(${value})`);

/** The same for `isRubyEqual`. */
export const rubyIdentityOf = fingerprintWith((value) => String(Number.isInteger(value) ? BigInt(value) : value));

/** The items whose keys are the same, in the order of each group's first. */
export const groupsOf = <Item>(items: readonly Item[], keyOf: (item: Item) => Value): Group<Item>[] => [
  ...groupBy(items, (item) => identityOf(keyOf(item))).values(),
];

export const uniqueBy = (values: readonly Value[], keyOf: (value: Value) => Value = (value) => value): Value[] =>
  groupsOf(values, keyOf).map(([first]) => first);

export function without(values: readonly Value[], unwanted: readonly Value[], identify = identityOf): Value[] {
  const dropped = new Set(unwanted.map(identify));
  return values.filter((value) => !dropped.has(identify(value)));
}

export function withoutKeys(hash: Dict, keys: readonly Value[]): Dict {
  const kept = new Map(hash);
  for (const key of keys) kept.delete(keyIn(kept, key));
  return kept;
}
