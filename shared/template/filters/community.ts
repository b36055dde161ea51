import { crc32 } from 'node:zlib';
import { compareVersions } from '../../utilities/version.ts';
import { isTruthy, storedKey } from '../../values/compare.ts';
import { mergeDicts } from '../../values/merge.ts';
import { compilePattern } from '../../values/regex.ts';
import { type Dict, isList, type Value } from '../../values/value.ts';
import { distinct, sifted, unshared } from '../../values/value-set.ts';
import type { Filter } from '../plugin.ts';
import { randomFor } from './chance.ts';
import { dictOf, fieldOf, keyedBy, mergeParameters } from './collections/dicts.ts';
import { sortedBy } from './collections/ordering.ts';
import { jsonQuery } from './json-query.ts';
import { sum } from './numbers.ts';
import {
  anything,
  type Bound,
  define,
  dict,
  flag,
  inCollection,
  items,
  list,
  nullable,
  oneOf,
  optional,
  real,
  refuse,
  required,
  rest,
  text,
} from './signature.ts';

function counter(values: Value[]): Dict {
  const counts = new Map<Value, bigint>();
  for (const value of values) {
    const key = storedKey(counts, value);
    counts.set(key, (counts.get(key) ?? 0n) + 1n);
  }
  return counts;
}

function mergeListsBy(terms: Value[], { recursive, list_merge }: Bound<typeof mergeParameters>): Value[] {
  const index = text(terms.at(-1) ?? null, 'the last argument');
  const lists = terms
    .slice(0, -1)
    .map((term) => list(term, 'each argument before the key'))
    .flatMap((term) => (term.every(isList) ? term : [term]));
  if (lists.length < 2) return lists[0] ?? [];
  const merged = lists.reduceRight((high, low) => {
    const byKey = new Map<Value, Dict>();
    for (const item of low.concat(high)) {
      const record = dict(item, 'each item');
      if (!record.has(index)) continue;
      const key = storedKey(byKey, fieldOf(record, index));
      byKey.set(key, mergeDicts(byKey.get(key) ?? new Map(), record, { recursive, listMerge: list_merge }));
    }
    return [...byKey.values()];
  });
  return sortedBy(merged, (record) => fieldOf(record, index));
}

const listsFilter = (combine: (a: Value[], b: Value[]) => Value[]): Filter =>
  define(list, { others: rest, flatten: optional(flag, false) }, (input, { others, flatten }) => {
    const lists = (flatten ? [input, ...others].flat() : [input, ...others]).map((term) => list(term, 'each argument'));
    return lists.length > 0 ? lists.reduce(combine) : [];
  });

const randomMac = define(text, { seed: nullable(anything) }, (input, { seed }, context) => {
  if (!/^[\da-f]{2}(?::[\da-f]{2}){0,4}$/i.test(input))
    refuse(`'${input}' is not the start of a MAC address, like 52:54:00`);
  const tail = randomFor(seed, context)
    .range(2n ** 36n, 2n ** 40n)
    .toString(16);
  return (input.toLowerCase() + tail.replace(/../g, ':$&')).slice(0, 17);
});

const matchingParameters = {
  target: required(anything),
  matching_parameter: optional(oneOf('equal', 'starts_with', 'ends_with', 'regex'), 'equal'),
};

function keyMatcher({ target, matching_parameter: how }: Bound<typeof matchingParameters>): (key: string) => boolean {
  const targets = [target].flat().map((each) => text(each, 'each target'));
  if (!isTruthy(target) || (how === 'regex' && targets.length > 1))
    refuse('"target" must be one pattern, or one or more keys');
  const matchers = {
    equal: (key: string, wanted: string) => key === wanted,
    starts_with: (key: string, wanted: string) => key.startsWith(wanted),
    ends_with: (key: string, wanted: string) => key.endsWith(wanted),
    regex: (key: string, wanted: string) => compilePattern(wanted).match(key) !== undefined,
  };
  return (key) => targets.some((wanted) => matchers[how](key, wanted));
}

