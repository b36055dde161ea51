import { DroverError } from '../utilities/diagnostic.ts';
import { isNumeric } from './compare.ts';
import { characterOf, type FormatSpec, formatInteger, formatReal, formatText, formatValue } from './format-spec.ts';
import { escapeCharacter, pyRepr, pyStr, textLength } from './text.ts';
import { isDict, isList, Tuple, typeName, type Value } from './value.ts';

const converters: Readonly<Record<string, (value: Value) => string>> = {
  s: pyStr,
  r: pyRepr,
  a: (value) => pyRepr(value).replace(/[^\0-\x7f]/gu, escapeCharacter),
};

function convert(value: Value, spec: FormatSpec): string {
  const { type } = spec;
  const textSpec = { ...spec, fill: ' ', align: spec.align === '<' ? '<' : '>' };
  const toText = converters[type];
  if (toText) return formatText(toText(value), textSpec);
  if (type === 'c') {
    const text = typeof value === 'bigint' ? characterOf(value) : value;
    if (typeof text !== 'string' || textLength(text) !== 1) throw new DroverError('%c requires int or char');
    return formatText(text, textSpec);
  }
  if (!/[diuoxXeEfFgG]/.test(type)) throw new DroverError(`unsupported format character '${type}'`);
  const needsInteger = 'oxX'.includes(type);
  if (!isNumeric(value) || (needsInteger && typeof value === 'number')) {
    pyStr(value); // An undefined value has the better message.
    const needed = needsInteger ? 'an integer' : 'a real number';
    throw new DroverError(`%${type} format: ${needed} is required, not ${typeName(value)}`);
  }
  if ('eEfFgG'.includes(type)) return formatReal(Number(value), spec);
  if (typeof value !== 'number') return formatInteger(BigInt(value), spec);
  if (!Number.isFinite(value)) throw new DroverError(`cannot convert float ${pyStr(value)} to integer`);
  return formatInteger(BigInt(Math.trunc(value)), spec);
}

const conversionSyntax = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gsu;

/** Python's `format % args`: a tuple holds the arguments, anything else is the only one. */
export function percentFormat(format: string, args: Value): string {
  const positional = args instanceof Tuple ? args : [args];
  let used = 0;
  const next = (): Value => {
    const value = positional[used++];
    if (value === undefined) throw new DroverError('not enough arguments for format string');
    return value;
  };
  const named = (key: string): Value => {
    if (!isDict(args)) throw new DroverError('format requires a mapping');
    const value = args.get(key);
    if (value === undefined) throw new DroverError(`The format names '${key}', which was not given`);
    return value;
  };
  const count = (text: string): number => {
    const value = text === '*' ? next() : BigInt(text);
    if (typeof value !== 'bigint') throw new DroverError('* wants int');
    return Number(value);
  };
  const replace = (all: string, key: string | undefined, flags: string, ...sizes: (string | undefined)[]): string => {
    const [widthText = '', precisionText, type] = sizes;
    if (all === '%%') return '%';
    if (!type) throw new DroverError('incomplete format');
    const width = count(widthText);
    const precision = precisionText === undefined ? undefined : Math.max(0, count(precisionText));
    const align = flags.includes('-') || width < 0 ? '<' : flags.includes('0') ? '=' : '>';
    return convert(key === undefined ? next() : named(key), {
      fill: align === '=' ? '0' : ' ',
      align,
      sign: flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '',
      alternate: flags.includes('#'),
      width: Math.abs(width),
      grouping: '',
      precision,
      type,
    });
  };
  const text = format.replace(conversionSyntax, replace);
  const mayBeUnused = isDict(args) || (isList(args) && !(args instanceof Tuple));
  if (used < positional.length && !mayBeUnused) {
    throw new DroverError('not all arguments converted during string formatting');
  }
  return text;
}

/** Reads `{0.name}` and `{0[key]}`. */
export type FieldReader = (target: Value, key: Value, isAttribute: boolean) => Value;

const readEntry: FieldReader = (target, key) => {
  const entry = isDict(target) ? target.get(key) : isList(target) ? target[Number(key)] : undefined;
  if (entry === undefined) throw new DroverError(`'${typeName(target)}' object has no entry ${pyRepr(key)}`);
  return entry;
};

const fieldSyntax =
  /\{\{|\}\}|\{([^{}!:.[]*)((?:\.[^{}!:.[]+|\[[^\]]+\])*)(?:!(.))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/gs;
const isIndex = (name: string): boolean => /^\d+$/.test(name);

/** Python's `format.format(*args, **keywords)`. */
export function braceFormat(
  format: string,
  args: readonly Value[],
  keywords: ReadonlyMap<Value, Value>,
  read: FieldReader = readEntry,
): string {
  let automatic = 0;
  let isManual = false;
  const argument = (name: string): Value => {
    isManual ||= isIndex(name);
    const value = name === '' ? args[automatic++] : isIndex(name) ? args[Number(name)] : keywords.get(name);
    if (isManual && automatic > 0)
      throw new DroverError('cannot mix automatic field numbering and manual field specification');
    if (value === undefined) throw new DroverError(`The format names '${name || automatic - 1}', which was not given`);
    return value;
  };
  const expand = (text: string): string =>
    text.replace(fieldSyntax, (all, name?: string, path = '', conversion?: string, spec = '') => {
      if (all === '{{' || all === '}}') return all.slice(1);
      if (name === undefined) throw new DroverError(`Single '${all}' encountered in format string`);
      let value = argument(name);
      for (const [, attribute, key = ''] of String(path).matchAll(/\.([^.[]+)|\[([^\]]+)\]/g)) {
        value = read(value, attribute ?? (isIndex(key) ? BigInt(key) : key), attribute !== undefined);
      }
      if (conversion === undefined) return formatValue(value, expand(spec));
      const toText = converters[conversion];
      if (!toText) throw new DroverError(`Unknown conversion specifier ${conversion}`);
      return formatValue(toText(value), expand(spec));
    });
  return expand(format);
}
