import type { Decision } from '../decision.ts';
import { fromRanges } from '../flow/ranges.ts';
import { stillAwaited } from '../storage/barrier.ts';
import { latestDecision, type StoredDecision } from '../storage/decisions.ts';
import { isHeld, readLeases } from '../storage/lease.ts';
import type { Shift } from './shift.ts';

const longestWait = 20_000;
/** Sessions of Session Manager take seconds to open, and an account can open only a few a second. */
const longestWaitWithSessions = 600_000;
const firstLook = 400;
const betweenLooks = 2000;
const slicesLookedAt = 3;

/** Waiting pays only for slices that are running. One that is still queued may need this very invocation's place. */
async function othersAreRunning({ world, slice }: Shift, step: number, slices: readonly number[]): Promise<boolean> {
  const { run } = world.open;
  const awaited = (await stillAwaited(run, step, slices)).filter((other) => other !== slice);
  return (await readLeases(run, awaited.slice(-slicesLookedAt))).every((lease) => isHeld(run, lease));
}

/** Waits briefly for a later decision, with the SSH sessions open. Undefined: it is time to park. */
export async function awaitDecision(shift: Shift, decision: Decision): Promise<StoredDecision | undefined> {
  const { run, platform } = shift.world.open;
  const slices = fromRanges(decision.slices);
  const began = platform.clock.now();
  for (let nextLook = firstLook; ; ) {
    const later = await latestDecision(run, decision.step);
    const waited = platform.clock.now() - began;
    if (later || waited > (shift.transport.hasCostlyLogins?.() ? longestWaitWithSessions : longestWait)) return later;
    if (waited >= nextLook) {
      if (!(await othersAreRunning(shift, decision.step, slices))) return undefined;
      nextLook = waited + betweenLooks;
    }
    // All waiting slices read one partition, so the more there are, the less often each asks.
    await platform.clock.sleep(Math.min(5 + waited / 10, 40 + waited / 100) + decision.sliceCount / 2, shift.signal);
  }
}

/**
 * Under a free strategy a task may wait for a host of a slice that cannot start while this one takes its place.
 * So the slices take turns, each twice as long as the last. Commands go on running meanwhile.
 */
export async function takeTurns(shift: Shift, decision: Decision, over: AbortSignal): Promise<never> {
  const { ledger, world, busyLocally } = shift;
  const turns = (ledger.notes.get('turns') as number | undefined) ?? 0;
  for (;;) {
    await world.open.platform.clock.sleep(betweenLooks * 2 ** turns, over);
    const isInTheWay = !(await othersAreRunning(shift, decision.step, fromRanges(decision.slices)));
    if (!isInTheWay || busyLocally.size > 0 || over.aborted) continue;
    ledger.note('turns', turns + 1);
    shift.handOver();
  }
}
