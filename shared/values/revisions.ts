import { type Dict, isDict, isList, Tuple, type Value } from './value.ts';

// A loop that appends to a variable has the whole variable in each item's result. Kept as the edits from one item
// to the next, all of them together take the room of one.

export type Edit =
  | { readonly whole: Value }
  /** Of a list or a text: so much of its start and end stays, with `middle` between. */
  | { readonly head: number; readonly middle: Value[] | string; readonly tail: number }
  /** Of a dict whose keys all stay, in their order. */
  | { readonly entries: Map<Value, Edit> };

function isSame(a: Value | undefined, b: Value | undefined): boolean {
  if (Object.is(a, b)) return true;
  if (isPlainList(a) && isPlainList(b)) return a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  if (!isDict(a) || !isDict(b) || a.size !== b.size) return false;
  const keys = b.keys();
  for (const [key, entry] of a) if (key !== keys.next().value || !isSame(entry, b.get(key))) return false;
  return true;
}

const isPlainList = (value: unknown): value is Value[] => isList(value) && !(value instanceof Tuple);

function splice<T extends Value[] | string>(old: T, next: T): Edit {
  const shorter = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < shorter && isSame(old[head], next[head])) head++;
  while (head + tail < shorter && isSame(old[old.length - 1 - tail], next[next.length - 1 - tail])) tail++;
  const middle = next.slice(head, next.length - tail);
  // A slice of a string would keep the whole string alive.
  return { head, middle: typeof middle === 'string' ? structuredClone(middle) : middle, tail };
}

function editBetween(old: Value | undefined, next: Value): Edit {
  if (isPlainList(old) && isPlainList(next)) return splice(old, next);
  if (typeof old === 'string' && typeof next === 'string') return splice(old, next);
  if (!isDict(old) || !isDict(next) || next.size < old.size) return { whole: next };
  const entries = new Map<Value, Edit>();
  const oldKeys = old.keys();
  for (const [key, entry] of next) {
    const { done, value: oldKey } = oldKeys.next();
    if (!done && oldKey !== key) return { whole: next };
    if (done || !isSame(old.get(key), entry)) entries.set(key, editBetween(old.get(key), entry));
  }
  return { entries };
}

/** Changes in place only the containers in `own`, which earlier edits of this replay have made. */
function applyEdit(old: Value | undefined, edit: Edit, own: Set<unknown>): Value {
  if ('whole' in edit) return edit.whole;
  if ('entries' in edit) {
    const dict = own.has(old) ? (old as Dict) : new Map(old as Dict);
    own.add(dict);
    for (const [key, inner] of edit.entries) dict.set(key, applyEdit(dict.get(key), inner, own));
    return dict;
  }
  const { head, middle, tail } = edit;
  if (typeof middle === 'string') {
    const text = old as string;
    return text.slice(0, head) + middle + text.slice(text.length - tail);
  }
  const list = own.has(old) ? (old as Value[]) : (old as Value[]).slice();
  own.add(list);
  const end = list.splice(list.length - tail);
  list.length = head;
  for (const item of middle) list.push(item);
  for (const item of end) list.push(item);
  return list;
}

/** A dict that cannot be changed, and is rebuilt from the first `count` edits each time that it is read. */
export class Revision extends Map<Value, Value> {
  constructor(
    readonly edits: readonly Edit[],
    readonly count: number,
    keys: Iterable<Value>,
  ) {
    super();
    for (const key of keys) super.set(key, null);
  }

  private rebuild(): Dict {
    const own = new Set<unknown>();
    let value: Value = null;
    for (const edit of this.edits.slice(0, this.count)) value = applyEdit(value, edit, own);
    return value as Dict;
  }

  override get(key: Value): Value | undefined {
    return this.has(key) ? this.rebuild().get(key) : undefined;
  }

  override entries(): MapIterator<[Value, Value]> {
    return this.rebuild().entries();
  }

  override values(): MapIterator<Value> {
    return this.rebuild().values();
  }

  override [Symbol.iterator](): MapIterator<[Value, Value]> {
    return this.entries();
  }

  override forEach(visit: (value: Value, key: Value, dict: Dict) => void): void {
    for (const [key, value] of this.entries()) visit(value, key, this);
  }
}

/** The states of one dict, in order. */
export class Revisions {
  private readonly edits: Edit[] = [];
  private latest: Dict | undefined;

  /** Gives a dict that equals `next`. */
  add(next: Dict): Revision {
    this.edits.push(editBetween(this.latest, next));
    this.latest = next;
    return new Revision(this.edits, this.edits.length, next.keys());
  }
}
