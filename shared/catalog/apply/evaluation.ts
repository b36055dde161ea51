import type { ReachHost } from '../../engine/coded-program.ts';
import type { ContextChoices } from '../../engine/module-context.ts';
import { isSet, resultOfError } from '../../engine/result.ts';
import { converge } from '../../host/converge.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Report } from '../../host/plan.ts';
import { ignoringAccounts } from '../../host/targets.ts';
import type { ModuleContext } from '../../modules/api.ts';
import { type PlainObject, toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import type { Dict } from '../../values/value.ts';
import type { CatalogResource } from '../api.ts';
import { referenceTo } from './parameters.ts';
import type { Change, Handler, Host } from './resource.ts';

// One resource on one host: its plan, and then its refresh.

/** What a resource passes on to those it notifies: a change, or one that noop held back. */
export type Signal = 'real' | 'noop';

export const stronger = (one: Signal | undefined, other: Signal | undefined) => (one === 'real' ? one : (other ?? one));

export interface Subject {
  readonly resource: CatalogResource;
  readonly handler: Handler;
  /** By `--noop`, or by its own parameter. */
  readonly isNoop: boolean;
  readonly reach: ReachHost;
}

export interface ResourceOutcome {
  readonly changes: readonly Change[];
  readonly faults: readonly Dict[];
  readonly signal?: Signal | undefined;
  readonly wasRefreshed?: boolean;
}

async function runModule(context: ModuleContext, name: string, args: PlainObject): Promise<Report> {
  const result = await context.runModule(name, toDict(args));
  if (isSet(result, 'failed')) throw new ModuleFailure(pyStr(result.get('msg') ?? `${name} failed`));
  return { changed: isSet(result, 'changed') };
}

function hostFor({ resource, handler, isNoop, reach }: Subject, choices?: ContextChoices) {
  function contextIn(checkMode: boolean): ModuleContext {
    const context = reach({ checkMode, noLog: resource.sensitive.length > 0, ...choices });
    context.target.describe?.(() => referenceTo(resource));
    return handler.ignoresAccounts ? { ...context, target: ignoringAccounts(context.target) } : context;
  }
  const harness = contextIn(isNoop);
  const host: Host = {
    ...harness,
    planToRun: (name, args) => ({
      action: () => runModule(harness, name, args),
      preview: () => runModule(contextIn(true), name, args),
    }),
    wouldChange: async (plan) => (await converge(() => plan, contextIn(true))).changed,
  };
  return { host, harness };
}

/** A failure is told in the resource's turn. */
export async function takeStock(subject: Subject): Promise<void> {
  await subject.handler.takeStock?.(hostFor(subject).host).catch(() => {});
}

async function carryOut(subject: Subject, method: 'plan' | 'planRefresh', choices?: ContextChoices): Promise<Change[]> {
  const { host, harness } = hostFor(subject, choices);
  const { changed: _, ...byProperty } = await converge(() => subject.handler[method]?.(host) ?? {}, harness);
  return Object.values(byProperty).flat() as Change[];
}

export async function putRight(subject: Subject, choices: ContextChoices): Promise<ResourceOutcome> {
  try {
    const changes = await carryOut(subject, 'plan', choices);
    return changes.length > 0
      ? { changes, faults: [], signal: subject.isNoop ? 'noop' : 'real' }
      : { changes, faults: [] };
  } catch (error) {
    return { changes: [], faults: [resultOfError(error)] };
  }
}

/** As in Puppet, a resource that has failed is refreshed too. */
export async function refreshIfNotified(
  subject: Subject,
  sofar: ResourceOutcome,
  heard: Signal | undefined,
): Promise<ResourceOutcome> {
  const { handler, isNoop } = subject;
  const { changes, faults, signal } = sofar;
  const cause = handler.refreshesItself ? stronger(heard, signal) : heard;
  const isHostInDoubt = faults.some((fault) => isSet(fault, 'unreachable') || isSet(fault, 'outcome_unknown'));
  const isNeedless = changes.some(({ absorbsRefresh }) => absorbsRefresh);
  if (!cause || !handler.planRefresh || isHostInDoubt || isNeedless) return sofar;
  if (cause === 'noop' || isNoop) {
    return { faults, changes: [...changes, { message: 'would be refreshed' }], signal: stronger(signal, 'noop') };
  }
  try {
    await carryOut(subject, 'planRefresh');
    return { faults, changes: [...changes, { message: 'refreshed' }], signal: 'real', wasRefreshed: true };
  } catch (error) {
    return { ...sofar, faults: [...faults, resultOfError(error)], wasRefreshed: true };
  }
}
