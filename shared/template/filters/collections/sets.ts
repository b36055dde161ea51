import { isHashable, isTruthy } from '../../../values/compare.ts';
import type { Value } from '../../../values/value.ts';
import { distinct, sifted, unshared } from '../../../values/value-set.ts';
import type { Filter } from '../../plugin.ts';
import { IntegerSet } from '../integer-set.ts';
import { anything, define, defined, items, nullable, refuse, required } from '../signature.ts';
import { attributeGetter, foldCase } from './attribute.ts';

const areIntegers = (values: Value[]): values is bigint[] => values.every((value) => typeof value === 'bigint');

const setFilter = (
  method: 'union' | 'intersection' | 'difference' | 'symmetricDifference',
  inOrder: (a: Value[], b: Value[]) => Value[],
): Filter =>
  define(items, { b: required(items) }, (a, { b }) =>
    areIntegers(a) && areIntegers(b) ? new IntegerSet(a)[method](new IntegerSet(b)).values() : inOrder(a, b),
  );

export const setFilters: Record<string, Filter> = {
  union: setFilter('union', (a, b) => distinct([...a, ...b])),
  intersect: setFilter('intersection', (a, b) => sifted(a, b, true)),
  difference: setFilter('difference', (a, b) => sifted(a, b, false)),
  symmetric_difference: setFilter('symmetricDifference', unshared),
  unique: define(
    items,
    { case_sensitive: nullable(anything), attribute: nullable(anything) },
    (input, args, context) => {
      const read = attributeGetter(context, args.attribute);
      const keyOf = (item: Value) => foldCase(defined(read(item)), isTruthy(args.case_sensitive));
      if (input.every((item) => isHashable(read(item)))) return distinct(input, keyOf);
      if (args.case_sensitive === false || isTruthy(args.attribute)) {
        refuse('lists and dictionaries cannot be compared with "attribute" or "case_sensitive=false"');
      }
      return distinct(input);
    },
  ),
};
