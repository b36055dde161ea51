import type { Reply } from '../../shared/transport/api.ts';
import {
  type Call,
  type Claim,
  ConnectionLost,
  type HostLink,
  JournalGone,
  type JournalPlace,
  LockedOut,
  type LockOrder,
  type LockOwner,
} from '../../shared/transport/journal/link.ts';
import { Interruption } from '../../shared/utilities/diagnostic.ts';

interface Journal {
  epoch: number;
  /** The one occurrence whose output has not been dropped. */
  task?: string;
  readonly entries: Map<string, Claim & { content: Buffer; ended: Promise<Reply> }>;
}

interface Mark extends LockOwner {
  readonly kind: 'hold' | 'wait';
  readonly expiresAt: number;
}

/** Carries a call to the host and its answer back. It may delay or lose either. */
export type Network = <T>(call: Call, effect: () => T | Promise<T>) => Promise<T>;

export const fencedMessage = 'A later executor has been here.';

export const replyOf = (stdout: string, stderr = ''): Reply => ({
  rc: 0,
  stdout: Buffer.from(stdout),
  stderr: Buffer.from(stderr),
});

const nameOf = ({ occurrence, index }: Claim) => `${occurrence}.${index}`;

// Over all hosts, so that a journal on one is never found on another.
let journalCount = 0;

/** A host in memory, for running the real replay logic under faults. `execute` is its shell; a read has no claim. */
export class MemoryHost {
  readonly journals = new Map<string, Journal>();
  private readonly running = new Set<(error: Error) => void>();
  private boots = 0;
  marks: Mark[] = [];

  constructor(
    private readonly execute: (script: string, claim?: Claim) => Reply | Promise<Reply>,
    private readonly now = Date.now,
  ) {}

  reboot(): void {
    this.boots += 1;
    this.marks = [];
    for (const cut of this.running) cut(new ConnectionLost());
  }

  link(network: Network): HostLink {
    const inJournal = <T>(place: JournalPlace, call: Call, effect: (entries: Journal['entries']) => T | Promise<T>) =>
      network(call, () => {
        const { entries } = this.enter(place, call);
        this.takeOnTheWay(call);
        return effect(entries);
      });
    return {
      bootId: (call) => network(call, () => this.bootId),
      ping: (call) => network(call, () => {}),
      openJournal: (replaces, call) =>
        network(call, () => {
          this.takeOnTheWay(call);
          if (replaces) this.journals.delete(replaces.folder);
          const folder = `journal-${++journalCount}`;
          this.journals.set(folder, { epoch: call.epoch, entries: new Map() });
          return { folder, bootId: this.bootId };
        }),
      read: (place, { script }, call) => inJournal(place, call, () => this.execute(script)),
      change: (place, claim, content, { script }, call) =>
        inJournal<Reply | 'taken'>(place, call, (entries) => {
          if (entries.has(nameOf(claim))) return 'taken';
          this.enter(place, call).task = claim.occurrence;
          const ended = this.runUntilReboot(script, claim);
          entries.set(nameOf(claim), { ...claim, content, ended });
          return ended;
        }),
      claims: (place, occurrence, call) =>
        inJournal(place, call, (entries) => {
          const own = [...entries.values()].filter((entry) => entry.occurrence === occurrence);
          return new Map(own.map(({ index, content }) => [index, content]));
        }),
      collect: (place, claim, call) =>
        inJournal<Reply | 'absent' | 'abandoned'>(place, call, (entries) => {
          const ended = entries.get(nameOf(claim))?.ended;
          if (!ended) return 'absent';
          return this.enter(place, call).task === claim.occurrence ? ended : 'abandoned';
        }),
      dropOutput: (place, occurrence, call) =>
        network(call, () => {
          const journal = this.enter(place, call);
          if (journal.task === occurrence) journal.task = undefined;
        }),
      removeJournal: ({ folder }, call) =>
        network(call, () => {
          this.journals.delete(folder);
          if (call.unlocks) this.unlock(call.unlocks);
        }),
      lock: (order, call) => network(call, () => this.lock(order)),
      unlock: (owner, call) => network(call, () => this.unlock(owner)),
      disconnect() {},
      async endIdleShells() {},
    };
  }

  /** As `host/lock.sh`, but in one step. */
  private lock({ run, holder, seconds, renewsBoot, awaitsBoot = this.bootId, waits }: LockOrder) {
    const { bootId } = this;
    const isLive = ({ expiresAt }: Mark) => expiresAt >= this.now();
    const rivals = (kind) =>
      this.marks.filter((mark) => mark.kind === kind && mark.run !== run && isLive(mark)).map((mark) => mark.run);
    const [holders, waiters] = [rivals('hold'), rivals('wait')];
    const wasRemoved =
      renewsBoot === bootId && !this.marks.some((mark) => mark.holder === holder && mark.kind === 'hold');
    const isHeld = holders.length === 0 && awaitsBoot === bootId && !wasRemoved;
    if (isHeld)
      this.marks = [
        ...this.marks.filter(isLive),
        { run, holder, kind: 'hold', expiresAt: this.now() + seconds * 1000 },
      ];
    else if (waits) this.marks.push({ run, holder, kind: 'wait', expiresAt: this.now() + 5000 });
    return { isHeld, bootId, holders, waiters };
  }

  private takeOnTheWay({ lock }: Call): void {
    if (lock && !this.lock(lock).isHeld) throw new LockedOut();
  }

  private unlock({ run, holder }: LockOwner): void {
    this.marks = this.marks.filter((mark) => mark.run !== run || (holder !== undefined && mark.holder !== holder));
  }

  private get bootId(): string {
    return `boot-${this.boots}`;
  }

  private runUntilReboot(script: string, claim: Claim): Promise<Reply> {
    return new Promise((resolve, cut) => {
      this.running.add(cut);
      Promise.resolve(this.execute(script, claim))
        .then(resolve, cut)
        .finally(() => this.running.delete(cut));
    });
  }

  private enter({ folder, bootId }: JournalPlace, { epoch }: Call): Journal {
    const journal = this.journals.get(folder);
    if (!journal || bootId !== this.bootId) throw new JournalGone();
    if (epoch < journal.epoch) throw new Interruption(fencedMessage);
    journal.epoch = epoch;
    return journal;
  }
}
