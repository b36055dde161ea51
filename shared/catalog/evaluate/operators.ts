import { DroverError } from '../../utilities/diagnostic.ts';
import { compareText } from '../../values/compare.ts';
import { checkResultSize } from '../../values/text.ts';
import { type Dict, isDict, isList, PyObject, type Value } from '../../values/value.ts';
import { toHash } from '../values/convert.ts';
import { checkRange, floorDivide, isNumeric, type Numeric, order, parseNumber } from '../values/numbers.ts';
import {
  asList,
  defaultValue,
  entryOf,
  foldCase,
  isEqual,
  makeHash,
  rubyIdentityOf,
  without,
  withoutKeys,
} from '../values/objects.ts';
import { asRegexp, Regexp } from '../values/regexp.ts';
import { kindOf } from '../values/text.ts';
import { Timespan, Timestamp, TimeValue } from '../values/time.ts';
import { isAssignable, isInstance } from '../values/type-check.ts';
import { DataType } from '../values/types.ts';

/** Receives what a regular expression matched, for `$0`, `$1` and so on. */
interface MatchHolder {
  captures: readonly Value[] | undefined;
}

const notApplicable = (operator: string, left: Value, right: Value) =>
  new DroverError(`Operator '${operator}' is not applicable to ${kindOf(left)} and ${kindOf(right)}`, {
    remedy: 'Check the values, and convert one if need be, as in Integer($text).',
  });

export function toNumber(value: Value): Numeric {
  const number = typeof value === 'string' ? parseNumber(value) : value;
  if (isNumeric(number)) return number;
  throw new DroverError(`The ${kindOf(value)} value cannot be converted to Numeric`, {
    remedy: 'Arithmetic needs numbers. Join strings by interpolation: "${a}${b}".',
  });
}

const shift = (value: bigint, places: bigint): bigint => value << (places > 64n ? 65n : places);

const integerOperators: Readonly<Record<string, (left: bigint, right: bigint) => bigint>> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': floorDivide,
  '%': (left, right) => left - right * floorDivide(left, right),
  '<<': shift,
  '>>': (left, right) => shift(left, -right),
};

const floatOperators: Readonly<Record<string, (left: number, right: number) => number>> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
};

function calculate(operator: string, left: Numeric, right: Numeric): Numeric {
  if ('/%'.includes(operator) && Number(right) === 0) throw new DroverError('Division by 0');
  const result =
    typeof left === 'bigint' && typeof right === 'bigint'
      ? integerOperators[operator]?.(left, right)
      : floatOperators[operator]?.(Number(left), Number(right));
  if (result === undefined) throw notApplicable(operator, left, right);
  return checkRange(result);
}

function combineList(operator: string, left: Value[], right: Value): Value | undefined {
  const others = isDict(right) ? [...right] : asList(right);
  checkResultSize(left.length + others.length, 10_000_000);
  if (operator === '<<') return [...left, right];
  if (operator === '+') return [...left, ...others];
  return operator === '-' ? without(left, others, rubyIdentityOf) : undefined;
}

function combineHash(operator: string, left: Dict, right: Value): Value | undefined {
  if (operator === '-') return withoutKeys(left, isDict(right) ? [...right.keys()] : asList(right));
  const added = operator === '+' && toHash(right);
  return added ? makeHash(added, left) : undefined;
}

function shiftTime(operator: string, left: TimeValue, right: Value): Value | undefined {
  if (!'+-'.includes(operator) || !(right instanceof TimeValue || isNumeric(right))) return undefined;
  const sign = Number(`${operator}1`);
  const milliseconds = left.milliseconds + sign * (isNumeric(right) ? Number(right) * 1000 : right.milliseconds);
  // Two times have a difference, but no sum.
  const times = Number(left instanceof Timestamp) + sign * Number(right instanceof Timestamp);
  if (times === 0) return new Timespan(milliseconds);
  return times === 1 ? new Timestamp(milliseconds) : undefined;
}

