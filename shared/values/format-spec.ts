import { DroverError } from '../utilities/diagnostic.ts';
import { isNumeric } from './compare.ts';
import { strftime } from './datetime.ts';
import { exponentNotation, fixedNotation, generalNotation } from './decimal.ts';
import { checkResultSize, formatFloat, padText, pyStr, sliceText } from './text.ts';
import { DateTime, typeName, type Value } from './value.ts';

/** Python's format specification, which `%` conversions also map onto. */
export interface FormatSpec {
  readonly fill: string;
  readonly align: string | undefined;
  readonly sign: string;
  readonly alternate: boolean;
  readonly width: number;
  readonly grouping: string;
  readonly precision: number | undefined;
  readonly type: string;
}

const maxPrecision = 10_000;

const radixes: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };

function group(digits: string, separator: string, size: number): string {
  const head = digits.length % size || size;
  const rest = digits.slice(head).match(new RegExp(`.{${size}}`, 'g')) ?? [];
  return [digits.slice(0, head), ...rest].join(separator);
}

function layOutNumber(isNegative: boolean, prefix: string, body: string, spec: FormatSpec): string {
  const lead = (isNegative ? '-' : spec.sign === '-' ? '' : spec.sign) + prefix;
  let text = body;
  if (spec.grouping && !/^(inf|nan)/i.test(body)) {
    const isDecimal = radixes[spec.type] === undefined;
    if (!isDecimal && spec.grouping === ',') throw new DroverError(`Cannot specify ',' with '${spec.type}'.`);
    const size = isDecimal ? 3 : 4;
    const digits = isDecimal ? (/^\d*/.exec(body)?.[0] ?? '') : body;
    const tail = body.slice(digits.length);
    const room = spec.align === '=' && spec.fill === '0' ? spec.width - lead.length - tail.length : 0;
    const padded = padText(digits, room - Math.floor((room - 1) / (size + 1)), '>', '0');
    text = group(padded, spec.grouping, size) + tail;
  }
  if (spec.align === '=') return lead + padText(text, spec.width - lead.length, '>', spec.fill);
  return padText(lead + text, spec.width, spec.align ?? '>', spec.fill);
}

export function formatInteger(value: bigint, spec: FormatSpec): string {
  const radix = radixes[spec.type];
  const digits = padText((value < 0n ? -value : value).toString(radix), spec.precision ?? 0, '>', '0');
  const prefix = spec.alternate && radix ? `0${spec.type}` : '';
  return layOutNumber(value < 0n, prefix, spec.type === 'X' ? digits.toUpperCase() : digits, spec);
}

function realDigits(size: number, spec: FormatSpec): string {
  const { type, precision, alternate } = spec;
  if (type === '%') return `${realDigits(size * 100, { ...spec, type: 'f' })}%`;
  if (!Number.isFinite(size) || (type === '' && precision === undefined)) return formatFloat(size);
  const digits = (precision ?? 6) || 1;
  if (type === '') return generalNotation(size, digits, alternate, digits - 1).replace(/^\d+$/, '$&.0');
  if ('fF'.includes(type)) return fixedNotation(size, precision ?? 6);
  return 'eE'.includes(type) ? exponentNotation(size, precision ?? 6) : generalNotation(size, digits, alternate);
}

export function formatReal(value: number, spec: FormatSpec): string {
  checkResultSize(spec.precision ?? 0, maxPrecision);
  const digits = realDigits(Math.abs(value), spec);
  const body = spec.alternate ? digits.replace(/^\d+(?=e|%|$)/, '$&.') : digits;
  return layOutNumber(value < 0 || Object.is(value, -0), '', /[EFG]/.test(spec.type) ? body.toUpperCase() : body, spec);
}

export const formatText = (text: string, spec: FormatSpec): string =>
  padText(sliceText(text, 0, spec.precision), spec.width, spec.align ?? '<', spec.fill);

export function characterOf(code: bigint): string {
  if (code < 0n || code > 0x10ffffn) throw new DroverError('%c arg not in range(0x110000)');
  return String.fromCodePoint(Number(code));
}

const specSyntax = /^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d+)?([,_])?(?:\.(\d+))?(.)?$/su;

function parseSpec(text: string, value: Value): FormatSpec {
  const parts = specSyntax.exec(text);
  if (!parts) throw new DroverError(`Invalid format specifier '${text}' for object of type '${typeName(value)}'`);
  const [, fill, align, sign = '', alternate, zero, width = '0', grouping = '', precision, type = ''] = parts;
  return {
    fill: fill ?? zero ?? ' ',
    align: align ?? (zero && isNumeric(value) ? '=' : undefined),
    sign,
    alternate: alternate !== undefined,
    width: Number(width),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type,
  };
}

/** Python's `format(value, text)`. */
export function formatValue(value: Value, text: string): string {
  if (text === '') return pyStr(value);
  if (value instanceof DateTime) return strftime(value, text);
  if (typeof value !== 'string' && !isNumeric(value)) {
    pyStr(value); // An undefined value has the better message.
    throw new DroverError(`unsupported format string passed to ${typeName(value)}.__format__`);
  }
  const spec = parseSpec(text, value);
  if (typeof value === 'string') {
    if (spec.sign || spec.alternate || spec.grouping || spec.align === '=') {
      throw new DroverError(`Invalid format specifier '${text}' for object of type 'str'`);
    }
    if (spec.type === '' || spec.type === 's') return formatText(value, spec);
  } else if (typeof value !== 'number' && /^[bcdnoxX]?$/.test(spec.type)) {
    if (spec.precision !== undefined) throw new DroverError('Precision not allowed in integer format specifier');
    if (spec.type !== 'c') return formatInteger(BigInt(value), spec);
    return formatText(characterOf(BigInt(value)), { ...spec, align: spec.align ?? '>' });
  } else if (/^[eEfFgGn%]?$/.test(spec.type)) return formatReal(Number(value), spec);
  throw new DroverError(`Unknown format code '${spec.type}' for object of type '${typeName(value)}'`);
}
