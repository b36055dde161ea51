import { forEachLimited } from '../utilities/concurrency.ts';
import type { HostStats, RunEvent, RunRecord } from './api.ts';
import { followRunInGroups } from './follow.ts';
import type { Item } from './ports.ts';
import { type Outline, outlineOf } from './shown/outline.ts';
import { addTally, countsOf, hostVerdict } from './stats.ts';
import { latestDecision, StoredDecision } from './storage/decisions.ts';
import type { EndEvent } from './storage/end.ts';
import { changesIn, outlinesIn } from './storage/log.ts';
import type { StoredRecord } from './storage/records.ts';
import { RunStore, runsPartition, type StoragePorts } from './storage/run-store.ts';

const pageSize = 100;
export const slicesAtOnce = 16;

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

export function readEndEvent(ports: StoragePorts, id: string): Promise<EndEvent | undefined> {
  const run = new RunStore(ports, id);
  return run.read<EndEvent>(run.key('end'));
}

async function visitRecords(
  run: RunStore,
  partition: string,
  visit: (record: StoredRecord, sort: string) => Promise<void>,
) {
  for (let after: string | undefined; ; ) {
    const items = await run.ports.store.query(partition, { after, limit: pageSize });
    for (const item of items) await visit(run.open(item), item.sort);
    if (items.length < pageSize) return;
    after = items.at(-1)?.sort;
  }
}

/** Each slice's entries come in their order, but the slices' come mixed. */
async function visitLogs(run: RunStore, visit: (record: StoredRecord) => Promise<void>): Promise<void> {
  const { sliceCount: length = 0 } = (await (await latestDecision(run))?.head()) ?? {};
  const slices = Array.from({ length }, (_, slice) => slice);
  await forEachLimited(slices, slicesAtOnce, (slice) => visitRecords(run, run.log(slice), visit));
}

/** Of a run that is over, in no order. */
export async function readOutlines(ports: StoragePorts, id: string): Promise<Outline[]> {
  const run = new RunStore(ports, id);
  const outlines: Outline[] = [];
  await visitRecords(run, run.decisions, async (record, sort) => {
    outlines.push(outlineOf((await new StoredDecision(Number(sort), record).head()).events));
  });
  await visitLogs(run, async (record) => void outlines.push(...(await outlinesIn(record))));
  return outlines;
}

/** Shows `see` all results and items of a run that changed something, and some others. */
export const readChanges = (ports: StoragePorts, id: string, see: (event: RunEvent) => void): Promise<void> =>
  visitLogs(new RunStore(ports, id), async (record) => (await changesIn(record)).forEach(see));

/** The hosts that failed, were unreachable or were not reached. None until the run is over. */
export async function readHostsToRetry(ports: StoragePorts, id: string): Promise<string[]> {
  const event = await readEndEvent(ports, id);
  if (!event) return [];
  const lost = [...event.stats].filter(([, stats]) => hostVerdict(stats) !== 'ok').map(([host]) => host);
  return [...lost, ...(event.notReached ?? [])];
}
