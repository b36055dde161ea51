import { DroverError } from '../../utilities/diagnostic.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { entryOf, flatten } from '../values/objects.ts';
import { kindOf } from '../values/text.ts';
import { DataType, parameterize, Reference } from '../values/types.ts';
import type { Scope } from './scope.ts';

/** One index, or a start and a count. A negative count is an end, counted from the back. */
function slice<Item>(items: readonly Item[], keys: readonly Value[]): Item[] {
  const [first, second = 1n, extra] = keys;
  if (typeof first !== 'bigint' || typeof second !== 'bigint' || extra !== undefined) {
    throw new DroverError(`A string or an array is indexed by one or two integers, got ${keys.map(kindOf).join(', ')}`);
  }
  const start = Number(first) + (first < 0n ? items.length : 0);
  const end = Number(second) + (second < 0n ? items.length + 1 : start);
  return items.slice(Math.max(start, 0), Math.max(end, 0));
}

function references(type: string, keys: readonly Value[]): Value {
  const made = flatten(keys).map((title) => {
    if (typeof title === 'string') return new Reference(type, title);
    if (title instanceof Reference && type === 'Class') return new Reference(type, title.title ?? title.name);
    throw new DroverError(`The title in a reference to ${type} must be a String, got ${kindOf(title)}`);
  });
  return keys.length === 1 && !isList(keys[0]) ? (made[0] ?? null) : made;
}

function accessReference(target: Reference, keys: readonly Value[], scope: Scope): Value {
  const [first = null, ...rest] = keys;
  if (target.title !== undefined) {
    const values = flatten(keys).map((name) => scope.compilation.catalog.readParameter(target, name));
    return values.length === 1 ? (values[0] ?? null) : values;
  }
  if (target.name !== 'Resource') return references(target.name, keys);
  const name = first instanceof Reference ? first.name : first;
  if (typeof name !== 'string') throw new DroverError(`Resource[] needs the name of a type, got ${kindOf(name)}`);
  return rest.length > 0 ? references(name, rest) : new Reference(name);
}

/** `target[keys]`. */
export function access(target: Value, keys: Value[], scope: Scope): Value {
  if (typeof target === 'string') return slice([...target], keys).join('');
  if (isList(target)) return keys.length === 1 ? (slice(target, keys)[0] ?? null) : slice(target, keys);
  if (isDict(target)) {
    const values = keys.map((key) => entryOf(target, key) ?? null);
    return keys.length === 1 ? (values[0] ?? null) : values.filter((value) => value !== null);
  }
  if (target instanceof Reference) return accessReference(target, keys, scope);
  if (target instanceof DataType) return parameterize(target, keys);
  throw new DroverError(`Operator '[]' is not applicable to ${target === null ? 'an Undef Value' : kindOf(target)}`, {
    remedy: 'Check the name before "[". The functions dig and get allow missing levels.',
  });
}
