import type { Position } from '../utilities/diagnostic.ts';
import type { Dict, Value } from './value.ts';

/** Finds where a container, or one of its keys or indexes, was written. */
export type Locator = (key?: Value) => Position | undefined;

const locators = new WeakMap<object, Locator>();

export function recordPositions(container: Dict | Value[], locator: Locator): void {
  locators.set(container, locator);
}

/** The position of the entry (a list index is a `number`), or else of the container. */
export function positionOf(container: Dict | Value[], key?: Value): Position | undefined {
  const locate = locators.get(container);
  return locate?.(key) ?? locate?.();
}
