import type { PythonRuntime } from './api.ts';
import { forkOf } from './fork.ts';
import type { PythonHost } from './host.ts';

/** Where interpreters are costly, more start only if none has come free for this long. */
const patienceMilliseconds = 1000;
const idleMilliseconds = 60_000;

interface Waiter {
  resolve(host: PythonHost): void;
  reject(error: unknown): void;
}

/** Interpreters for calls that block, such as action plugins. Each serves one at a time, so none can hold up another. */
export class InterpreterPool {
  private readonly idle: PythonHost[] = [];
  private readonly waiting: Waiter[] = [];
  private busy = 0;
  private starting = 0;
  /** Where the runtime can fork, this one only serves to be copied. */
  private parent: { readonly host: PythonHost; readonly isReady: Promise<unknown> } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly runtime: Pick<PythonRuntime, 'canFork' | 'mostInterpreters'>,
    private readonly start: () => PythonHost,
    /** Has a new interpreter import what the calls need. */
    private readonly warmUp: (host: PythonHost) => Promise<unknown>,
  ) {}

  /** `work` may stop the interpreter. */
  async run<T>(work: (host: PythonHost) => Promise<T>): Promise<T> {
    const host = await new Promise<PythonHost>((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.dispatch();
    });
    try {
      return await work(host);
    } finally {
      this.busy -= 1;
      this.idle.push(host);
      this.dispatch();
    }
  }

  private dispatch(): void {
    clearTimeout(this.timer);
    while (this.waiting.length > 0 && this.idle.length > 0) {
      const host = this.idle.pop();
      if (!host?.isRunning) continue;
      this.busy += 1;
      this.waiting.shift()?.resolve(host);
    }
    if (this.starting > 0) return;
    if (this.waiting.length === 0) {
      if (this.busy === 0) this.timer = setTimeout(() => this.close(), idleMilliseconds).unref();
    } else if (this.runtime.canFork || this.busy === 0) this.grow(1);
    else this.timer = setTimeout(() => this.grow(this.busy), patienceMilliseconds);
  }

  private grow(wanted: number): void {
    const count = Math.min(wanted, this.waiting.length, this.runtime.mostInterpreters - this.busy);
    for (let started = 0; started < count; started++) void this.add();
  }

  private async add(): Promise<void> {
    this.starting += 1;
    try {
      this.idle.push(await this.open());
    } catch (error) {
      // The next would fail alike. Those that run can still serve the rest, if there are any.
      for (const { reject } of this.waiting.splice(0, this.busy > 0 ? 1 : Number.POSITIVE_INFINITY)) reject(error);
    }
    this.starting -= 1;
    this.dispatch();
  }

  private startWarm() {
    const host = this.start();
    const isReady = this.warmUp(host).catch((error: unknown) => {
      host.stop();
      throw error;
    });
    return { host, isReady };
  }

  private async open(): Promise<PythonHost> {
    const { canFork } = this.runtime;
    if (canFork && !this.parent?.host.isRunning) this.parent = this.startWarm();
    const { host, isReady } = this.parent ?? this.startWarm();
    await isReady;
    return canFork ? forkOf(host) : host;
  }

  private close(): void {
    for (const host of this.idle.splice(0)) host.stop();
    this.parent?.host.stop();
  }
}
