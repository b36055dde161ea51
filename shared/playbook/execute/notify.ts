import type { RunView } from '../../engine/api.ts';
import { listOf, textOf } from '../../engine/written.ts';
import { memoized } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { Template } from '../../values/value.ts';
import { templarFor } from '../environment.ts';
import { asTask, type Task } from '../model.ts';
import { scopeInRun } from '../variables/scope.ts';
import type { TaskContext } from './context.ts';

/** A handler's name sees no host's variables. Undefined if it has none, or none that can be evaluated. */
async function nameOf({ project, run, surroundings }: TaskContext, handler: Task): Promise<string | undefined> {
  const { name, lineage, at } = handler;
  if (!(name instanceof Template)) return name === undefined ? undefined : textOf(name);
  const site = { project, lineage, at, view: run.view };
  const templar = templarFor(site, surroundings);
  try {
    return textOf(
      await templar.compute(await scopeInRun(site, templar), (evaluation) => evaluation.resolve(name) ?? ''),
    );
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    if (!handler.written.has('listen')) {
      run.surroundings.warn(`The handler '${name.source}' cannot be notified, as its name fails: ${error.describe()}`);
    }
    return undefined;
  }
}

export function answersTo(handler: Task, name: string, notification: string): boolean {
  const role = handler.lineage.roles.at(-1);
  const prefixes = role ? ['', `${role.shortName} : `, `${role.name} : `] : [''];
  return prefixes.some((prefix) => prefix + name === notification);
}

/** Later groups come first, but within a group the first handler does. */
const searchOrder = memoized((handlers: RunView['handlers']) => {
  const groups = new Map<object | undefined, { handler: Task; index: number }[]>();
  for (const [index, handler] of handlers.map(asTask).entries()) {
    const group = groups.get(handler.handlerGroup) ?? [];
    groups.set(handler.handlerGroup, group);
    group.push({ handler, index });
  }
  return [...groups.values()].reverse().flat();
});

/** One handler of that name, and all that listen to it. Of listeners that share a name, too, only one counts. */
export async function findHandlers(context: TaskContext, notification: string): Promise<number[]> {
  const found: number[] = [];
  const listeners = new Set<string>();
  let isNameTaken = false;
  for (const { handler, index } of searchOrder(context.run.view.handlers)) {
    const listens = listOf(handler.written.get('listen')).some((topic) =>
      answersTo(handler, textOf(topic), notification),
    );
    if (isNameTaken && !listens) continue;
    const name = await nameOf(context, handler);
    const isNamed: boolean = !isNameTaken && name !== undefined && answersTo(handler, name, notification);
    if (isNamed || (listens && (name === undefined || !listeners.has(name)))) found.push(index);
    if (listens && name !== undefined) listeners.add(name);
    isNameTaken ||= isNamed;
  }
  return found;
}
