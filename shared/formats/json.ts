import { decodeText } from '../utilities/bytes.ts';
import { DroverError, type Position } from '../utilities/diagnostic.ts';
import { limits } from '../utilities/limits.ts';
import { positionFinder } from '../utilities/lines.ts';
import { pyCompare } from '../values/compare.ts';
import { dateTimeText } from '../values/datetime.ts';
import { recordPositions } from '../values/positions.ts';
import { formatFloat } from '../values/text.ts';
import { markUnsafeEntry } from '../values/unsafe.ts';
import {
  DateTime,
  type Dict,
  isDict,
  isList,
  Template,
  trusted,
  typeName,
  type Value,
  Vaulted,
} from '../values/value.ts';

/** Text that is not JSON, or a value that JSON cannot hold. The messages are Python's. */
export class JsonError extends DroverError {}

interface JsonOptions {
  /** Records positions, and reads `__ansible_vault` and `__ansible_unsafe` objects as Ansible's files mean them. */
  readonly file?: string;
  readonly trusted?: boolean;
}

const numberOrWord = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false|null|NaN|-?Infinity/y;
const words = new Map<string, Value>([
  ['true', true],
  ['false', false],
  ['null', null],
  ['NaN', Number.NaN],
  ['Infinity', Number.POSITIVE_INFINITY],
  ['-Infinity', Number.NEGATIVE_INFINITY],
]);
const stringStop = /["\\\0-\x1f]/g;
const validEscape = /["\\/bfnrt]|u[\da-fA-F]{4}/y;

// JSON.parse would lose what Python keeps: large integers, 1.0 beside 1, and the order of keys made of digits.
class JsonReader {
  private index = 0;
  private readonly locate: (offset: number) => Position;

  constructor(
    private readonly text: string,
    private readonly options: JsonOptions,
  ) {
    this.locate = positionFinder(text, options.file ?? '');
  }

  readAll(): Value {
    const value = this.readValue(0);
    if (this.peek() !== undefined) this.fail('Extra data');
    return value;
  }

  private fail(cause: string, offset = this.index): never {
    const at = this.locate(offset);
    if (this.options.file !== undefined) throw new JsonError(`Invalid JSON: ${cause}`, { at });
    throw new JsonError(`${cause}: line ${at.line} column ${at.column} (char ${offset})`);
  }

  private peek(): string | undefined {
    for (; ; this.index++) {
      const next = this.text[this.index];
      if (next !== ' ' && next !== '\n' && next !== '\r' && next !== '\t') return next;
    }
  }

  private take(mark: string): boolean {
    if (this.peek() !== mark) return false;
    this.index++;
    return true;
  }

  private readValue(depth: number): Value {
    if (depth > limits.nesting) this.fail(`Nested more than ${limits.nesting} levels deep`);
    const first = this.peek();
    const start = this.index;
    if (first === '{') return this.readObject(depth);
    if (first === '[') return this.readArray(depth);
    if (first === '"') {
      const text = this.readString();
      return this.options.trusted && trusted(text) !== text ? trusted(text, this.locate(start)) : text;
    }
    numberOrWord.lastIndex = start;
    const [token, fraction, exponent] = numberOrWord.exec(this.text) ?? this.fail('Expecting value');
    this.index += token.length;
    if (words.has(token)) return words.get(token) ?? null;
    return fraction || exponent ? Number(token) : BigInt(token);
  }

  private readString(): string {
    const start = this.index;
    let hasEscapes = false;
    for (stringStop.lastIndex = start + 1; ; stringStop.lastIndex++) {
      if (!stringStop.test(this.text)) this.fail('Unterminated string starting at', start);
      this.index = stringStop.lastIndex;
      const stop = this.text[this.index - 1];
      if (stop === '"') break;
      if (stop !== '\\') this.fail('Invalid control character at', this.index - 1);
      validEscape.lastIndex = this.index;
      if (!validEscape.test(this.text)) this.fail('Invalid \\escape', this.index - 1);
      hasEscapes = true;
    }
    return hasEscapes ? JSON.parse(this.text.slice(start, this.index)) : this.text.slice(start + 1, this.index - 1);
  }

  /** `offsets` is filled with where each key stands. */
  private readItems(
    container: Dict | Value[],
    close: string,
    readItem: () => void,
    offsets?: Map<Value, number>,
  ): void {
    const start = this.index++;
    if (this.options.file !== undefined)
      recordPositions(container, (key = null) => this.locate(offsets?.get(key) ?? start));
    if (this.take(close)) return;
    do readItem();
    while (this.take(','));
    if (!this.take(close)) this.fail("Expecting ',' delimiter");
  }

  private readEntry(container: Dict | Value[], key: Value, depth: number): Value {
    const isObject = this.peek() === '{';
    const value = this.readValue(depth + 1);
    // Only `__ansible_unsafe` makes text of an object.
    if (isObject && typeof value === 'string') markUnsafeEntry(container, key);
    return value;
  }

  private readArray(depth: number): Value {
    const items: Value[] = [];
    this.readItems(items, ']', () => items.push(this.readEntry(items, items.length, depth)));
    return items;
  }

  private readObject(depth: number): Value {
    const start = this.index;
    const dict: Dict = new Map();
    const offsets = this.options.file === undefined ? undefined : new Map<Value, number>();
    const readPair = () => {
      if (this.peek() !== '"') this.fail('Expecting property name enclosed in double quotes');
      const offset = this.index;
      const key = this.readString();
      offsets?.set(key, offset);
      if (!this.take(':')) this.fail("Expecting ':' delimiter");
      dict.set(key, this.readEntry(dict, key, depth));
    };
    this.readItems(dict, '}', readPair, offsets);
    if (this.options.file === undefined) return dict;
    const envelope = dict.get('__ansible_vault');
    if (typeof envelope === 'string') return new Vaulted(envelope, this.locate(start));
    const unsafe = dict.get('__ansible_unsafe');
    return unsafe instanceof Template ? unsafe.source : (unsafe ?? dict);
  }
}

export const parseJson = (text: string, options: JsonOptions = {}): Value => new JsonReader(text, options).readAll();

interface DumpOptions {
  readonly indent?: number | string | null | undefined;
  readonly sortKeys?: boolean | undefined;
  /** True unless set. */
  readonly ensureAscii?: boolean | undefined;
  readonly separators?: readonly [item: string, key: string] | undefined;
}

function scalarJson(value: Value): string | undefined {
  if (value === null || typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (typeof value !== 'number') return undefined;
  return Number.isFinite(value) ? formatFloat(value) : String(value);
}

function textOf(value: Value): string {
  if (typeof value === 'string') return value;
  if (value instanceof Template) return value.source;
  if (value instanceof DateTime) return dateTimeText(value, 'T');
  if (value instanceof Uint8Array) return decodeText(value);
  throw new JsonError(`Object of type ${typeName(value)} is not JSON serializable`);
}

/** The `\uXXXX` form of one UTF-16 unit. */
export const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Writes as Python's `json.dumps` does. Dates become ISO text, and vaulted values stay encrypted. */
export function dumpJson(root: Value, options: DumpOptions = {}): string {
  const { indent, sortKeys = false, ensureAscii = true } = options;
  const step = typeof indent === 'number' ? ' '.repeat(Math.max(0, indent)) : (indent ?? undefined);
  const [itemSeparator, keySeparator] = options.separators ?? [step === undefined ? ', ' : ',', ': '];
  const quote = (text: string) =>
    ensureAscii ? JSON.stringify(text).replace(/[\x7f-\uffff]/g, unicodeEscape) : JSON.stringify(text);

  function write(value: Value, margin: string): string {
    if (value instanceof Vaulted) return write(new Map([['__ansible_vault', value.envelope]]), margin);
    if (!isList(value) && !isDict(value)) return scalarJson(value) ?? quote(textOf(value));
    const inner = margin + (step ?? '');
    const enclose = (open: string, items: string[], close: string) =>
      items.length === 0 ? open + close : open + inner + items.join(itemSeparator + inner) + margin + close;
    if (isList(value)) {
      const items = value.map((item) => write(item, inner));
      return enclose('[', items, ']');
    }
    const entries = sortKeys ? [...value].sort(([a], [b]) => pyCompare(a, b)) : [...value];
    const pairs = entries.map(
      ([key, item]) => quote(scalarJson(key) ?? textOf(key)) + keySeparator + write(item, inner),
    );
    return enclose('{', pairs, '}');
  }
  return write(root, step === undefined ? '' : '\n');
}
