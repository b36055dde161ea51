import type { Reply } from '../../shared/transport/api.ts';
import {
  type Call,
  type Claim,
  ConnectionLost,
  type HostLink,
  JournalGone,
  type JournalPlace,
} from '../../shared/transport/journal/link.ts';
import { Interruption } from '../../shared/utilities/diagnostic.ts';

interface Journal {
  epoch: number;
  readonly entries: Map<string, Claim & { content: Buffer; ended: Promise<Reply> }>;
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

  constructor(private readonly execute: (script: string, claim?: Claim) => Reply | Promise<Reply>) {}

  reboot(): void {
    this.boots += 1;
    for (const cut of this.running) cut(new ConnectionLost());
  }

  link(network: Network): HostLink {
    const inJournal = <T>(place: JournalPlace, call: Call, effect: (entries: Journal['entries']) => T | Promise<T>) =>
      network(call, () => effect(this.enter(place, call).entries));
    return {
      bootId: (call) => network(call, () => this.bootId),
      ping: (call) => network(call, () => {}),
      openJournal: (replaces, call) =>
        network(call, () => {
          if (replaces) this.journals.delete(replaces.folder);
          const folder = `journal-${++journalCount}`;
          this.journals.set(folder, { epoch: call.epoch, entries: new Map() });
          return { folder, bootId: this.bootId };
        }),
      read: (place, { script }, call) => inJournal(place, call, () => this.execute(script)),
      change: (place, claim, content, { script }, call) =>
        inJournal<Reply | 'taken'>(place, call, (entries) => {
          if (entries.has(nameOf(claim))) return 'taken';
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
        inJournal<Reply | 'absent'>(place, call, (entries) => entries.get(nameOf(claim))?.ended ?? 'absent'),
      removeJournal: ({ folder }, call) => network(call, () => void this.journals.delete(folder)),
      disconnect() {},
    };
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
