import type { Settings } from '../../config/settings.ts';
import type { Node } from '../../engine/api.ts';
import { textOf } from '../../engine/written.ts';
import { matchesGlob } from '../../utilities/glob.ts';
import { asTask, builtinName, type Task, withRolePrefix } from '../model.ts';

export function isSelectedByTags(own: readonly string[], { runTags, skipTags }: Settings): boolean {
  const tags = own.length > 0 ? own : ['untagged'];
  const isTagged = tags.some((tag) => tag !== 'untagged');
  const hasAny = (wanted: readonly string[]) => tags.some((tag) => wanted.includes(tag));
  const coversIt = runTags.length === 0 || runTags.includes('all') || (isTagged && runTags.includes('tagged'));
  if (!tags.includes('always') && !hasAny(runTags) && !(coversIt && !tags.includes('never'))) return false;
  if (skipTags.includes('all')) return tags.includes('always') && !skipTags.includes('always');
  return !hasAny(skipTags) && !(isTagged && skipTags.includes('tagged'));
}

/** Visits tasks in the order they are written, and drops blocks that end up empty. */
function keepTasks(nodes: readonly Node[], keep: (task: Task, inRescue: boolean) => boolean, inRescue = false): Node[] {
  return nodes.flatMap((node): Node[] => {
    if (node.kind === 'task') return keep(asTask(node), inRescue) ? [node] : [];
    const block = keepTasks(node.block, keep, inRescue);
    const rescue = keepTasks(node.rescue, keep, true);
    const always = keepTasks(node.always, keep, inRescue);
    return block.length + rescue.length + always.length > 0 ? [{ kind: 'block', block, rescue, always }] : [];
  });
}

export const selectByTags = (nodes: readonly Node[], settings: Settings): Node[] =>
  keepTasks(nodes, (task) => task.implicit !== undefined || isSelectedByTags(task.lineage.tags, settings));

/** What a task without a name is called. */
export function defaultName(task: Task): string {
  if (builtinName(task.action) !== 'include_role') return withRolePrefix(task, task.action);
  return `${task.action} : ${textOf(task.args.get('name') ?? task.args.get('role') ?? '')}`;
}

/** The task's full name, given its own. `include_role` never takes its role's prefix. */
export const fullName = (task: Task, name: string): string =>
  builtinName(task.action) === 'include_role' ? name : withRolePrefix(task, name);

/** The nodes from the first task that matches. Undefined if none does. Facts are still gathered. */
export function startAt(nodes: readonly Node[], pattern: string): Node[] | undefined {
  let started = false;
  const matches = (task: Task) => {
    const names =
      task.name === undefined ? [defaultName(task)] : [textOf(task.name), fullName(task, textOf(task.name))];
    return names.some((name) => name === pattern || matchesGlob(pattern, name));
  };
  const kept = keepTasks(nodes, (task, inRescue) => {
    started ||= !inRescue && task.implicit === undefined && matches(task);
    return started || task.gathersFacts === true;
  });
  return started ? kept : undefined;
}
