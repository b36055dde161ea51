import { positionOf, recordPositions } from '../values/positions.ts';
import { pyStr } from '../values/text.ts';
import { isUnsafeEntry, keepUnsafeMarks } from '../values/unsafe.ts';
import { type Dict, isDict, isList, sourceText, Template, type Value, Vaulted } from '../values/value.ts';

// Reading values as the author wrote them, before any evaluation.

export const emptyDict: Dict = new Map();

export function listOf(value: Value | undefined): Value[] {
  if (value === undefined || value === null) return [];
  return isList(value) ? value : [value];
}

/** A dictionary of these entries, with the positions and `!unsafe` tags that they have in `original`. */
export function derivedFrom(original: Dict, entries: Iterable<readonly [Value, Value]>): Dict {
  const derived: Dict = new Map(entries);
  recordPositions(derived, (key) => positionOf(original, key));
  return keepUnsafeMarks(derived, [original]);
}

export const textOf = (value: Value): string => sourceText(value) ?? pyStr(withoutMarks(value));

export function isLiteral(value: Value): boolean {
  if (isList(value)) return value.every(isLiteral);
  if (isDict(value)) return [...value].every(([key, entry]) => isLiteral(key) && isLiteral(entry));
  return !(value instanceof Template || value instanceof Vaulted);
}

/** The value with templates and vaulted texts as the plain text that was written. */
export function withoutMarks(value: Value): Value {
  if (value instanceof Template) return value.source;
  if (value instanceof Vaulted) return value.envelope;
  if (isList(value)) return value.map(withoutMarks);
  return isDict(value) ? new Map([...value].map(([key, entry]) => [withoutMarks(key), withoutMarks(entry)])) : value;
}

/** The texts in values, at any depth. One text may be in both sets. */
export class WrittenTexts {
  readonly untagged = new Set<string>();
  readonly unsafe = new Set<string>();

  add(value: Value, isUnsafe = false): this {
    if (typeof value === 'string') (isUnsafe ? this.unsafe : this.untagged).add(value);
    else if (isList(value) || isDict(value)) {
      for (const [key, entry] of value.entries()) this.add(entry, isUnsafeEntry(value, key));
    }
    return this;
  }
}
