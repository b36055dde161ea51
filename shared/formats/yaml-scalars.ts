import { ParseError } from '../utilities/diagnostic.ts';
import { DateTime, type Value } from '../values/value.ts';

// YAML 1.1 as PyYAML reads it. Unlike the standard, `y` and `n` stay text, and a float needs its dot and exponent sign.

const words = new Map<string, boolean | null>([
  ['', null],
  ['~', null],
]);
const meanings = { null: null, yes: true, true: true, on: true, no: false, false: false, off: false };
for (const [word, value] of Object.entries(meanings)) {
  for (const spelling of [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])
    words.set(spelling, value);
}

const integerForm = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const floatForm =
  /^(?:(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const timestampForm =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?)?$/;

const notA = (kind: string, text: string) =>
  new ParseError(`"${text}" is not a valid ${kind}`, { remedy: 'Correct it, or put it in quotes if it is text.' });

const unsigned = (text: string): string => text.replace(/^[-+]|_/g, '');

function readInteger(text: string): bigint {
  const digits = unsigned(text);
  if (!integerForm.test(text) || /^0[bx]$/.test(digits)) throw notA('integer', text);
  const size = digits
    .replace(/^0(?=\d)/, '0o')
    .split(':')
    .reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  return text.startsWith('-') ? -size : size;
}

function readFloat(text: string): number {
  const digits = unsigned(text).toLowerCase();
  if (digits === '.nan') return Number.NaN;
  const size = digits === '.inf' ? Infinity : digits.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  if (Number.isNaN(size) || digits === '') throw notA('float', text);
  return text.startsWith('-') ? -size : size;
}

function readTimestamp(text: string): DateTime {
  const match = timestampForm.exec(text);
  if (!match) throw notA('date', text);
  const [, year, month, day, hour, minute = '00', second = '00', fraction = '', zone, sign, zoneHours, zoneMinutes] =
    match;
  const pad = (field = '') => field.padStart(2, '0');
  const iso = `${year}-${pad(month)}-${pad(day)}T${pad(hour)}:${minute}:${second}.000Z`;
  const date = new Date(iso);
  if (date.toJSON() !== iso || year === '0000') throw notA('date', text);
  const micros = BigInt(date.getTime()) * 1000n + BigInt(fraction.padEnd(6, '0').slice(0, 6));
  const offset = Number(zoneHours ?? 0) * 60 + Number(zoneMinutes ?? 0);
  return new DateTime(hour ? 'datetime' : 'date', micros, zone ? (sign === '-' ? 0 - offset : offset) : null);
}

/** What an unquoted scalar means. */
export function readPlainScalar(text: string): Value {
  const word = text.length <= 5 ? words.get(text) : undefined;
  if (word !== undefined) return word;
  if (text.charAt(0) > '9') return text;
  if (integerForm.test(text)) return readInteger(text);
  if (floatForm.test(text)) return readFloat(text);
  const timestamp = timestampForm.exec(text);
  return timestamp && (timestamp[4] || text.length === 10) ? readTimestamp(text) : text;
}

function readBoolean(text: string): boolean {
  const value = words.get(text.toLowerCase());
  if (typeof value !== 'boolean') throw notA('boolean', text);
  return value;
}

export const taggedScalarReaders: ReadonlyMap<string, (text: string) => Value> = new Map(
  Object.entries({
    '!!str': (text: string) => text,
    '!!python/unicode': (text: string) => text,
    '!!null': () => null,
    '!!bool': readBoolean,
    '!!int': readInteger,
    '!!float': readFloat,
    '!!timestamp': readTimestamp,
    '!!binary': (text: string) => Buffer.from(text, 'base64'),
    '!': readPlainScalar,
    '!unsafe': readPlainScalar,
  }),
);
