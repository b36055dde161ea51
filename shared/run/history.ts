import type { HostStats, RunEvent, RunRecord } from './api.ts';
import { followRunInGroups } from './follow.ts';
import type { Item } from './ports.ts';
import { addTally, countsOf, hostVerdict } from './stats.ts';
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

type Recap = ReadonlyMap<string, HostStats>;

async function recapSoFar(ports: StoragePorts, id: string): Promise<Recap> {
  const stats = new Map<string, HostStats>();
  for await (const events of followRunInGroups(ports, id, { wait: false })) addTally(stats, events.flatMap(countsOf));
  return stats;
}

/** Each host's counts, also of a run that is not over. With `host`, it is empty unless that host took part. */
export async function readRecap(ports: StoragePorts, id: string, host?: string): Promise<Recap> {
  const run = new RunStore(ports, id);
  const end = await run.get(run.key('end'));
  if (!end) return recapSoFar(ports, id);
  const event = await (host === undefined ? end.read<RunEvent>(0) : end.readIfHolds<RunEvent>(0, host));
  return event?.kind === 'end' ? event.stats : new Map();
}

/** The hosts that failed, were unreachable or were not reached. None until the run is over. */
export async function readHostsToRetry(ports: StoragePorts, id: string): Promise<string[]> {
  const run = new RunStore(ports, id);
  const event = await run.read<RunEvent>(run.key('end'));
  if (event?.kind !== 'end') return [];
  const lost = [...event.stats].filter(([, stats]) => hostVerdict(stats) !== 'ok').map(([host]) => host);
  return [...lost, ...(event.notReached ?? [])];
}
