import { randomUUID } from 'node:crypto';
import type { Item, Key, Ports } from '../ports.ts';
import { packRecord, StoredRecord } from './records.ts';
import type { RunKey } from './seal.ts';

export type StoragePorts = Pick<Ports, 'store' | 'blobs' | 'clock'>;

/** How long a signal may go unseen by `recentSignals`. */
export const signalDelayMilliseconds = 100;

/** The partition that lists all runs, by id. Ids sort by time. */
export const runsPartition = 'runs';

const secondsPerDay = 86_400;

/** Sort keys compare as text. */
export const sortKey = (number: number): string => String(number).padStart(9, '0');

/** Where one run's items are, and how they are written. Each slice has partitions of its own, so none gets hot. */
export class RunStore {
  private lastSignals: { readonly askedAt: number; readonly words: ReadonlySet<string> } | undefined;

  constructor(
    readonly ports: StoragePorts,
    readonly id: string,
    /** Only a writer needs it. */
    private readonly retentionDays = 0,
  ) {}

  get expiresAt(): number {
    return Math.ceil(this.ports.clock.now() / 1000 + this.retentionDays * secondsPerDay);
  }

  get listing(): Key {
    return { partition: runsPartition, sort: this.id };
  }

  get decisions(): string {
    return `${this.id}#decisions`;
  }

  key(name: 'submission' | 'preparation' | 'signals' | 'sweep' | 'probe' | `dead sweep ${string}` | 'end'): Key {
    return { partition: this.id, sort: name };
  }

  log(slice: number): string {
    return `${this.id}#log#${slice}`;
  }

  lease(slice: number): Key {
    return { partition: `${this.id}#lease#${slice}`, sort: 'lease' };
  }

  barrier(step: number, level: number, group: number): Key {
    return { partition: `${this.id}#barrier#${step}#${level}#${group}`, sort: 'barrier' };
  }

  slot(name: string, number: number): Key {
    return { partition: `${this.id}#slots#${name}`, sort: sortKey(number) };
  }

  lockNotice(name: string): Key {
    return { partition: `${this.id}#locks`, sort: name };
  }

  open(item: Item): StoredRecord {
    return new StoredRecord(this.ports.blobs, item.data);
  }

  async get(key: Key): Promise<StoredRecord | undefined> {
    const item = await this.ports.store.get(key);
    return item && this.open(item);
  }

  /** The first part of a record, which for most is the only one. */
  async read<T>(key: Key, runKey?: RunKey): Promise<T | undefined> {
    return (await this.get(key))?.read<T>(0, runKey);
  }

  async item(key: Key, parts: readonly Buffer[]): Promise<Item> {
    const data = await packRecord(this.ports.blobs, this.id, parts);
    return { ...key, data, token: randomUUID(), expiresAt: this.expiresAt };
  }

  async put(key: Key, parts: readonly Buffer[]): Promise<void> {
    await this.ports.store.put(await this.item(key, parts));
  }

  /** Whether this call was the one that wrote it. */
  async create(key: Key, parts: readonly Buffer[]): Promise<boolean> {
    return this.ports.store.putIf(await this.item(key, parts), undefined);
  }

  /** Words that any process may send to the run's executors, such as `cancel`. */
  signals(): Promise<ReadonlySet<string>> {
    return this.ports.store.members(this.key('signals'));
  }

  /** Between quick tasks, the answer of a moment ago serves. It saves each of them a round trip to the store. */
  async recentSignals(): Promise<ReadonlySet<string>> {
    const askedAt = this.ports.clock.now();
    const age = askedAt - (this.lastSignals?.askedAt ?? -Infinity);
    if (!this.lastSignals || age < 0 || age >= signalDelayMilliseconds) {
      this.lastSignals = { askedAt, words: await this.signals() };
    }
    return this.lastSignals.words;
  }

  async signal(word: string): Promise<void> {
    await this.ports.store.addMember(this.key('signals'), word, this.expiresAt);
  }
}
