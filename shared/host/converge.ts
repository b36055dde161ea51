import { once } from '../utilities/cache.ts';
import type { PlainObject } from '../values/plain.ts';
import type { HostTarget } from './api.ts';
import { ModuleFailure, NotNative } from './failure.ts';
import { describePath } from './files/path-state.ts';
import { Conflict } from './guard.ts';
import { perform } from './perform.ts';
import type { Applied, Plan, Planner, Report } from './plan.ts';

// The harness: it applies plans, and is the one place that knows of check mode, diff mode and `changed`.

export interface Harness {
  readonly target: HostTarget;
  readonly checkMode: boolean;
  readonly diffMode: boolean;
  sleep(seconds: number): Promise<void>;
  randomBytes(length: number): Buffer;
}

export interface Converged extends PlainObject {
  readonly changed: boolean;
}

type Attempt = { readonly plan: Plan } & ({ readonly applied: Applied } | { readonly failure: ModuleFailure });

const mostConflicts = 100;
const longestPauseSeconds = 3;

async function applyWork(given: Plan, target: HostTarget): Promise<Applied> {
  const plan = { ...given, work: given.work && once(given.work) };
  const { applied, rider } = (await target.sharing?.offer(plan, target)) ?? {};
  const { work, subject } = plan;
  if (applied || !work) return applied ?? { outcomes: [], subject };
  const { snapshot, ...performed } = await perform(target, work(), { subjects: subject && [subject.path], rider });
  return { ...performed, subject: subject && snapshot?.at(subject.path) };
}

async function attempt(planner: Planner, { target }: Harness): Promise<Attempt> {
  const plan = await planner();
  try {
    return { plan, applied: await applyWork(plan, target) };
  } catch (error) {
    if (error instanceof ModuleFailure) return { plan, failure: error };
    throw error;
  }
}

/**
 * Plans again while other writers get in the way. Only a retry waits in this executor's queue, as most edits meet no
 * other. It can still meet another executor's edit, so further retries first pause for a random time, which grows.
 */
async function attemptUntilCurrent(planner: Planner, harness: Harness): Promise<Attempt> {
  let last = await attempt(planner, harness);
  for (let retries = 0; retries < mostConflicts && 'failure' in last && last.failure instanceof Conflict; retries++) {
    last = await harness.target.queueEdit(last.failure.subject, async () => {
      const longest = Math.min(0.01 * 1.5 ** retries, longestPauseSeconds);
      if (retries > 0) await harness.sleep((longest * harness.randomBytes(1).readUInt8()) / 255);
      return attempt(planner, harness);
    });
  }
  return last;
}

async function fieldsOf({ result, diff }: Report, { diffMode }: Harness): Promise<PlainObject> {
  const shown = diffMode ? await diff?.() : undefined;
  return shown === undefined ? { ...result } : { ...result, diff: shown };
}

async function continueWith(next: Planner | undefined, sofar: Converged, harness: Harness): Promise<Converged> {
  if (!next) return sofar;
  const rest = await converge(next, harness);
  return { ...sofar, ...rest, changed: sofar.changed || rest.changed };
}

/** Gives the fields of a plan, and of what follows it. `addition` was learnt by carrying it out or previewing it. */
async function report(plan: Plan, fields: PlainObject, addition: Report, harness: Harness): Promise<Converged> {
  const changed = addition.changed ?? plan.changed ?? (plan.work ?? plan.action) !== undefined;
  const own = { changed, ...fields, ...(await fieldsOf(addition, harness)) };
  return continueWith(plan.next, await continueWith(addition.next, own, harness), harness);
}

async function previewed(plan: Plan, harness: Harness): Promise<Converged> {
  if (plan.preview) return report(plan, {}, await plan.preview(), harness);
  return report(plan, { ...(await fieldsOf(plan, harness)), ...describePath(plan.subject) }, {}, harness);
}

async function recovered(plan: Plan, failure: ModuleFailure, harness: Harness): Promise<Converged> {
  const { failed } = plan;
  if (!failed) throw failure;
  return continueWith(plan.next, await converge(() => failed(failure), harness), harness);
}

async function concluded(last: Attempt, harness: Harness): Promise<Converged> {
  const { plan } = last;
  if ('failure' in last) return recovered(plan, last.failure, harness);
  const addition = (await (plan.action ? plan.action(harness.target) : plan.done?.(last.applied))) ?? {};
  const { backup, subject } = last.applied;
  const saved = backup && { [plan.backupField ?? 'backup_file']: backup };
  const fields = { ...(await fieldsOf(plan, harness)), ...saved, ...describePath(subject) };
  return report(plan, fields, addition, harness);
}

/** Calls `ended`, which cleans up. Not after an error such as a lost connection: a replay then needs what was left. */
async function ending({ ended }: Plan, running: Promise<Converged>): Promise<Converged> {
  const fields = await running.catch(async (error: unknown) => {
    if (error instanceof ModuleFailure) await ended?.(error);
    else if (error instanceof NotNative) await ended?.(undefined);
    throw error;
  });
  await ended?.(undefined);
  return fields;
}

/** Carries out a plan and those that follow it, or in check mode only reports them. Gives the result's fields. */
export async function converge(planner: Planner, harness: Harness): Promise<Converged> {
  if (harness.checkMode) {
    const plan = await planner();
    return ending(plan, previewed(plan, harness));
  }
  const last = await attemptUntilCurrent(planner, harness);
  return ending(last.plan, concluded(last, harness));
}
