import { randomUUID } from 'node:crypto';
import type { Position } from '../utilities/diagnostic.ts';
import { outputLines, textOfLines } from '../values/lines.ts';
import { type Edit, Revision } from '../values/revisions.ts';
import { markUnsafeEntry, unsafeKeysOf } from '../values/unsafe.ts';
import { DateTime, type Dict, PyObject, Template, Tuple, tuple, type Value, Vaulted } from '../values/value.ts';

// The stored form of plain data that holds values: JSON in which every array starts with a tag.
// A tag never changes its meaning, so that every release reads what an earlier one stored.

/** What is large is written once, under the tag `s`, and then named by its number, under `r`. */
interface Compaction {
  readonly numbers: Map<unknown, number>;
  /** Long texts stay out of `JSON.stringify`, which would copy them. `mark` stands in for each. */
  readonly longTexts: string[];
  mark?: string;
}

const longText = 2 ** 18;
const longList = 256;

function shared(data: unknown, { numbers }: Compaction, packOnce: () => unknown): unknown[] {
  const known = numbers.get(data);
  if (known !== undefined) return ['r', known];
  const number = numbers.size;
  numbers.set(data, number);
  return ['s', number, packOnce()];
}

function standIn(text: string, compaction: Compaction): string {
  compaction.longTexts.push(text);
  compaction.mark ??= randomUUID();
  return compaction.mark;
}

/** Undefined for what has no shorter form. */
function packCompactly(data: object, compaction: Compaction): unknown[] | undefined {
  if (data instanceof Revision) {
    const edits = shared(data.edits, compaction, () => tagged('l', data.edits, compaction));
    return ['e', edits, data.count, tagged('l', data.keys(), compaction)];
  }
  if (!Array.isArray(data)) return undefined;
  const text = textOfLines(data);
  if (text !== undefined) return tagged('n', [text], compaction);
  if (data.length < longList || data instanceof Tuple) return undefined;
  return shared(data, compaction, () => tagged('l', data, compaction));
}

function tagged(tag: string, items: Iterable<unknown>, compaction?: Compaction): unknown[] {
  const packed: unknown[] = [tag];
  for (const item of items) packed.push(pack(item, compaction));
  return packed;
}

function packObject(data: object, compaction?: Compaction): unknown {
  if (Array.isArray(data)) return tagged(data instanceof Tuple ? 't' : 'l', data, compaction);
  if (data instanceof Map) {
    const packed: unknown[] = ['d'];
    for (const [key, entry] of data) packed.push(pack(key, compaction), pack(entry, compaction));
    return packed;
  }
  if (data instanceof Uint8Array)
    return ['b', Buffer.from(data.buffer, data.byteOffset, data.length).toString('base64')];
  if (data instanceof Template) return tagged('j', [data.source, data.at]);
  if (data instanceof Vaulted) return tagged('v', [data.envelope, data.at]);
  if (data instanceof DateTime) return tagged('w', [data.typeName, data.wallClockMicros, data.offsetMinutes]);
  if (data instanceof PyObject) throw new TypeError(`A value of type ${data.typeName} cannot be stored`);
  // Without a prototype, a field named `__proto__` is one like any other.
  const fields: Record<string, unknown> = Object.hasOwn(data, '__proto__') ? Object.create(null) : {};
  for (const name of Object.keys(data)) {
    const field = (data as Record<string, unknown>)[name];
    if (field !== undefined) fields[name] = pack(field, compaction);
  }
  return fields;
}

function pack(data: unknown, compaction?: Compaction): unknown {
  if (data === null) return null;
  if (typeof data === 'object') {
    const packed = (compaction && packCompactly(data, compaction)) ?? packObject(data, compaction);
    const unsafeKeys = unsafeKeysOf(data);
    return unsafeKeys?.size ? ['x', packed, tagged('l', unsafeKeys)] : packed;
  }
  if (compaction && typeof data === 'string' && data.length >= longText)
    return shared(data, compaction, () => standIn(data, compaction));
  if (typeof data === 'bigint') return ['i', data.toString()];
  if (typeof data === 'number' && Object.is(data, -0)) return ['f', '-0'];
  if (typeof data === 'number' && !Number.isFinite(data)) return ['f', String(data)];
  return data === undefined ? ['u'] : data;
}

function unpackItems(packed: unknown[], known: unknown[]): unknown[] {
  const items = packed.slice(1);
  for (let index = 0; index < items.length; index++) items[index] = unpack(items[index], known);
  return items;
}

/** In place, as nobody else has seen what `JSON.parse` made. */
function unpackFields(fields: Record<string, unknown>, known: unknown[]): object {
  for (const name in fields) if (typeof fields[name] === 'object') fields[name] = unpack(fields[name], known);
  return fields;
}

function unpack(packed: unknown, known: unknown[]): unknown {
  if (typeof packed !== 'object' || packed === null) return packed;
  if (!Array.isArray(packed)) return unpackFields(packed as Record<string, unknown>, known);
  switch (packed[0]) {
    case 'l':
      return unpackItems(packed, known);
    case 't':
      return tuple(unpackItems(packed, known) as Value[]);
    case 'd': {
      const dict = new Map<unknown, unknown>();
      for (let index = 1; index < packed.length; index += 2)
        dict.set(unpack(packed[index], known), unpack(packed[index + 1], known));
      return dict;
    }
    case 'i':
      return BigInt(packed[1]);
    case 'f':
      return Number(packed[1]);
    case 'u':
      return undefined;
    case 'b':
      return Buffer.from(packed[1], 'base64');
    case 'j':
      return new Template(packed[1], unpack(packed[2], known) as Position | undefined);
    case 'v':
      return new Vaulted(packed[1], unpack(packed[2], known) as Position | undefined);
    case 'w':
      return new DateTime(packed[1], unpack(packed[2], known) as bigint, packed[3]);
    case 's':
      known[packed[1]] = unpack(packed[2], known);
      return known[packed[1]];
    case 'r':
      return known[packed[1]];
    case 'n':
      return outputLines(unpack(packed[1], known) as string);
    case 'e':
      return new Revision(unpack(packed[1], known) as Edit[], packed[2], unpack(packed[3], known) as Value[]);
    case 'x': {
      const container = unpack(packed[1], known) as Dict | Value[];
      for (const key of unpack(packed[2], known) as Value[]) markUnsafeEntry(container, key);
      return container;
    }
    default:
      throw new TypeError(`Unknown tag ${JSON.stringify(packed[0])} in stored data`);
  }
}

/** Writes objects, arrays, maps and values with their types, key order and trust marks. */
export const encode = (data: unknown): string => JSON.stringify(pack(data));
export const decode = <T>(text: string): T => unpack(JSON.parse(text), []) as T;

/** For storing: nothing large is written twice or copied whole. Unlike with `encode`, equal data may come out differently. */
export function* encodeCompactly(data: unknown): Generator<string, void> {
  const compaction: Compaction = { numbers: new Map(), longTexts: [] };
  const json = JSON.stringify(pack(data, compaction));
  for (const [index, piece] of (compaction.mark ? json.split(compaction.mark) : [json]).entries()) {
    yield piece;
    const text = compaction.longTexts[index] ?? '';
    for (let start = 0; start < text.length; start += longText) {
      yield JSON.stringify(text.slice(start, start + longText)).slice(1, -1);
    }
  }
}
