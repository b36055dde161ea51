import { randomUUID } from 'node:crypto';
import { newestItems } from '../run/history.ts';
import { newRunId } from '../run/ids.ts';
import type { Key } from '../run/ports.ts';
import { packPart, unpackPart } from '../run/storage/records.ts';
import type { StoragePorts } from '../run/storage/run-store.ts';

export interface Suppression {
  readonly reason: 'duplicate' | 'overlap' | 'cooldown' | 'cap' | 'no-match' | 'ambiguous' | 'error';
  readonly detail: string;
}

/** What became of one delivery of an event. */
export interface Firing {
  readonly trigger: string;
  readonly time: number;
  /** The event's own id, cut short. */
  readonly event?: string | undefined;
  /** Undefined if nothing was started. */
  readonly run?: string | undefined;
  /** Undefined for a schedule. */
  readonly hosts?: readonly string[] | undefined;
  /** Why no run was started, or why some hosts were left out of it. */
  readonly suppressed: readonly Suppression[];
}

const historyPartition = 'firings#1';

/** EventBridge may deliver an event again for a day. */
const leastKeptDays = 2;

const open = ({ data }: { data: Uint8Array }) => unpackPart<Firing>(Buffer.from(data));

export class FiringStore {
  constructor(
    private readonly ports: StoragePorts,
    private readonly retentionDays: number,
  ) {}

  async verdictOn(scope: string, event: string): Promise<Firing | undefined> {
    const item = await this.ports.store.get(this.verdictKey(scope, event));
    return item && open(item);
  }

  /** Whether this verdict is the one that stands. */
  claimVerdict(scope: string, event: string, firing: Firing): Promise<boolean> {
    return this.ports.store.putIf(this.item(this.verdictKey(scope, event), firing), undefined);
  }

  /** A firing that started a run is listed once, however often this is called. */
  list(firing: Firing): Promise<void> {
    const sort = firing.run ?? newRunId(firing.time);
    return this.ports.store.put(this.item({ partition: historyPartition, sort }, firing));
  }

  async *newestFirst(): AsyncIterable<Firing> {
    for await (const item of newestItems(this.ports, historyPartition)) yield open(item);
  }

  private verdictKey(scope: string, event: string): Key {
    return { partition: `trigger#1#${scope}#${event}`, sort: 'verdict' };
  }

  private item(key: Key, firing: Firing) {
    const expiresAt = firing.time / 1000 + Math.max(this.retentionDays, leastKeptDays) * 86_400;
    return { ...key, token: randomUUID(), data: packPart(firing), expiresAt };
  }
}
