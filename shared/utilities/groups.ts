export type Group<T> = [T, ...T[]];

/** In the order of their first items. An item without a key is left out. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key | undefined): Map<Key, Group<T>> {
  const groups = new Map<Key, Group<T>>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Groups only neighbours, and so keeps the order of all items. */
export function groupRuns<T>(items: Iterable<T>, keyOf: (item: T) => string): Group<T>[] {
  const runs: Group<T>[] = [];
  for (const item of items) {
    const run = runs.at(-1);
    if (run && keyOf(run[0]) === keyOf(item)) run.push(item);
    else runs.push([item]);
  }
  return runs;
}
