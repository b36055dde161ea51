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

/** Splits items, in order, into loads that weigh at most `most` and hold at most `mostItems`. A heavier item is alone. */
export function inLoads<T>(items: Iterable<T>, weightOf: (item: T) => number, most: number, mostItems = Infinity) {
  const loads: Group<T>[] = [];
  let weight = 0;
  for (const item of items) {
    const [load, own] = [loads.at(-1), weightOf(item)];
    const fits = load && weight + own <= most && load.length < mostItems;
    weight = fits ? weight + own : own;
    if (fits) load.push(item);
    else loads.push([item]);
  }
  return loads;
}
