import type { Reader } from '../../../host/api.ts';
import { ModuleFailure } from '../../../host/failure.ts';
import type { Permissions } from '../../../host/files/effects.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { resolveMode } from '../../../host/files/mode.ts';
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

/** What `wanted` would have taken from group and others. The group is not the wanted one, so it counts as others. */
function withheldRights({ mode, group }: Permissions): number {
  if (mode === undefined) return 0;
  const left = resolveMode(mode, { mode: 0o777, umask: 0, isFolder: false });
  return ~(group === undefined ? left : left & ((left << 3) | 0o7)) & 0o066;
}

/**
 * Ansible writes first, and only then sets owner, group and mode in turn. So if an owner or group is refused, the rest
 * is planned again without it, and then the task fails. Unlike Ansible's, the content gets no right that `mode` withholds.
 */
export async function writingBeforeOwner<Args extends Permissions>(
  target: Reader,
  args: Args,
  plan: (args: Args) => Promise<Plan>,
): Promise<Plan> {
  if ((args.owner ?? args.group) === undefined) return plan(args);

  async function writeAndFail(failure: unknown): Promise<Plan> {
    if (!(failure instanceof ModuleFailure) || !/^ch(own|grp) failed/.test(failure.message)) throw failure;
    const isUnknown = failure.fields.details === undefined;
    const { work, failed } = await plan({
      ...args,
      owner: isUnknown && failure.message.startsWith('chgrp') ? args.owner : undefined,
      group: undefined,
      mode: undefined,
      attributes: undefined,
      withheldRights: withheldRights(args),
      // The first try has made it.
      ...(!isUnknown && { backup: false }),
    });
    return { work, failed, next: () => planOnPaths(target, { paths: [] }, () => Promise.reject(failure)) };
  }

  const first = await plan(args).catch(writeAndFail);
  const reworded = async (failure: ModuleFailure) => first.failed?.(failure) ?? Promise.reject(failure);
  return { ...first, failed: (failure) => reworded(failure).catch(writeAndFail) };
}
