import { aggregateStat } from '../engine/result.ts';
import { KnownSecrets } from '../formats/secrets.ts';
import { forEachLimited } from '../utilities/concurrency.ts';
import type { Dict } from '../values/value.ts';
import type { HostStats, Platform, RunRecord } from './api.ts';
import type { CloseWork, Decision, Effect } from './decision.ts';
import { readRun, slicesAtOnce } from './history.ts';
import { maskFields } from './shown/mask.ts';
import { addTally, countHostVerdicts, hostVerdict } from './stats.ts';
import { readEffects } from './storage/decisions.ts';
import { type EndEvent, endParts, readEnd } from './storage/end.ts';
import { readLog } from './storage/log.ts';
import { packPart } from './storage/records.ts';
import type { RunStore } from './storage/run-store.ts';
import type { RunKey } from './storage/seal.ts';
import { destroyKey, readSubmission } from './storage/submission.ts';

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

async function keptStats(run: RunStore, stats: EndEvent['customStats'], effects: readonly Effect[]) {
  const isShown = stats.size > 0 && (await readSubmission(run))?.request.program.settings.showCustomStats;
  if (!isShown) return new Map<string, Dict>();
  const secrets = new KnownSecrets();
  for (const effect of effects) if (effect.kind === 'secrets') secrets.add(effect.secrets);
  return new Map([...stats].map(([host, values]) => [host, maskFields(values, secrets)]));
}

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
export async function sealRun(platform: Platform, run: RunStore, key?: RunKey): Promise<EndEvent | undefined> {
  const stored = await run.get(run.key('end'));
  if (!stored) return undefined;
  const event = await readEnd(stored, key);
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
  await run.create(run.key('end'), endParts(event, await keptStats(run, event.customStats, effects), last?.key));
  const stored = await sealRun(platform, run, last?.key);
  if (stored) platform.onEvent?.(stored);
}
