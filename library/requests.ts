import type { RunDraft } from '../shared/backend/backend.ts';
import type { RunCommand } from '../shared/config/run-options.ts';
import type { Caller } from '../shared/requests/api.ts';
import { chooseRun, withBackend } from '../shared/requests/history.ts';
import { planRetry, requestOf, retryRequestOf } from '../shared/requests/invocation.ts';
import { callerOf, checkCall, checkRetry } from './options.ts';

export interface Request {
  readonly stack: string | undefined;
  readonly draft: RunDraft;
}

export async function runRequest(
  command: RunCommand,
  operand: unknown,
  given: unknown,
  warn: Caller['warn'],
): Promise<Request> {
  const { call, place } = checkCall(command, operand, given);
  return { stack: place.stack, draft: await requestOf(call, callerOf(place, warn)) };
}

/** Undefined if there is nothing to retry. */
export async function retryRequest(run: unknown, given: unknown, warn: Caller['warn']): Promise<Request | undefined> {
  const { id, again, place } = checkRetry(run, given);
  const caller = callerOf(place, warn);
  const retry = await withBackend({ stack: place.stack, env: caller.env }, async (backend) =>
    planRetry(backend, await chooseRun(backend, id, caller.cwd), again),
  );
  return retry && { stack: place.stack, draft: await retryRequestOf(retry, caller) };
}
