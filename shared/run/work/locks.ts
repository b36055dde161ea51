import type { ProgramOptions } from '../../engine/api.ts';
import type { LockKeeper, RunWait, Transport } from '../../transport/api.ts';
import type { RunIdentity } from '../../transport/lock/marks.ts';
import type { RunRecord } from '../api.ts';
import type { Decision } from '../decision.ts';
import { fromRanges } from '../flow/ranges.ts';
import { frontEndOf } from '../front-ends.ts';
import type { Ledger } from '../state/ledger.ts';
import type { World } from '../state/world.ts';
import { packPart } from '../storage/records.ts';
import { wake } from '../wake.ts';

const usualWaitSeconds = 300;
/** On a stack a lock must outlast the wait for a successor, and a parked slice's wait for the sweeper to wake it. */
const lockSeconds = { embedded: 30, oneSlice: 90, manySlices: 300 };
export const wakeParkedEverySeconds = lockSeconds.manySlices / 3;
const tickMilliseconds = 2000;
/** A notice from a slice that has stopped waiting, or has died, counts for no longer than this. */
const noticeMilliseconds = 15_000;
const firstWakeMilliseconds = 4000;

/** What a slice tells the others through the store, and when it did. */
type Notice<T = object> = T & { readonly at: number };

/** What the locks need of a shift. */
interface Shift {
  readonly world: World;
  readonly slice: number;
  readonly ledger: Ledger;
  readonly transport: Transport;
  readonly signal: AbortSignal;
  readonly lookahead: { disturb(): void } | undefined;
}

export const identityOf = ({ id, startedAt, startedBy }: RunRecord): RunIdentity => ({
  id,
  startedAt,
  startedBy: startedBy.name,
});

const takesLocks = (options: ProgramOptions): boolean =>
  options.lock !== false && !options.settings.checkMode && frontEndOf(options).takesLocks;

/** Keeps the locks on a slice's hosts alive, and settles with other runs who goes first. */
export class SliceLocks {
  private readonly keeper: LockKeeper;
  private readonly renewEvery: number;
  private renewedAt: number;
  private waitingSince: number | undefined;
  private tending: Promise<void> | undefined;
  private wakeAfter = firstWakeMilliseconds;

  /** Undefined for a run that takes no locks. The ledger must have been loaded. */
  static of(shift: Shift, decision: Decision): SliceLocks | undefined {
    return takesLocks(shift.world.open.request.program) ? new SliceLocks(shift, decision) : undefined;
  }

  private constructor(
    private readonly shift: Shift,
    public decision: Decision,
  ) {
    const { world, ledger, slice, transport } = shift;
    const { record, request, preparation } = world.open;
    const onStack = this.hasOtherSlices ? lockSeconds.manySlices : lockSeconds.oneSlice;
    const lastsSeconds = Number.isFinite(preparation.hostsPerSlice) ? onStack : lockSeconds.embedded;
    this.renewEvery = (lastsSeconds * 1000) / 5;
    this.renewedAt = this.now;
    this.keeper = transport.takeLocks({
      run: identityOf(record),
      slice,
      lastsSeconds,
      waitSeconds: request.program.lockTimeoutSeconds ?? usualWaitSeconds,
      isInStep: () => ['task', 'stretch'].includes(this.decision.work.kind),
      isInPlay: (name) => this.isInPlay(name),
      waitBegan: ({ occurrence, inventoryHost }) => {
        // Meanwhile this run may yield its other hosts to one that changes them.
        shift.lookahead?.disturb();
        const note = `${occurrence}/${inventoryHost}/locked`;
        if (!ledger.notes.has(note)) ledger.note(note, this.now);
        return ledger.notes.get(note) as number;
      },
      warn: (message) => ledger.emit({ kind: 'warning', message }),
    });
  }

