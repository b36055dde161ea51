import { aggregateStat } from '../playbook/actions/set-stats.ts';
import { forEachLimited } from '../utilities/concurrency.ts';
import type { Dict } from '../values/value.ts';
import type { HostStats, Platform, RunEvent, RunRecord } from './api.ts';
import type { CloseWork, Decision, Effect } from './decision.ts';
import { readRun } from './history.ts';
import { addTally, countHostVerdicts, hostVerdict } from './stats.ts';
import { readEffects } from './storage/decisions.ts';
import { readLog } from './storage/log.ts';
import { packPart } from './storage/records.ts';
import type { RunStore } from './storage/run-store.ts';
import type { RunKey } from './storage/seal.ts';
import { destroyKey } from './storage/submission.ts';

export type EndEvent = Extract<RunEvent, { kind: 'end' }>;

function customStatsOf(effects: readonly Effect[]): Map<string, Dict> {
  const byHost = new Map<string, Dict>();
  for (const effect of effects) {
    if (effect.kind !== 'stats') continue;
    for (const host of effect.hosts) {
      const stats: Dict = byHost.get(host) ?? new Map();
      for (const [name, value] of effect.data)
        stats.set(name, effect.aggregate ? aggregateStat(stats.get(name), value) : value);
      byHost.set(host, stats);
    }
  }
  return byHost;
}

export const slicesAtOnce = 16;
const entriesAtOnce = 100;

/** A page at a time: all the logs of a large run would not fit into a function's memory. */
async function readStats(run: RunStore, sliceCount: number): Promise<Map<string, HostStats>> {
  const bySlice = Array.from({ length: sliceCount }, () => new Map<string, HostStats>());
  await forEachLimited([...bySlice.entries()], slicesAtOnce, async ([slice, stats]) => {
    for (let from = 0; ; from += entriesAtOnce) {
      const entries = await readLog(run, slice, from, entriesAtOnce);
      for (const { head } of entries) addTally(stats, head.tally);
      if (entries.length < entriesAtOnce) return;
    }
  });
  return new Map(bySlice.flatMap((stats) => [...stats]));
}

/** Lists the run as over and destroys its key. Safe to repeat, so the sweeper makes up for a crash in between. */
export async function sealRun(platform: Platform, run: RunStore): Promise<EndEvent | undefined> {
  const event = await (await run.get(run.key('end')))?.read<EndEvent>(0);
  if (!event) return undefined;
  await destroyKey(run);
  const record = await readRun(platform, run.id);
  if (!record || record.end) return event;
  const ended: RunRecord = { ...record, end: event.end };
  await platform.onFinished?.(ended);
  await run.put(run.listing, [packPart(ended)]);
  return event;
}

/** Ends the run, once: of several endings the first stands. */
export async function finishRun(
  platform: Platform,
  run: RunStore,
  { unfinished, ...ending }: CloseWork['ending'],
  last?: { decision: Decision; key: RunKey },
): Promise<void> {
  const stats = await readStats(run, last?.decision.sliceCount ?? 0);
  const effects = last ? await readEffects(run, last.key, last.decision) : [];
  const event: EndEvent = {
    kind: 'end',
    end: { ...ending, time: platform.clock.now(), hosts: countHostVerdicts(stats) },
    stats,
    notReached: [...new Set(unfinished)].filter((host) => hostVerdict(stats.get(host)) === 'ok'),
    customStats: customStatsOf(effects),
    writes: effects.flatMap((effect) => (effect.kind === 'files' ? effect.writes : [])),
  };
  await run.create(run.key('end'), [packPart(event)]);
  const stored = await sealRun(platform, run);
  if (stored) platform.onEvent?.(stored);
}
