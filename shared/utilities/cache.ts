/** Remembers recent answers, and forgets them all when it is full, so that a long-lived process stays small. */
export class BoundedCache<Entry> {
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly capacity: number) {}

  get(key: string, create: (key: string) => Entry): Entry {
    let entry = this.entries.get(key);
    if (entry === undefined) {
      entry = create(key);
      if (this.entries.size >= this.capacity) this.entries.clear();
      this.entries.set(key, entry);
    }
    return entry;
  }
}

interface Store<Key, Entry> {
  get(key: Key): Entry | undefined;
  has(key: Key): boolean;
  set(key: Key, entry: Entry): void;
}

/** The entry of a `Map` or `WeakMap`, made on first use. */
export function cached<Key, Entry>(store: Store<Key, Entry>, key: Key, create: (key: Key) => Entry): Entry {
  if (!store.has(key)) store.set(key, create(key));
  return store.get(key) as Entry;
}

/** Keeps a function's result for as long as its argument lives. */
export function memoized<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => cached(results, key, compute);
}

/** Keeps the first result. After a throw, the next call tries again. */
export function once<Result>(compute: () => Result): () => Result {
  let result: Result | undefined;
  return () => {
    result ??= compute();
    return result;
  };
}
