import type { Position } from '../utilities/diagnostic.ts';

/**
 * Python's values: `bigint` is int, `number` is float, `Map` is dict and `Uint8Array` is bytes.
 * A plain string is always literal text. Only a `Template` is ever evaluated.
 */
export type Value = null | boolean | bigint | number | string | Uint8Array | Value[] | Dict | PyObject;
export type Dict = Map<Value, Value>;

/** Every value that has no JavaScript counterpart. */
export abstract class PyObject {
  /** What `type_debug` prints. */
  abstract readonly typeName: string;
  /** Python's `str`, `repr`, `bool`, `iter` and `==`, for the types that define them. */
  toText?(): string;
  toRepr?(): string;
  toBoolean?(): boolean;
  toItems?(): Value[];
  /** What the `int` and `float` filters convert in its place. */
  readonly asNumber?: Value;
  equals?(other: Value): boolean;
  /** Negative, zero or positive; undefined if the two have no order. */
  compare?(other: Value): number | undefined;
}

/** A list that prints with parentheses. Array methods on it give plain lists. */
export class Tuple extends Array<Value> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

/** Several times faster than `Tuple.from`. */
export function tuple(items: Iterable<Value>): Tuple {
  const built = new Tuple();
  for (const item of items) built.push(item);
  return built;
}

/** The trust mark: text with Jinja markers that the project's author wrote. */
export class Template extends PyObject {
  readonly typeName = 'str';
  constructor(
    readonly source: string,
    readonly at?: Position,
  ) {
    super();
  }
}

const jinjaMarker = /\{[{%#]|^#jinja2:/;

/** Marks the author's text. Never call it on text from a host or an event. */
export const trusted = (text: string, at?: Position): string | Template =>
  jinjaMarker.test(text) ? new Template(text, at) : text;

/** An inline `!vault` value. It is decrypted when read, to literal text. */
export class Vaulted extends PyObject {
  readonly typeName = 'EncryptedString';
  constructor(
    readonly envelope: string,
    readonly at?: Position,
  ) {
    super();
  }
}

/** A Python `date` or `datetime`. `wallClockMicros` counts from 1970 as if the wall clock were UTC. */
export class DateTime extends PyObject {
  constructor(
    readonly typeName: 'date' | 'datetime',
    readonly wallClockMicros: bigint,
    readonly offsetMinutes: number | null = null,
  ) {
    super();
  }
}

export const isDict = (value: unknown): value is Dict => value instanceof Map;
export const isList = (value: unknown): value is Value[] => Array.isArray(value);
export const listOrEmpty = (value: Value | undefined): Value[] => (isList(value) ? value : []);

/** The text as written, whether or not it is a template. */
export function sourceText(value: Value | undefined): string | undefined {
  if (typeof value === 'string') return value;
  return value instanceof Template ? value.source : undefined;
}

export function typeName(value: Value): string {
  if (value === null) return 'NoneType';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float';
  if (typeof value === 'string') return 'str';
  if (value instanceof Uint8Array) return 'bytes';
  if (isList(value)) return value instanceof Tuple ? 'tuple' : 'list';
  return isDict(value) ? 'dict' : value.typeName;
}

const trueWords = new Set(['y', 'yes', 'on', '1', 'true', 't']);
const falseWords = new Set(['n', 'no', 'off', '0', 'false', 'f']);

/** Reads a keyword, setting or module argument as a boolean; undefined if it is not one. */
export function parseBoolean(value: Value | undefined): boolean | undefined {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'string' && typeof value !== 'bigint' && typeof value !== 'number') return undefined;
  const word = String(value).trim().toLowerCase();
  if (trueWords.has(word)) return true;
  return falseWords.has(word) ? false : undefined;
}
