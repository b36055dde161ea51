import type { MetaAction } from '../../engine/api.ts';
import { textOf } from '../../engine/written.ts';
import { DroverError, ParseError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import { builtinName, type Task } from '../model.ts';
import { suggestion } from './keywords.ts';

const forEachHost: readonly MetaAction[] = ['noop', 'flush_handlers', 'reset_connection', 'end_host', 'end_role'];
const forAllHosts: readonly MetaAction[] = [
  'refresh_inventory',
  'clear_facts',
  'clear_host_errors',
  'end_batch',
  'end_play',
];
export const metaActions = [...forEachHost, ...forAllHosts];

const named = (value: Value | undefined) => metaActions.find((action) => action === value);
const writtenAction = (task: Task) => (builtinName(task.action) === 'meta' ? task.args.get('_raw_params') : undefined);

export const isMetaForAllHosts = (task: Task): boolean => forAllHosts.some((action) => action === writtenAction(task));

/** Undefined for any other task. */
export const metaActionOf = (task: Task): MetaAction | undefined => named(writtenAction(task));

export function ignoresCondition(task: Task): boolean {
  const action = metaActionOf(task);
  return action === 'noop' || action === 'refresh_inventory' || action === 'reset_connection';
}

export function checkMetaTask(task: Task): void {
  const { at, outer } = task;
  const action = writtenAction(task) ?? '';
  if (!named(action)) {
    const remedy = suggestion(textOf(action), metaActions, `Use one of: ${metaActions.join(', ')}.`);
    throw new DroverError(`Invalid meta action requested: ${textOf(action)}`, { at, remedy });
  }
  if (outer.isHandler && (action === 'flush_handlers' || action === 'end_role')) {
    throw new ParseError(`'${action}' cannot be used as a handler.`, { at });
  }
  if (action === 'end_role' && outer.roles.length === 0) {
    throw new ParseError("Cannot execute 'end_role' from outside of a role.", { at });
  }
}
