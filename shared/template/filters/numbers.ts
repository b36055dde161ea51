import { isNumeric } from '../../values/compare.ts';
import { fixedNotation } from '../../values/decimal.ts';
import { isList, PyObject, typeName, type Value } from '../../values/value.ts';
import type { Filter } from '../plugin.ts';
import { attributeGetter } from './collections/attribute.ts';
import {
  anything,
  bigInteger,
  define,
  defined,
  integer,
  items,
  nullable,
  numeric,
  oneOf,
  optional,
  orNone,
  type Reader,
  real,
  refuse,
  required,
  size,
} from './signature.ts';

const digits = '\\d+(?:_\\d+)*';
const floatForm = new RegExp(`^[-+]?(?:${digits}(?:\\.(?:${digits})?)?|\\.${digits})(?:e[-+]?${digits})?$`, 'i');
const prefixBases: Readonly<Record<string, number>> = { '0b': 2, '0o': 8, '0x': 16 };
const maxDigits = 4300;

/** Every script's digits lie in runs of ten, from zero up. */
function digitValue(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(code - before - 1))) before++;
  return String(before % 10);
}

/** Python reads the digits of any script, such as full-width ones. */
const numeral = (text: string): string =>
  (/[^\0-\x7f]/.test(text) ? text.replace(/\p{Nd}/gu, digitValue) : text).trim();

/** Python's `float(value)`; undefined where that fails. */
export function floatOf(value: Value): number | undefined {
  if (isNumeric(value)) return Number(value);
  if (typeof value !== 'string') return undefined;
  const written = numeral(value);
  if (/^[-+]?inf(inity)?$/i.test(written)) return written.startsWith('-') ? -Infinity : Infinity;
  if (/^[-+]?nan$/i.test(written)) return Number.NaN;
  return floatForm.test(written) ? Number(written.replaceAll('_', '')) : undefined;
}

/** Python's `int(text, base)`; undefined where that fails. */
export function parseInteger(text: string, base = 10): bigint | undefined {
  const [, sign, unsigned = ''] = /^([-+]?)(.*)$/s.exec(numeral(text).toLowerCase()) ?? [];
  const prefixBase = prefixBases[unsigned.slice(0, 2)];
  const radix = base || (prefixBase ?? 10);
  const body = prefixBase === radix ? unsigned.slice(2).replace(/^_/, '') : unsigned;
  if (radix < 2 || radix > 36 || body.length > maxDigits || !/^[\da-z]+(?:_[\da-z]+)*$/.test(body)) return undefined;
  const values = Array.from(body.replaceAll('_', ''), (digit) => Number.parseInt(digit, radix));
  if (values.some(Number.isNaN)) return undefined;
  const magnitude = values.reduce((total, digit) => total * BigInt(radix) + BigInt(digit), 0n);
  return sign === '-' ? -magnitude : magnitude;
}

/** An integer, or text that spells one. */
export const wholeNumber: Reader<bigint> = (value, what) =>
  (typeof value === 'string' ? parseInteger(value) : undefined) ?? bigInteger(value, what);

export const wholeCount: Reader<number> = (value, what) => size(wholeNumber(value, what), what);

const numberFor = (input: Value): Value => (input instanceof PyObject ? (input.asNumber ?? input) : input);

function integerOf(value: Value, base: number): bigint | undefined {
  if (typeof value === 'bigint') return value;
  if (value === Infinity || value === -Infinity) refuse('infinity is not an integer');
  const exact = typeof value === 'string' ? parseInteger(value, base) : undefined;
  const float = floatOf(value);
  return exact ?? (float !== undefined && Number.isFinite(float) ? BigInt(Math.trunc(float)) : undefined);
}

