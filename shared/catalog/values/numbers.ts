import { DroverError } from '../../utilities/diagnostic.ts';
import { formatFloat } from '../../values/text.ts';
import type { Value } from '../../values/value.ts';

export type Numeric = bigint | number;

export const isNumeric = (value: Value | undefined): value is Numeric =>
  typeof value === 'bigint' || typeof value === 'number';

export const order = <Key>(left: Key, right: Key): number => (left < right ? -1 : left > right ? 1 : 0);

/** Reads decimal, octal, hexadecimal and floating-point numbers, with a sign. */
export function parseNumber(text: string): Numeric | undefined {
  const [, sign, digits = ''] = /^([-+]?)[ \t]*(.*)$/s.exec(text.trim()) ?? [];
  let size: Numeric;
  if (/^(?:0[xX][\da-fA-F]+|0[0-7]*|[1-9]\d*)$/.test(digits)) size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  else if (/^\d+(?=[.eE])(?:\.\d+)?(?:[eE]-?\d+)?$/.test(digits)) size = Number(digits);
  else return undefined;
  if (size === Infinity) return undefined;
  return sign === '-' ? -size : size;
}

export const floatText = (value: number): string =>
  (Number.isInteger(value) && Math.abs(value) >= 1e15 ? value.toExponential() : formatFloat(value)).replace(
    /^(-?\d)e/,
    '$1.0e',
  );

/** Puppet's integers have 64 bits, and its floats are finite. */
export function checkRange<Result extends Numeric>(value: Result): Result {
  if (typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : Number.isFinite(value)) return value;
  throw new DroverError('The result is outside the range of Puppet numbers', {
    remedy: 'Keep integers within 64 bits.',
  });
}

/** Drops the fraction. */
export const toInteger = (value: Numeric): bigint =>
  checkRange(typeof value === 'bigint' ? value : BigInt(Math.trunc(checkRange(value))));

/** Division that rounds down, not towards zero. */
export const floorDivide = (left: bigint, right: bigint): bigint =>
  left / right - (left % right !== 0n && left < 0n !== right < 0n ? 1n : 0n);
