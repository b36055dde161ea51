import type { Semaphore } from '../../utilities/concurrency.ts';
import type { JournalRecord, Transport } from '../api.ts';
import { type RunIdentity, runTag } from '../lock/marks.ts';
import { RunLocks } from '../lock/run-locks.ts';
import type { Call, LinkClock, LinkFactory } from './link.ts';
import { OutputSweeper } from './outputs.ts';
import { createSession } from './session.ts';

const removalSeconds = 30;

const isSameMachine = ({ connection: a }: JournalRecord, { connection: b }: JournalRecord): boolean =>
  a.kind === b.kind && a.host === b.host && a.port === b.port;

const isRoot = ({ connection, become }: JournalRecord): boolean => (become?.user ?? connection.user) === 'root';

/** Journals and locks over any kind of link: real shells, or hosts in memory. */
export function hostsOver(linkTo: LinkFactory, clock: LinkClock, closing: AbortSignal): Omit<Transport, 'close'> {
  const outputs = new OutputSweeper(clock, closing);
  const editQueues = new Map<string, Semaphore>();
  let locks: RunLocks | undefined;

  const call = (): Call => ({
    epoch: 0,
    signal: closing,
    patienceSeconds: 0,
    deadline: clock.now() + removalSeconds * 1000,
    isLast: true,
  });

  async function removeJournals(records: readonly JournalRecord[], run: RunIdentity | undefined): Promise<void> {
    const lock = records.find((record) => record.lock);
    const unlocks = lock && run && { run: runTag(run) };
    const journals = [...new Map(records.flatMap((record) => (record.lock ? [] : [[record.folder, record]]))).values()];

    async function remove(journal: JournalRecord): Promise<void> {
      outputs.forget(journal.folder);
      try {
        await linkTo(journal.connection, journal.become).removeJournal(journal, { ...call(), unlocks });
      } catch {
        // The run may have shut that account out.
        const root = journals.findLast((other) => other !== journal && isSameMachine(other, journal) && isRoot(other));
        if (root) await linkTo(root.connection, root.become).removeJournal(journal, { ...call(), isForeign: true });
      }
    }

    const removals = journals.map(remove);
    // The login account renews the lock, and only it and root can remove those marks.
    const isCovered = journals.some((other) => lock && isSameMachine(other, lock) && (isRoot(other) || !other.become));
    if (unlocks && !isCovered) removals.push(linkTo(lock.connection, undefined).unlock(unlocks, call()));
    await Promise.allSettled(removals);
  }

  return {
    session: (access) => createSession(access, linkTo, clock, { outputs, locks, editQueues }),
    takeLocks(policy) {
      locks = new RunLocks(policy, linkTo, clock);
      return locks;
    },
    removeJournals,
  };
}
