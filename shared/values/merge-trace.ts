import { cached } from '../utilities/cache.ts';
import type { Dict } from './value.ts';

// Which dictionaries a merged one was made of. A run does not need to know, so it is noted only on request.

const parts = new WeakMap<Dict, Dict[]>();
let tracers = 0;

export async function tracingMerges<T>(work: () => Promise<T>): Promise<T> {
  tracers += 1;
  try {
    return await work();
  } finally {
    tracers -= 1;
  }
}

/** `merged` has taken in the entries of `part`, over those that it had. */
export function noteMerge(merged: Dict, part: Dict): void {
  if (tracers > 0) cached(parts, merged, () => []).push(part);
}

/** The weakest first. Undefined for a dictionary that is as it was written. */
export const partsOf = (merged: Dict): readonly Dict[] | undefined => parts.get(merged);
