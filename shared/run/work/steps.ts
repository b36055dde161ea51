import { forEachLimited } from '../../utilities/concurrency.ts';
import { bounded } from '../../utilities/waiting.ts';
import { decide, showEvents } from '../decide.ts';
import type { Decision, Summary } from '../decision.ts';
import { finishRun } from '../finish.ts';
import { fromRanges } from '../flow/ranges.ts';
import { arrive } from '../storage/barrier.ts';
import { latestDecision, publishDecision } from '../storage/decisions.ts';
import { lastEntry } from '../storage/log.ts';
import { wake } from '../wake.ts';
import { runFreely } from './free.ts';
import { identityOf, SliceLocks } from './locks.ts';
import { runInLockstep } from './lockstep.ts';
import { enterStretch, scout } from './scout.ts';
import type { Shift } from './shift.ts';
import { awaitDecision, takeTurns } from './waiting.ts';

/** Results of a long step are stored this often, so that whoever follows the run sees them. */
const saveEveryMilliseconds = 1000;

const takesPart = ({ slice }: Shift, { slices }: Pick<Decision, 'slices'>): boolean =>
  fromRanges(slices).includes(slice);

async function doWork(shift: Shift, decision: Decision, recovering: boolean): Promise<Summary['scouted']> {
  const { world, ledger, slice, transport } = shift;
  const { work } = decision;
  if (work.kind === 'close') {
    const journals = [...ledger.journals];
    await Promise.all([ledger.flush(), shift.locks?.stop()]);
    await forEachLimited(journals, journals.length, ([, records]) =>
      transport.removeJournals([...records.values()], identityOf(world.open.record)),
    );
    return;
  }
  if (work.kind === 'stretch') return;
  const hosts = fromRanges(decision.hosts).filter((host) => world.sliceOf(host) === slice);
  if (world.facts.isCaching) await world.facts.load(hosts.map((host) => world.roster.name(host)));
  if (work.kind === 'free') return void (await runFreely(shift, decision, hosts, recovering));
  const began = world.open.platform.clock.now();
  await runInLockstep(shift, decision, work, hosts, recovering);
  // Embedded, a step has no barrier and no write of its own to save.
  if (!Number.isFinite(world.open.preparation.hostsPerSlice)) return;
  // A callback plugin is told of each task as it starts, and may then read or set variables.
  if (world.open.request.callbacks) return;
  return scout(shift, decision, work, hosts, began);
}

async function performStep(shift: Shift, decision: Decision, recovering: boolean): Promise<Summary> {
  const { world, ledger, signal } = shift;
  const over = new AbortController();
  const saveNowAndThen = async (): Promise<never> => {
    for (;;) {
      await world.open.platform.clock.sleep(saveEveryMilliseconds, over.signal);
      await ledger.flush();
    }
  };
  if (decision.work.kind === 'stretch') enterStretch(ledger, decision.step, decision.work);
  ledger.begin(decision.step);
  shift.lookahead?.begin(decision, recovering);
  shift.isMidStep = true;
  let scouted: Summary['scouted'];
  try {
    const sharesTime = decision.work.kind === 'free' && decision.slices !== String(shift.slice);
    const chores = [saveNowAndThen(), ...(sharesTime ? [takeTurns(shift, decision, over.signal)] : [])];
    scouted = await bounded(Promise.race([doWork(shift, decision, recovering), ...chores]), { signal });
  } finally {
    over.abort(null);
  }
  return Object.assign(await ledger.summarize(), { isCalm: shift.lookahead?.isCalm, scouted });
}

/** What every slice of the step reported. Undefined if one has gone on already, so that the decision exists. */
async function readSummaries({ world }: Shift, decision: Decision): Promise<Summary[] | undefined> {
  const { run, key } = world.open;
  const entries = await Promise.all(fromRanges(decision.slices).map((slice) => lastEntry(run, slice)));
  const arrivals = entries.flatMap((entry) => (entry?.head.step === decision.step && entry.isArrival ? [entry] : []));
  return arrivals.length === entries.length ? Promise.all(arrivals.map((entry) => entry.summary(key))) : undefined;
}

