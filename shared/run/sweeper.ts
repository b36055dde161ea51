import { abortRun } from './abort.ts';
import type { Platform } from './api.ts';
import { sealRun } from './finish.ts';
import { fromRanges } from './flow/ranges.ts';
import { readRun } from './history.ts';
import type { Message, SweepMessage } from './ports.ts';
import { hasBegun, probeExecutors } from './probing.ts';
import { stillAwaited } from './storage/barrier.ts';
import { latestDecision, type StoredDecision } from './storage/decisions.ts';
import { defaultLeaseSeconds, isHeld, readLeases } from './storage/lease.ts';
import { lastEntry } from './storage/log.ts';
import { packPart } from './storage/records.ts';
import { RunStore } from './storage/run-store.ts';
import { enqueue, wake } from './wake.ts';
import { wakeParkedEverySeconds } from './work/locks.ts';

// While a run lasts, one delayed message comes round again and again. Between runs nothing is running.

const minute = 60_000;
/** For the orchestrator with its retries, and for the task that is running when the time limit comes. */
const graceMilliseconds = 20 * minute;
const maxCrashes = 12;
const maxHops = 100_000;
const maxRoundsBetweenReminders = 6;
const maxTriesOfDeadSweep = 3;

interface SweepState {
  readonly round: number;
  readonly step: number;
  /** For how many rounds the step has been the same. */
  readonly stalled: number;
  /** A slice that works alone, or freely, goes from task to task within one such step. Only its log shows that. */
  readonly entry?: number | undefined;
  readonly silent?: number | undefined;
  /** Why the next round must end the run. */
  readonly givenUp?: string | undefined;
}

const roundSeconds = (platform: Platform): number => Math.ceil((platform.leaseSeconds ?? defaultLeaseSeconds) / 2);

/** For how long a run has shown no progress. */
export async function stalledSeconds(platform: Platform, id: string): Promise<number> {
  const run = new RunStore(platform, id);
  const state = await run.read<SweepState>(run.key('sweep'));
  return (state?.silent ?? 0) * roundSeconds(platform);
}

export function scheduleSweep(platform: Platform, run: string, round: number): Promise<void> {
  return platform.queue.send([{ kind: 'sweep', run, round }], roundSeconds(platform));
}

/** Brings the next round forward. */
export async function callSweeper(platform: Platform, run: RunStore): Promise<void> {
  const last = await run.read<SweepState>(run.key('sweep'));
  await platform.queue.send([{ kind: 'sweep', run: run.id, round: (last?.round ?? 0) + 1 }]);
}

/** What waits its turn in a long queue must not be sent or asked again each round. */
const isReminderRound = (stalled: number): boolean =>
  stalled === 1 || stalled === 3 || (stalled > 0 && stalled % maxRoundsBetweenReminders === 0);

/** Enqueues the slices whose executor died, and now and then those whose message seems lost. Gives why it is no use. */
async function revive(
  platform: Platform,
  run: RunStore,
  decision: StoredDecision,
  stalled: number,
): Promise<string | undefined> {
  const slices = fromRanges((await decision.head()).slices);
  const leases = await readLeases(run, slices);
  const refused = leases.find(({ crashes, failure }) => failure?.isDenied || (crashes > 0 && failure?.isLasting));
  if (refused) return refused.failure?.message;
  const hopeless = leases.find(({ crashes }) => crashes >= maxCrashes);
  if (hopeless)
    return `an executor crashed ${maxCrashes} times in a row${hopeless.failure ? `: ${hopeless.failure.message}` : '.'}`;
  if (leases.some(({ epoch }) => epoch > maxHops)) return `a slice changed hands more than ${maxHops} times.`;
  const reminds = isReminderRound(stalled);
  const awaited = new Set(reminds ? await stillAwaited(run, decision.step, slices) : []);
  const due = slices.filter((slice, index) => {
    const lease = leases[index];
    return lease && !isHeld(run, lease) && (lease.left !== 'parked' || awaited.has(slice));
  });
  const undecided = reminds && awaited.size === 0 && due.length === 0;
  await enqueue(platform, run, undecided ? slices.slice(0, 1) : due);
  return slices.length === 0 ? 'the orchestrator did not finish.' : undefined;
}

