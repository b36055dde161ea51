import { pyEquals } from './compare.ts';
import { instantOf } from './datetime.ts';
import { DateTime, isDict, isList, sourceText, type Value } from './value.ts';

/** Equal values have the same fingerprint, and others seldom do. */
function fingerprint(value: Value): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' && !Number.isInteger(value)) return String(value);
  if (typeof value !== 'object') return String(BigInt(value));
  if (isList(value)) return value.map(fingerprint).join();
  if (isDict(value)) return Array.from(value, fingerprint).sort().join();
  return value instanceof DateTime ? String(instantOf(value)) : (sourceText(value) ?? '');
}

/** A set under Python's `==`, which also holds lists and dicts. */
export class ValueSet {
  private readonly buckets = new Map<string, Value[]>();

  constructor(values: Iterable<Value> = []) {
    for (const value of values) this.add(value);
  }

  has(value: Value): boolean {
    return this.buckets.get(fingerprint(value))?.some((held) => pyEquals(held, value)) ?? false;
  }

  /** False if it was there already. */
  add(value: Value): boolean {
    const key = fingerprint(value);
    const bucket = this.buckets.get(key) ?? [];
    if (bucket.some((held) => pyEquals(held, value))) return false;
    bucket.push(value);
    this.buckets.set(key, bucket);
    return true;
  }
}

export function distinct(values: readonly Value[], keyOf = (value: Value) => value): Value[] {
  const seen = new ValueSet();
  return values.filter((value) => seen.add(keyOf(value)));
}

/** The values that `others` holds too, or those that it does not hold. */
export function sifted(values: readonly Value[], others: readonly Value[], shared: boolean): Value[] {
  const set = new ValueSet(others);
  return distinct(values.filter((value) => set.has(value) === shared));
}

export const unshared = (a: Value[], b: Value[]): Value[] => [...sifted(a, b, false), ...sifted(b, a, false)];