  /** Takes over from the slice's last executor. */
  async inherit(): Promise<void> {
    const { ledger, world, slice } = this.shift;
    for (const [host, records] of ledger.journals) {
      for (const record of records.values()) if (record.lock) this.keeper.inherit(world.roster.name(host), record);
    }
    if (!this.keeper.holdsAny || this.decision.work.kind === 'close') return;
    this.renewedAt = (await this.read(`renewed-${slice}`))?.at ?? world.open.record.startedAt;
  }

  /** Until `over` aborts. A slow host holds up no other's renewal. */
  async keep(over: AbortSignal): Promise<never> {
    for (;;) {
      await this.shift.world.open.platform.clock.sleep(tickMilliseconds, over);
      this.tending = Promise.allSettled([this.tending, this.tend()]).then(() => {});
    }
  }

  /** The slice may have been woken for just this. */
  async beforeParking(): Promise<void> {
    await Promise.allSettled([this.tending, this.tend()]);
  }

  private async tend(): Promise<void> {
    const { keeper, shift } = this;
    if (this.decision.work.kind === 'close') return;
    const wait = await this.findWait();
    const isDue = this.now - this.renewedAt >= this.renewEvery;
    if (!keeper.holdsAny || !(isDue || wait)) return;
    const before = this.renewedAt;
    this.renewedAt = this.now;
    if (await keeper.renew(wait, shift.signal)) {
      keeper.giveWay();
      if (this.hasOtherSlices) await this.post('give-way', {});
    }
    if (shift.signal.aborted) this.renewedAt = before;
    else if (isDue && Number.isFinite(shift.world.open.preparation.hostsPerSlice))
      await this.post(`renewed-${shift.slice}`, {});
  }

  /** No renewal may follow the removal of the locks. */
  stop(): Promise<void> {
    return this.keeper.stop();
  }

  private get now(): number {
    return this.shift.world.open.platform.clock.now();
  }

  private get hasOtherSlices(): boolean {
    return this.decision.sliceCount > 1;
  }

  private isInPlay(name: string): boolean {
    const { world, ledger } = this.shift;
    const { course, work } = this.decision;
    const host = fromRanges(course.play?.batch ?? '').find((number) => world.roster.name(number) === name);
    return host !== undefined && !(work.kind === 'free' && ledger.progress.get(host)?.report);
  }

  /** The run's wait for a lock, in this slice or another. */
  private async findWait(): Promise<RunWait | undefined> {
    const { rivals } = this.keeper;
    this.waitingSince = rivals.length > 0 ? (this.waitingSince ?? this.now) : undefined;
    const own = this.waitingSince === undefined ? undefined : { since: this.waitingSince, rivals };
    if (!this.hasOtherSlices) return own;
    if (!own) {
      this.wakeAfter = firstWakeMilliseconds;
      return this.keeper.holdsAny ? this.recent<RunWait>('waiting') : undefined;
    }
    const other = await this.recent<RunWait>('waiting');
    const wait = { since: Math.min(own.since, other?.since ?? Infinity), rivals };
    await this.post('waiting', wait);
    if (await this.recent('give-way')) this.keeper.giveWay();
    if (this.now - own.since >= this.wakeAfter) {
      // Only the slice that holds a host can learn who waits for it.
      this.wakeAfter *= 2;
      const { platform, run } = this.shift.world.open;
      await wake(platform, run, [...Array(this.decision.sliceCount).keys()]);
    }
    return wait;
  }

  private read<T>(name: string): Promise<Notice<T> | undefined> {
    const { run } = this.shift.world.open;
    return run.read<Notice<T>>(run.lockNotice(name));
  }

  private async recent<T>(name: string): Promise<Notice<T> | undefined> {
    const notice = await this.read<T>(name);
    return notice && this.now - notice.at < noticeMilliseconds ? notice : undefined;
  }

  private post(name: string, content: object): Promise<void> {
    const { run } = this.shift.world.open;
    return run.put(run.lockNotice(name), [packPart({ ...content, at: this.now })]);
  }
}
