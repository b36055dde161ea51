import { type ModuleFailure, NotNative } from '../../host/failure.ts';
import { type Awaitable, failsOnlyInEarnest, type Plan, type Planner, type Report } from '../../host/plan.ts';
import type { Module } from '../../modules/api.ts';
import { type PlainObject, toDict } from '../../values/plain.ts';
import type { Handler, Host } from './resource.ts';

// Ways to build a resource's plan out of other plans.

/** A module's plan with Puppet's words: its own fields go, and each part of it that changes something reports `told`. */
export function retold(plan: Plan, told: Report = {}): Plan {
  const { work, action, failed, ended } = plan;
  const following = (next: Planner | undefined) => next && (async () => retold(await next(), told));
  function reworded(report: Report = {}): Report {
    const changed = report.changed ?? plan.changed ?? (work ?? action) !== undefined;
    return { ...(changed && told), changed, next: following(report.next) };
  }
  return {
    work,
    action: action && (async (target) => reworded(await action(target))),
    done: async (applied) => reworded(await plan.done?.(applied)),
    preview: async () => reworded(await plan.preview?.()),
    failed: failed && (async (failure) => retold(await failed(failure), told)),
    next: following(plan.next),
    ended,
  };
}

/** The plan of a native module. Where it has none, or cannot serve this host, the module of this name is run. */
export async function planModule(host: Host, native: Module, name: string, args: PlainObject): Promise<Plan> {
  try {
    if (native.plan) return await native.plan(toDict(args), host);
  } catch (error) {
    if (!(error instanceof NotNative)) throw error;
  }
  return host.planToRun(name, args);
}

/** Each planner is called once the plans before it are done. */
export function inSequence([first, ...rest]: readonly (Planner | false | undefined)[]): Plan {
  const own = () => ({ next: first || undefined });
  return { done: own, preview: own, next: rest.length > 0 ? () => inSequence(rest) : undefined };
}

/** A change that is known to be due. Only a real run goes on to plan how it is made. */
export const due = (told: Report, planner: Planner): Plan => ({
  preview: () => told,
  done: () => ({ ...told, next: async () => retold(await planner()) }),
});

/** For what an earlier resource of a real run may put right: only that run fails, and a preview goes on. */
export const barredBy = (obstacle: ModuleFailure | false | undefined, plan: Plan): Plan =>
  obstacle ? failsOnlyInEarnest(obstacle, { next: () => plan }) : plan;

/** For a resource that acts on what the host had before anything was applied. */
export function fromStock<Stock>(
  take: (host: Host) => Promise<Stock>,
  plan: (host: Host, stock: Stock) => Awaitable<Plan>,
): Pick<Handler, 'takeStock' | 'plan'> {
  let stock: Promise<Stock> | undefined;
  return {
    takeStock: (host) => (stock ??= take(host)),
    plan: async (host) => plan(host, await (stock ?? take(host))),
  };
}
