import { bounded } from '../../utilities/waiting.ts';
import { UnreachableError } from '../api.ts';
import { NoAnswerError } from '../connection.ts';
import type { Wire } from '../ssh/dial.ts';
import type { Instance, InstanceService } from './api.ts';

/** The agent starts a process for each session, which takes seconds. */
const leastOpeningSeconds = 30;
const closingMilliseconds = 10_000;

/** The Session Manager sessions of one executor. Each is terminated when its wire is cut or breaks. */
export class Sessions {
  private readonly unfinished = new Set<Promise<unknown>>();
  private readonly open = new Set<() => void>();

  constructor(
    private readonly service: InstanceService | undefined,
    private readonly closing: AbortSignal,
  ) {}

  get hasAny(): boolean {
    return this.open.size > 0;
  }

  dial(instance: Instance, port: number, timeoutSeconds: number): Promise<Wire> {
    return this.track(this.join(instance, port, Math.max(timeoutSeconds, leastOpeningSeconds)));
  }

  /** Waits for AWS to hear of it, since a function may be frozen right afterwards. */
  async close(): Promise<void> {
    for (const cut of this.open) cut();
    const limit = { milliseconds: closingMilliseconds, error: () => new Error() };
    const finish = async () => {
      while (this.unfinished.size > 0) await Promise.allSettled(this.unfinished);
    };
    await bounded(finish(), { limit }).catch(() => {});
  }

  private track<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.unfinished.delete(work);
    this.unfinished.add(work);
    work.then(forget, forget);
    return work;
  }

  private async join(instance: Instance, port: number, seconds: number): Promise<Wire> {
    if (!this.service) throw new UnreachableError('Session Manager cannot be used here.');
    const { joinSession } = await import('./session.ts');
    const session = await this.service.startSession(instance, port, this.closing);
    const failure = (cause: string) =>
      new NoAnswerError(`Failed to connect to ${instance.id} port ${port} via Session Manager: ${cause}.`);
    let joined: ReturnType<typeof joinSession> | undefined;
    const cut = (): void => {
      if (!this.open.delete(cut)) return;
      joined?.stream.destroy();
      this.track(session.terminate());
    };
    this.open.add(cut);
    try {
      joined = joinSession(session);
      joined.stream.on('close', cut);
      const limit = { milliseconds: seconds * 1000, error: () => failure('the agent did not answer') };
      const fault = await bounded(joined.opened, { limit, signal: this.closing });
      if (fault !== undefined) throw failure(fault);
      return { stream: joined.stream, carrier: 'session', diagnostics: joined.cause, cut };
    } catch (error) {
      cut();
      throw error;
    }
  }
}
