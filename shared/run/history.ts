import type { HostStats, RunRecord } from './api.ts';
import { followRunInGroups } from './follow.ts';
import type { Item } from './ports.ts';
import { addTally, countsOf, hostVerdict } from './stats.ts';
import type { EndEvent } from './storage/end.ts';
import { RunStore, runsPartition, type StoragePorts } from './storage/run-store.ts';

const pageSize = 100;

export async function readRun(ports: StoragePorts, id: string): Promise<RunRecord | undefined> {
  const run = new RunStore(ports, id);
  const item = await ports.store.get(run.listing);
  return item && item.expiresAt * 1000 > ports.clock.now() ? run.open(item).read<RunRecord>(0) : undefined;
}

/** The items of a partition whose sort keys are run ids, but for those that have expired. */
export async function* newestItems(ports: StoragePorts, partition: string): AsyncIterable<Item> {
  for (let before: string | undefined; ; ) {
    const items = await ports.store.query(partition, { before, descending: true, limit: pageSize });
    yield* items.filter(({ expiresAt }) => expiresAt * 1000 > ports.clock.now());
    if (items.length < pageSize) return;
    before = items.at(-1)?.sort;
  }
}

export async function* listRuns(ports: StoragePorts): AsyncIterable<RunRecord> {
  for await (const item of newestItems(ports, runsPartition))
    yield new RunStore(ports, item.sort).open(item).read<RunRecord>(0);
}

/** A host's counts, also in a run that is not over. Undefined if it took no part. */
export async function readHostStats(ports: StoragePorts, id: string, host: string): Promise<HostStats | undefined> {
  const run = new RunStore(ports, id);
  const end = await run.get(run.key('end'));
  if (end) return (await end.readIfHolds<EndEvent>(0, host))?.stats.get(host);
  const stats = new Map<string, HostStats>();
  for await (const events of followRunInGroups(ports, id, { wait: false })) addTally(stats, events.flatMap(countsOf));
  return stats.get(host);
}

/** The hosts that failed, were unreachable or were not reached. None until the run is over. */
export async function readHostsToRetry(ports: StoragePorts, id: string): Promise<string[]> {
  const run = new RunStore(ports, id);
  const event = await run.read<EndEvent>(run.key('end'));
  if (!event) return [];
  const lost = [...event.stats].filter(([, stats]) => hostVerdict(stats) !== 'ok').map(([host]) => host);
  return [...lost, ...(event.notReached ?? [])];
}
