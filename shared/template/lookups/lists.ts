import { isTruthy, iterate } from '../../values/compare.ts';
import { toDict } from '../../values/plain.ts';
import { pyRepr, pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, typeName, type Value } from '../../values/value.ts';
import { randomFor } from '../filters/chance.ts';
import { product, zipLongest } from '../filters/collections/lists.ts';
import { defined, refuse, text } from '../filters/signature.ts';
import type { Lookup } from '../plugin.ts';
import { checkListLength } from '../runtime/objects.ts';
import { toggle } from './options.ts';

const flattenOnce = (items: Value[]): Value[] => items.flatMap((item) => (isList(item) ? [...item] : [item]));

/** Each combination is flattened as it grows, so earlier lists lose more levels than later ones. */
function nested(terms: Value[]): Value[] {
  const [first, ...others] = terms.map(iterate);
  if (!first) refuse('with_nested requires at least one element in the nested list');
  let rows = first;
  for (const items of others) {
    checkListLength(rows.length * items.length);
    rows = rows.flatMap((row) => items.map((item) => flattenOnce([row, item])));
  }
  return rows.map((row) => flattenOnce(iterate(row)));
}

function cartesian(terms: Value[]): Value[] {
  if (terms.length === 0) refuse('with_cartesian requires at least one element in each list');
  return product(terms.map((term) => (isList(term) ? term : [term]))).map(flattenOnce);
}

function together(terms: Value[]): Value[] {
  if (terms.length === 0) refuse('with_together requires at least one element in each list');
  return zipLongest(terms.map(iterate)).map(flattenOnce);
}

/** A list ends at its first "None" or "null". */
function flattened(terms: Value[]): Value[] {
  const end = terms.findIndex((term) => term === 'None' || term === 'null');
  return (end < 0 ? terms : terms.slice(0, end)).flatMap((term) => (isList(term) ? flattened(term) : [term]));
}

const isSkipped = (value: Dict): boolean => isTruthy(value.get('skipped'));

/** Splits the list at `path` off a copy of `holder`. Undefined if it is missing and may be. */
function detach(holder: Dict, [key = '', ...deeper]: string[], skipMissing: boolean): [Dict, Value[]] | undefined {
  const inner = holder.get(key);
  if (inner === undefined)
    return skipMissing ? undefined : refuse(`could not find '${key}' key in iterated item '${pyStr(holder)}'`);
  const rest = new Map(holder);
  if (deeper.length === 0) {
    rest.delete(key);
    return isList(inner) ? [rest, inner] : refuse(`the key ${key} should point to a list, got '${pyStr(inner)}'`);
  }
  if (!isDict(inner))
    return skipMissing ? undefined : refuse(`the key ${key} should point to a dictionary, got '${pyStr(inner)}'`);
  const found = detach(inner, deeper, skipMissing);
  return found && [rest.set(key, found[0]), found[1]];
}

function subelements(terms: Value[]): Value[] {
  const [holders = null, path = null, flags = new Map()] = terms;
  if (terms.length > 3 || !(isList(holders) || isDict(holders)) || !isDict(flags)) {
    refuse('subelements lookup expects a list or dict, a key, and optionally a dict with skip_missing');
  }
  if (isDict(holders) && isSkipped(holders)) return [];
  const keys = text(path, 'the second term').split('.');
  const skipMissing = toggle(flags.get('skip_missing') ?? false, 'skip_missing');
  return [...holders.values()].flatMap((holder) => {
    if (!isDict(holder)) refuse(`subelements lookup expects a dictionary, got '${pyStr(holder)}'`);
    const [rest, items = []] = (isSkipped(holder) ? undefined : detach(holder, keys, skipMissing)) ?? [];
    return items.map((item) => [rest ?? null, item]);
  });
}

function dictItems(term: Value): Value[] {
  if (!isDict(term))
    refuse(`the 'dict' lookup plugin expects a dictionary, got ${pyRepr(defined(term))} of type ${typeName(term)}`);
  return Array.from(term, ([key, value]) => toDict({ key }).set('value', value));
}

export const listLookups: Record<string, Lookup> = {
  list: (terms) => terms,
  items: flattenOnce,
  indexed_items: (terms) => flattenOnce(terms).map((item, index) => [BigInt(index), item]),
  dict: (terms) => terms.flatMap(dictItems),
  nested,
  together,
  subelements,
  random_choice: (terms, _, context) => (terms.length > 0 ? [randomFor(undefined, context).choice(terms)] : []),
};

export const communityListLookups: Record<string, Lookup> = { cartesian, flattened };
