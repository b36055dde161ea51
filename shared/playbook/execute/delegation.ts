import { connectionFallbacks } from '../../engine/host-variables.ts';
import { computedLayer, type LayeredScope } from '../../engine/layers.ts';
import { lazyDict, scopeDict } from '../../template/lazy-dict.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { toDict } from '../../values/plain.ts';
import { standpointOf } from '../environment.ts';
import { metaActionOf } from '../load/meta-task.ts';
import { scopeInRun } from '../variables/scope.ts';
import { keywordsOf, type TaskContext } from './context.ts';

/** The variables of the machine that the task runs on. A delegate keeps the task's `inventory_hostname`. */
export async function machineScope(context: TaskContext, scope: LayeredScope, delegate: string | undefined) {
  if (delegate === undefined || delegate === context.run.host) return scope;
  const own = await scopeInRun({ ...context.site, host: delegate }, context.templar);
  return own.withOverlaysOf(scope).with(toDict({ inventory_hostname: context.run.host }));
}

export interface Delegation {
  readonly delegate: string | undefined;
  /** The task's variables, with `ansible_delegated_vars`. */
  readonly scope: LayeredScope;
}

/** Evaluates `delegate_to` once, as it may be drawn at random, and before the task's condition, as Ansible does. */
export async function chooseDelegate(context: TaskContext, scope: LayeredScope): Promise<Delegation> {
  const { task, site } = context;
  if (metaActionOf(task) || !task.lineage.keywords.has('delegate_to')) return { delegate: undefined, scope };
  const delegate = await context.evaluate(scope, (evaluation) => keywordsOf(task, evaluation).text('delegate_to'));
  if (delegate === undefined) return { delegate, scope };
  if (delegate === '') throw new DroverError('delegate_to gave an empty host name.', { at: task.at });
  const machine = await machineScope(context, scope, delegate);
  const delegated = lazyDict(
    () => [delegate],
    (name) => (name === delegate ? scopeDict(machine) : undefined),
  );
  // It is not listed, so that a dump of the delegate's variables does not hold itself.
  const layer = { get: (name: string) => (name === 'ansible_delegated_vars' ? delegated : undefined), keys: () => [] };
  return {
    delegate,
    scope: scope.with(layer).withFallbacks(computedLayer(connectionFallbacks, standpointOf({ ...site, delegate }))),
  };
}
