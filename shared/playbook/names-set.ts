// The variables that a task sets, as far as its text tells.
import { textOf } from '../engine/written.ts';
import { builtinName, type Task } from './model.ts';

export const factsSetBy = ({ action, args }: Task): string[] =>
  builtinName(action) === 'set_fact' ? [...args.keys()].map(textOf).filter((name) => name !== 'cacheable') : [];

export function namesSetBy(task: Task): string[] {
  const register = task.written.get('register');
  return [...factsSetBy(task), ...(register ? [textOf(register)] : [])];
}
