import { DroverError } from '../utilities/diagnostic.ts';
import { dateTimeRepr, dateTimeText, TimeDelta, timeDeltaRepr, timeDeltaText } from './datetime.ts';
import { DateTime, type Dict, isDict, isList, Template, Tuple, type Value } from './value.ts';

/** The most characters or items that one operation may produce. */
export const maxResultSize = 100_000_000;

export function checkResultSize(size: number | bigint, limit = maxResultSize): void {
  if (size <= limit) return;
  throw new DroverError(`The result would hold ${size} items or characters, and the limit is ${limit}`, {
    remedy: 'Check the count or width in the expression.',
  });
}

const surrogate = /[\ud800-\udfff]/;

/** Whether JavaScript's indexes into the text are also Python's. */
export const isBasicPlane = (text: string): boolean => !surrogate.test(text);
export const codePoints = (text: string): string[] => Array.from(text);
export const textLength = (text: string): number => (isBasicPlane(text) ? text.length : codePoints(text).length);

export const sliceText = (text: string, start?: number, end?: number): string =>
  isBasicPlane(text) ? text.slice(start, end) : codePoints(text).slice(start, end).join('');

/** Pads to `width` code points. `^` puts the odd one on the right. */
export function padText(text: string, width: number, align: string, fill = ' '): string {
  checkResultSize(width);
  const missing = Math.max(0, width - textLength(text));
  const left = align === '<' ? 0 : align === '^' ? Math.floor(missing / 2) : missing;
  return fill.repeat(left) + text + fill.repeat(missing - left);
}

/** What Python's `str.isspace` accepts, as the inside of a character class. */
export const whitespaceClass = '\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000';

export function formatFloat(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

const namedEscapes: Readonly<Record<string, string>> = {
  '\\': '\\\\',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  "'": "\\'",
};

export function escapeCharacter(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return namedEscapes[character] ?? `\\${letter}${code.toString(16).padStart(width, '0')}`;
}

function quote(text: string, special: RegExp): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(special, (found) => (found === "'" && mark === '"' ? found : escapeCharacter(found)));
  return mark + body + mark;
}

const specialInText = /['\\]|(?! )[\p{C}\p{Z}]/gu;
const specialInBytes = /['\\]|[^ -~]/g;

function containerRepr(container: Value[] | Dict, open: Set<object>): string {
  if (open.has(container)) return isDict(container) ? '{...}' : '[...]';
  open.add(container);
  const parts = isDict(container)
    ? Array.from(container, ([key, entry]) => `${repr(key, open)}: ${repr(entry, open)}`)
    : container.map((item) => repr(item, open));
  open.delete(container);
  checkResultSize(parts.reduce((size, part) => size + part.length, 0));
  const body = parts.join(', ');
  if (container instanceof Tuple) return parts.length === 1 ? `(${body},)` : `(${body})`;
  return isDict(container) ? `{${body}}` : `[${body}]`;
}

function repr(value: Value, open?: Set<object>): string {
  if (typeof value === 'string') return quote(value, specialInText);
  if (typeof value === 'bigint') return value.toString();
  if (typeof value === 'number') return formatFloat(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value === null) return 'None';
  if (isList(value) || isDict(value)) return containerRepr(value, open ?? new Set());
  if (value instanceof Uint8Array) return `b${quote(Buffer.from(value).toString('latin1'), specialInBytes)}`;
  if (value instanceof Template) return repr(value.source);
  if (value instanceof DateTime) return dateTimeRepr(value);
  if (value instanceof TimeDelta) return timeDeltaRepr(value);
  return value.toRepr?.() ?? value.toText?.() ?? `<${value.typeName}>`;
}

export const pyRepr = (value: Value): string => repr(value);

export function pyStr(value: Value): string {
  if (typeof value === 'string') return value;
  if (value instanceof Template) return value.source;
  if (value instanceof DateTime) return dateTimeText(value);
  if (value instanceof TimeDelta) return timeDeltaText(value);
  if (typeof value === 'object' && value !== null && 'toText' in value && value.toText) return value.toText();
  return repr(value);
}
