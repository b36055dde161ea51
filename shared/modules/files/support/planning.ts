import type { Reader } from '../../../host/api.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { describePath, type Inquiry, type Snapshot } from '../../../host/files/path-state.ts';
import type { Awaitable, Plan } from '../../../host/plan.ts';

/** Reads in one round trip, and decides. As in Ansible, a failure that names a path describes it. */
export async function planOnPaths(
  target: Reader,
  inquiry: Inquiry,
  decide: (snapshot: Snapshot) => Awaitable<Plan>,
): Promise<Plan> {
  const snapshot = await inspect(target, inquiry);
  async function describingFailure(planner: () => Awaitable<Plan>): Promise<Plan> {
    try {
      return await planner();
    } catch (error) {
      if (!(error instanceof ModuleFailure)) throw error;
      const named = error.fields.path ?? error.fields.dest;
      if (typeof named !== 'string') throw error;
      // A snapshot that other items share may cover more, but the result must not depend on them.
      const wasAsked = inquiry.paths.some(({ path }) => path === named);
      const known = wasAsked ? snapshot : await inspect(target, { paths: [{ path: named }] });
      throw new ModuleFailure(error.message, { ...error.fields, ...describePath(known.at(named)) });
    }
  }
  const plan = await describingFailure(() => decide(snapshot));
  return { ...plan, failed: (failure) => describingFailure(() => plan.failed?.(failure) ?? Promise.reject(failure)) };
}
