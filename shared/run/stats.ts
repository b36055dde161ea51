import type { HostStats, RunEnd, RunEvent, Verdict } from './api.ts';

/** One entry for each count of the recap that goes up by one. */
export type Tally = readonly (readonly [host: string, ...counts: (keyof HostStats)[]])[];

const emptyStats = (): HostStats => ({
  ok: 0,
  changed: 0,
  unreachable: 0,
  failures: 0,
  skipped: 0,
  rescued: 0,
  ignored: 0,
});

export function countsOf(event: RunEvent): Tally {
  if (event.kind !== 'result') return [];
  const { host, status, ignored, rescued, weight = 1 } = event;
  const changed = event.result.get('changed') === true ? (['changed'] as const) : [];
  if (ignored) return [[host, 'ok', 'ignored', ...changed]];
  if (status === 'failed') return [[host, rescued ? 'rescued' : 'failures']];
  const counts: Tally[number] = status === 'changed' ? [host, 'ok', 'changed'] : [host, status];
  return Array.from({ length: weight }, () => counts);
}

export function addTally(stats: Map<string, HostStats>, tally: Tally): void {
  for (const [host, ...counts] of tally) {
    const hostStats = stats.get(host) ?? emptyStats();
    stats.set(host, hostStats);
    for (const count of counts) hostStats[count] += 1;
  }
}

export function hostVerdict({ failures, unreachable }: HostStats = emptyStats()): Verdict {
  if (unreachable > 0) return 'unreachable';
  return failures > 0 ? 'failed' : 'ok';
}

export function countHostVerdicts(stats: ReadonlyMap<string, HostStats>): RunEnd['hosts'] {
  const having = (count: keyof HostStats): number => [...stats.values()].filter((host) => host[count] > 0).length;
  return {
    total: stats.size,
    changed: having('changed'),
    failed: having('failures'),
    unreachable: having('unreachable'),
  };
}
