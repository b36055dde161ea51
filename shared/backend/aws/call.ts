import type { Clock } from '../../run/ports.ts';
import { forEachLimited, Semaphore } from '../../utilities/concurrency.ts';
import { Denied, describeError, Interruption } from '../../utilities/diagnostic.ts';
import { inLoads } from '../../utilities/groups.ts';
import { systemClock } from '../clock.ts';

/** Calls to AWS, with more patience than the SDK's three tries. `purpose` completes "Could not ...". */
export interface Caller {
  call<T>(purpose: string, work: () => Promise<T>): Promise<T>;
  /** Sends batches of `size` until nothing is left. `send` gives the entries that the service did not process. */
  drain<T>(purpose: string, entries: readonly T[], size: number, send: (batch: T[]) => Promise<T[]>): Promise<void>;
}

interface SdkError {
  readonly name?: string;
  readonly code?: string;
  readonly $retryable?: unknown;
  readonly $metadata?: { readonly httpStatusCode?: number };
}

const maxTries = 7;
// Well below the socket pool and Lambda's 1,024 descriptors.
const parallelCalls = 16;
const transientNames =
  /Throttl|ProvisionedThroughputExceeded|RequestLimitExceeded|TooManyRequests|SlowDown|Timeout|TransactionConflict/;
const transientCodes = new Set(['ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN']);

export const errorName = (error: unknown): string => (error instanceof Error ? error.name : '');

export function isTransient({ name = '', code = '', $retryable, $metadata }: SdkError): boolean {
  const status = $metadata?.httpStatusCode ?? 0;
  return status >= 500 || status === 429 || !!$retryable || transientNames.test(name) || transientCodes.has(code);
}

const keyRemedy = "The secret's KMS key must let this role decrypt: see the key's policy.";

/** What AWS says of a missing permission, which names the role, the action and the resource. */
export function denialOf(error: unknown): string | undefined {
  if (!/^(AccessDenied|UnauthorizedOperation|DecryptionFailure|KMS.*AccessDenied)/i.test(errorName(error)))
    return undefined;
  const message = `${describeError(error)} (${errorName(error)})`;
  return /KMS/.test(message) ? `${message}. ${keyRemedy}` : message;
}

/** Whether it came from AWS, and not from the way there. */
export const isAnswer = (error: unknown): boolean =>
  error instanceof Error && (error as SdkError).$metadata?.httpStatusCode !== undefined;

export function describeFailure(error: unknown): string {
  const message = `${describeError(error)} (${errorName(error)})`;
  const isUnanswered = errorName(error) === 'TimeoutError';
  return isUnanswered ? `${message}. In a VPC, this service needs an endpoint or a NAT gateway` : message;
}

/** Turns one named error into `undefined`. */
export const unless =
  (name: string) =>
  (error: unknown): undefined => {
    if (errorName(error) !== name) throw error;
  };

export const inParallel = <T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> =>
  forEachLimited(items, parallelCalls, work);

/** The SDK's timeouts also run while a call waits for one of its client's 50 sockets, so a burst must wait here. */
export function withinSocketPool(caller: Caller): Caller {
  const sockets = new Semaphore(32);
  return { ...caller, call: (purpose, work) => sockets.run(() => caller.call(purpose, work)) };
}

export function createCaller(
  fail: (message: string, isDenied?: boolean) => Error,
  clock: Pick<Clock, 'sleep'> = systemClock,
): Caller {
  const backOff = (tries: number) => clock.sleep(50 * 2 ** tries * (0.5 + Math.random() / 2));

  async function call<T>(purpose: string, work: () => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        return await work();
      } catch (error) {
        const denial = denialOf(error);
        if (tries === maxTries || !(error instanceof Error && isTransient(error)))
          throw fail(`Could not ${purpose}: ${denial ?? describeFailure(error)}`, denial !== undefined);
      }
      await backOff(tries);
    }
  }

  async function sendAll<T>(purpose: string, batch: T[], send: (batch: T[]) => Promise<T[]>): Promise<void> {
    for (let [left, fruitless] = [batch, 0]; ; ) {
      const before = left.length;
      left = await call(purpose, () => send(left));
      if (left.length === 0) return;
      fruitless = left.length < before ? 0 : fruitless + 1;
      if (fruitless === maxTries) throw fail(`Could not ${purpose}: AWS left ${left.length} entries unprocessed`);
      await backOff(fruitless);
    }
  }

  return {
    call,
    drain(purpose, entries, size, send) {
      const batches = inLoads(entries, () => 1, size);
      return inParallel(batches, (batch) => sendAll(purpose, batch, send));
    },
  };
}

/** In a function, a failure of AWS is not the run's fault: the work is taken up again. */
export const functionCaller = createCaller((message, isDenied) => new (isDenied ? Denied : Interruption)(message));
