import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { Deferred } from './deferred.ts';
import { formatString } from './format.ts';
import { itemsOf } from './iterate.ts';
import { isNumeric, type Numeric, parseNumber, toInteger } from './numbers.ts';
import { defaultValue, makeHash, reveal, Sensitive } from './objects.ts';
import { escapeRegexp, Regexp } from './regexp.ts';
import { kindOf, toText } from './text.ts';
import { Timespan, Timestamp, TimeValue } from './time.ts';
import { checkType } from './type-check.ts';
import { DataType } from './types.ts';
import { SemVer } from './versions.ts';

/** Undefined if the value cannot be converted. */
type Conversion = (value: Value, ...options: Value[]) => Value | undefined;

const radixPrefixes: Readonly<Record<string, string>> = { 2: '0b', 8: '0o', 10: '', 16: '0x' };

function readInteger(text: string, radix: Value): bigint | undefined {
  const [, sign, written] = /^([-+]?)\s*([\da-fx]+)$/.exec(text.toLowerCase()) ?? [];
  if (written === undefined) return undefined;
  const prefix = radix === defaultValue ? undefined : radixPrefixes[toText(radix)];
  const digits = prefix === undefined ? written.replace(/^0(?=\d)/, '0o') : prefix + written.replace(prefix, '');
  if (!/^(?:\d+|0b[01]+|0o[0-7]+|0x[\da-f]+)$/.test(digits) || (prefix === '' && /\D/.test(digits))) return undefined;
  return sign === '-' ? -BigInt(digits) : BigInt(digits);
}

function toNumeric(value: Value): Numeric | undefined {
  if (typeof value === 'boolean') return BigInt(value);
  if (value instanceof TimeValue) return value.milliseconds / 1000;
  if (typeof value === 'string') return parseNumber(value) ?? readInteger(value, defaultValue);
  return isNumeric(value) ? value : undefined;
}

const signed = (number: Numeric | undefined, absolute: Value | undefined) =>
  absolute === true && number !== undefined && number < 0 ? -number : number;

export function toHash(value: Value): Dict | undefined {
  if (isDict(value)) return value;
  if (!isList(value)) return undefined;
  const flat = value.every((item) => isList(item) && item.length === 2) ? value.flat() : value;
  if (flat.length % 2 === 1) return undefined;
  return makeHash(flat.flatMap((key, index) => (index % 2 === 0 ? [[key, flat[index + 1] ?? null] as const] : [])));
}

const toArray: Conversion = (value, wraps) => {
  if (wraps === true) return isList(value) ? value : [value];
  return value instanceof Uint8Array ? Array.from(value, BigInt) : itemsOf(value);
};

const booleanWords = new Map([
  ...['true', 'yes', 'y'].map((word) => [word, true] as const),
  ...['false', 'no', 'n'].map((word) => [word, false] as const),
]);

const unitSeconds = new Map<Value, number>(
  Object.entries({ days: 86_400, hours: 3600, minutes: 60, seconds: 1, milliseconds: 0.001 }),
);

const toTimespan: Conversion = (value, ...rest) => {
  const units = [...unitSeconds.keys()];
  const listed = rest.length > 0 ? [value, ...rest].map((count, index) => [units[index] ?? null, count]) : undefined;
  let seconds = 0;
  for (const [unit = null, count] of isDict(value) ? value : (listed ?? [['seconds', value]])) {
    seconds += (isNumeric(count) ? Number(count) : Number.NaN) * (unitSeconds.get(unit) ?? Number.NaN);
  }
  return Number.isNaN(seconds) ? undefined : new Timespan(seconds * 1000);
};

const isByte = (value: Value): boolean => typeof value === 'bigint' && value >= 0n && value < 256n;

export const isStrictBase64 = (text: string): boolean => Buffer.from(text, 'base64').toString('base64') === text;

const conversions: Readonly<Record<string, Conversion>> = {
  Integer(value, radix = defaultValue, absolute) {
    if (value instanceof TimeValue) return signed(toInteger(Math.floor(value.milliseconds / 1000)), absolute);
    if (radix !== defaultValue && !Object.hasOwn(radixPrefixes, toText(radix))) return undefined;
    const number = typeof value === 'string' ? readInteger(value, radix) : toNumeric(value);
    return number === undefined ? undefined : signed(toInteger(number), absolute);
  },
  Float(value, absolute) {
    const number = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : toNumeric(value);
    return signed(number === undefined ? undefined : Number(number), absolute);
  },
  Numeric: (value, absolute) => signed(toNumeric(value), absolute),
  String: (value, format) => formatString(value, format === defaultValue ? undefined : format),
  Boolean(value) {
    if (typeof value === 'string') return booleanWords.get(value.toLowerCase());
    return isNumeric(value) || typeof value === 'boolean' ? Number(value) !== 0 : undefined;
  },
  Array: toArray,
  Tuple: toArray,
  Hash: (value, option) => (option === undefined ? toHash(value) : undefined),
  Struct: toHash,
  Sensitive: (value) => new Sensitive(reveal(value)),
  Regexp: (value, escapes) =>
    typeof value === 'string' ? new Regexp(escapes ? escapeRegexp(value) : value) : undefined,
  Binary(value, format = '%B') {
    if (isList(value)) return value.every(isByte) ? Buffer.from(value.map(Number)) : undefined;
    if (typeof value !== 'string') return undefined;
    if (format === '%s' || format === '%r') return Buffer.from(value);
    const isValid = format === '%B' ? isStrictBase64(value) : /^[\w+/=\s-]*$/.test(value);
    return isValid ? Buffer.from(value, 'base64') : undefined;
  },
  Timestamp(value, format) {
    if (format !== undefined) return undefined;
    if (typeof value === 'string') return Timestamp.parse(value);
    return isNumeric(value) ? new Timestamp(Number(value) * 1000) : undefined;
  },
  Timespan: toTimespan,
  Type: (value) => (value instanceof DataType ? value : undefined),
  Deferred(first, second) {
    const [name, args = []] = isDict(first) ? [first.get('name'), first.get('arguments')] : [first, second];
    const isName = typeof name === 'string' && /^\$?[a-z][a-z\d_]*(::[a-z][a-z\d_]*)*$/.test(name);
    return isName && isList(args) ? new Deferred(name, args) : undefined;
  },
  SemVer: (...parts) =>
    new SemVer(parts.map((part, place) => `${['', '.', '.', '-', '+'][place]}${toText(part)}`).join('')),
};

/** `Type.new(...)`, which is also written `Type(...)`. */
export function construct(written: DataType, args: Value[]): Value {
  const type = written.resolved;
  const [value, ...options] = args;
  const [wrapped] = type.args;
  if (['Optional', 'NotUndef'].includes(type.name) && wrapped instanceof DataType) {
    return value === null ? checkType(type, value, `${type.name}.new`) : construct(wrapped, args);
  }
  if (type.name === 'Timestamp' && value === undefined) return new Timestamp(Date.now());
  const convert = conversions[['Enum', 'Pattern'].includes(type.name) ? 'String' : type.name];
  if (!convert) throw new DroverError(`Creation of new instance of type '${type.name}' is not supported`);
  const result = value === undefined ? undefined : convert(value, ...options);
  if (result !== undefined)
    return checkType(written, result, `Converted value from ${type.name}.new() has wrong type,`);
  throw new DroverError(`The given ${args.map(kindOf).join(', ') || 'nothing'} cannot be converted to ${type.name}`);
}
