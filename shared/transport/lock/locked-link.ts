import type { BecomeSettings, LockPolicy, TaskAccess } from '../api.ts';
import {
  type Call,
  type Claim,
  type HostLink,
  JournalGone,
  type JournalPlace,
  type LinkClock,
  LockedOut,
  type Request,
  type TaskLink,
} from '../journal/link.ts';
import type { MachineLock } from './machine-lock.ts';
import { describeRun } from './marks.ts';

const lockRecordId = 'lock';
/** How long a host's first request waits for the logins to the others, and how slow a login ends that. */
const longestGathering = 1000;
const slowLogin = 5000;
const betweenLooks = { gathering: 250, waiting: 200 };

/** How many machines are being logged in to, and how many are waited for. */
export class Pending {
  logins = 0;
  waits = 0;
  /** Resolves when no login is left. */
  private loggedIn = Promise.resolve();
  private wake = (): void => {};

  beginLogin(): void {
    if (this.logins++ > 0) return;
    this.loggedIn = new Promise((resolve) => {
      this.wake = resolve;
    });
  }

  /** Waits no longer than that, and leaves no timer to hold up the process's exit. */
  async untilLoggedIn(clock: LinkClock, milliseconds: number): Promise<void> {
    const over = new AbortController();
    await Promise.race([this.loggedIn, clock.sleep(milliseconds, over.signal)]);
    over.abort(null);
  }

  endLogin(): void {
    if (--this.logins === 0) this.wake();
  }
}

/** What the locks of one executor share. */
export interface LockCommons {
  readonly policy: LockPolicy;
  readonly clock: LinkClock;
  readonly pending: Pending;
}

/** One task's link to one account, whose requests are made under the machine's lock. They take it on their way. */
export class LockedLink implements TaskLink {
  constructor(
    private readonly link: HostLink,
    private readonly lock: MachineLock,
    private readonly become: BecomeSettings | undefined,
    private readonly access: TaskAccess,
    private readonly commons: LockCommons,
  ) {}

  bootId: HostLink['bootId'] = (call) => this.link.bootId(call);
  ping: HostLink['ping'] = (call) => this.link.ping(call);
  claims: HostLink['claims'] = (...request) => this.link.claims(...request);
  collect: HostLink['collect'] = (...request) => this.link.collect(...request);
  disconnect: HostLink['disconnect'] = () => this.link.disconnect();

  async openJournal(replaces: JournalPlace | undefined, call: Call): Promise<JournalPlace> {
    const { lock } = this;
    const { clock, pending } = this.commons;
    if (replaces) lock.doubt();
    // One mark serves all names of a machine.
    if (lock.opening) {
      const [place] = await Promise.all([this.link.openJournal(replaces, call), lock.opening]);
      return place;
    }
    const began = clock.now();
    const opening = this.underLock(call, undefined, (locking) => this.link.openJournal(replaces, locking));
    pending.beginLogin();
    lock.opening = Promise.allSettled([opening]).then(() => {
      pending.endLogin();
      lock.opening = undefined;
      lock.gathersUntil = Math.min(clock.now() + longestGathering, began + slowLogin);
    });
    await lock.opening;
    return opening;
  }

  read(journal: JournalPlace, request: Request, call: Call, sink?: NodeJS.WritableStream) {
    return this.underLock(call, journal, (locking) => this.link.read(journal, request, locking, sink));
  }

  change(journal: JournalPlace, claim: Claim, content: Buffer, request: Request, call: Call) {
    return this.underLock(call, journal, (locking) => {
      this.lock.isChanged = true;
      return this.link.change(journal, claim, content, request, locking);
    });
  }

  /** Call it before a change, so that the record shares the write that the change waits for. */
  noteChange(): void {
    this.remember(true);
  }

  end(): void {
    this.lock.users.delete(this.access);
  }

  private remember(changes = false): void {
    const { connection, bootId, hasServed } = this.lock;
    const known = this.access.journals.find(lockRecordId);
    const isChanged = changes || known?.lock?.isChanged === true;
    if (known?.bootId === bootId && known.lock?.isChanged === isChanged && known.lock.hasServed === hasServed) return;
    const lock = { isChanged, hasServed };
    const record = { connection, become: known ? known.become : this.become, folder: '', bootId, lock };
    this.access.journals.remember(lockRecordId, record);
  }

  /** `journal` is undefined for the request that makes one. */
  private async underLock<T>(call: Call, journal: JournalPlace | undefined, send: (call: Call) => Promise<T>) {
    const { lock, become } = this;
    for (let isLockedOut = false; ; isLockedOut = true) {
      if (isLockedOut || lock.mustWait) await this.wait(call);
      if (journal && !lock.isUsed) await this.gather(call);
      if (lock.mustWait) continue;
      if (journal) {
        lock.isUsed = true;
        lock.users.add(this.access);
      }
      const [sentAt, isSure] = [this.commons.clock.now(), lock.isSure];
      try {
        lock.hasServed ||= isSure && journal !== undefined;
        if (isSure) return await send(call);
        lock.takers.set(become?.user, become);
        // The request may last, and the lock must be renewed meanwhile.
        lock.isWanted ||= journal !== undefined;
        const answer = await send({ ...call, lock: lock.order });
        lock.confirm(Math.max(sentAt, lock.confirmedAt), (journal ?? (answer as JournalPlace)).bootId);
        lock.hasServed ||= journal !== undefined;
        return answer;
      } catch (error) {
        if (error instanceof JournalGone) lock.doubt();
        if (!(error instanceof LockedOut)) throw error;
      } finally {
        if (lock.isWanted) this.remember();
      }
    }
  }

  /** Work starts once the executor has all its hosts. Until then it can yield any of them without harm. */
  private gather(call: Call): Promise<void> {
    const { clock, pending, policy } = this.commons;
    return this.offTheClock(call, async () => {
      while (policy.isInStep() && !this.lock.mustWait && !this.lock.isUsed) {
        if (pending.waits > 0) await clock.sleep(betweenLooks.waiting, call.signal);
        else if (pending.logins === 0 || clock.now() >= this.lock.gathersUntil) return;
        else await pending.untilLoggedIn(clock, betweenLooks.gathering);
        call.signal.throwIfAborted();
      }
    });
  }

  private wait(call: Call): Promise<void> {
    const { lock, link, access, become } = this;
    const { policy, pending } = this.commons;
    const host = access.inventoryHost;
    const begin = (rival: string): number => {
      const again = lock.hasServed ? ' It has come between two tasks of this run.' : '';
      policy.warn(`${host} is locked by ${describeRun(rival)}.${again} Waiting up to ${policy.waitSeconds} seconds.`);
      return policy.waitBegan(access);
    };
    lock.takers.set(become?.user, become);
    pending.waits += 1;
    return this.offTheClock(call, () => lock.wait({ host, link, call, begin })).finally(() => {
      pending.waits -= 1;
    });
  }

  private async offTheClock({ queued }: Call, work: () => Promise<void>): Promise<void> {
    const began = this.commons.clock.now();
    await work();
    if (queued) queued.milliseconds += this.commons.clock.now() - began;
  }
}
