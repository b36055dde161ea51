import { pyCompare, pyEquals } from '../../../values/compare.ts';
import { tuple, type Value } from '../../../values/value.ts';
import type { Filter } from '../../plugin.ts';
import { Group } from '../../runtime/objects.ts';
import { Undefined } from '../../undefined.ts';
import { anything, define, defined, dict, flag, items, nullable, oneOf, optional, required } from '../signature.ts';
import { attributeGetter, foldCase, type Getter } from './attribute.ts';

/** Stable also when reversed, as Python's `sorted`. */
export function sortedBy<T>(values: readonly T[], keyOf: (value: T) => Value, reverse = false): T[] {
  return values
    .map((value) => ({ value, key: keyOf(value) }))
    .sort((a, b) => (reverse ? pyCompare(b.key, a.key) : pyCompare(a.key, b.key)))
    .map(({ value }) => value);
}

const caseSensitive = optional(flag, false);

const extreme = (name: 'min' | 'max', direction: number): Filter =>
  define(items, { case_sensitive: caseSensitive, attribute: nullable(anything) }, (input, args, context) => {
    if (input.length === 0) return new Undefined(`There is no ${name} item: the sequence is empty`);
    const read = attributeGetter(context, args.attribute);
    const keyOf: Getter = (item) => foldCase(read(item), args.case_sensitive);
    return input.reduce((best, item) => (pyCompare(keyOf(item), keyOf(best)) * direction > 0 ? item : best));
  });

export const orderingFilters: Record<string, Filter> = {
  min: extreme('min', -1),
  max: extreme('max', 1),
  sort: define(
    items,
    { reverse: optional(flag, false), case_sensitive: caseSensitive, attribute: nullable(anything) },
    (input, { reverse, case_sensitive, attribute }, context) => {
      const names = typeof attribute === 'string' ? attribute.split(',') : [attribute];
      const getters = names.map((name) => attributeGetter(context, name));
      return sortedBy(input, (item) => getters.map((read) => foldCase(read(item), case_sensitive)), reverse);
    },
  ),
  dictsort: define(
    dict,
    { case_sensitive: caseSensitive, by: optional(oneOf('key', 'value'), 'key'), reverse: optional(flag, false) },
    (input, args) =>
      sortedBy(
        [...input],
        ([key, value]) => foldCase(args.by === 'key' ? key : value, args.case_sensitive),
        args.reverse,
      ).map((pair) => tuple(pair.map(defined))),
  ),
  groupby: define(
    items,
    { attribute: required(anything), default: nullable(anything), case_sensitive: caseSensitive },
    (input, args, context) => {
      const read = attributeGetter(context, args.attribute, args.default);
      const keyOf: Getter = (item) => foldCase(read(item), args.case_sensitive);
      const groups: [grouper: Value, members: Value[]][] = [];
      for (const item of sortedBy(input, keyOf)) {
        const last = groups.at(-1);
        if (last && pyEquals(foldCase(last[0], args.case_sensitive), keyOf(item))) last[1].push(item);
        else groups.push([read(item), [item]]);
      }
      return groups.map((group) => Group.from(group));
    },
  ),
};