export async function sweep(platform: Platform, { run: id, round }: SweepMessage): Promise<void> {
  const run = new RunStore(platform, id, platform.retentionDays);
  const last = await run.read<SweepState>(run.key('sweep'));
  if (last && last.round >= round) return;
  const record = await readRun(platform, id);
  if (!record || (await sealRun(platform, run))) return;
  const age = platform.clock.now() - record.startedAt;
  const overdue = age - platform.maxRunHours * 60 * minute;
  const decision = await latestDecision(run);
  const step = decision?.step ?? -1;
  const stalled = last?.step === step ? last.stalled + 1 : 0;
  const [slice] = fromRanges((await decision?.head())?.slices ?? '');
  const entry = slice === undefined ? undefined : (await lastEntry(run, slice))?.number;
  const silent = stalled > 0 && last?.entry === entry ? (last?.silent ?? 0) + 1 : 0;
  // The next round is sent first: a crash from here on may double the chain for a moment, but never ends it.
  await scheduleSweep(platform, id, round + 1);
  const state: SweepState = { round, step, stalled, entry, silent, givenUp: last?.givenUp };
  await run.put(run.key('sweep'), [packPart(state)]);
  if (state.givenUp) return abortRun(platform, run, state.givenUp);

  /** Only executors reach the hosts, and only while the run has its key. So they get one round to clear up. */
  async function giveUp(cause: string): Promise<void> {
    const length = decision && (await hasBegun(run, decision)) ? (await decision.head()).sliceCount : 0;
    if (length === 0) return abortRun(platform, run, cause);
    await run.put(run.key('sweep'), [packPart({ ...state, givenUp: cause })]);
    await platform.queue.send(
      Array.from({ length }, (_, slice) => ({ kind: 'slice', run: id, slice, clearsHosts: true })),
    );
  }

  if (overdue > graceMilliseconds) return giveUp(`it passed its limit of ${platform.maxRunHours} hours.`);
  if (overdue > 0) await run.signal('deadline');
  if (!decision && age > graceMilliseconds) return abortRun(platform, run, 'the orchestrator did not finish.');
  const probing = { stall: `${step} ${entry}`, isDue: round === 1 || isReminderRound(silent) };
  const hopeless =
    decision &&
    ((await revive(platform, run, decision, stalled)) ?? (await probeExecutors(platform, run, decision, probing)));
  if (hopeless) return giveUp(hopeless);
  const renewsLocks =
    !record.checkMode && (round + 1) % Math.ceil(wakeParkedEverySeconds / roundSeconds(platform)) === 0;
  const sliceCount = renewsLocks ? ((await decision?.head())?.sliceCount ?? 0) : 0;
  // A parked slice has no executor to keep its hosts' locks alive.
  if (sliceCount > 1) await wake(platform, run, [...Array(sliceCount).keys()]);
}

/**
 * A message may be dead although its run is well, as when throttling used up its receives. The sweeper sends a slice's
 * again, and gives up on a slice that keeps crashing. A dead sweep is made here, and ends the run only if that fails too.
 */
export async function handleDeadLetter(platform: Platform, message: Message): Promise<void> {
  const run = new RunStore(platform, message.run, platform.retentionDays);
  if (!(await readRun(platform, run.id)) || (await sealRun(platform, run))) return;
  const lastRound = (await run.read<SweepState>(run.key('sweep')))?.round ?? 0;
  if (message.kind === 'slice') return scheduleSweep(platform, run.id, lastRound + 1);
  if (lastRound >= message.round) return;
  for (let tries = 1; tries <= maxTriesOfDeadSweep; tries += 1) {
    if (await run.create(run.key(`dead sweep ${message.round} ${tries}`), [packPart(true)]))
      return sweep(platform, message);
  }
  await abortRun(platform, run, 'its sweeper kept failing.');
}
