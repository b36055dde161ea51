import { cached } from '../utilities/cache.ts';
import type { Dict, Value } from './value.ts';

// Text without Jinja markers is a plain string whoever wrote it, so `!unsafe` on it is noted on its container.

type Container = Dict | Value[];

const unsafeKeys = new WeakMap<Container, Set<Value>>();

/** A list index is a `number`. */
export function markUnsafeEntry(container: Container, key: Value): void {
  cached(unsafeKeys, container, () => new Set()).add(key);
}

/** Whether this entry is text that the author tagged `!unsafe`, so that it is never read as an expression. */
export const isUnsafeEntry = (container: Container, key: Value): boolean =>
  unsafeKeys.get(container)?.has(key) ?? false;

export const unsafeKeysOf = (container: object): ReadonlySet<Value> | undefined =>
  unsafeKeys.get(container as Container);

/** For a `target` that has taken over all entries of `source`, in place of its own. */
export function overlayUnsafeMarks(target: Dict, source: Dict): void {
  const replaced = unsafeKeys.get(target);
  for (const key of replaced ?? []) if (source.has(key)) replaced?.delete(key);
  keepUnsafeMarks(target, [source]);
}

/** Marks the entries that `derived` took over from `sources`. */
export function keepUnsafeMarks(derived: Dict, sources: readonly Dict[]): Dict {
  for (const source of sources) {
    for (const key of unsafeKeys.get(source) ?? []) {
      if (derived.get(key) === source.get(key)) markUnsafeEntry(derived, key);
    }
  }
  return derived;
}
