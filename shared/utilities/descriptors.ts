import { existsSync, readFileSync } from 'node:fs';
import { once } from './cache.ts';
import { Semaphore } from './concurrency.ts';

// All hosts work at once, so whatever holds a descriptor for a host gets a share of the process's limit.
// Each kind has a queue of its own: a download waits for a shell while it holds its place, and an upload the reverse.

const limitsFile = '/proc/self/limits';
const usualLimit = 1024;

const limit = once((): number => {
  const table = existsSync(limitsFile) ? readFileSync(limitsFile, 'utf8') : '';
  return Number(/^Max open files +(\d+)/m.exec(table)?.[1] ?? usualLimit);
});

/** One place for every `divisor` descriptors that the process may open, and at most `most`. */
export const descriptorShare = (divisor: number, most: number): number =>
  Math.max(2, Math.min(most, Math.floor(limit() / divisor)));

const queue = (divisor: number, most: number) => once(() => new Semaphore(descriptorShare(divisor, most)));

export const lookupPlaces = queue(8, 64);
export const downloadPlaces = queue(16, 256);
export const fileReadPlaces = queue(16, 256);
export const storePlaces = queue(32, 16);
