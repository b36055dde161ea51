import { cached } from '../../utilities/cache.ts';
import type {
  ConnectionSettings,
  JournalRecord,
  LockKeeper,
  LockPolicy,
  RunWait,
  TargetOptions,
  TaskAccess,
} from '../api.ts';
import type { HostLink, LinkClock, LinkFactory } from '../journal/link.ts';
import { LockedLink, Pending } from './locked-link.ts';
import { MachineLock } from './machine-lock.ts';
import { describeRun, holderTag, runTag } from './marks.ts';

/** Before then an older run leaves it to the younger one to yield. */
const olderYieldsAfterMilliseconds = 8000;
/** Before then the older run may yet yield a host that it has not changed. */
const givesWayAfterMilliseconds = 25_000;

/** A machine is the same for every account. */
const machineOf = ({ host, port, sshArguments }: ConnectionSettings): string =>
  JSON.stringify([host, port, sshArguments]);

/**
 * The locks of one executor.
 *
 * Runs that wait for each other form a ring, and somewhere in each ring an older run waits for a younger one. So a run
 * that waits, and is waited for by an older one, yields that host if it can do so without harm, or else gives way.
 */
export class RunLocks implements LockKeeper {
  readonly pending = new Pending();
  private readonly machines = new Map<string, MachineLock>();
  private readonly renewing = new Map<MachineLock, Promise<unknown>>();
  private readonly tag: string;

  constructor(
    readonly policy: LockPolicy,
    private readonly linkTo: LinkFactory,
    readonly clock: LinkClock,
  ) {
    this.tag = runTag(policy.run);
  }

  get rivals(): string[] {
    return [...new Set([...this.machines.values()].flatMap(({ rival }) => rival ?? []))];
  }

  get holdsAny(): boolean {
    return [...this.machines.values()].some(({ isWanted }) => isWanted);
  }

  /** The link, with every request made under the machine's lock. */
  guard(link: HostLink, { connection, become }: TargetOptions, access: TaskAccess): LockedLink {
    const lock = this.lockOn(connection, access.inventoryHost);
    return new LockedLink(link, lock, become, access, this);
  }

  inherit(host: string, { connection, become, bootId, lock: state }: JournalRecord): void {
    const lock = this.lockOn(connection, host);
    lock.takers.set(become?.user, become);
    lock.bootId = bootId;
    lock.isWanted = lock.isUsed = true;
    lock.hasServed ||= state?.hasServed ?? false;
    lock.isChanged ||= state?.isChanged ?? false;
  }

  async renew(wait: RunWait | undefined, signal: AbortSignal): Promise<boolean> {
    let mustGiveWay = false;
    const renewOne = async (lock: MachineLock): Promise<void> => {
      const waiters = await lock.renew(signal);
      if (wait && (await this.makeWay(lock, waiters, wait, signal))) mustGiveWay = true;
    };
    const due = [...this.machines.values()].filter((lock) => lock.isWanted && !lock.rival && !this.renewing.has(lock));
    const start = (lock: MachineLock): Promise<unknown> => {
      // A lock that cannot be renewed runs out, and the next request takes it again.
      const work = Promise.allSettled([renewOne(lock)]).then(() => this.renewing.delete(lock));
      this.renewing.set(lock, work);
      return work;
    };
    await Promise.all(due.map(start));
    return mustGiveWay;
  }

  giveWay(): void {
    for (const lock of this.machines.values()) {
      if (lock.rival) lock.mustGiveWay = 'An older run waits for this one, so waiting on might never end.';
    }
  }

  async stop(): Promise<void> {
    for (const lock of this.machines.values()) lock.isWanted = false;
    await Promise.all(this.renewing.values());
  }

  /** True if the run must give way. */
  private async makeWay(lock: MachineLock, waiters: readonly string[], wait: RunWait, signal: AbortSignal) {
    const waited = this.clock.now() - wait.since;
    const older = waiters.find((waiter) => waiter < this.tag);
    const mutual = waiters.find((waiter) => waited > olderYieldsAfterMilliseconds && wait.rivals.includes(waiter));
    const waiter = older ?? mutual;
    if (!waiter || lock.users.size > 0) return false;
    if (lock.isChanged && [...lock.hosts].some((host) => this.policy.isInPlay(host))) {
      return older !== undefined && waited > givesWayAfterMilliseconds;
    }
    const [host] = lock.hosts;
    if (lock.hasServed)
      this.policy.warn(`${describeRun(waiter)} goes first on ${host}, or both runs would wait forever.`);
    await lock.yield(signal);
    return false;
  }

  private lockOn(connection: ConnectionSettings, host: string): MachineLock {
    const { policy } = this;
    const lock = cached(this.machines, machineOf(connection), (machine) => {
      const holder = holderTag(policy.slice, machine + this.tag);
      const order = { run: this.tag, holder, seconds: policy.lastsSeconds };
      return new MachineLock(connection, order, policy, this.linkTo, this.clock);
    });
    // A play may have shut out the account that an earlier one used.
    lock.connection = connection;
    lock.hosts.add(host);
    return lock;
  }
}
