import type { Inclusion } from '../../engine/api.ts';
import { textOf } from '../../engine/written.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict, Value } from '../../values/value.ts';
import { findTaskFile, includeTarget } from '../load/include-arguments.ts';
import { builtinName, type Task } from '../model.ts';
import type { ControllerAction } from './action.ts';

const isRoleInclude = (task: Task): boolean => builtinName(task.action) === 'include_role';
const withoutApply = (args: Dict): Dict => new Map([...args].filter(([name]) => name !== 'apply'));

/** `args` are the include's evaluated arguments. */
export function chooseInclusion(task: Task, args: Dict): Inclusion {
  const name = textOf(includeTarget({ ...task, args }));
  if (isRoleInclude(task)) return { target: name, details: new Map<Value, Value>([['args', withoutApply(args)]]) };
  return { target: findTaskFile(task, name), details: new Map() };
}

/** `include_tasks` and `include_role`: chooses what to include. The run asks for its tasks afterwards. */
export const include: ControllerAction = {
  keepsWritten: ['apply'],
  ignoresAccess: true,
  run({ context: { task }, args }) {
    const fields = isRoleInclude(task)
      ? { include_args: withoutApply(args) }
      : { include: includeTarget({ ...task, args }), include_args: {} };
    return {
      result: toDict({ changed: task.loop ? undefined : false, ...fields }),
      inclusion: chooseInclusion(task, args),
    };
  },
};
