// What can be told of a task before its turn, so that its reads may go with an earlier task's.

import type { Rehearsal, TaskOutline, TaskRun } from '../../engine/api.ts';
import { undefinedOnFault } from '../../utilities/diagnostic.ts';
import { controllerActions } from '../actions/index.ts';
import { isLanguageAction } from '../load/action-names.ts';
import { builtinName, type Task } from '../model.ts';
import { namesSetBy } from '../names-set.ts';
import { isReplaced } from '../plugins/declared.ts';
import type { Project } from '../project.ts';
import { scopeInRun } from '../variables/scope.ts';
import { runOnce } from './attempts.ts';
import { firstFalse } from './conditions.ts';
import { TaskContext } from './context.ts';
import { runLoop } from './loop.ts';

async function kindOf(project: Project, task: Task): Promise<TaskOutline['kind']> {
  if (isLanguageAction(task.action)) {
    if (isReplaced(project, task, task.action)) return 'acts';
    return controllerActions.get(builtinName(task.action))?.onlyComputes ? 'computes' : 'steers';
  }
  const found = undefinedOnFault(() => project.findModule(task.action, task.search));
  const { readsAhead, onlyLooks } = found?.how === 'native' && !found.plugin ? await found.traits() : {};
  // Such a task may not run on this host at all.
  const isElsewhere = ['run_once', 'delegate_to'].some(
    (name) => task.lineage.keywords.has(name) || task.written.has(name),
  );
  if (readsAhead && !isElsewhere) return 'reads ahead';
  return readsAhead || onlyLooks ? 'reads' : 'acts';
}

export async function outline(project: Project, task: Task): Promise<TaskOutline> {
  return { kind: await kindOf(project, task), sets: namesSetBy(task) };
}

export async function rehearse(project: Project, run: TaskRun, { kind, onVariable }: Rehearsal): Promise<boolean> {
  const context = new TaskContext(project, run);
  const { task } = context;
  const watcher = { get: (name: string) => void onVariable(name), keys: () => [] };
  const scope = (await scopeInRun(context.site, context.templar)).with(watcher);
  if (kind !== 'reads ahead')
    return !(await context.evaluate(scope, (evaluation) => firstFalse(evaluation, task.lineage.when)));
  await (task.loop ? runLoop(context, scope) : runOnce(context, scope));
  return false;
}
