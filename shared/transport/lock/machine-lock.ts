import { DroverError } from '../../utilities/diagnostic.ts';
import { type BecomeSettings, type ConnectionSettings, type LockPolicy, UnreachableError } from '../api.ts';
import {
  type Call,
  ConnectionLost,
  type HostLink,
  type LinkClock,
  type LinkFactory,
  type LockOrder,
  type LockState,
} from '../journal/link.ts';
import { describeRun } from './marks.ts';

const lookEveryMilliseconds = 1000;
/** A reboot clears the lock. Its holder has this long to come back for it. */
const afterRebootMilliseconds = 30_000;
/** Long enough for a run that waits to look again. */
const afterYieldMilliseconds = 3000;
const errandMilliseconds = 10_000;

/** One task's wait for a lock. */
export interface Wait {
  readonly host: string;
  readonly link: HostLink;
  readonly call: Call;
  /** Called once it is clear whom it waits for. Gives since when, which may be before this executor began. */
  begin(rival: string): number;
}

/** What one executor knows of its run's lock on one machine, which may have many inventory names. */
export class MachineLock {
  readonly hosts = new Set<string>();
  /** The accounts that have made marks, which only they and root can remove. */
  readonly takers = new Map<string | undefined, BecomeSettings | undefined>();
  /** The tasks that have begun to work on the machine and have not ended. */
  readonly users = new Set<object>();
  /** The run has used the machine under this lock, and has changed it. */
  isUsed = false;
  isChanged = false;
  /** A task's request has found it held. The two above may hold for a machine that the run has only waited for. */
  hasServed = false;
  /** It was asked for, and has not been given up since. */
  isWanted = false;
  bootId = '';
  /** The run that holds it, while a task waits. */
  rival: string | undefined;
  /** Set to end the wait, with the reason. */
  mustGiveWay: string | undefined;
  /** Settles once the first journal here is open. */
  opening: Promise<unknown> | undefined;
  /** Until then, its first use waits for the logins to other machines. */
  gathersUntil = 0;
  confirmedAt = -Infinity;
  private yieldedAt = -Infinity;
  private waiting: Promise<void> | undefined;
  private hasGivenUp = false;

  constructor(
    public connection: ConnectionSettings,
    readonly order: LockOrder,
    private readonly policy: LockPolicy,
    private readonly linkTo: LinkFactory,
    private readonly clock: LinkClock,
  ) {}

  /** Whether a request that is sent now will find it held. Otherwise the request must take it on its way. */
  get isSure(): boolean {
    return this.clock.now() - this.confirmedAt < (this.order.seconds * 1000) / 2;
  }

  get mustWait(): boolean {
    return this.waiting !== undefined || this.clock.now() - this.yieldedAt < afterYieldMilliseconds;
  }

  doubt(): void {
    this.confirmedAt = -Infinity;
  }

  /** All names of the machine share one wait. */
  wait(wait: Wait): Promise<void> {
    this.waiting ??= this.lookUntilFree(wait).finally(() => {
      this.waiting = this.rival = this.mustGiveWay = undefined;
    });
    return this.waiting;
  }

  /** Gives the runs that wait for it. It goes as the login account, which no task needs out of its way. */
  async renew(signal: AbortSignal): Promise<readonly string[]> {
    const sentAt = this.clock.now();
    const link = this.linkTo(this.connection, undefined);
    const state = await link.lock({ ...this.order, renewsBoot: this.bootId }, this.errand(signal));
    if (!this.isWanted || this.waiting) return [];
    if (state.isHeld) this.bootId = state.bootId;
    this.confirmedAt = state.isHeld ? sentAt : -Infinity;
    return state.isHeld ? state.waiters : [];
  }

  /** Lets another run go first. The next request takes it again. */
  async yield(signal: AbortSignal): Promise<void> {
    this.isWanted = false;
    this.yieldedAt = this.clock.now();
    this.doubt();
    const unlock = (become: BecomeSettings | undefined) =>
      this.linkTo(this.connection, become).unlock(this.order, this.errand(signal));
    // No request may take it again while the removal is under way.
    this.waiting = Promise.allSettled([undefined, ...this.takers.values()].map(unlock)).then(() => {
      this.waiting = undefined;
    });
    await this.waiting;
  }

  private errand(signal: AbortSignal): Call {
    return { epoch: 0, signal, isErrand: true, patienceSeconds: 0, deadline: this.clock.now() + errandMilliseconds };
  }

  /** Undefined if a host that was there is gone, as when the run that holds it reboots it. */
  private async look({ link, call }: Wait, awaitsBoot: string | undefined): Promise<LockState | undefined> {
    try {
      return await link.lock({ ...this.order, awaitsBoot, waits: true }, { ...call, deadline: undefined });
    } catch (error) {
      if (error instanceof ConnectionLost || (this.rival && error instanceof UnreachableError)) return undefined;
      throw error;
    }
  }

  private async lookUntilFree(wait: Wait): Promise<void> {
    const { clock, policy } = this;
    const { signal } = wait.call;
    await clock.sleep(Math.max(0, this.yieldedAt + afterYieldMilliseconds - clock.now()), signal);
    let since = clock.now();
    let bootId: string | undefined;
    for (;;) {
      const sentAt = clock.now();
      const state = await this.look(wait, bootId);
      if (state?.isHeld) return this.confirm(sentAt, state.bootId);
      const [rival] = state?.holders ?? [];
      if (rival && rival !== this.rival && !this.hasGivenUp) since = wait.begin(rival);
      this.rival = rival ?? this.rival;
      const isOverdue = this.hasGivenUp || clock.now() - since >= policy.waitSeconds * 1000;
      if (this.mustGiveWay || isOverdue) throw this.giveUp(wait.host);
      const hasRebooted = state && bootId !== undefined && state.bootId !== bootId;
      bootId = state?.bootId ?? bootId;
      // Two runs that stepped back for each other must not try again in step.
      const spread = Number.parseInt(this.order.holder.slice(0, 2), 16);
      await clock.sleep(hasRebooted ? afterRebootMilliseconds : lookEveryMilliseconds - spread, signal);
    }
  }

  confirm(sentAt: number, bootId: string): void {
    this.confirmedAt = sentAt;
    this.bootId = bootId;
    this.isWanted = true;
  }

  private giveUp(host: string): DroverError {
    this.hasGivenUp = true;
    this.isWanted = false;
    const holder = this.rival ? describeRun(this.rival) : 'another run';
    const cause = this.mustGiveWay ?? `This run may wait ${this.policy.waitSeconds} seconds for it.`;
    return new DroverError(`${host} is locked by ${holder}. ${cause}`, {
      remedy: 'Try again when that run has ended, wait longer with --lock-timeout, or see "drover unlock --help".',
    });
  }
}
