import { AsyncLocalStorage } from 'node:async_hooks';
import { type Context, createContext, Script } from 'node:vm';
import { DroverError } from './diagnostic.ts';
import { sleep } from './waiting.ts';

// Synchronous work that may never end, such as matching a user's regular expression. While it runs, no signal is
// heard and no lease is renewed. So it is cut off well within a lease's term, and the event loop then gets a turn.

const limitSeconds = 5;
const charactersPerExtraSecond = 10_000_000;
const longestUnbrokenMilliseconds = 200;

export class Overrun extends DroverError {
  /** `taskTimeout` is set if the task's own `timeout` was the limit. */
  constructor(
    what: string,
    seconds: number,
    readonly taskTimeout: number | undefined,
  ) {
    super(`${what} was stopped, as it takes too long. The limit is ${seconds} s.`, {
      remedy: 'Look for repeats that can match the same text in many ways, as in (a+)+ or .*.*, and rewrite them.',
    });
  }
}

const taskTimeouts = new AsyncLocalStorage<number>();

/** Lowers the limit for all that `work` starts. 0 means no timeout. */
export const underTaskTimeout = <T>(seconds: number, work: () => T): T =>
  seconds > 0 && seconds < limitSeconds ? taskTimeouts.run(seconds, work) : work();

/** No sound pattern needs this long for a line. Such slow lines share one limit, or a file of them would have none. */
const slowLine = { length: 10_000, milliseconds: 5 };
let slowLinesMilliseconds = 0;

function noteSlowLine(milliseconds: number): void {
  slowLinesMilliseconds += milliseconds;
  queueMicrotask(() => {
    slowLinesMilliseconds = 0;
  });
}

let heldMilliseconds = 0;
let pause: Promise<void> | undefined;

function noteHeld(milliseconds: number): void {
  if (heldMilliseconds === 0) {
    setImmediate(() => {
      heldMilliseconds = 0;
    });
  }
  heldMilliseconds += milliseconds;
  if (heldMilliseconds < longestUnbrokenMilliseconds) return;
  pause ??= sleep(heldMilliseconds / 10).then(() => {
    pause = undefined;
  });
}

/** What to wait for before further synchronous work, if watched work has kept the event loop waiting. */
export const duePause = (): Promise<void> | undefined => pause;

/** Work that has just overrun gets less time each time, or a thousand hosts would each wait out the limit. */
const leash = { shortestMilliseconds: 20, lastsMilliseconds: 10_000 };
const leashes = new Map<string, { readonly milliseconds: number; readonly until: number }>();

function shorten(what: string, allowed: number): void {
  const milliseconds = Math.max(leash.shortestMilliseconds, allowed / 10);
  leashes.set(what, { milliseconds, until: performance.now() + leash.lastsMilliseconds });
  slowLinesMilliseconds = 0;
}

function allowance(what: string, seconds: number): number {
  const known = leashes.get(what);
  if (known && known.until > performance.now()) return known.milliseconds;
  return Math.max(leash.shortestMilliseconds, seconds * 1000 - slowLinesMilliseconds);
}

let sandbox: { readonly script: Script; readonly context: Context } | undefined;

export const timeIsUp = Symbol('time is up');

/** Runs `work` for at most this long. It may be cut off anywhere, and then not even its `finally` blocks run. */
export function cutOff<T>(milliseconds: number, work: () => T): T | typeof timeIsUp {
  sandbox ??= { script: new Script('work()'), context: createContext() };
  const { script, context } = sandbox;
  const start = performance.now();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: milliseconds, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return timeIsUp;
  } finally {
    context.work = undefined;
    noteHeld(performance.now() - start);
  }
}

/** Runs `work` over a text of this length, or throws an `Overrun`. It may be cut off anywhere, so it must be pure. */
export function watched<T>(what: string, length: number, work: () => T): T {
  const taskTimeout = taskTimeouts.getStore();
  const seconds = taskTimeout ?? limitSeconds + Math.floor(length / charactersPerExtraSecond);
  const timeout = Math.ceil(allowance(what, seconds));
  const result = cutOff(timeout, () => {
    const began = performance.now();
    const done = work();
    const took = performance.now() - began;
    if (length < slowLine.length && took > slowLine.milliseconds) noteSlowLine(took);
    return done;
  });
  if (result !== timeIsUp && slowLinesMilliseconds < seconds * 1000) return result;
  shorten(what, timeout);
  throw new Overrun(what, seconds, taskTimeout);
}