function adopt({ world }: Shift, decision: Decision): Decision {
  world.adopt(decision);
  showEvents(world.open.platform, decision);
  return decision;
}

async function publish(shift: Shift, decision: Decision, rosterSize: number): Promise<Decision | undefined> {
  const { run, key, platform } = shift.world.open;
  if (!(await publishDecision(run, decision, key))) {
    shift.world.roster.truncate(rosterSize);
    return undefined;
  }
  await wake(
    platform,
    run,
    fromRanges(decision.slices).filter((slice) => slice !== shift.slice),
  );
  return adopt(shift, decision);
}

/** Does the slice's part of a step. Gives the next decision if this executor was the one to make it. */
async function takeStep(shift: Shift, decision: Decision, recovering: boolean): Promise<Decision | undefined> {
  const { world, ledger, slice } = shift;
  const { run, key, platform } = world.open;
  const rosterSize = world.roster.size;
  const summary = ledger.hasArrived(decision.step) ? undefined : await performStep(shift, decision, recovering);
  if (summary && decision.slices === String(slice) && decision.work.kind !== 'close') {
    const next = await decide(world, decision, [summary]);
    const staysAlone = next.slices === decision.slices && next.effects.length === 0;
    await ledger.arrive(summary, staysAlone ? next : undefined);
    if (staysAlone) return adopt(shift, next);
    await ledger.flush();
    return publish(shift, next, rosterSize);
  }
  if (summary) await ledger.arrive(summary);
  await ledger.flush();
  if (!(await arrive(run, decision.step, fromRanges(decision.slices), slice))) return undefined;
  if (decision.work.kind === 'close') {
    await finishRun(platform, run, decision.work.ending, { decision, key });
    return undefined;
  }
  const summaries = await readSummaries(shift, decision);
  return summaries && publish(shift, await decide(world, decision, summaries), rosterSize);
}

/** Takes steps from `first` on, until there is nothing to do for now. Gives the last decision it saw. */
export async function takeSteps(shift: Shift, first: Decision): Promise<Decision> {
  await shift.world.catchUp(first);
  const { callbacks } = shift.world.open.platform;
  if (callbacks && first.course.play)
    callbacks.attach(await (await import('../callbacks.ts')).accessTo(shift.world, first.course, first.turn));
  shift.locks = SliceLocks.of(shift, first);
  await shift.locks?.inherit();
  const over = new AbortController();
  shift.locks?.keep(over.signal).catch(() => {});
  try {
    return await stepOn(shift, first);
  } finally {
    over.abort(null);
  }
}

async function stepOn(shift: Shift, first: Decision): Promise<Decision> {
  const { world, lease, signal, locks } = shift;
  let decision = first;
  for (let recovering = lease.recovering; ; recovering = false) {
    if (locks) locks.decision = decision;
    if (decision !== first && world.open.platform.clock.now() > shift.restAt) shift.handOver();
    signal.throwIfAborted();
    const made = takesPart(shift, decision) ? await takeStep(shift, decision, recovering) : undefined;
    shift.isMidStep = false;
    if (made) {
      decision = made;
      continue;
    }
    const later = decision.work.kind === 'close' ? undefined : await awaitDecision(shift, decision);
    if (!later) {
      await locks?.beforeParking();
      return decision;
    }
    decision = await later.whole(world.open.key);
    await world.catchUp(decision);
  }
}

/** The second read of the barrier: a decision made just before the lease was released has woken nobody here. */
export async function wakeIfDue(shift: Shift, lastSeen: Decision): Promise<void> {
  const { run, platform } = shift.world.open;
  const later = lastSeen.work.kind === 'close' ? undefined : await latestDecision(run, lastSeen.step);
  if (later && takesPart(shift, await later.head())) await wake(platform, run, [shift.slice]);
}
