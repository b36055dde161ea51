import type { CloudSecrets } from '../template/api.ts';
import type { Dict, Value } from '../values/value.ts';

export interface Key {
  readonly partition: string;
  readonly sort: string;
}

export interface Item extends Key {
  /** Unique to each write. A retried write that meets its own token has succeeded. */
  readonly token: string;
  /** At most `maxItemBytes`. */
  readonly data: Uint8Array;
  /** Seconds since 1970. The store may delete the item any time after. */
  readonly expiresAt: number;
}

export const maxItemBytes = 350_000;

export interface Query {
  /** Only sort keys greater than this. */
  readonly after?: string | undefined;
  /** Only sort keys less than this. */
  readonly before?: string | undefined;
  readonly descending?: boolean;
  readonly limit?: number;
}

/** The runs table. Every read is consistent, and every call is atomic on one item and safe to retry. */
export interface Store {
  get(key: Key): Promise<Item | undefined>;
  /** In the order of `keys`. */
  getMany(keys: readonly Key[]): Promise<(Item | undefined)[]>;
  query(partition: string, query?: Query): Promise<Item[]>;
  put(item: Item): Promise<void>;
  /** Writes only if the stored item has the token `expected` (undefined: only if there is none). */
  putIf(item: Item, expected: string | undefined): Promise<boolean>;
  /** Writes all the items at once, unless the first exists. Only a store for which that costs as much as one write has it. */
  createAll?(items: readonly Item[]): Promise<boolean>;
  delete(key: Key): Promise<void>;
  /** Adds to a set and gives all its members. A key holds either a set or an item. */
  addMember(key: Key, member: string, expiresAt: number): Promise<ReadonlySet<string>>;
  members(key: Key): Promise<ReadonlySet<string>>;
}

export interface FactSet {
  readonly facts: Dict;
  /** Milliseconds since 1970. The caller checks the age. */
  readonly storedAt: number;
  /** How the run that stored them changed the fresh facts that it found. Its later executors start from those. */
  readonly changed?: { readonly added: readonly Value[]; readonly replaced: Dict } | undefined;
}

/** What is known under one host's name. Its own `facts` are the record that `drover facts` shows. */
export interface CachedFacts extends FactSet {
  /** Left out in format 1, where the record was also the cache, and held all facts in clear. */
  readonly format?: 2 | undefined;
  /** A hash of the connection that the record came by. */
  readonly address?: string | undefined;
  /** What runs with `fact_caching` see: a sealed map of a `FactSet` for each machine. It lasts until `expiresAt`, in seconds. */
  readonly cache?: { readonly sealed: Uint8Array; readonly expiresAt: number } | undefined;
}

/** The facts table. Entries may be of any size. */
export interface FactCache {
  getMany(keys: readonly string[]): Promise<(CachedFacts | undefined)[]>;
  putMany(entries: ReadonlyMap<string, CachedFacts>, expiresAt: number): Promise<void>;
  deleteMany(keys: readonly string[]): Promise<void>;
}

/** Names are paths such as `runs/ID/key`. Deleting leaves no copy behind. */
export interface Blobs {
  get(name: string): Promise<Buffer | undefined>;
  put(name: string, bytes: Uint8Array): Promise<void>;
  delete(name: string): Promise<void>;
}

/** Messages hold no secrets and no state: any of them may be lost, late or repeated. */
export type Message = SliceMessage | SweepMessage;

export interface SliceMessage {
  readonly kind: 'slice';
  readonly run: string;
  readonly slice: number;
  /** The run is being given up: only remove its journals and locks from the slice's hosts. */
  readonly clearsHosts?: boolean;
}

/** Goes to a queue of its own, so that a busy or dead executor cannot hold it up. */
export interface SweepMessage {
  readonly kind: 'sweep';
  readonly run: string;
  readonly round: number;
}

export interface Queue {
  send(messages: readonly Message[], delaySeconds?: number): Promise<void>;
}

export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Rejects with the signal's reason. A sleep of 0 lets requests that were just made get under way. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export interface Ports {
  readonly store: Store;
  readonly facts: FactCache;
  readonly blobs: Blobs;
  readonly queue: Queue;
  readonly secrets: CloudSecrets;
  readonly clock: Clock;
}