/** `excess` says that the true value lies a little further from zero. */
function roundInteger(value: bigint, places: number, excess = false): bigint {
  if (places >= 0) return value;
  if (value < 0n) return -roundInteger(-value, places, excess);
  const unit = 10n ** BigInt(Math.min(-places, maxDigits));
  const twiceLeft = (value % unit) * 2n;
  const up = twiceLeft > unit || (twiceLeft === unit && (excess || (value / unit) % 2n === 1n));
  return (value / unit + BigInt(up)) * unit;
}

/** Python's `round`: by the float's exact value, with ties going to the even digit. */
export function roundFloat(value: number, places: number): number {
  if (!Number.isFinite(value) || value === 0 || places > 323) return value;
  const size = Math.abs(value);
  const rounded =
    places >= 0 ? fixedNotation(size, places) : roundInteger(BigInt(Math.trunc(size)), places, size % 1 > 0);
  return Math.sign(value) * Number(rounded);
}

function roundToward(value: bigint | number, places: number, method: 'ceil' | 'floor'): number {
  if (typeof value === 'bigint' && places >= 0) return Number(value);
  const scale = Number(`1e${places}`);
  return finite(Math[method](Number(value) * scale) + 0) / scale;
}

const finite = (result: number): number => (Number.isFinite(result) ? result : refuse('math domain error'));
const positive = (value: number): number => (value > 0 ? value : refuse('math domain error'));

/** Floats are added with Neumaier's correction, as in Python 3.12. */
function sumNumbers(values: (bigint | number)[]): bigint | number {
  let total: bigint | number = 0n;
  let lost = 0;
  for (const value of values) {
    if (typeof total === 'bigint' && typeof value === 'bigint') total += value;
    else if (typeof total === 'bigint' || typeof value === 'bigint') total = Number(total) + Number(value);
    else {
      const next: number = total + value;
      lost += Math.abs(total) >= Math.abs(value) ? total - next + value : value - next + total;
      total = next;
    }
  }
  return typeof total === 'number' && Number.isFinite(lost) ? total + lost : total;
}

export function sum(start: Value, values: Value[]): Value {
  if (values.length === 0 && typeof start !== 'string') return start;
  if (!isList(start)) return sumNumbers([start, ...values].map((value) => numeric(value, 'each item')));
  if (values.some((value) => typeName(defined(value)) !== typeName(start))) refuse('only lists can be added to a list');
  return [start, ...values].flat();
}

export const numberFilters: Record<string, Filter> = {
  int: define(
    anything,
    { default: optional(anything, 0n), base: optional(integer, 10) },
    (input, args) => integerOf(numberFor(input), args.base) ?? args.default,
  ),
  float: define(
    anything,
    { default: optional(anything, 0) },
    (input, args) => floatOf(numberFor(input)) ?? args.default,
  ),
  abs: define(numeric, {}, (input) => (typeof input === 'number' ? Math.abs(input) : input < 0n ? -input : input)),
  round: define(
    numeric,
    { precision: optional(orNone(integer), 0), method: optional(oneOf('common', 'ceil', 'floor'), 'common') },
    (input, { precision, method }) => {
      if (method !== 'common') return roundToward(input, precision ?? refuse('"precision" must be an integer'), method);
      if (precision === undefined) return typeof input === 'bigint' ? input : BigInt(roundFloat(finite(input), 0));
      return typeof input === 'bigint' ? roundInteger(input, precision) : roundFloat(input, precision);
    },
  ),
  sum: define(items, { attribute: nullable(anything), start: optional(anything, 0n) }, (input, args, context) =>
    sum(args.start, input.map(attributeGetter(context, args.attribute))),
  ),
  log: define(real, { base: optional(real, Math.E) }, (x, { base }) =>
    base === 10 ? Math.log10(positive(x)) : finite(Math.log(positive(x)) / Math.log(positive(base))),
  ),
  pow: define(real, { y: required(real) }, (x, { y }) => finite(x ** y)),
  root: define(real, { base: optional(real, 2) }, (x, { base }) =>
    finite(base === 2 ? Math.sqrt(x) : x ** finite(1 / base)),
  ),
};
