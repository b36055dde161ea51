import { ParseError } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import type { Dict } from '../../values/value.ts';
import { builtinName } from '../model.ts';
import { keywordsOf, suggestion } from './keywords.ts';

const controllerActionNames = [
  'add_host',
  'assert',
  'debug',
  'fail',
  'group_by',
  'include_role',
  'include_tasks',
  'include_vars',
  'meta',
  'pause',
  'set_fact',
  'set_stats',
  'validate_argument_spec',
] as const;
export type ControllerActionName = (typeof controllerActionNames)[number];

const languageActions: readonly string[] = [...controllerActionNames, 'import_tasks', 'import_role'];
const everydayModules = `apt blockinfile command copy cron dnf fetch file find get_url git group lineinfile package ping
  pip raw replace script service setup shell slurp stat systemd template unarchive uri user wait_for`.split(/\s+/);

export const isLanguageAction = (action: string): boolean => languageActions.includes(builtinName(action));

export const removedActions = new Map([
  ['include', 'It was removed from Ansible. Use include_tasks or import_tasks.'],
  ['import_playbook', 'A playbook can be imported only at the top level, beside the plays.'],
]);

export function unknownAction(action: string, task: Dict): ParseError {
  const known = [...everydayModules, ...languageActions, ...keywordsOf.task];
  const install = 'Check the spelling, or install the collection that provides it.';
  return new ParseError(`Couldn't resolve module/action '${action}'.`, {
    at: positionOf(task, action),
    remedy: removedActions.get(builtinName(action)) ?? suggestion(builtinName(action), known, install),
  });
}
