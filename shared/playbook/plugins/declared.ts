import { readFileSync } from 'node:fs';
import type { ActionPlugin } from '../../modules/api.ts';
import { isDynamicInclude } from '../../modules/early-traits.ts';
import { memoized } from '../../utilities/cache.ts';
import { isLanguageAction } from '../load/action-names.ts';
import type { Task } from '../model.ts';
import type { Project } from '../project.ts';

// What can be told of a task's action plugin without starting Python.

/** Whether the project has a plugin in place of one of Ansible's own actions, such as `debug`. */
export function isReplaced(project: Project, task: Task, action: string): boolean {
  const name = action.replace(/^ansible\.legacy\./, '');
  return !name.includes('.') && name !== 'meta' && !isDynamicInclude(name) && project.hasOwnAction(name, task.search);
}

/** The action plugin that runs this task, if one does. */
export function actionPluginOf(project: Project, task: Task): ActionPlugin | undefined {
  if (isLanguageAction(task.action) && !isReplaced(project, task, task.action)) return undefined;
  return project.findModule(task.action, task.search)?.plugin;
}

const declaresBypass = memoized(({ file }: ActionPlugin) =>
  /^\s+BYPASS_HOST_LOOP\s*=\s*True\b/m.test(readFileSync(file, 'utf8')),
);

/** Ansible runs such a plugin for the first host only. */
export function bypassesHostLoop(project: Project, task: Task): boolean {
  const plugin = actionPluginOf(project, task);
  return plugin !== undefined && declaresBypass(plugin);
}
