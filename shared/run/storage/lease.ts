import { hostname } from 'node:os';
import { Interruption } from '../../utilities/diagnostic.ts';
import type { Item } from '../ports.ts';
import { packPart } from './records.ts';
import type { RunStore } from './run-store.ts';

export const defaultLeaseSeconds = 20;

/** Another executor has taken over this slice. */
export class Fenced extends Interruption {}

export interface LeaseState {
  /** Counts the holders. It is the fencing number. */
  readonly epoch: number;
  /** Milliseconds since 1970; 0 once released. */
  readonly expiresAt: number;
  /** How the last holder left: between tasks, in mid-task on purpose, or not of its own will. */
  readonly left: 'parked' | 'handedOver' | 'crashed';
  /** Crashes since the slice's `progress` last changed. */
  readonly crashes: number;
  readonly progress?: string | undefined;
  /** Why the last holder gave up, and whether the cause lies in the project or its settings, or in a permission. */
  readonly failure?: { readonly message: string; readonly isLasting: boolean; readonly isDenied?: boolean } | undefined;
  readonly holder?: { readonly machine: string; readonly pid: number } | undefined;
}

const neverHeld: LeaseState = { epoch: 0, expiresAt: 0, left: 'parked', crashes: 0 };

const stateOf = async (run: RunStore, item: Item | undefined): Promise<LeaseState> =>
  item ? run.open(item).read<LeaseState>(0) : neverHeld;

export async function readLeases(run: RunStore, slices: readonly number[]): Promise<LeaseState[]> {
  const items = await run.ports.store.getMany(slices.map((slice) => run.lease(slice)));
  return Promise.all(items.map((item) => stateOf(run, item)));
}

export const isHeld = (run: RunStore, lease: LeaseState): boolean => lease.expiresAt > run.ports.clock.now();

/** The right to work on a slice. It saves work; what makes a takeover safe is the log and the hosts' journals. */
export class Lease {
  private writing: Promise<void> = Promise.resolve();
  private released = false;

  private constructor(
    private readonly run: RunStore,
    private readonly slice: number,
    private readonly milliseconds: number,
    private token: string | undefined,
    private current: LeaseState,
    /** The last holder may have begun the current task. */
    readonly recovering: boolean,
  ) {}

  /** Undefined if another executor holds it, unless `isAbandoned` knows that holder to be dead. */
  static async acquire(
    run: RunStore,
    slice: number,
    seconds: number,
    isAbandoned?: (lease: LeaseState) => boolean,
  ): Promise<Lease | undefined> {
    const item = await run.ports.store.get(run.lease(slice));
    const last = await stateOf(run, item);
    if (isHeld(run, last) && !isAbandoned?.(last)) return undefined;
    const lease = new Lease(run, slice, seconds * 1000, item?.token, last, last.left !== 'parked');
    try {
      await lease.renew({
        epoch: last.epoch + 1,
        left: 'crashed',
        crashes: last.crashes + (last.left === 'crashed' ? 1 : 0),
        holder: { machine: hostname(), pid: process.pid },
      });
      return lease;
    } catch (error) {
      if (error instanceof Fenced) return undefined;
      throw error;
    }
  }

  get state(): LeaseState {
    return this.current;
  }

  /** Renews the lease until `signal` aborts. Rejects if it is lost. */
  async keep(signal: AbortSignal): Promise<never> {
    for (;;) {
      await this.run.ports.clock.sleep(this.milliseconds / 4, signal);
      // A renewal that merely failed is tried again: `confirm` stops all changes once the lease has run out.
      await this.renew().catch((error: unknown) => {
        if (error instanceof Fenced) throw error;
      });
    }
  }

  /** Throws unless the lease is still ours, as after a long pause of this process it may not be. */
  async confirm(): Promise<void> {
    if (this.current.expiresAt - this.run.ports.clock.now() < this.milliseconds / 4) await this.renew();
  }

  /** Crashes count against a slice only while it gets no further. */
  async noteProgress(progress: string): Promise<void> {
    if (this.current.crashes > 0 && progress !== this.current.progress) await this.renew({ progress, crashes: 0 });
  }

  release(left: LeaseState['left'], failure?: LeaseState['failure']): Promise<void> {
    const written = this.write(() => ({ expiresAt: 0, left, failure }));
    this.released = true;
    return written;
  }

  private renew(change: Partial<LeaseState> = {}): Promise<void> {
    return this.write(() => ({ ...change, expiresAt: this.run.ports.clock.now() + this.milliseconds }));
  }

  private write(change: () => Partial<LeaseState>): Promise<void> {
    if (this.released) return Promise.reject(new Fenced('The lease was released.'));
    const written = this.writing.then(async () => {
      const state = { ...this.current, ...change() };
      const item = await this.run.item(this.run.lease(this.slice), [packPart(state)]);
      if (!(await this.run.ports.store.putIf(item, this.token))) throw new Fenced('Another executor holds the lease.');
      this.token = item.token;
      this.current = state;
    });
    this.writing = written.catch(() => {});
    return written;
  }
}
