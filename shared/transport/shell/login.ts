import { Interruption } from '../../utilities/diagnostic.ts';
import { backoff, sleep } from '../../utilities/waiting.ts';
import { type Connection, LoginRefusedError, NoAnswerError } from '../connection.ts';
import { ShellPool } from './pool.ts';

/** How long to try a host that answered before: long enough for its sshd, or the bastion's, to restart. */
const reconnectSeconds = 30;
/** Added to the connection's timeout, for slow profiles and directory services. */
const shellStartSeconds = 20;

/** Milliseconds before a booting host is tried again. Undefined for a fault that no waiting mends. */
function pauseWhileBooting(error: unknown): number | undefined {
  if (error instanceof NoAnswerError) return 3000;
  // sshd charges 5 seconds for a refused login, and locks the address out if they add up to 15.
  return error instanceof LoginRefusedError ? 10_000 : undefined;
}

/** One set of connection settings, and its connection while there is one. */
export class Login {
  private current: ShellPool | undefined;
  private connecting: Promise<ShellPool> | undefined;
  private readonly retired = new Set<ShellPool>();
  private hasAnswered = false;
  /** A task has dropped the connection, and none has needed it since. Errands must not keep the account logged in. */
  isReset = false;
  private refusal: Error | undefined;

  constructor(
    private readonly connect: () => Promise<Connection>,
    private readonly timeoutSeconds: number,
    private readonly closing: AbortSignal,
    /** See `TransportOptions.waitUntil`. It ends with the first login. */
    private waitUntil = 0,
  ) {}

  get openPool(): ShellPool | undefined {
    return this.current?.isOpen ? this.current : undefined;
  }

  /** Connects, and keeps trying a host that does not answer, but not past `latest`. */
  async pool(patienceSeconds: number | undefined, latest: number, signal: AbortSignal): Promise<ShellPool> {
    const patience = patienceSeconds ?? (this.hasAnswered ? reconnectSeconds : 0);
    const giveUp = Date.now() + patience * 1000;
    for (let tries = 0; ; tries += 1) {
      try {
        return this.openPool ?? (await this.connectOnce());
      } catch (error) {
        const pause = patienceSeconds === undefined ? pauseWhileBooting(error) : undefined;
        const left = Math.min(this.waitUntil, latest) - Date.now();
        if (pause !== undefined && left > 0) {
          await sleep(Math.min(pause, left), signal);
          continue;
        }
        const next = Date.now() + backoff(tries);
        if (next > giveUp) this.hasAnswered = false;
        if (!(error instanceof NoAnswerError) || next > Math.min(giveUp, latest)) throw error;
        await sleep(next - Date.now(), signal);
      }
    }
  }

  /** One try, which leaves the tasks' patience as it is. A refused login is not repeated: sshd counts those. */
  async poolForErrand(): Promise<ShellPool> {
    if (this.refusal) throw this.refusal;
    return this.connectOnce().catch((error: unknown) => {
      if (error instanceof LoginRefusedError) this.refusal = error;
      throw error;
    });
  }

  disconnect(): void {
    for (const pool of this.retired) if (!pool.isOpen) this.retired.delete(pool);
    if (this.current) this.retired.add(this.current);
    this.current?.retire();
    this.current = undefined;
    this.hasAnswered = false;
  }

  close(): void {
    this.disconnect();
    for (const pool of this.retired) pool.close();
  }

  private connectOnce(): Promise<ShellPool> {
    this.connecting ??= this.logIn().finally(() => {
      this.connecting = undefined;
    });
    return this.connecting;
  }

  private async logIn(): Promise<ShellPool> {
    this.closing.throwIfAborted();
    this.current?.close();
    const connection = await this.connect();
    if (this.closing.aborted) {
      connection.close();
      throw new Interruption('The transport is closed.');
    }
    this.hasAnswered = true;
    this.refusal = undefined;
    this.waitUntil = 0;
    this.current = new ShellPool(connection, this.timeoutSeconds + shellStartSeconds);
    return this.current;
  }
}
