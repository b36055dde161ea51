import { ModuleFailure } from '../host/failure.ts';
import { OutcomeUnknownError, TimeoutError, UnreachableError } from '../transport/api.ts';
import { describeError, Interruption } from '../utilities/diagnostic.ts';
import { Overrun } from '../utilities/watchdog.ts';
import { isTruthy } from '../values/compare.ts';
import { outputLines } from '../values/lines.ts';
import { mergeDicts } from '../values/merge.ts';
import { toDict } from '../values/plain.ts';
import { type Dict, isDict, isList, type Value } from '../values/value.ts';
import type { Status } from './api.ts';
import { listOf } from './written.ts';

export const isSet = (result: Dict, field: string): boolean => isTruthy(result.get(field) ?? null);

export const noticeFields = ['warnings', 'deprecations'];
/** The `msg` of a failure that gave none. */
export const unknownFailure = 'Task failed: Action failed: Unknown error.';
export const noTraceback = '(traceback unavailable)';

/** Where `failed_when` was judged it has the last word, even if `until` ran out or another item failed. */
function hasFailed(result: Dict): boolean {
  const results = result.get('results');
  const parts = result.has('failed_when_result') || !isList(results) ? [result] : results.filter(isDict);
  const isJudged = parts.some((part) => part.has('failed_when_result'));
  if (!isJudged) return isSet(result, 'failed');
  return parts.some((part) => isSet(part, 'failed_when_result') || isSet(part, 'outcome_unknown'));
}

export function statusOf(result: Dict): Status {
  if (isSet(result, 'unreachable')) return 'unreachable';
  if (hasFailed(result)) return 'failed';
  if (isSet(result, 'skipped')) return 'skipped';
  return isSet(result, 'changed') ? 'changed' : 'ok';
}

function timedOutResult(period: number): Dict {
  const msg = `Task failed: Timed out after ${period} second(s).`;
  return toDict({ changed: false, failed: true, msg, timedout: { period } });
}

/** The result for anything that was thrown while a task ran. */
export function resultOfError(error: unknown, timeout = 0): Dict {
  if (error instanceof Interruption) throw error;
  const msg = describeError(error);
  if (error instanceof UnreachableError) return toDict({ changed: false, unreachable: true, msg });
  if (error instanceof TimeoutError && timeout > 0) return timedOutResult(timeout);
  if (error instanceof Overrun && error.taskTimeout) return timedOutResult(error.taskTimeout);
  if (error instanceof OutcomeUnknownError) {
    const explained = /outcome unknown/i.test(msg) ? msg : `Outcome unknown: ${msg}`;
    return toDict({ changed: false, failed: true, msg: explained, outcome_unknown: true });
  }
  return toDict({ changed: false, ...(error instanceof ModuleFailure ? error.fields : {}), failed: true, msg });
}

export function withLines(given: Dict): Dict {
  const result = new Map(given);
  for (const stream of ['stdout', 'stderr']) {
    const text = result.get(stream);
    if (typeof text === 'string' && !result.has(`${stream}_lines`)) result.set(`${stream}_lines`, outputLines(text));
  }
  return result;
}

/** Adds the fields that every result has. */
export function completeResult(given: Dict): Dict {
  const result = new Map(given);
  for (const field of given.keys())
    if (typeof field === 'string' && field.startsWith('_ansible_')) result.delete(field);
  const rc = result.get('rc');
  if (!result.has('failed')) result.set('failed', rc !== undefined && rc !== 0n && rc !== '0');
  if (!result.has('changed')) result.set('changed', false);
  return result;
}

const censorNote = "the output has been hidden due to the fact that 'no_log: true' was specified for this result";
export const hiddenLabel = '(censored due to no_log)';

export function censored(result: Dict): Dict {
  const count = (field: string) => (typeof result.get(field) === 'bigint' ? result.get(field) : undefined);
  const changed = isSet(result, 'changed');
  return toDict({ censored: censorNote, changed, attempts: count('attempts'), retries: count('retries') });
}

/** The facts that a module returned. */
export function factsOf(result: Dict): Dict | undefined {
  const facts = result.get('ansible_facts');
  return isDict(facts) && facts.size > 0 ? facts : undefined;
}

/** The texts of a result's warnings and deprecation notices. */
export const warningsOf = (result: Dict): string[] =>
  noticeFields
    .flatMap((field) => listOf(result.get(field)))
    .map((notice) => (isDict(notice) ? notice.get('msg') : notice))
    .filter((text) => typeof text === 'string');

/** Ansible keeps the earlier value when the two are of different types. */
export function aggregateStat(before: Value | undefined, value: Value): Value {
  if (before === undefined) return value;
  if (isDict(before) && isDict(value)) return mergeDicts(before, value, { recursive: true });
  if (isList(before) && isList(value)) return [...before, ...value];
  if (typeof before === 'bigint' && typeof value === 'bigint') return before + value;
  if (typeof before === 'number' && typeof value === 'number') return before + value;
  return typeof before === 'string' && typeof value === 'string' ? before + value : before;
}
