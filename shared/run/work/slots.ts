import { Semaphore } from '../../utilities/concurrency.ts';
import { interruptOnFailure } from '../interruptions.ts';
import type { Key } from '../ports.ts';
import { packPart } from '../storage/records.ts';
import type { Shift } from './shift.ts';

const pollMilliseconds = 100;
const nobody = -1;

interface Slot {
  readonly key: Key;
  readonly token: string | undefined;
  readonly holder: number;
}

/**
 * Limits on concurrency under a free strategy, where no decision comes between tasks. A limit is a row of items, each
 * naming the host that holds it. A successor finds its own again, so none needs to expire, and commands that outlived
 * their executor still count.
 */
export class Slots {
  private readonly semaphores = new Map<string, Semaphore>();

  constructor(
    private readonly shift: Shift,
    private readonly hostCount: number,
  ) {}

  /** Runs `work` as one of at most `limit` hosts that hold the slots of that name. 0: no limit. */
  async hold<T>(name: string, limit: number, host: number, work: () => Promise<T>): Promise<T> {
    if (limit <= 0 || limit >= this.hostCount) return work();
    const semaphore = this.semaphores.get(name) ?? new Semaphore(limit);
    this.semaphores.set(name, semaphore);
    const held = await interruptOnFailure(this.find(name, limit, host));
    const holding = async (slot: Slot): Promise<T> => {
      const result = await work();
      await interruptOnFailure(this.pass(slot, nobody));
      return result;
    };
    if (held) return holding(held);
    return semaphore.run(async () => holding(await interruptOnFailure(this.take(name, limit, host))));
  }

  private async read(name: string, limit: number): Promise<Slot[]> {
    const { run } = this.shift.world.open;
    const keys = Array.from({ length: limit }, (_, number) => run.slot(name, number));
    const items = await run.ports.store.getMany(keys);
    return Promise.all(
      keys.map(async (key, number) => {
        const item = items[number];
        return { key, token: item?.token, holder: item ? await run.open(item).read<number>(0) : nobody };
      }),
    );
  }

  /** Only from the state that was read, so a write that comes late or twice cannot undo another host's. */
  private async pass({ key, token }: Slot, holder: number): Promise<Slot | undefined> {
    const { run } = this.shift.world.open;
    const item = await run.item(key, [packPart(holder)]);
    return (await run.ports.store.putIf(item, token)) ? { key, token: item.token, holder } : undefined;
  }

  private async find(name: string, limit: number, host: number): Promise<Slot | undefined> {
    if (!this.shift.lease.recovering) return undefined;
    return (await this.read(name, limit)).find(({ holder }) => holder === host);
  }

  private async take(name: string, limit: number, host: number): Promise<Slot> {
    const { world, ledger, signal } = this.shift;
    // A successor must start at the task that holds the slot, not at one before it.
    await ledger.flush(host);
    for (;;) {
      signal.throwIfAborted();
      const slots = await this.read(name, limit);
      const free = slots.filter(({ holder }) => holder === nobody);
      const chosen = free[host % free.length];
      // An earlier executor's write may have landed only now.
      const taken = slots.find(({ holder }) => holder === host) ?? (chosen && (await this.pass(chosen, host)));
      if (taken) return taken;
      if (!chosen) await world.open.platform.clock.sleep(pollMilliseconds, signal);
    }
  }
}
