// The variables that a task sets, as far as its text tells.
import { textOf } from '../engine/written.ts';
import { controllerActions } from './actions/index.ts';
import { builtinName, type Task } from './model.ts';

export const factsSetBy = ({ action, args }: Task): string[] =>
  controllerActions.get(builtinName(action))?.sets?.(args) ?? [];

export function namesSetBy(task: Task): string[] {
  const register = task.written.get('register');
  return [...factsSetBy(task), ...(register ? [textOf(register)] : [])];
}
