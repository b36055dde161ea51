import { iterate } from '../../../values/compare.ts';
import { reverseText } from '../../../values/strings.ts';
import { pyStr, textLength } from '../../../values/text.ts';
import { isDict, isList, tuple, type Value } from '../../../values/value.ts';
import type { Filter } from '../../plugin.ts';
import { Undefined } from '../../undefined.ts';
import {
  anything,
  checkSize,
  define,
  defined,
  flag,
  integer,
  items,
  nullable,
  optional,
  printed,
  refuse,
  required,
  rest,
  size,
} from '../signature.ts';
import { attributeGetter } from './attribute.ts';

const length = define(anything, {}, (input) => {
  if (typeof input === 'string') return BigInt(textLength(input));
  return BigInt(isDict(input) ? input.size : iterate(input).length);
});

const itemAt = (name: string, index: number): Filter =>
  define(iterate, {}, (input) =>
    input.length > 0 ? (input.at(index) ?? null) : new Undefined(`There is no ${name} item: the sequence is empty`),
  );

export function flatten(values: Value[], levels = Infinity, skipNulls = true): Value[] {
  return values.flatMap((value) => {
    if (skipNulls && (value === null || value === 'None' || value === 'null')) return [];
    return isList(value) && levels >= 1 ? flatten(value, levels - 1, skipNulls) : [defined(value)];
  });
}

function batch(values: Value[], count: number, filler: Value | undefined): Value[][] {
  const batches: Value[][] = [];
  for (const value of values) {
    const last = batches.at(-1);
    if (last && last.length !== count) last.push(value);
    else batches.push([value]);
  }
  const last = batches.at(-1);
  while (last && filler !== undefined && last.length < count) last.push(filler);
  return count === 0 && last ? [[], ...batches] : batches;
}

function slice(values: Value[], count: number, filler: Value | undefined): Value[][] {
  if (count === 0) refuse('the number of slices must not be zero');
  const longer = values.length % count;
  const startOf = (index: number) => index * Math.floor(values.length / count) + Math.min(index, longer);
  return Array.from({ length: count }, (_, index) => [
    ...values.slice(startOf(index), startOf(index + 1)),
    ...(filler !== undefined && index >= longer ? [filler] : []),
  ]);
}

function zip(lists: Value[][], rows: number, filler: Value = null): Value[][] {
  return Array.from({ length: rows }, (_, row) =>
    tuple(lists.map((values) => (row < values.length ? (values[row] ?? null) : filler))),
  );
}

export function product(lists: Value[][]): Value[][] {
  checkSize(
    lists.reduce((count, values) => count * values.length, lists.length),
    'the size of the product',
  );
  const extend = (rows: Value[][], values: Value[]) => rows.flatMap((row) => values.map((value) => [...row, value]));
  return lists.reduce(extend, [[]]).map(tuple);
}

/** The ways to pick `count` values. When order matters they are permutations, else combinations. */
function picks(values: Value[], count: number, orderMatters: boolean): Value[] {
  if (count < 0) refuse('"r" must not be negative');
  if (count > values.length) return [];
  let total = count;
  const factors = orderMatters ? count : Math.min(count, values.length - count);
  for (let step = 0; step < factors; step++) total *= (values.length - step) / (orderMatters ? 1 : step + 1);
  checkSize(total, 'the size of the result');
  const rows: Value[] = [];
  const chosen = new Set<number>();
  const pickFrom = (first: number): void => {
    if (chosen.size === count) {
      rows.push(tuple(Array.from(chosen, (index) => values[index] ?? null)));
      return;
    }
    const last = values.length - (orderMatters ? 1 : count - chosen.size);
    for (let index = first; index <= last; index++) {
      if (chosen.has(index)) continue;
      chosen.add(index);
      pickFrom(orderMatters ? 0 : index + 1);
      chosen.delete(index);
    }
  };
  pickFrom(0);
  return rows;
}

/** The shortest or the longest length. */
const extremeLength = (lists: Value[][], choose: (a: number, b: number) => number): number =>
  lists.map((values) => values.length).reduce((a, b) => choose(a, b));

export const zipLongest = (lists: Value[][], filler?: Value): Value[][] =>
  zip(lists, extremeLength(lists, Math.max), filler);

export const listFilters: Record<string, Filter> = {
  length,
  count: length,
  first: itemAt('first', 0),
  last: itemAt('last', -1),
  list: define(items, {}, (input) => input),
  reverse: define(anything, {}, (input) => (typeof input === 'string' ? reverseText(input) : items(input).reverse())),
  join: define(items, { d: optional(printed, ''), attribute: nullable(anything) }, (input, args, context) =>
    input.map(attributeGetter(context, args.attribute)).map(pyStr).join(args.d),
  ),
  flatten: define(items, { levels: nullable(integer), skip_nulls: optional(flag, true) }, (input, args) =>
    flatten(input, args.levels, args.skip_nulls),
  ),
  batch: define(items, { linecount: required(size), fill_with: nullable(anything) }, (input, args) =>
    batch(input, args.linecount, args.fill_with),
  ),
  slice: define(items, { slices: required(size), fill_with: nullable(anything) }, (input, args) =>
    slice(input, args.slices, args.fill_with),
  ),
  zip: define(items, { others: rest, strict: optional(flag, false) }, (input, { others, strict }) => {
    const lists = [input, ...others.map(items)];
    if (strict && lists.some((values) => values.length !== input.length)) refuse('the lists differ in length');
    return zip(lists, extremeLength(lists, Math.min));
  }),
  zip_longest: define(items, { others: rest, fillvalue: nullable(anything) }, (input, { others, fillvalue }) =>
    zipLongest([input, ...others.map(items)], fillvalue),
  ),
  product: define(items, { others: rest, repeat: optional(size, 1) }, (input, { others, repeat }) => {
    if (repeat < 0) refuse('"repeat" must not be negative');
    return product(Array.from({ length: repeat }, () => [input, ...others.map(items)]).flat());
  }),
  permutations: define(items, { r: nullable(integer) }, (input, { r }) => picks(input, r ?? input.length, true)),
  combinations: define(items, { r: required(integer) }, (input, { r }) => picks(input, r, false)),
};
