import { DroverError } from '../../utilities/diagnostic.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { entryOf } from '../values/objects.ts';
import { kindOf, toText } from '../values/text.ts';

/** Splits `a."b.c".0` at its dots. Bare digits become an index. */
export function splitKey(key: string): Value[] {
  const segments: string[] = key.match(/\s*"[^"]+"\s*|\s*'[^']+'\s*|[^'".]+/g) ?? [];
  if (segments.join('.') !== key) throw new DroverError(`Syntax error in the dotted key '${key}'`);
  return segments.map((written) => {
    const segment = written.trim();
    if (/^["']/.test(segment)) return segment.slice(1, -1);
    return /^-?\d+$/.test(segment) ? BigInt(segment) : segment;
  });
}

/** Undefined if a step is missing. */
export function descend(root: Value | undefined, path: readonly Value[]): Value | undefined {
  let value = root;
  for (const step of path) {
    if (value === null || value === undefined) return undefined;
    if (isDict(value)) value = entryOf(value, step);
    else if (isList(value) && typeof step === 'bigint') value = value.at(Number(step));
    else throw new DroverError(`Cannot dig into a value of type ${kindOf(value)} with the key '${toText(step)}'`);
  }
  return value;
}
