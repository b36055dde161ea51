import { dumpJson } from '../../formats/json.ts';
import { contains, iterate, pyCompare, pyEquals } from '../../values/compare.ts';
import { reverseText } from '../../values/strings.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import type { Getter } from './collections/attribute.ts';
import { sortedBy } from './collections/ordering.ts';
import { floatOf, parseInteger, sum } from './numbers.ts';
import { dict, list, refuse, text, wrongType } from './signature.ts';

type Argument = Value | Getter;
type ArgumentReader<T> = (argument: Argument, what: string) => T;
type QueryFunction = (args: Argument[], what: string) => Value;

export function jsonType(value: Value): string {
  if (value === null) return 'null';
  if (isList(value)) return 'array';
  return typeof value === 'bigint' ? 'number' : typeof value;
}

export const areEqual = (a: Value, b: Value): boolean => jsonType(a) === jsonType(b) && pyEquals(a, b);

const any: ArgumentReader<Value> = (argument, what) =>
  typeof argument === 'function' ? refuse(`${what} must not be an &expression`) : argument;
const expression: ArgumentReader<Getter> = (argument, what) =>
  typeof argument === 'function' ? argument : wrongType(argument, what, 'an &expression');
const string: ArgumentReader<string> = (argument, what) => text(any(argument, what), what);
const array: ArgumentReader<Value[]> = (argument, what) => list(any(argument, what), what);
const object = (argument: Argument, what: string) => dict(any(argument, what), what);

const ofType =
  (...types: string[]): ArgumentReader<Value> =>
  (argument, what) => {
    const value = any(argument, what);
    return types.includes(jsonType(value)) ? value : wrongType(value, what, `of type ${types.join(' or ')}`);
  };

const number = ofType('number');
const sortable = (value: Value): Value => ofType('number', 'string')(value, 'what is compared');
const numbers: ArgumentReader<Value[]> = (argument, what) => array(argument, what).map((item) => number(item, what));

const typed =
  <T extends unknown[]>(
    readers: { [K in keyof T]: ArgumentReader<T[K]> },
    body: (...args: T) => Value,
  ): QueryFunction =>
  (args, what) => {
    if (args.length !== readers.length) refuse(`${what} is missing, or there are too many`);
    return body(...(readers.map((read, index) => read(args[index] ?? null, what)) as T));
  };

function extreme(values: Value[], direction: number, keyOf: Getter = (value) => value): Value {
  return sortedBy(values, (value) => sortable(keyOf(value)), direction > 0)[0] ?? null;
}

const rounded = (round: (value: number) => number): QueryFunction =>
  typed([number], (value) => (typeof value === 'number' ? BigInt(round(value)) : value));

const functions = new Map<string, QueryFunction>(
  Object.entries({
    abs: typed([number], (value) =>
      typeof value === 'bigint' ? (value < 0n ? -value : value) : Math.abs(Number(value)),
    ),
    avg: typed([numbers], (values) => (values.length > 0 ? Number(sum(0n, values)) / values.length : null)),
    ceil: rounded(Math.ceil),
    floor: rounded(Math.floor),
    contains: typed([ofType('array', 'string'), any], contains),
    starts_with: typed([string, string], (whole, part) => whole.startsWith(part)),
    ends_with: typed([string, string], (whole, part) => whole.endsWith(part)),
    join: typed([string, array], (separator, parts) =>
      parts.map((part) => text(part, 'what is joined')).join(separator),
    ),
    keys: typed([object], (value) => [...value.keys()]),
    values: typed([object], (value) => [...value.values()]),
    length: typed([ofType('string', 'array', 'object')], (value) => BigInt(iterate(value).length)),
    map: typed([expression, array], (read, values) => values.map(read)),
    max: typed([array], (values) => extreme(values, 1)),
    min: typed([array], (values) => extreme(values, -1)),
    max_by: typed([array, expression], (values, keyOf) => extreme(values, 1, keyOf)),
    min_by: typed([array, expression], (values, keyOf) => extreme(values, -1, keyOf)),
    merge: (args, what) => new Map(args.flatMap((argument) => [...object(argument, what)])),
    not_null: (args, what) => args.map((argument) => any(argument, what)).find((value) => value !== null) ?? null,
    reverse: typed([ofType('array', 'string')], (value) =>
      typeof value === 'string' ? reverseText(value) : iterate(value).toReversed(),
    ),
    sort: typed([array], (values) => values.map(sortable).sort(pyCompare)),
    sort_by: typed([array, expression], (values, keyOf) => sortedBy(values, (value) => sortable(keyOf(value)))),
    sum: typed([numbers], (values) => sum(0n, values)),
    to_array: typed([any], (value) => (isList(value) ? value : [value])),
    to_number: typed([any], (value) => {
      if (typeof value === 'string') return parseInteger(value) ?? floatOf(value) ?? null;
      return jsonType(value) === 'number' ? value : null;
    }),
    to_string: typed([any], (value) =>
      typeof value === 'string' ? value : dumpJson(value, { separators: [',', ':'] }),
    ),
    type: typed([any], (value) => (isDict(value) ? 'object' : jsonType(value))),
  } satisfies Record<string, QueryFunction>),
);

export function callQueryFunction(name: string, args: Argument[]): Value {
  const call = functions.get(name) ?? refuse(`JMESPath has no function ${name}()`);
  return call(args, `an argument of ${name}()`);
}
