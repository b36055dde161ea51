import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { compare } from '../evaluate/operators.ts';
import { flatten, isTrue, uniqueBy, without } from '../values/objects.ts';
import { kindOf, toText } from '../values/text.ts';

const optionNames = ['strategy', 'knockout_prefix', 'merge_hash_arrays', 'sort_merged_arrays', 'merge_debug'];

function mergeArrays(higher: Value[], lower: Value[], options: Dict): Value[] {
  const prefix = options.get('knockout_prefix');
  const marks = higher.filter(
    (item) => typeof prefix === 'string' && typeof item === 'string' && item.startsWith(prefix),
  );
  const struck = marks.map((mark) => toText(mark).slice(toText(prefix ?? null).length));
  const added = without(higher, marks);
  const kept = struck.includes('') ? [] : without(lower, [...struck, ...marks]);
  const pairsUp = isTrue(options.get('merge_hash_arrays')) && [...added, ...kept].every(isDict);
  const merged = pairsUp
    ? [...kept.map((item, index) => mergeDeeply(added[index] ?? null, item, options)), ...added.slice(kept.length)]
    : uniqueBy([...kept, ...added]);
  return isTrue(options.get('sort_merged_arrays')) ? merged.sort((a, b) => compare(a, b, false)) : merged;
}

function mergeDeeply(higher: Value, lower: Value, options: Dict): Value {
  if (higher === null) return lower;
  if (isList(higher) && isList(lower)) return mergeArrays(higher, lower, options);
  if (!isDict(higher) || !isDict(lower)) {
    const prefix = options.get('knockout_prefix');
    return typeof prefix === 'string' && typeof higher === 'string' && higher.startsWith(prefix) ? '' : higher;
  }
  const merged = new Map(lower);
  for (const [key, value] of higher) merged.set(key, mergeDeeply(value, lower.get(key) ?? value, options));
  return merged;
}

function mergeHashes(higher: Value, lower: Value): Value {
  if (isDict(higher) && isDict(lower)) return new Map([...lower, ...higher]);
  throw new DroverError(`A "hash" merge expects Hash values, got ${kindOf(isDict(higher) ? lower : higher)}`);
}

/** Merges the values that a hierarchy gives, the weightiest first. It reads no more of them than it needs. */
export function mergeFound(found: Iterable<Value>, behaviour: Value): Value | undefined {
  const options = isDict(behaviour) ? behaviour : new Map<Value, Value>([['strategy', behaviour ?? 'first']]);
  const strategy = toText(options.get('strategy') ?? null);
  if (!['first', 'unique', 'hash', 'deep'].includes(strategy)) {
    throw new DroverError(`Unknown merge strategy: '${strategy}'`, { remedy: 'Use first, unique, hash or deep.' });
  }
  const unknown = [...options.keys()].find((key) => !optionNames.includes(toText(key)));
  if (unknown !== undefined) {
    throw new DroverError(`Unknown merge option: '${toText(unknown)}'`, { remedy: `Use: ${optionNames.join(', ')}.` });
  }
  const values: Value[] = [];
  for (const value of found) {
    if (strategy === 'first') return value;
    values.push(value);
  }
  if (values.length === 0) return undefined;
  if (strategy === 'unique') return uniqueBy(flatten(values));
  return values.reduce(strategy === 'hash' ? mergeHashes : (higher, lower) => mergeDeeply(higher, lower, options));
}
