// Tells, before a run's first task, which tasks it will not be able to run.

import type { Program } from '../engine/api.ts';
import { isDynamicInclude } from '../modules/early-traits.ts';
import { accessRefusal } from '../transport/resolve.ts';
import { formatPosition, undefinedOnFault } from '../utilities/diagnostic.ts';
import { groupBy } from '../utilities/groups.ts';
import { describeTasks, type TaskDescription } from './describe.ts';
import { Foresight } from './foresight.ts';
import { unknownAction } from './load/action-names.ts';
import { tasksIn } from './model.ts';
import { loaded } from './program.ts';
import { Project } from './project.ts';

const mostPlacesNamed = 5;

/** Reading ahead must leave no trace: a run takes an included file as it is when its turn comes. */
function scratchCopy({ options, services, vault, playbooks, playbookFolders, folders }: Project): Project {
  const copy = new Project(options, { cloud: services.cloud, vault, warn() {}, keepsUnknownModules: true }, playbooks);
  for (const folder of playbookFolders) copy.addPlaybookFolder(folder);
  for (const folder of folders) copy.addRoleFolder(folder);
  return copy;
}

function obstacleTo({ kind, action, module, connection, becomeMethod }: TaskDescription, { options }: Project) {
  if (kind !== 'module') return undefined;
  if (!module) return unknownAction(action, new Map()).message;
  if (module.how === 'unsupported') return module.reason;
  const refusal =
    accessRefusal('connection', connection, options.settings) ??
    accessRefusal('become', becomeMethod, options.settings);
  return refusal?.message;
}

/** One warning for each cause. It is no error, as a condition may skip the task. */
export function forewarnings(program: Program): string[] {
  const { project, plays } = loaded(program);
  const hasIncludes = plays.some(({ body, handlers }) =>
    tasksIn([...body, ...handlers]).some(({ action }) => isDynamicInclude(action)),
  );
  const { tasks = [] } =
    undefinedOnFault(() => describeTasks(program, hasIncludes ? new Foresight(scratchCopy(project)) : undefined)) ?? {};
  return Array.from(
    groupBy(tasks, (task) => obstacleTo(task, project)),
    ([cause, stopped]) => {
      const named = stopped
        .slice(0, mostPlacesNamed)
        .map(({ name, at }) => `"${name}"${at ? ` (${formatPosition(at)})` : ''}`);
      const more =
        stopped.length > named.length ? ` and ${stopped.length - named.length} more, which "drover check" lists` : '';
      const subject =
        stopped.length > 1 ? 'These tasks will fail if they are reached' : 'This task will fail if it is reached';
      return `${subject}: ${named.join(', ')}${more}. ${cause}`;
    },
  );
}
