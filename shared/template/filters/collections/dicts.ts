import { isTruthy, pyEquals, storedKey } from '../../../values/compare.ts';
import { listMerges, type MergeOptions, mergeDicts } from '../../../values/merge.ts';
import { pyRepr } from '../../../values/text.ts';
import { type Dict, isDict, isList, tuple, typeName, type Value } from '../../../values/value.ts';
import type { Filter } from '../../plugin.ts';
import { findMember } from '../../runtime/access.ts';
import { Undefined } from '../../undefined.ts';
import {
  anything,
  define,
  defined,
  dict,
  flag,
  list,
  nullable,
  oneOf,
  optional,
  refuse,
  required,
  rest,
  text,
} from '../signature.ts';
import { flatten } from './lists.ts';

/** Builds a dict as Python does: equal keys are one key, and lists cannot be keys. */
export function dictOf(pairs: Iterable<readonly [Value, Value]>): Dict {
  const result: Dict = new Map();
  for (const [key, value] of pairs) result.set(storedKey(result, defined(key)), value);
  return result;
}

export function fieldOf(item: Value, key: Value): Value {
  const record = dict(item, 'each item');
  const value = record.get(storedKey(record, key));
  return value === undefined ? refuse(`an item has no key ${pyRepr(key)}`) : defined(value);
}

/** The records by the value of one of their keys. */
export function keyedBy(records: Value[], key: Value, allowDuplicates: boolean): Dict {
  const result = dictOf(records.map((record) => [fieldOf(record, key), record]));
  if (!allowDuplicates && result.size < records.length) refuse(`two items have the same value for ${pyRepr(key)}`);
  return result;
}

/** What lies deeper is not read, so it may stay undefined or be replaced. */
function withDefinedEntries(value: Value): Value {
  if (isDict(value)) for (const entry of value.values()) defined(entry);
  return value;
}

function subelementsOf(element: Value, path: Value[], skipMissing: boolean): Value[] {
  let current = element;
  for (const key of path) {
    const record = dict(current, `what holds the key ${pyRepr(key)}`);
    if (skipMissing && !record.has(key)) return [];
    current = fieldOf(record, key);
  }
  return list(current, `the value of ${pyRepr(path.at(-1) ?? null)}`);
}

/** The shortcuts show in results: in the order of keys, and as aliases in YAML. */
function combineTwo(low: Dict, high: Dict, options: MergeOptions): Dict {
  if (low === high || pyEquals(low, high)) return new Map(high);
  return high.size === 0 ? low : mergeDicts(low, high, options);
}

export const mergeParameters = {
  recursive: optional(flag, false),
  list_merge: optional(oneOf(...listMerges), 'replace'),
};

const pairNames = { key_name: optional(anything, 'key'), value_name: optional(anything, 'value') };
const records = (value: Value, what: string): Value[] => (isDict(value) ? [...value.values()] : list(value, what));

export const dictFilters: Record<string, Filter> = {
  attr: define(anything, { name: required(text) }, (input, { name }) => {
    const member = findMember(input, name);
    return member === undefined
      ? new Undefined(`object of type '${typeName(input)}' has no attribute '${name}'`)
      : member;
  }),
  items: define(dict, {}, (input) => Array.from(input, (pair) => tuple(pair.map(defined)))),
  dict2items: define(dict, pairNames, (input, names) =>
    Array.from(input, ([key, value]) =>
      new Map<Value, Value>().set(names.key_name, key).set(names.value_name, defined(value)),
    ),
  ),
  items2dict: define(list, pairNames, (input, names) =>
    dictOf(input.map((item) => [fieldOf(item, names.key_name), fieldOf(item, names.value_name)])),
  ),
  combine: define(anything, { others: rest, ...mergeParameters }, (input, { others, recursive, list_merge }) => {
    const layers = flatten([input, ...others], 1).map(withDefinedEntries);
    if (layers.length === 0) return new Map();
    return layers.reduceRight((high, low) =>
      combineTwo(dict(low, 'each argument'), dict(high, 'each argument'), { recursive, listMerge: list_merge }),
    );
  }),
  extract: define(anything, { container: required(anything), morekeys: nullable(anything) }, (input, args, context) =>
    [input, ...[args.morekeys ?? []].flat()].reduce(
      (target: Value, key) => (target instanceof Undefined ? target : context.getItem(target, key)),
      args.container,
    ),
  ),
  rekey_on_member: define(
    records,
    { key: required(anything), duplicates: optional(oneOf('error', 'overwrite'), 'error') },
    (input, { key, duplicates }) => keyedBy(input, key, duplicates === 'overwrite'),
  ),
  subelements: define(
    records,
    { subelements: required(anything), skip_missing: optional(isTruthy, false) },
    (input, { subelements, skip_missing }) => {
      const path = isList(subelements) ? subelements : text(subelements, '"subelements"').split('.');
      return input.flatMap((element) =>
        subelementsOf(element, path, skip_missing).map((item) => tuple([element, item])),
      );
    },
  ),
};
