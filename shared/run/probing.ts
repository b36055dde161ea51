// An executor that cannot reach the store can leave no word there. So the sweeper calls one, and hears its answer.
import type { Platform, Trouble } from './api.ts';
import { fromRanges } from './flow/ranges.ts';
import { stillAwaited } from './storage/barrier.ts';
import { latestDecision, type StoredDecision } from './storage/decisions.ts';
import { isHeld, readLeases } from './storage/lease.ts';
import { lastEntry } from './storage/log.ts';
import { packPart } from './storage/records.ts';
import { RunStore, type StoragePorts } from './storage/run-store.ts';

/** A route that is gone for less than this, as while a gateway is replaced, costs no run. */
const patienceMilliseconds = 90_000;

/** The answer to the last probe. */
interface Finding {
  /** Names the stretch without progress in which it was made. */
  readonly stall: string;
  readonly step: number;
  /** When this kind of trouble was first seen in that stretch. */
  readonly since: number;
  readonly trouble?: Trouble | undefined;
}

const slicesOf = async (decision: StoredDecision): Promise<number[]> => fromRanges((await decision.head()).slices);

/** Before its first log entry, a run has left nothing on any host. */
export async function hasBegun(run: RunStore, decision: StoredDecision): Promise<boolean> {
  if (decision.step > 0) return true;
  for (const slice of await slicesOf(decision)) if (await lastEntry(run, slice)) return true;
  return false;
}

/** How many slices have work to do and no sound executor. */
async function unattendedCount(run: RunStore, decision: StoredDecision): Promise<number> {
  const leases = await readLeases(run, await stillAwaited(run, decision.step, await slicesOf(decision)));
  return leases.filter((lease) => !isHeld(run, lease) || lease.crashes > 0).length;
}

/** Probes if it `isDue` or the last probe found trouble. Gives why the run cannot go on, if so. */
export async function probeExecutors(
  platform: Platform,
  run: RunStore,
  decision: StoredDecision,
  { stall, isDue }: { readonly stall: string; readonly isDue: boolean },
): Promise<string | undefined> {
  if (!platform.probeExecutor) return undefined;
  const stored = await run.read<Finding>(run.key('probe'));
  const last = stored?.stall === stall ? stored : undefined;
  if (!isDue && last?.trouble?.kind !== 'broken') return undefined;
  if ((await unattendedCount(run, decision)) === 0 && (await hasBegun(run, decision))) return undefined;
  const now = platform.clock.now();
  const trouble = await platform.probeExecutor();
  const since = last && last.trouble?.kind === trouble?.kind ? last.since : now;
  await run.put(run.key('probe'), [packPart({ stall, step: decision.step, since, trouble } satisfies Finding)]);
  const isHopeless = trouble?.kind === 'denied' || (trouble?.kind === 'broken' && now - since >= patienceMilliseconds);
  return isHopeless ? trouble.cause : undefined;
}

/** What a run that shows no progress waits for. Undefined if that is only its hosts. */
export async function whyWaiting(ports: StoragePorts, id: string): Promise<string | undefined> {
  const run = new RunStore(ports, id);
  const decision = await latestDecision(run);
  if (!decision) return 'the orchestrator has not finished.';
  const [count, finding] = await Promise.all([unattendedCount(run, decision), run.read<Finding>(run.key('probe'))]);
  const trouble = finding?.step === decision.step ? finding.trouble : undefined;
  if (count === 0 && (await hasBegun(run, decision))) return undefined;
  return trouble?.cause ?? (count > 0 ? 'some of its hosts have no executor yet.' : undefined);
}
