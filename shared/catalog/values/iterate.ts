import { DroverError } from '../../utilities/diagnostic.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { compileLimits } from '../limits.ts';
import { PuppetObject } from './objects.ts';
import { kindOf } from './text.ts';
import { DataType } from './types.ts';

/** From `first` to `last`, both included. */
export function integerRange(first: bigint, last: bigint): bigint[] {
  if (last - first >= compileLimits.rangeSize) {
    throw new DroverError(`A range may hold at most ${compileLimits.rangeSize} values`);
  }
  return Array.from({ length: Number(last - first) + 1 }, (_, index) => first + BigInt(index));
}

/** What `reverse_each`, `step` and `tree_each` give without a block. It can be iterated over once, and no more. */
export class PuppetIterator extends PuppetObject {
  readonly typeName = 'Iterator';

  constructor(private items: Value[] | undefined) {
    super();
  }

  take(): Value[] {
    const { items } = this;
    this.items = undefined;
    return items ?? this.refuse('This Iterator is used up');
  }

  toText(): string {
    return this.refuse('Use of an Iterator is not supported here');
  }

  override equals(other: Value): boolean {
    return other === this;
  }

  private refuse(cause: string): never {
    throw new DroverError(cause, { remedy: 'Make an array of it first: Array($iterator).' });
  }
}

/** How to get what iteration yields. Undefined if the value is not iterable. */
export function iterationOf(value: Value): (() => Value[]) | undefined {
  if (isList(value)) return () => value;
  if (value instanceof PuppetIterator) return () => value.take();
  if (isDict(value) || typeof value === 'string') return () => [...value];
  if (typeof value === 'bigint' && value >= 0n) return () => integerRange(0n, value - 1n);
  if (!(value instanceof DataType)) return undefined;
  const { name, args, range } = value.resolved;
  if (name === 'Enum') return () => args.filter((arg) => typeof arg === 'string');
  const { from, to } = range;
  const isRange = name === 'Integer' && typeof from === 'bigint' && typeof to === 'bigint';
  return isRange ? () => integerRange(from, to) : undefined;
}

/** What iteration yields. A hash yields its pairs. */
export function itemsOf(value: Value): Value[] {
  const items = iterationOf(value);
  if (items) return items();
  throw new DroverError(`Iteration expects an Iterable value, got ${kindOf(value)}`, {
    remedy: 'Give an array or a hash. Array($value, true) wraps a single value.',
  });
}
