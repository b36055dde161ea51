import { dirname, join, resolve } from 'node:path';
import { textOf } from '../../engine/written.ts';
import { DroverError, ParseError, type Position } from '../../utilities/diagnostic.ts';
import { isFile } from '../../utilities/files.ts';
import { type Dict, isDict, parseBoolean, type Value } from '../../values/value.ts';
import { builtinName, type Task } from '../model.ts';
import { suggestion } from './keywords.ts';

const roleFileArguments = ['tasks_from', 'vars_from', 'defaults_from', 'handlers_from'];
export const roleFlags = ['allow_duplicates', 'public', 'rolespec_validate'];
const roleArguments = ['name', 'role', ...roleFileArguments, ...roleFlags];

const argumentsOf = new Map([
  ['import_tasks', ['_raw_params', 'file']],
  ['include_tasks', ['_raw_params', 'file', 'apply']],
  ['import_role', roleArguments],
  ['include_role', [...roleArguments, 'apply']],
]);

/** The file or role that an import or include names, as written. Checks its other arguments too. */
export function includeTarget({ action, args, at }: Task): Value {
  const known = argumentsOf.get(builtinName(action)) ?? [];
  const stray = [...args.keys()].map(textOf).find((name) => !known.includes(name));
  if (stray !== undefined) {
    const remedy = suggestion(stray, known, 'Pass variables with the "vars" keyword.');
    throw new ParseError(`Invalid option for ${action}: ${stray}.`, { at, remedy });
  }
  if (!isDict(args.get('apply') ?? new Map())) throw new ParseError('"apply" must be a dictionary.', { at });
  const target = args.get('_raw_params') ?? args.get('file') ?? args.get('name') ?? args.get('role') ?? '';
  if (target !== '') return target;
  throw new ParseError(`${action} needs ${known.includes('file') ? 'a file' : 'the "name" of a role'}.`, { at });
}

/** A yes-or-no argument of `include_role` or `import_role`, once it is evaluated. */
export function roleFlag(args: Dict | undefined, name: string, at: Position | undefined): boolean | undefined {
  const value = args?.get(name) ?? null;
  const flag = parseBoolean(value);
  if (flag !== undefined || value === null) return flag;
  throw new DroverError(`'${name}' must be true or false, not '${textOf(value)}'.`, { at });
}

/** An import looks beside the importing file first. An include in a role looks in the role's own folder first. */
export function findTaskFile(task: Task, name: string): string {
  const { roles, play, includeFolders, isHandler } = task.outer;
  const role = roles.at(-1);
  const subfolder = isHandler ? 'handlers' : 'tasks';
  const including = includeFolders.toReversed();
  const ofRole = role ? [join(role.path, subfolder), join(role.path, 'tasks'), role.path] : [];
  const isImport = builtinName(task.action) === 'import_tasks';
  const nearby = isImport ? [...including, ...ofRole] : [...ofRole, ...including];
  const last = [...(role ? [join(play.folder, subfolder)] : []), ...(task.at ? [dirname(task.at.file)] : [])];
  const candidates = [...new Set([...nearby, play.folder, ...last].map((folder) => resolve(folder, name)))];
  const found = candidates.find(isFile);
  if (found) return found;
  throw new DroverError(`Could not find or access '${name}'.`, {
    at: task.at,
    remedy: `Looked for: ${candidates.join(', ')}`,
  });
}