const keysFilter = (keep: boolean): Filter =>
  define(list, matchingParameters, (input, args) => {
    const matches = keyMatcher(args);
    return input.map(
      (item) => new Map([...dict(item, 'each item')].filter(([key]) => matches(text(key, 'each key')) === keep)),
    );
  });

const day = 86_400_000;
const calendarParameters = { year: optional(real, 365), month: optional(real, 30) };

function millisecondsIn(unit: string, { year, month }: Bound<typeof calendarParameters>): number {
  const units: [RegExp, number][] = [
    [/^(ms|msec|msecond|millisec|millisecond)s?$/, 1],
    [/^(s|secs?|seconds?)$/, 1000],
    [/^(m|mins?|minutes?)$/, 60_000],
    [/^(h|hour)s?$/, 3_600_000],
    [/^(d|day)s?$/, day],
    [/^(w|week)s?$/, 7 * day],
    [/^(mo|month)s?$/, month * day],
    [/^(y|year)s?$/, year * day],
  ];
  return units.find(([names]) => names.test(unit))?.[1] ?? refuse(`'${unit}' is not a unit of time`);
}

const durationIn = (unit: string): Filter =>
  define(text, calendarParameters, (input, calendar) => {
    const amounts = (input.match(/\S+/g) ?? []).map((part) => {
      const [, amount, written = ''] = /^(-?\d+)(\w+)/.exec(part) ?? refuse(`'${part}' is not a duration like 90m`);
      return Number(amount) * millisecondsIn(written, calendar);
    });
    return Number((Number(sum(0n, amounts)) / millisecondsIn(unit, calendar)).toFixed(12));
  });

const timeUnits = ['milliseconds', 'seconds', 'minutes', 'hours', 'days', 'weeks', 'months', 'years'];

function pairOf(item: Value): [Value, Value] {
  const [key, value, ...more] = items(item);
  return key === undefined || value === undefined || more.length > 0
    ? refuse('each item must be a pair')
    : [key, value];
}

export const communityFilters = inCollection<Filter>(
  'community.general',
  {
    json_query: jsonQuery,
    random_mac: randomMac,
    counter: define((input, what) => items(typeof input === 'string' ? input : list(input, what)), {}, counter),
    crc32: define(text, {}, (input) => crc32(input).toString(16)),
    dict: define(anything, {}, (input) => dictOf(input instanceof Map ? input : items(input).map(pairOf))),
    dict_kv: define(anything, { key: required(anything) }, (value, { key }) => dictOf([[key, value]])),
    groupby_as_dict: define(list, { attribute: required(anything) }, (input, { attribute }) =>
      keyedBy(input, attribute, false),
    ),
    keep_keys: keysFilter(true),
    remove_keys: keysFilter(false),
    lists_mergeby: define(anything, { others: rest, ...mergeParameters }, (input, args) =>
      mergeListsBy([input, ...args.others], args),
    ),
    lists_union: listsFilter((a, b) => distinct([...a, ...b])),
    lists_intersect: listsFilter((a, b) => sifted(a, b, true)),
    lists_difference: listsFilter((a, b) => sifted(a, b, false)),
    lists_symmetric_difference: listsFilter(unshared),
    unicode_normalize: define(text, { form: optional(oneOf('NFC', 'NFD', 'NFKC', 'NFKD'), 'NFC') }, (input, { form }) =>
      input.normalize(form),
    ),
    version_sort: define(items, { reverse: optional(flag, false) }, (input, { reverse }) =>
      input
        .map((item) => text(item, 'each version'))
        .sort((a, b) => (reverse ? compareVersions(b, a) : compareVersions(a, b))),
    ),
    ...Object.fromEntries(timeUnits.map((unit) => [`to_${unit}`, durationIn(unit)])),
  },
  ['json_query', 'random_mac'],
);
