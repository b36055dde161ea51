import { textOfLines } from './lines.ts';
import { type Dict, PyObject, type Value } from './value.ts';

/** A float that must stay one when it is whole, such as a file's `mtime`. */
export class Float {
  constructor(readonly value: number) {}
}

/** JavaScript literals as modules write them. Whole numbers become ints; undefined fields are left out. */
export type Plain = Value | Float | readonly Plain[] | PlainObject;
export type PlainObject = { readonly [key: string]: Plain | undefined };

export function toValue(plain: Plain): Value {
  if (typeof plain === 'number') return Number.isInteger(plain) ? BigInt(plain) : plain;
  if (plain === null || typeof plain !== 'object') return plain;
  if (plain instanceof Map || plain instanceof Uint8Array || plain instanceof PyObject) return plain;
  if (plain instanceof Float) return plain.value;
  if (!Array.isArray(plain)) return toDict(plain as PlainObject);
  return textOfLines(plain) === undefined ? plain.map(toValue) : plain;
}

export function toDict(fields: PlainObject): Dict {
  const dict: Dict = new Map();
  for (const key of Object.keys(fields)) {
    const field = fields[key];
    if (field !== undefined) dict.set(key, toValue(field));
  }
  return dict;
}
