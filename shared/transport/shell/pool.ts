import { bounded, sleep } from '../../utilities/waiting.ts';
import { type BecomeSettings, UnreachableError } from '../api.ts';
import type { Connection } from '../connection.ts';
import { ConnectionLost } from '../journal/link.ts';
import { isUnprivileged, RemoteShell } from './remote-shell.ts';

const maxRefusals = 3;
const closeFilesMilliseconds = 5000;

const sameAccount = (a: BecomeSettings | undefined, b: BecomeSettings | undefined): boolean =>
  a?.user === b?.user &&
  a?.method === b?.method &&
  a?.password === b?.password &&
  a?.executable === b?.executable &&
  a?.flags === b?.flags;

/** The shells of one connection: one per account, and more while several inventory hosts use it at once. */
export class ShellPool {
  private idle: RemoteShell[] = [];
  private readonly busy = new Set<RemoteShell>();
  /** Shells that predate a change to accounts or profiles. Each stays until a new one for its account has answered. */
  private outdated: RemoteShell[] = [];
  private starting = 0;
  private capacity: number;
  private readonly waiting: (() => void)[] = [];
  private isRetired = false;
  private isClosed = false;

  constructor(
    private readonly connection: Connection,
    private readonly startSeconds: number,
  ) {
    this.capacity = connection.maxChannels;
  }

  get isOpen(): boolean {
    return !this.isClosed && this.connection.isOpen;
  }

  hasIdle(become: BecomeSettings | undefined, orOutdated = false): boolean {
    return [...this.idle, ...(orOutdated ? this.outdated : [])].some(
      (shell) => shell.isAlive && sameAccount(shell.become, become),
    );
  }

  /** Lends the account's outdated shell, if it has one. */
  takeOutdated(become: BecomeSettings | undefined): RemoteShell | undefined {
    const shell = this.outdated.find((other) => other.isAlive && sameAccount(other.become, become));
    this.outdated = this.outdated.filter((other) => other !== shell);
    return shell && this.lend(shell);
  }

  /** Takes back a shell that has answered. If it said that it is outdated, it serves no further task. */
  releaseAnswered(shell: RemoteShell, isOutdated: boolean): void {
    const isReplaced = (other: RemoteShell): boolean => sameAccount(other.become, shell.become);
    for (const other of this.outdated.filter(isReplaced)) other.abandon();
    this.outdated = this.outdated.filter((other) => other.isAlive);
    if (isOutdated) this.outdated.push(shell);
    this.release(shell);
  }

  /** An errand may have one channel more than the tasks, and goes first. */
  async acquire(become: BecomeSettings | undefined, isErrand = false): Promise<RemoteShell> {
    try {
      for (let refusals = 0, isRefused = false; refusals < maxRefusals; ) {
        if (!this.isOpen) throw new ConnectionLost();
        this.idle = this.idle.filter((shell) => shell.isAlive);
        // A shell that was started for an errand has come back first, and is of no use to a task.
        const ready = this.idle[isErrand ? 'find' : 'findLast']((shell) => sameAccount(shell.become, become));
        if (ready && (isErrand || this.busy.size + this.starting < this.capacity)) return this.lend(ready);
        const inUse = this.busy.size + this.starting;
        const spare = isErrand && this.capacity === this.connection.maxChannels && !isRefused ? 1 : 0;
        if (inUse >= this.capacity + spare) {
          await new Promise<void>((resolve) => (isErrand ? this.waiting.unshift(resolve) : this.waiting.push(resolve)));
          continue;
        }
        const shell = await this.start(become);
        if (shell) return shell;
        if (this.outdated.length > 0) {
          await Promise.all(this.outdated.splice(0).map((outdated) => outdated.stop()));
          continue;
        }
        isRefused = true;
        // The server's MaxSessions is lower than ours, or it still counts a channel that is closing.
        const others = this.busy.size + this.starting + this.idle.length;
        if (others > 0) this.capacity = others;
        else await sleep(200 * ++refusals);
      }
      throw new UnreachableError('The SSH server refuses to run commands.', { remedy: 'Check its MaxSessions.' });
    } catch (error) {
      this.wakeNext();
      throw error;
    }
  }

  release(shell: RemoteShell): void {
    this.busy.delete(shell);
    if (shell.isAlive && !this.outdated.includes(shell)) this.idle.push(shell);
    this.wakeNext();
  }

  async endIdle(): Promise<void> {
    await Promise.all([...this.idle.splice(0), ...this.outdated.splice(0)].map((shell) => shell.stop()));
  }

  /** Ends the shells of other unprivileged accounts than this one. */
  async makeWayFor(become: BecomeSettings | undefined): Promise<void> {
    const inTheWay = [...this.idle, ...this.outdated].filter(
      (shell) => isUnprivileged(shell.become) && shell.become?.user !== become?.user,
    );
    if (inTheWay.length === 0) return;
    this.idle = this.idle.filter((shell) => !inTheWay.includes(shell));
    this.outdated = this.outdated.filter((shell) => !inTheWay.includes(shell));
    await Promise.all(inTheWay.map((shell) => shell.stop()));
  }

  /** Has the login account's idle shells end their helpers and close their journals' files. */
  async closeFiles(): Promise<void> {
    const close = async (shell: RemoteShell): Promise<void> => {
      shell.holdsFiles = false;
      const limit = { milliseconds: closeFilesMilliseconds, error: () => new ConnectionLost() };
      const closing = this.lend(shell).request({ source: "_d_release; _d_end 'done 0'" });
      await bounded(closing, { limit }).catch(() => shell.abandon());
      this.release(shell);
    };
    await Promise.all(this.idle.filter((shell) => !shell.become && shell.holdsFiles).map(close));
  }

  /** Closes the connection once the requests that use it have ended. */
  retire(): void {
    this.isRetired = true;
    if (this.busy.size + this.starting === 0) this.close();
  }

  close(): void {
    this.isClosed = true;
    for (const shell of [...this.idle, ...this.busy, ...this.outdated]) shell.abandon();
    this.connection.close();
    for (const wake of this.waiting.splice(0)) wake();
  }

  private wakeNext(): void {
    if (this.isRetired) this.retire();
    this.waiting.shift()?.();
  }

  private lend(shell: RemoteShell): RemoteShell {
    this.idle = this.idle.filter((other) => other !== shell);
    this.busy.add(shell);
    return shell;
  }

  private async start(become: BecomeSettings | undefined): Promise<RemoteShell | undefined> {
    this.starting += 1;
    try {
      if (this.busy.size + this.starting + this.idle.length > this.capacity) await this.idle.shift()?.stop();
      const shell = await RemoteShell.start(this.connection, become, this.startSeconds);
      if (this.isClosed) shell?.abandon();
      return shell && this.lend(shell);
    } finally {
      this.starting -= 1;
    }
  }
}
