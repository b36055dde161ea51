import type { BecomeSettings, ConnectionSettings, Excerpts, Reply, RequestOptions, Seen } from '../api.ts';

/** The connection or the shell ended before the reply. The request may have run, or may still be running. */
export class ConnectionLost extends Error {}

/** The journal is missing, cannot be written or belongs to an earlier boot. The request did not run. */
export class JournalGone extends Error {}

/** The request was to take the host's lock on its way, and could not. It did not run. */
export class LockedOut extends Error {}

/** Which marks to remove: those of one holder, of one run, or of all runs. */
export interface LockOwner {
  readonly run?: string | undefined;
  readonly holder?: string | undefined;
}

export interface LockOrder extends LockOwner {
  readonly run: string;
  readonly holder: string;
  readonly seconds: number;
  /** The boot in which it was taken. Within that boot it is only renewed, not taken anew. */
  readonly renewsBoot?: string | undefined;
  /** It is not taken in another boot than this. */
  readonly awaitsBoot?: string | undefined;
  /** If it is not to be had, tell its holder that this run waits. */
  readonly waits?: boolean | undefined;
}

export interface LockState {
  readonly isHeld: boolean;
  readonly bootId: string;
  /** The other runs that hold it, and that wait for it. */
  readonly holders: readonly string[];
  readonly waiters: readonly string[];
}

export interface JournalPlace {
  readonly folder: string;
  readonly bootId: string;
}

export interface Request extends RequestOptions {
  /** Shell source, with the task's environment. */
  readonly script: string;
  readonly isSecret?: boolean | undefined;
  /** What a change writes to the host's own log before it starts. */
  readonly hostLog?: { readonly facility: string; readonly lines: readonly string[] } | undefined;
}

/** Who asks, and how long they wait. */
export interface Call {
  readonly epoch: number;
  readonly signal: AbortSignal;
  /** Milliseconds since 1970. */
  readonly deadline?: number | undefined;
  /** How long to try a host that does not answer. The link chooses if this is not given. */
  readonly patienceSeconds?: number | undefined;
  /** See `TargetOptions`. */
  readonly queued?: { milliseconds: number } | undefined;
  /** For `openJournal`, `read` and `change`: take this first, or throw `LockedOut`. */
  readonly lock?: LockOrder | undefined;
  /** It is quick and goes on beside the tasks, so it does not queue behind them. */
  readonly isErrand?: boolean | undefined;
  /** It is not worth a login or a new shell: without an idle one it throws `ConnectionLost`. */
  readonly needsIdleShell?: boolean | undefined;
  /** It clears up after the run, which may have taken away the right to start a shell. An outdated one will do. */
  readonly isLast?: boolean | undefined;
}

export interface Removal extends Call {
  readonly unlocks?: LockOwner | undefined;
  /** Root removes the journal of another account. */
  readonly isForeign?: boolean | undefined;
}

export interface Claim {
  readonly occurrence: string;
  /** The request's position among those that the occurrence sends to this journal. */
  readonly index: number;
}

export interface Peek {
  readonly seen: Seen;
  /** Of each stream. Where there is more, the last bytes are given, or with `isInOrder` the next. */
  readonly most: number;
  readonly isInOrder?: boolean;
  /** A job's files of output and of errors, which are read in place of the claim's. */
  readonly files?: readonly [string, string] | undefined;
}

/**
 * One account on one host, as the replay logic needs it. A link connects when it must and never sends a request
 * twice. Besides a `DroverError`, every call may throw `ConnectionLost`. Those that take a journal throw
 * `JournalGone`, or an `Interruption` if the journal has seen a higher epoch, and otherwise record their epoch in it.
 */
export interface HostLink {
  bootId(call: Call): Promise<string>;
  ping(call: Call): Promise<void>;
  /** Makes a new journal, and removes the one that it replaces. */
  openJournal(replaces: JournalPlace | undefined, call: Call): Promise<JournalPlace>;
  /** With a sink, standard output goes there and not into the reply. */
  read(journal: JournalPlace, request: Request, call: Call, sink?: NodeJS.WritableStream): Promise<Reply>;
  /** Stores the claim with its content and runs the request, unless the claim exists. */
  change(journal: JournalPlace, claim: Claim, content: Buffer, request: Request, call: Call): Promise<Reply | 'taken'>;
  /** The content of the occurrence's claims, by index. */
  claims(journal: JournalPlace, occurrence: string, call: Call): Promise<Map<number, Buffer>>;
  /** Waits for a claim's reply. It is abandoned if the shell that made it died first. */
  collect(journal: JournalPlace, claim: Claim, call: Call): Promise<Reply | 'absent' | 'abandoned'>;
  /** What a running change has printed. Undefined if it has not begun, or there is no connection. */
  peek?(journal: JournalPlace, claim: Claim, peek: Peek, call: Call): Promise<Excerpts | undefined>;
  /** Drops what commands have printed, unless a later occurrence has made a change. That does so by itself. */
  dropOutput(journal: JournalPlace, occurrence: string, call: Call): Promise<void>;
  removeJournal(journal: JournalPlace, call: Removal): Promise<void>;
  lock(order: LockOrder, call: Call): Promise<LockState>;
  unlock(owner: LockOwner, call: Call): Promise<void>;
  /** The next call logs in again. */
  disconnect(): void;
  /** The next call starts a new shell, over the same connection. */
  endIdleShells(): Promise<void>;
}

/** What a task needs of a link. */
export type TaskLink = Omit<HostLink, 'peek' | 'dropOutput' | 'removeJournal' | 'lock' | 'unlock' | 'endIdleShells'>;

export type LinkFactory = (connection: ConnectionSettings, become: BecomeSettings | undefined) => HostLink;

export interface LinkClock {
  now(): number;
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>;
}

export const deadlineOf = ({ deadline = Infinity, queued }: Call): number => deadline + (queued?.milliseconds ?? 0);