function arithmetic(operator: string, left: Value, right: Value): Value {
  if (isNumeric(left) || typeof left === 'string') return calculate(operator, toNumber(left), toNumber(right));
  let result: Value | undefined;
  if (isList(left)) result = combineList(operator, left, right);
  else if (isDict(left)) result = combineHash(operator, left, right);
  else if (left instanceof TimeValue) result = shiftTime(operator, left, right);
  if (result === undefined) throw notApplicable(operator, left, right);
  return result;
}

/** Negative, zero or positive. */
export function compare(left: Value, right: Value, ignoresCase: boolean): number {
  if (isNumeric(left) && isNumeric(right)) return order(left, right);
  if (typeof left === 'string' && typeof right === 'string') {
    return ignoresCase ? compareText(foldCase(left), foldCase(right)) : compareText(left, right);
  }
  const result = left instanceof PyObject ? left.compare?.(right) : undefined;
  if (result !== undefined) return Math.sign(result);
  throw new DroverError(`Comparison of ${kindOf(left)} with ${kindOf(right)} is not possible`, {
    remedy: 'Compare two numbers or two strings. Use versioncmp for versions, or Integer($text).',
  });
}

function isBefore(left: Value, right: Value, orEqual: boolean): boolean {
  if (left instanceof DataType && right instanceof DataType) {
    return isAssignable(right, left) && (orEqual || !isAssignable(left, right));
  }
  return compare(left, right, true) < (orEqual ? 1 : 0);
}

const areEqual = (left: Value, right: Value): boolean =>
  left instanceof DataType && right instanceof DataType
    ? isAssignable(left, right) && isAssignable(right, left)
    : isEqual(left, right);

function capture(pattern: Regexp, value: Value, holder: MatchHolder): boolean {
  const captures = typeof value === 'string' ? pattern.captures(value) : undefined;
  if (captures) holder.captures = captures;
  return captures !== undefined;
}

function matches(value: Value, pattern: Value, holder: MatchHolder): boolean {
  if (pattern instanceof DataType) return isInstance(pattern, value);
  if (typeof pattern !== 'string' && !(pattern instanceof Regexp)) throw notApplicable('=~', value, pattern);
  if (typeof value === 'string') return capture(asRegexp(pattern), value, holder);
  throw new DroverError(`Left match operand must result in a String value. Got ${kindOf(value)}`, {
    remedy: 'Put the value in a string: "${value}" =~ /.../.',
  });
}

/** Whether an option of a `case` or a selector fits. */
export function fitsOption(value: Value, option: Value, holder: MatchHolder): boolean {
  if (option === defaultValue) return true;
  if (option instanceof Regexp) return capture(option, value, holder);
  if (option instanceof DataType) return isInstance(option, value);
  if (isList(option)) {
    if (!isList(value) || value.length !== option.length) return false;
    return option.every((part, index) => fitsOption(value[index] ?? null, part, holder));
  }
  if (!isDict(option)) return isEqual(value, option);
  return isDict(value) && [...option].every(([key, part]) => fitsOption(entryOf(value, key) ?? null, part, holder));
}

function isIn(needle: Value, haystack: Value, holder: MatchHolder): boolean {
  if (typeof haystack === 'string') {
    if (needle instanceof Regexp) return capture(needle, haystack, holder);
    return typeof needle === 'string' && haystack.toLowerCase().includes(needle.toLowerCase());
  }
  if (isDict(haystack) && typeof needle === 'string' && haystack.has(needle)) return true;
  const items = isDict(haystack) ? [...haystack.keys()] : isList(haystack) ? haystack : [];
  if (needle instanceof Regexp) return items.some((item) => capture(needle, item, holder));
  return items.some((item) => (needle instanceof DataType ? isInstance(needle, item) : isEqual(item, needle)));
}

/** Every binary operator but `and` and `or`. */
export function operate(operator: string, left: Value, right: Value, holder: MatchHolder): Value {
  switch (operator) {
    case '==':
    case '!=':
      return areEqual(left, right) === (operator === '==');
    case '=~':
    case '!~':
      return matches(left, right, holder) === (operator === '=~');
    case '<':
    case '<=':
      return isBefore(left, right, operator === '<=');
    case '>':
    case '>=':
      return isBefore(right, left, operator === '>=');
    case 'in':
      return isIn(left, right, holder);
    default:
      return arithmetic(operator, left, right);
  }
}
