import { memoized } from './cache.ts';

type Listener = (reason: unknown) => void;

/** One real listener per signal: thousands of hosts share one, and `addEventListener` scans its list. */
const listenersOf = memoized((signal: AbortSignal) => {
  const listeners = new Set<Listener>();
  signal.addEventListener('abort', () => {
    for (const listener of listeners) listener(signal.reason);
  });
  return listeners;
});

const longestTimer = 2 ** 31 - 1;

export interface Bounds {
  readonly signal?: AbortSignal | undefined;
  readonly limit?: { readonly milliseconds: number; error(): Error } | undefined;
}

/** Stops waiting for `work`, which goes on, at an abort or a time limit. */
export function bounded<T>(work: Promise<T>, { signal, limit }: Bounds): Promise<T> {
  const listeners = signal && listenersOf(signal);
  return new Promise((resolve, reject) => {
    const timer = limit && setTimeout(() => fail(limit.error()), Math.min(limit.milliseconds, longestTimer));
    function stopWatching(): void {
      clearTimeout(timer);
      listeners?.delete(fail);
    }
    function fail(reason: unknown): void {
      stopWatching();
      reject(reason);
    }
    listeners?.add(fail);
    if (signal?.aborted) fail(signal.reason);
    work.then((value) => {
      stopWatching();
      resolve(value);
    }, fail);
  });
}

export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, milliseconds);
  });
  await bounded(elapsed, { signal }).finally(() => clearTimeout(timer));
}

/** Milliseconds before the next try: doubling from 0.1 to 5 seconds, with jitter so that hosts spread out. */
export const backoff = (tries: number): number => Math.min(100 * 2 ** tries, 5000) * (0.5 + Math.random() / 2);
