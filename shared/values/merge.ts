import { pyEquals } from './compare.ts';
import { noteMerge } from './merge-trace.ts';
import { keepUnsafeMarks, overlayUnsafeMarks } from './unsafe.ts';
import { type Dict, isDict, isList, type Value } from './value.ts';
import { ValueSet } from './value-set.ts';

export const listMerges = ['replace', 'keep', 'append', 'prepend', 'append_rp', 'prepend_rp'] as const;
type ListMerge = (typeof listMerges)[number];

export interface MergeOptions {
  readonly recursive?: boolean;
  readonly listMerge?: ListMerge;
}

function mergeLists(low: Value[], high: Value[], listMerge: ListMerge): Value[] {
  if (listMerge === 'replace') return high;
  if (listMerge === 'keep') return low;
  const present = listMerge.endsWith('_rp') ? new ValueSet(high) : undefined;
  const kept = present ? low.filter((item) => !present.has(item)) : low;
  return listMerge.startsWith('append') ? [...kept, ...high] : [...high, ...kept];
}

/** A new dict in which `high` wins over `low`. Neither is changed. */
export function mergeDicts(low: Dict, high: Dict, options: MergeOptions = {}): Dict {
  const { recursive = false, listMerge = 'replace' } = options;
  const merged = new Map(low);
  // Ansible takes equal dicts as one, so their lists are not doubled.
  if (listMerge !== 'replace' && pyEquals(low, high)) return merged;
  for (const [key, value] of high) {
    const before = merged.get(key);
    if (recursive && isDict(before) && isDict(value)) merged.set(key, mergeDicts(before, value, options));
    else if (isList(before) && isList(value)) merged.set(key, mergeLists(before, value, listMerge));
    else merged.set(key, value);
  }
  return keepUnsafeMarks(merged, [low, high]);
}

/** Lays variables over `target`, in place, as the `hash_behaviour` setting says. */
export function overlayVariables(target: Dict, variables: Dict, hashBehaviour: 'replace' | 'merge'): void {
  for (const [name, value] of variables) {
    const before = hashBehaviour === 'merge' ? target.get(name) : undefined;
    target.set(name, isDict(before) && isDict(value) ? mergeDicts(before, value, { recursive: true }) : value);
  }
  overlayUnsafeMarks(target, variables);
  noteMerge(target, variables, hashBehaviour === 'replace');
}

/** A new dict in which each variable is that of the last layer that has it. */
export function stackVariables(...layers: readonly (Dict | undefined)[]): Dict {
  const stacked: Dict = new Map();
  for (const layer of layers) if (layer) overlayVariables(stacked, layer, 'replace');
  return stacked;
}
