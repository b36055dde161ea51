import { cached } from '../utilities/cache.ts';
import type { Dict } from './value.ts';

// Which dictionaries a merged one was made of. A run does not need to know, so it is noted only on request.

interface Part {
  readonly entries: Dict;
  /** Its dictionaries took the place of those that were there. */
  readonly replaces: boolean;
}

const parts = new WeakMap<Dict, Part[]>();
let tracers = 0;

export async function tracingMerges<T>(work: () => Promise<T>): Promise<T> {
  tracers += 1;
  try {
    return await work();
  } finally {
    tracers -= 1;
  }
}

/** `merged` has taken in `entries`, over those that it had. */
export function noteMerge(merged: Dict, entries: Dict, replaces = false): void {
  if (tracers > 0) cached(parts, merged, () => []).push({ entries, replaces });
}

/** The weakest first. Undefined for a dictionary that is as it was written. */
export const partsOf = (merged: Dict): readonly Part[] | undefined => parts.get(merged);
