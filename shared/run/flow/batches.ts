import { randomInt } from 'node:crypto';
import type { PlayPlan } from '../../engine/api.ts';

/** The size of the batch with this number, counted from 0. The last entry of `serial` repeats. */
export function batchSize(serial: readonly string[], batchNumber: number, total: number): number {
  const entry = serial[Math.min(batchNumber, serial.length - 1)] ?? '0';
  const amount = Number.parseFloat(entry);
  const size = entry.trim().endsWith('%') ? Math.trunc((amount / 100) * total) || 1 : Math.trunc(amount);
  return size > 0 ? size : total;
}

export function orderHosts(hosts: readonly string[], order: PlayPlan['order']): string[] {
  switch (order) {
    case 'inventory':
      return [...hosts];
    case 'reverse_inventory':
      return hosts.toReversed();
    case 'sorted':
      return hosts.toSorted();
    case 'reverse_sorted':
      return hosts.toSorted().reverse();
    case 'shuffle':
      return hosts
        .map((host) => ({ host, rank: randomInt(2 ** 47) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ host }) => host);
  }
}

export const sliceOf = (host: number, hostsPerSlice: number): number => Math.floor(host / hostsPerSlice);

export interface Wave {
  readonly hosts: number[];
  readonly waiting: number[];
  readonly slices: number[];
  /** How many hosts each slice may work on at once. 0: all of them. */
  readonly quota: number;
}

/** The hosts that go next under a limit on concurrency: as many, in order, as lie in at most `limit` slices. */
export function nextWave(hosts: readonly number[], limit: number, hostsPerSlice: number): Wave {
  const limited = limit > 0 && limit < hosts.length;
  const slices = new Set<number>();
  let count = 0;
  for (const host of hosts) {
    const slice = sliceOf(host, hostsPerSlice);
    if (limited && slices.size === limit && !slices.has(slice)) break;
    slices.add(slice);
    count += 1;
  }
  const quota = limited ? Math.floor(limit / slices.size) : 0;
  return { hosts: hosts.slice(0, count), waiting: hosts.slice(count), slices: [...slices], quota };
}

/** The tighter of two limits, where 0 or undefined means none. */
export const tighterLimit = (a = 0, b = 0): number => (a > 0 && b > 0 ? Math.min(a, b) : Math.max(a, b, 0));
