import { runSlice } from '../../shared/run/executor.ts';
import { startRun } from '../../shared/run/orchestrator.ts';
import { maxItemBytes } from '../../shared/run/ports.ts';
import { RunKey } from '../../shared/run/storage/seal.ts';
import { handleDeadLetter, sweep } from '../../shared/run/sweeper.ts';
import { fencedMessage } from '../support/memory-host.ts';
import { Process } from './scheduler.ts';

/** The tables and the bucket, answering at once. With `sharesWrites` the store has `createAll`, as the embedded one does. */
export function memoryStorage({ sharesWrites = false } = {}) {
  const partitions = new Map();
  const sets = new Map();
  const blobs = new Map();
  const facts = new Map();
  const rows = (partition) => partitions.get(partition) ?? partitions.set(partition, new Map()).get(partition);
  const get = ({ partition, sort }) => rows(partition).get(sort);
  const setOf = ({ partition, sort }) => {
    const name = `${partition}|${sort}`;
    return sets.get(name) ?? sets.set(name, new Set()).get(name);
  };
  const items = () => [...partitions.values()].flatMap((partition) => [...partition.values()]);
  function put(item) {
    if (item.data.length > maxItemBytes) throw new Error('The item is too large.');
    rows(item.partition).set(item.sort, item);
  }
  function createAll(all) {
    if (![undefined, all[0].token].includes(get(all[0])?.token)) return false;
    all.forEach(put);
    return true;
  }
  return {
    blobNames: () => [...blobs.keys()],
    byteCount: () =>
      [...blobs.values(), ...items().map(({ data }) => data)].reduce((sum, { length }) => sum + length, 0),
    items,
    store: {
      get,
      put,
      ...(sharesWrites && { createAll }),
      getMany: (keys) => keys.map(get),
      query(partition, { after, before, descending, limit } = {}) {
        const sorts = [...rows(partition).keys()].filter((sort) => !(sort <= after) && !(sort >= before)).sort();
        return (descending ? sorts.reverse() : sorts).slice(0, limit).map((sort) => get({ partition, sort }));
      },
      putIf(item, expected) {
        if (![expected, item.token].includes(get(item)?.token)) return false;
        put(item);
        return true;
      },
      delete: ({ partition, sort }) => void rows(partition).delete(sort),
      addMember: (key, member) => new Set(setOf(key).add(member)),
      members: (key) => new Set(setOf(key)),
    },
    blobs: {
      get: (name) => blobs.get(name),
      put: (name, bytes) => void blobs.set(name, Buffer.from(bytes)),
      delete: (name) => void blobs.delete(name),
    },
    facts: {
      getMany: (keys) => keys.map((key) => facts.get(key)),
      putMany(entries) {
        for (const [key, entry] of entries) facts.set(key, entry);
      },
      deleteMany(keys) {
        for (const key of keys) facts.delete(key);
      },
    },
  };
}

/** The same ports, with every call going through `call`. */
export function portsThrough(storage, call) {
  const through = (port) =>
    Object.fromEntries(Object.entries(port).map(([name, method]) => [name, (...args) => call(() => method(...args))]));
  return { store: through(storage.store), blobs: through(storage.blobs), facts: through(storage.facts) };
}

const visibilityTimeouts = { slice: 900_000, sweep: 30_000, start: 60_000, dead: 180_000 };
const maxReceives = 10;
const handOverMargin = 5000;
const expectedFailures = ['The service failed.', fencedMessage];

/** Queues and functions around the real orchestrator, executor and sweeper. */
export class Cloud {
  readonly storage;
  readonly errors = [];
  readonly messages = [];
  private readonly ready = [];
  private running = 0;
  /** Of all functions. */
  private invocations = 0;

  constructor(
    private readonly scheduler,
    private readonly setup,
    private readonly faults,
    private readonly workspaceFor,
  ) {
    this.storage = memoryStorage(setup);
  }

  deliver(message, milliseconds = 0) {
    this.scheduler.after(milliseconds, () => {
      if (message.kind !== 'slice') return this.invoke(message, () => {});
      this.ready.splice(this.scheduler.between(0, this.ready.length), 0, message);
      this.startExecutors();
    });
  }

  private send(messages, delaySeconds = 0) {
    const { scheduler, faults } = this;
    for (const message of messages) {
      this.messages.push(message);
      if (message.kind === 'sweep' && !this.setup.hasSweeper) continue;
      this.deliver(message, delaySeconds * 1000 + scheduler.between(5, scheduler.chance(faults.slowness) ? 8000 : 50));
      if (scheduler.chance(faults.duplicates)) this.deliver(message, scheduler.between(0, 30_000));
    }
  }

  private startExecutors() {
    while (this.running < this.setup.concurrency && this.ready.length > 0) {
      this.running += 1;
      this.invoke(this.ready.shift(), () => {
        this.running -= 1;
        this.startExecutors();
      });
    }
  }

  private invoke(message, onEnd) {
    const { scheduler, setup } = this;
    const giveBack = () => {
      const receives = (message.receives ?? 0) + 1;
      const isDead = receives === maxReceives && message.kind !== 'dead';
      this.deliver(isDead ? { kind: 'dead', message } : { ...message, receives }, visibilityTimeouts[message.kind]);
    };
    if (this.invocations >= setup.accountConcurrency) {
      giveBack();
      return scheduler.after(0, onEnd);
    }
    this.invocations += 1;
    let succeeded = false;
    const process = new Process(scheduler, this.faults, () => {
      cancelTimeout();
      this.invocations -= 1;
      if (!succeeded) giveBack();
      onEnd();
    });
    // A frozen executor outlives its lease only if nothing ends it sooner.
    const cancelTimeout = scheduler.after(setup.timeout + (setup.hasZombies ? 120_000 : 0), () => process.kill());
    const platform = {
      ...portsThrough(this.storage, (effect) => process.callWithRetry(effect)),
      queue: { send: (messages, delay) => process.call(() => this.send(messages, delay)) },
      clock: process.clock,
      hostsPerExecutor: setup.hostsPerExecutor,
      retentionDays: 1,
      lastingKey: async () => new RunKey(Buffer.alloc(32)),
      maxRunHours: setup.maxRunHours ?? 24,
      openWorkspace: async () => this.workspaceFor(process),
      probeExecutor: async () => undefined,
    };
    setup.spoil?.(platform, message);
    const handlers = {
      start: () => startRun(platform, message.run),
      sweep: () => sweep(platform, message),
      dead: () => handleDeadLetter(platform, message.message),
      slice: () => runSlice(platform, message, { deadline: scheduler.now + setup.timeout - handOverMargin }),
    };
    handlers[message.kind]()
      .then(
        () => {
          succeeded = true;
        },
        (error) => expectedFailures.some((text) => error.message.includes(text)) || this.errors.push(error),
      )
      .finally(() => process.kill());
  }
}
