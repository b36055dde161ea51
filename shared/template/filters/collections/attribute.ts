import type { Value } from '../../../values/value.ts';
import type { CallContext } from '../../plugin.ts';
import { Undefined } from '../../undefined.ts';

export type Getter = (item: Value) => Value;

function pathOf(attribute: Value | undefined): Value[] {
  if (attribute === undefined || attribute === null) return [];
  if (typeof attribute !== 'string') return [attribute];
  return attribute.split('.').map((part) => (/^\d+$/.test(part) ? BigInt(part) : part));
}

/** Reads `a.b.0` from an item. With no attribute it gives the item itself. */
export function attributeGetter(context: CallContext, attribute: Value | undefined, fallback?: Value): Getter {
  const path = pathOf(attribute);
  return (item) => {
    let current = item;
    for (const key of path) {
      if (!(current instanceof Undefined)) current = context.getItem(current, key);
      if (fallback !== undefined && current instanceof Undefined) current = fallback;
    }
    return current;
  };
}

export const foldCase = (value: Value, caseSensitive: boolean): Value =>
  !caseSensitive && typeof value === 'string' ? value.toLowerCase() : value;
