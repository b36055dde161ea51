import { DroverError } from '../../utilities/diagnostic.ts';
import { compareText } from '../../values/compare.ts';
import { textLength } from '../../values/text.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { compare } from '../evaluate/operators.ts';
import { descend, splitKey } from '../hiera/keys.ts';
import { itemsOf } from '../values/iterate.ts';
import { isNumeric, order } from '../values/numbers.ts';
import { flatten, groupsOf, isRubyEqual, PuppetObject, reveal, uniqueBy } from '../values/objects.ts';
import { rubyText, toText } from '../values/text.ts';
import { type Call, define, type FunctionTable, type PuppetFunction, wrongArgument } from './define.ts';

function sizeOf(value: Value, call: Call): bigint {
  if (typeof value === 'string') return BigInt(textLength(value));
  if (isList(value) || value instanceof Uint8Array) return BigInt(value.length);
  if (isDict(value)) return BigInt(value.size);
  throw wrongArgument(call, 'a String, an Array or a Hash', value);
}

/** Ruby's `<=>`. Arrays are compared up to their first difference, so what follows it needs no order. */
function sortOrder(left: Value, right: Value): number {
  if (!isList(left) || !isList(right)) return isRubyEqual(left, right) ? 0 : compare(left, right, false);
  for (const [index, item] of left.slice(0, right.length).entries()) {
    const result = sortOrder(item, right[index] ?? null);
    if (result !== 0) return result;
  }
  return left.length - right.length;
}

/** Unless all are numbers, `min` and `max` compare texts, and those that both read as decimals as numbers. */
function looseOrder(left: Value, right: Value): number {
  if (isNumeric(left) && isNumeric(right)) return order(left, right);
  const [one = '', other = ''] = [left, right].map(rubyText);
  const areDecimals = [one, other].every((text) => /^-?\d+([._eE]\d+)?$/.test(text));
  return areDecimals ? order(Number(one.replace('_', '')), Number(other.replace('_', ''))) : compareText(one, other);
}

const comparer = ({ lambda }: Call, usual: typeof sortOrder): typeof sortOrder =>
  lambda ? (left, right) => Number(lambda.call(left, right)) : usual;

const extreme =
  (sign: number): PuppetFunction =>
  (args, call) => {
    const [first] = args;
    const values = args.length === 1 && isList(first) ? first : args;
    if (values.length === 0) throw new DroverError(`'${call.name}' needs at least one value`);
    const ordering = comparer(call, looseOrder);
    return values.reduce((best, value) => (ordering(value, best) * sign > 0 ? value : best));
  };

/** Applies a change of elements to an array, or to the characters of a string. */
const onSequence = (value: Value, change: (items: Value[]) => Value[]): Value =>
  typeof value === 'string' ? change([...value]).join('') : change(itemsOf(value));

function unique(collection: Value, { lambda }: Call): Value {
  const identify = (value: Value) => (lambda ? lambda.call(value) : value);
  if (!isDict(collection)) return onSequence(collection, (items) => uniqueBy(items, identify));
  const groups = groupsOf([...collection], ([, value]) => identify(value));
  return new Map(groups.map((group) => [group.map(([key]) => key), uniqueBy(group.map(([, value]) => value))]));
}

/** What the block of `get` is given. Its kind is Puppet's, but it cannot be looked into. */
class DigError extends PuppetObject {
  readonly typeName = 'Error';

  toText(): never {
    throw new DroverError('Use of an Error is not supported here', { remedy: 'Write a message of your own.' });
  }
}

function navigate(root: Value | undefined, path: Value[], fallback: Value | undefined, { lambda }: Call): Value {
  try {
    return descend(root, path) ?? fallback ?? null;
  } catch (error) {
    if (lambda && error instanceof DroverError) return lambda.call(new DigError());
    throw error;
  }
}

const join = (items: Value[], separator: string): string =>
  items.map((item) => (isList(item) ? join(item, separator) : rubyText(item))).join(separator);

const length = define(['Any'], ([value], call) => sizeOf(value, call));

export const collectionFunctions: FunctionTable = {
  length,
  size: length,
  empty: define(
    ['Any'],
    ([value], call) => value === null || (!isNumeric(value) && sizeOf(reveal(value), call) === 0n),
  ),
  keys: define(['Hash'], ([hash]) => [...hash.keys()]),
  values: define(['Hash'], ([hash]) => [...hash.values()]),
  flatten: (args) => flatten(args),
  join: define(['Array', 'String?'], ([items, separator]) => join(items, separator ?? '')),
  sort: define(['Any'], ([value], call) => {
    if (!isList(value) && typeof value !== 'string') throw wrongArgument(call, 'an Array or a String', value);
    return onSequence(value, (items) => items.toSorted(comparer(call, sortOrder)));
  }),
  unique: define(['Any'], ([value], call) => unique(value, call)),
  min: extreme(-1),
  max: extreme(1),
  compare: define(['Any', 'Any', 'Boolean?'], ([left, right, ignoresCase]) =>
    BigInt(compare(left, right, ignoresCase ?? true)),
  ),
  dig: define(['Any', 'Any*'], ([root, path]) => (path.includes(null) ? null : (descend(root, path) ?? null))),
  get: define(['Any', 'String?', 'Any?'], ([root, path, fallback], call) =>
    navigate(root, splitKey(path ?? ''), fallback, call),
  ),
  getvar: define(['String', 'Any?'], ([key, fallback], call) => {
    const [name = null, ...path] = splitKey(key);
    return navigate(call.scope.find(toText(name)), path, fallback, call);
  }),
};
