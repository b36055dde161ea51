import { DroverError } from '../../utilities/diagnostic.ts';
import { characterOf, type FormatSpec, formatInteger, formatReal, formatText } from '../../values/format-spec.ts';
import { checkResultSize } from '../../values/text.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { isNumeric, parseNumber } from './numbers.ts';
import { Regexp } from './regexp.ts';
import {
  capitalize,
  capitalizeSegments,
  downcase,
  inspect,
  kindOf,
  quoted,
  rubyText,
  toSource,
  toText,
} from './text.ts';
import { Reference } from './types.ts';

function readSpec(flags: string, width: string, precision: string | undefined, type: string): FormatSpec {
  checkResultSize(Math.max(Number(width), Number(precision ?? 0)));
  const takesZeros = precision === undefined ? !'spc'.includes(type) : 'eEfgG'.includes(type);
  const padsWithZeros = flags.includes('0') && !flags.includes('-') && takesZeros;
  return {
    fill: padsWithZeros ? '0' : ' ',
    align: flags.includes('-') ? '<' : padsWithZeros ? '=' : '>',
    sign: flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '-',
    alternate: flags.includes('#'),
    width: Number(width),
    grouping: '',
    precision: precision === undefined ? undefined : Number(precision),
    type: type === 'B' ? 'b' : type,
  };
}

/** Ruby rounds what reads as a half, such as 2.55, to the even side, whichever side its binary value lies on. */
function halfToEven(value: number, { type, precision = 6 }: FormatSpec): number {
  const [mantissa = '', exponent] = Math.abs(value).toExponential(14).split('e');
  const digits = mantissa.replace(/\.|0+$/g, '');
  const wholeDigits = Number(exponent) + 1;
  const kept = type === 'f' ? wholeDigits + precision : 'eE'.includes(type) ? precision + 1 : precision || 1;
  if (kept < 1 || digits.length !== kept + 1 || !digits.endsWith('5')) return value;
  const head = Number(digits.slice(0, kept));
  return Math.sign(value) * Number(`${head + (head % 2)}e${wholeDigits - kept}`);
}

function formatNumber(value: Value, spec: FormatSpec): string {
  const isReal = 'eEfgG'.includes(spec.type);
  // Only a whole number may be written in octal.
  const number = typeof value === 'string' ? parseNumber(isReal ? value.replace(/^0+(?=\d)/, '') : value) : value;
  if (!isNumeric(number)) throw new DroverError(`The format %${spec.type} needs a number, got ${kindOf(value)}`);
  if (isReal) return formatReal(typeof number === 'number' ? halfToEven(number, spec) : Number(number), spec);
  const whole = typeof number === 'bigint' ? number : BigInt(Math.trunc(number));
  if (spec.type === 'c') return formatText(characterOf(whole), spec);
  if (whole < 0n && 'xXob'.includes(spec.type) && spec.sign === '-') {
    throw new DroverError(`The format %${spec.type} is not supported for a negative number`, {
      remedy: `Use %+${spec.type}.`,
    });
  }
  return formatInteger(whole, { ...spec, alternate: spec.alternate && whole !== 0n }).replace('0o', '0');
}

/** Ruby's `%f` keeps every digit of an integer, also of one that a float cannot hold. */
function formatWhole(value: bigint, spec: FormatSpec): string {
  const fraction = spec.precision === 0 ? '' : `.${'0'.repeat(spec.precision ?? 6)}`;
  const { width, align } = spec;
  const wholeWidth = align === '<' ? 0 : width - fraction.length;
  return (formatInteger(value, { ...spec, precision: undefined, width: wholeWidth }) + fraction).padEnd(width);
}

const numberFormats = 'diuxXobBeEfgGc';

/** Ruby's `sprintf`. */
export function sprintf(format: string, args: readonly Value[]): string {
  let used = 0;
  const next = (place?: string, name?: string): Value => {
    const [first] = args;
    const value = name ? (isDict(first) ? first.get(name) : undefined) : args[place ? Number(place) - 1 : used++];
    if (value === undefined)
      throw new DroverError(name ? `key<${name}> not found` : 'too few arguments for the format');
    return value;
  };
  const directive = /%(?:(\d+)\$|<(\w+)>)?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(?:\{(\w+)\}|(?:<(\w+)>)?(.?))/gs;
  return format.replace(directive, (whole, place, early, flags, width, precision, braced, late, type = 's') => {
    if (whole === '%%') return '%';
    const [size, digits] = [width, precision].map((part) => (part === '*' ? toText(next()) : part));
    const spec = readSpec(size.startsWith('-') ? `${flags}-` : flags, size.replace('-', ''), digits, type);
    if (!type || !`sp${numberFormats}`.includes(type)) throw new DroverError(`malformed format string - ${whole}`);
    const value = next(place, early ?? braced ?? late);
    if (type === 'f' && typeof value === 'bigint') return formatWhole(value, spec);
    if (type === 'p') return formatText(inspect(value), spec);
    return type === 's' || (type === 'c' && typeof value === 'string')
      ? formatText(value instanceof Reference ? value.ref : rubyText(value), spec)
      : formatNumber(value, spec);
  });
}

const stringFormats: Readonly<Record<string, (text: string, alternate: boolean) => string>> = {
  s: (text) => text,
  p: quoted,
  c: capitalize,
  C: capitalizeSegments,
  u: (text) => text.toUpperCase(),
  d: downcase,
  t: (text) => text.trim(),
};

const booleanWords: Readonly<Record<string, string[]>> = {
  t: ['false', 'true'],
  T: ['False', 'True'],
  y: ['no', 'yes'],
  Y: ['No', 'Yes'],
};

function plainString(value: Value): string {
  if (typeof value === 'number') return sprintf('%f', [value]);
  if (value instanceof Regexp) return value.source;
  return isList(value) || isDict(value) ? toSource(value) : toText(value);
}

function textFor(value: Value, { type, alternate }: FormatSpec): string | undefined {
  if (typeof value === 'string') {
    const text = stringFormats[type]?.(value, alternate);
    return text !== undefined && alternate && !'sp'.includes(type) ? quoted(text) : text;
  }
  if (value instanceof Uint8Array && type === 's') return Buffer.from(value).toString();
  const word = typeof value === 'boolean' ? booleanWords[type]?.[Number(value)] : undefined;
  if (word) return alternate ? word.charAt(0) : word;
  if (alternate) return undefined;
  if (type === 'p' || (type === 'a' && isList(value)) || (type === 'h' && isDict(value))) return toSource(value);
  if (type !== 's') return undefined;
  return typeof value === 'number' ? toText(value) : plainString(value);
}

/** `String(value, format)`. */
export function formatString(value: Value, format: Value | undefined): string {
  if (format === undefined) return plainString(value);
  const [, flags = '', width = '', precision, type] =
    (typeof format === 'string' && /^%([-+ #0]*)(\d*)(?:\.(\d+))?([a-zA-Z])$/.exec(format)) || [];
  if (type !== undefined) {
    const spec = readSpec(flags, width, precision, type);
    const number = typeof value === 'boolean' ? BigInt(value) : value;
    if (isNumeric(number) && numberFormats.includes(type)) return formatNumber(number, spec);
    const text = textFor(value, spec);
    if (text !== undefined) return formatText(text, spec);
  }
  throw new DroverError(`The format ${toSource(format)} is not supported for a value of type ${kindOf(value)}`, {
    remedy: "Use one simple format such as '%05d', or sprintf and join.",
  });
}
