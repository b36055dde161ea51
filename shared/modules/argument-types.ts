import { dumpJson, parseJson } from '../formats/json.ts';
import { pyRepr, pyStr } from '../values/text.ts';
import { type Dict, isDict, isList, parseBoolean, typeName, type Value } from '../values/value.ts';

/** A value does not fit its declared type. The message ends Ansible's "unable to convert" sentence. */
export class ConversionError extends Error {}

function refuse(reason: string): never {
  throw new ConversionError(reason);
}

const classOf = (value: Value) => `<class '${typeName(value)}'>`;
const decimalNumber = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;
const withoutSeparators = (text: string) => text.replace(/(?<=\d)_(?=\d)/g, '');

function toText(value: Value): string {
  return value === null ? '' : pyStr(value);
}

function toBoolean(value: Value): boolean {
  if (typeof value === 'object') refuse(`${classOf(value)} cannot be converted to a bool`);
  return (
    parseBoolean(value) ??
    refuse(
      `The value '${pyStr(value)}' is not a valid boolean. Valid booleans include: 0, 1, 'y', 'yes', 'on', '1', ` +
        `'true', 't', 'n', 'no', 'off', '0', 'false', 'f'`,
    )
  );
}

function toInteger(value: Value): bigint {
  if (typeof value === 'bigint') return value;
  if (typeof value === 'boolean') return BigInt(value);
  const text = typeof value === 'string' ? withoutSeparators(value) : '';
  if (/^\s*[-+]?\d+\s*$/.test(text)) return BigInt(text);
  const number = decimalNumber.test(text) ? Number(text) : value;
  if (typeof number === 'number' && Number.isInteger(number)) return BigInt(number);
  return refuse(`"${pyRepr(value)}" cannot be converted to an int`);
}

function toFloat(value: Value): number {
  if (typeof value === 'string' && decimalNumber.test(withoutSeparators(value)))
    return Number(withoutSeparators(value));
  if (typeof value === 'object' || typeof value === 'string')
    refuse(`${classOf(value)} cannot be converted to a float`);
  return Number(value);
}

function toList(value: Value): Value[] {
  if (isList(value)) return value;
  if (typeof value === 'string') return value.split(',');
  return typeof value === 'object' ? refuse(`${classOf(value)} cannot be converted to a list`) : [pyStr(value)];
}

/** Reads a dict written as JSON or as a Python literal. */
function parseDictLiteral(text: string): Dict {
  const constants: Record<string, string> = { True: 'true', False: 'false', None: 'null' };
  const json = text.replace(
    /"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|\b(?:True|False|None)\b/g,
    (token, singleQuoted?: string) =>
      singleQuoted === undefined
        ? (constants[token] ?? token)
        : `"${singleQuoted.replace(/\\.|"/g, (part) => ({ "\\'": "'", '"': '\\"' })[part] ?? part)}"`,
  );
  try {
    const parsed = parseJson(json);
    if (isDict(parsed)) return parsed;
  } catch {
    // Refused below, in Ansible's words.
  }
  return refuse('unable to evaluate string as dictionary');
}

function parsePairs(text: string): Dict {
  const fields = text.trim().match(/(?:\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^, ])+/gs) ?? [];
  const pairs: Dict = new Map();
  for (const field of fields) {
    const bare = field.replace(/"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|(\\.)/gs, '$1$2$3').replace(/\\(.)/gs, '$1');
    const equals = bare.indexOf('=');
    if (equals < 0) refuse('unable to evaluate string in the "key=value" format as dictionary');
    pairs.set(bare.slice(0, equals), bare.slice(equals + 1));
  }
  return pairs;
}

function toDictionary(value: Value): Dict {
  if (isDict(value)) return value;
  if (typeof value !== 'string') refuse(`${classOf(value)} cannot be converted to a dict`);
  if (value.startsWith('{')) return parseDictLiteral(value);
  return value.includes('=') ? parsePairs(value) : refuse('dictionary requested, could not parse JSON or key=value');
}

function toJsonText(value: Value): string {
  if (typeof value === 'string') return value.trim();
  return isList(value) || isDict(value)
    ? dumpJson(value)
    : refuse(`${classOf(value)} cannot be converted to a json string`);
}

function toSize(value: Value, unit: 'Byte' | 'Bit'): bigint {
  const units = unit === 'Byte' ? /^(B|[a-z]*bytes?)?$/ : /^(b|[a-z]*bits?)?$/;
  const match = /^\s*(\d*\.?\d+)\s*([KMGTPEZY]?)([A-Za-z]*)\s*$/i.exec(pyStr(value));
  const [, amount = '', prefix = '', rest = ''] = match ?? [];
  if (!match || !(units.test(rest) || (prefix === '' && /^b/i.test(rest)))) {
    refuse(`${classOf(value)} cannot be converted to a ${unit} value`);
  }
  const power = prefix === '' ? 0 : 'KMGTPEZY'.indexOf(prefix.toUpperCase()) + 1;
  return BigInt(Math.round(Number(amount) * 1024 ** power));
}

/** Ansible's argument types. A `path` is text here: it is expanded on the host. */
export const converters = {
  str: toText,
  path: toText,
  bool: toBoolean,
  int: toInteger,
  float: toFloat,
  list: toList,
  dict: toDictionary,
  raw: (value: Value) => value,
  json: toJsonText,
  jsonarg: toJsonText,
  bytes: (value: Value) => toSize(value, 'Byte'),
  bits: (value: Value) => toSize(value, 'Bit'),
} satisfies Record<string, (value: Value) => Value>;

export type ArgumentType = keyof typeof converters;
