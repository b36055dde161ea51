import type { Position } from '../utilities/diagnostic.ts';
import { DateTime, PyObject, Template, Tuple, tuple, type Value, Vaulted } from '../values/value.ts';

// The stored form of plain data that holds values: JSON in which every array starts with a tag.
// A tag never changes its meaning, so that every release reads what an earlier one stored.

function tagged(tag: string, items: Iterable<unknown>): unknown[] {
  const packed: unknown[] = [tag];
  for (const item of items) packed.push(pack(item));
  return packed;
}

function packObject(data: object): unknown {
  if (Array.isArray(data)) return tagged(data instanceof Tuple ? 't' : 'l', data);
  if (data instanceof Map) {
    const packed: unknown[] = ['d'];
    for (const [key, entry] of data) packed.push(pack(key), pack(entry));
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
  for (const [name, field] of Object.entries(data)) if (field !== undefined) fields[name] = pack(field);
  return fields;
}

function pack(data: unknown): unknown {
  if (typeof data === 'object') return data === null ? null : packObject(data);
  if (typeof data === 'bigint') return ['i', data.toString()];
  if (typeof data === 'number' && Object.is(data, -0)) return ['f', '-0'];
  if (typeof data === 'number' && !Number.isFinite(data)) return ['f', String(data)];
  return data === undefined ? ['u'] : data;
}

function unpackItems(packed: unknown[]): unknown[] {
  const items = packed.slice(1);
  for (let index = 0; index < items.length; index++) items[index] = unpack(items[index]);
  return items;
}

/** In place, as nobody else has seen what `JSON.parse` made. */
function unpackFields(fields: Record<string, unknown>): object {
  for (const name in fields) if (typeof fields[name] === 'object') fields[name] = unpack(fields[name]);
  return fields;
}

function unpack(packed: unknown): unknown {
  if (typeof packed !== 'object' || packed === null) return packed;
  if (!Array.isArray(packed)) return unpackFields(packed as Record<string, unknown>);
  switch (packed[0]) {
    case 'l':
      return unpackItems(packed);
    case 't':
      return tuple(unpackItems(packed) as Value[]);
    case 'd': {
      const dict = new Map<unknown, unknown>();
      for (let index = 1; index < packed.length; index += 2) dict.set(unpack(packed[index]), unpack(packed[index + 1]));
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
      return new Template(packed[1], unpack(packed[2]) as Position | undefined);
    case 'v':
      return new Vaulted(packed[1], unpack(packed[2]) as Position | undefined);
    case 'w':
      return new DateTime(packed[1], unpack(packed[2]) as bigint, packed[3]);
    default:
      throw new TypeError(`Unknown tag ${JSON.stringify(packed[0])} in stored data`);
  }
}

/** Writes objects, arrays, maps and values with their types, key order and trust marks. */
export const encode = (data: unknown): string => JSON.stringify(pack(data));
export const decode = <T>(text: string): T => unpack(JSON.parse(text)) as T;
