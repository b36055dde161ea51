import { capitalize as capitalizeWord } from '../../values/strings.ts';
import { isDict, isList, PyObject, type Value } from '../../values/value.ts';
import { floatText } from './numbers.ts';

const controlNames: Readonly<Record<string, string>> = { '\n': 'n', '\r': 'r', '\t': 't' };

/** A string as Puppet source. */
export function quoted(text: string, prefersDouble = false): string {
  if (!prefersDouble && !/[\0-\x1f]/.test(text)) {
    return `'${text.replace(/\\[\s\S]|['\\]/g, (part) => (part.length === 1 ? `\\${part}` : part))}'`;
  }
  const escaped = text.replace(/[\0-\x1f"$\\]/g, (character) => {
    const name = character < ' ' ? controlNames[character] : character;
    return `\\${name ?? `u{${character.charCodeAt(0).toString(16).toUpperCase()}}`}`;
  });
  return `"${escaped}"`;
}

function writer(scalar: (value: string | null) => string, arrow = ' => ') {
  return function write(value: Value): string {
    if (value === null || typeof value === 'string') return scalar(value);
    if (typeof value === 'number') return floatText(value);
    if (isList(value)) return `[${value.map(write).join(', ')}]`;
    if (isDict(value)) return `{${Array.from(value, (entry) => entry.map(write).join(arrow)).join(', ')}}`;
    if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
    return value instanceof PyObject ? (value.toText?.() ?? value.typeName) : String(value);
  };
}

/** What interpolation makes of a value. */
export const toText = writer((value) => value ?? '');

/** A value as Puppet source. */
export const toSource = writer((value) => (value === null ? 'undef' : quoted(value)));

/** Ruby's `inspect`, which shows through in `sprintf` and `join`. */
export const inspect = writer(
  (value) => (value === null ? 'nil' : JSON.stringify(value).replace(/#(?=[{$@])/g, '\\#')),
  '=>',
);

export const rubyText = (value: Value): string => (isList(value) || isDict(value) ? inspect(value) : toText(value));

/** Ruby has no rule for a sigma that ends a word. */
export const downcase = (text: string): string => text.replaceAll('Σ', 'σ').toLowerCase();

export const capitalize = (text: string): string => capitalizeWord(text.replace(/(?<!^)Σ/g, 'σ'));

export const withoutLastSlash = (path: string): string => path.replace(/(?<=[^/])\/+$/, '');

/** `web::vhost` becomes `Web::Vhost`. */
export const capitalizeSegments = (name: string): string =>
  plainName(name).replace(/(?<=^|::)[a-z]/g, (letter) => letter.toUpperCase());

/** The name under which a class, a type or a function is known. */
export const plainName = (name: string): string => name.replace(/^::/, '').toLowerCase();

/** The type of a value in a word, for messages. It never shows the value, which may be secret. */
export function kindOf(value: Value): string {
  if (value === null) return 'Undef';
  if (isList(value)) return 'Array';
  if (isDict(value)) return 'Hash';
  if (value instanceof Uint8Array) return 'Binary';
  if (value instanceof PyObject) return value.typeName;
  if (typeof value === 'string') return 'String';
  if (typeof value === 'boolean') return 'Boolean';
  return typeof value === 'bigint' ? 'Integer' : 'Float';
}
