import { DroverError } from '../utilities/diagnostic.ts';
import { instantOf, TimeDelta } from './datetime.ts';
import { codePoints, isBasicPlane, pyStr } from './text.ts';
import { DateTime, type Dict, isDict, isList, PyObject, Template, Tuple, typeName, type Value } from './value.ts';

export type Numeric = boolean | bigint | number;

export const isNumeric = (value: Value | undefined): value is Numeric =>
  typeof value === 'bigint' || typeof value === 'number' || typeof value === 'boolean';

export function isTruthy(value: Value | undefined): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'number' ? value !== 0 : Boolean(value);
  if (isDict(value)) return value.size > 0;
  if (value instanceof TimeDelta) return value.micros !== 0n;
  if (value instanceof PyObject) return value.toBoolean?.() ?? true;
  return value.length > 0;
}

/** NaN when the two have no order. JavaScript compares a bigint with a number exactly. */
const order = <T extends Numeric | string>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : a <= b ? 0 : Number.NaN);

const areComparableTimes = (a: DateTime, b: DateTime): boolean =>
  a.typeName === b.typeName && (a.offsetMinutes === null) === (b.offsetMinutes === null);

const areSameSequenceType = (a: Value[], b: Value[]): boolean => a instanceof Tuple === b instanceof Tuple;

export const isHashable = (value: Value): boolean =>
  value instanceof Tuple ? value.every(isHashable) : !isList(value) && !isDict(value);

/** The key under which `dict` holds, or would hold, `key`: `1`, `1.0` and `True` are one key, as are equal tuples. */
export function storedKey(dict: Dict, key: Value): Value {
  if (typeof key === 'string' || key === null || dict.has(key)) return key;
  if (!isHashable(key)) throw new DroverError(`unhashable type: '${typeName(key)}'`);
  if (isNumeric(key)) {
    const number = Number(key);
    const spellings = Number.isInteger(number) ? [BigInt(key), number, number === 1] : [];
    return spellings.find((spelling) => dict.has(spelling) && order(spelling, key) === 0) ?? key;
  }
  for (const held of dict.keys()) if (pyEquals(key, held)) return held;
  return key;
}

function dictsAreEqual(a: Dict, b: Dict): boolean {
  if (a.size !== b.size) return false;
  for (const [key, entry] of a) {
    const other = b.get(storedKey(b, key));
    if (other === undefined || !pyEquals(entry, other)) return false;
  }
  return true;
}

export function pyEquals(a: Value, b: Value): boolean {
  if (typeof a === 'string' && typeof b === 'string') return a === b;
  if (isNumeric(a) && isNumeric(b)) return order(a, b) === 0;
  if (a instanceof Template) return pyEquals(a.source, b);
  if (b instanceof Template) return pyEquals(a, b.source);
  if (a instanceof PyObject && a.equals) return a.equals(b);
  if (b instanceof PyObject && b.equals) return b.equals(a);
  if (isList(a) && isList(b)) {
    return (
      a.length === b.length && areSameSequenceType(a, b) && a.every((item, index) => pyEquals(item, b[index] ?? null))
    );
  }
  if (isDict(a) && isDict(b)) return dictsAreEqual(a, b);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b) === 0;
  if (a instanceof DateTime && b instanceof DateTime) return areComparableTimes(a, b) && instantOf(a) === instantOf(b);
  return a instanceof TimeDelta && b instanceof TimeDelta ? a.micros === b.micros : a === b;
}

export const compareText = (a: string, b: string): number =>
  isBasicPlane(a) && isBasicPlane(b) ? order(a, b) : Buffer.compare(Buffer.from(a), Buffer.from(b));

function compareSequences(a: Value[], b: Value[], operator: string): number {
  for (const [index, item] of a.entries()) {
    const other = b[index];
    if (other === undefined) break;
    if (!pyEquals(item, other)) return pyCompare(item, other, operator);
  }
  return order(a.length, b.length);
}

/** Negative, zero or positive; NaN if a NaN takes part. `operator` is for the message when there is no order. */
export function pyCompare(a: Value, b: Value, operator = '<'): number {
  if (isNumeric(a) && isNumeric(b)) return order(a, b);
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  if (isList(a) && isList(b) && areSameSequenceType(a, b)) return compareSequences(a, b, operator);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (a instanceof DateTime && b instanceof DateTime && areComparableTimes(a, b))
    return order(instantOf(a), instantOf(b));
  if (a instanceof TimeDelta && b instanceof TimeDelta) return order(a.micros, b.micros);
  const forward = a instanceof PyObject ? a.compare?.(b) : undefined;
  if (forward !== undefined) return forward;
  const backward = b instanceof PyObject ? b.compare?.(a) : undefined;
  if (backward !== undefined) return -backward;
  throw new DroverError(`'${operator}' not supported between instances of '${typeName(a)}' and '${typeName(b)}'`);
}

export function isIterable(value: Value): boolean {
  if (value instanceof PyObject) return value.toItems !== undefined;
  return typeof value === 'string' || (typeof value === 'object' && value !== null);
}

/** What Python's `for` would visit. A list is returned itself, so do not change the result. */
export function iterate(value: Value): Value[] {
  if (isList(value)) return value;
  if (typeof value === 'string') return codePoints(value);
  if (isDict(value)) return [...value.keys()];
  if (value instanceof Uint8Array) return Array.from(value, BigInt);
  if (value instanceof PyObject && value.toItems) return value.toItems();
  throw new DroverError(`'${typeName(value)}' object is not iterable`);
}

/** Python's `item in container`. */
export function contains(container: Value, item: Value): boolean {
  if (typeof container === 'string') {
    if (typeof item === 'string') return container.includes(item);
    pyStr(item); // An undefined value has the better message.
    throw new DroverError(`'in <string>' requires string as left operand, not ${typeName(item)}`);
  }
  if (isDict(container)) return container.has(storedKey(container, item));
  if (container instanceof Uint8Array && item instanceof Uint8Array)
    return Buffer.from(container).includes(Buffer.from(item));
  if (!isIterable(container)) throw new DroverError(`argument of type '${typeName(container)}' is not iterable`);
  return iterate(container).some((held) => pyEquals(held, item));
}
