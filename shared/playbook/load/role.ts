import { createHash } from 'node:crypto';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { derivedFrom, emptyDict, listOf, textOf, withoutMarks } from '../../engine/written.ts';
import { encode } from '../../formats/codec.ts';
import { dataExtensions } from '../../formats/loader.ts';
import { DroverError, ParseError, type Position } from '../../utilities/diagnostic.ts';
import { isFile, isFolder, statIfPresent } from '../../utilities/files.ts';
import { compareText } from '../../values/compare.ts';
import { overlayVariables } from '../../values/merge.ts';
import { toDict } from '../../values/plain.ts';
import { positionOf, recordPositions } from '../../values/positions.ts';
import { type Dict, isDict, parseBoolean, type Value } from '../../values/value.ts';
import type { Lineage, Role } from '../model.ts';
import type { Project } from '../project.ts';
import { findRole, type RoleLocation } from './find-role.ts';
import { roleFlag } from './include-arguments.ts';
import { checkKeywords, dictKeyword, keywordsOf, listKeyword, varsKeyword } from './keywords.ts';
import { deeper, resolveStatically } from './lineage.ts';

/** A role as a play, a dependency list or an include asks for it. */
export interface RoleRequest {
  readonly name: string;
  readonly at: Position | undefined;
  readonly keywords: Dict;
  readonly params: Dict;
  readonly vars: Dict;
  /** The evaluated arguments of `include_role` or `import_role`. */
  readonly include?: Dict | undefined;
}

/** The file or folder for `tasks`, `vars` and so on: `main`, unless `tasks_from` or its kin name another. */
function findPart(path: string, part: string, { include, at }: RoleRequest): string | undefined {
  const chosen = include?.get(`${part}_from`) ?? null;
  const folder = join(path, part);
  const stem = resolve(folder, chosen === null ? 'main' : textOf(chosen));
  if (!stem.startsWith(path + sep)) throw new ParseError(`${part}_from must name a file inside the role.`, { at });
  const endings = chosen === null ? [...dataExtensions, ''] : ['', ...dataExtensions];
  const mayBeFolder = part === 'vars' || part === 'defaults';
  const found = endings.map((ending) => stem + ending).find(mayBeFolder ? statIfPresent : isFile);
  if (found || chosen === null || !isFolder(folder)) return found;
  throw new ParseError(`Could not find specified file in role: ${part}/${textOf(chosen)}`, { at });
}

function loadVariables(project: Project, path: string | undefined): Dict {
  if (path === undefined) return emptyDict;
  if (isFile(path)) return project.loadVariables(path);
  const variables: Dict = new Map();
  for (const file of project.loader.findVariableFiles(dirname(path), basename(path))) {
    overlayVariables(variables, project.loadVariables(file), project.options.settings.hashBehaviour);
  }
  return variables;
}

function loadMetaFile(project: Project, path: string, name: string): Dict | undefined {
  const file = [...dataExtensions, ''].map((ending) => join(path, 'meta', name + ending)).find(isFile);
  return file === undefined ? undefined : project.loadVariables(file);
}

/** The task that checks variables against an entry of an `argument_specs` dictionary. */
export function validationTask(entry: string, spec: Dict, args: Dict): Dict {
  const description = spec.get('short_description') ?? null;
  const task = toDict({
    name: `Validating arguments against arg spec '${entry}'${description === null ? '' : ` - ${textOf(description)}`}`,
    'ansible.builtin.validate_argument_spec': new Map([['argument_spec', spec.get('options') ?? new Map()], ...args]),
    tags: ['always'],
  });
  recordPositions(task, () => positionOf(spec));
  return task;
}

function roleValidation(project: Project, location: RoleLocation, meta: Dict, request: RoleRequest): Dict | undefined {
  if (roleFlag(request.include, 'rolespec_validate', request.at) === false) return undefined;
  const specs = dictKeyword(loadMetaFile(project, location.path, 'argument_specs') ?? meta, 'argument_specs');
  const entry = textOf(request.include?.get('tasks_from') ?? 'main');
  const spec = specs && dictKeyword(specs, entry);
  if (!spec?.size) return undefined;
  const context = { type: 'role', name: location.shortName, argument_spec_name: entry, path: location.path };
  return validationTask(entry, spec, toDict({ provided_arguments: request.params, validate_args_context: context }));
}

function identityKey(path: string, { name, keywords, params, vars, include }: RoleRequest): string {
  const sorted = (dict: Dict) => [...dict].sort(([a], [b]) => compareText(textOf(a), textOf(b)));
  const files = include ? sorted(include).filter(([argument]) => textOf(argument).endsWith('_from')) : null;
  const parts = [name, path, sorted(params), sorted(vars), listOf(keywords.get('when')), listOf(keywords.get('tags'))];
  return createHash('sha256')
    .update(encode(withoutMarks([...parts, files])))
    .digest('base64url')
    .slice(0, 22);
}

/** An entry of a play's `roles` or of a role's `dependencies`. */
export function readRoleEntry(project: Project, lineage: Lineage, entries: Value[], index: number): RoleRequest {
  const written = entries[index] ?? null;
  const at = positionOf(entries, index);
  const entry: Dict = isDict(written) ? written : new Map([['role', written]]);
  const name = entry.get('role') ?? entry.get('name') ?? entry.get('src') ?? null;
  if (name === null)
    throw new DroverError('A role entry needs the name of a role.', { at, remedy: 'Add "role: NAME".' });
  const isKeyword = (key: Value) => keywordsOf.role.has(textOf(key));
  const keywords = derivedFrom(
    entry,
    [...entry].filter(([key]) => isKeyword(key) && key !== 'vars'),
  );
  return {
    name: textOf(resolveStatically(project, lineage, name, at)),
    at,
    keywords,
    params: derivedFrom(
      entry,
      [...entry].filter(([key]) => !isKeyword(key)),
    ),
    vars: varsKeyword(entry) ?? emptyDict,
  };
}

/** `dependents` are the folders of the roles whose dependency this one is. */
export function loadRole(project: Project, lineage: Lineage, request: RoleRequest, dependents: string[] = []): Role {
  const { at, include } = request;
  const dependent = dependents.at(-1);
  const location = findRole(project, lineage, request.name, { at, neighbours: dependent && dirname(dependent) });
  const { path, shortName, collection } = location;
  if (dependents.includes(path)) {
    throw new DroverError(`The role '${request.name}' depends on itself.`, {
      at,
      remedy: `Break the circle: ${[...dependents, path].join(' -> ')}`,
    });
  }
  project.addRoleFolder(path);
  const meta = loadMetaFile(project, path, 'main') ?? emptyDict;
  checkKeywords(meta, "role's meta file");
  const collections = [...(collection ? [collection] : []), ...listOf(meta.get('collections')).map(textOf)];
  const inner = { ...deeper(lineage, at), collections };
  const dependencies = listKeyword(meta, 'dependencies').map((_, index, entries) =>
    loadRole(project, inner, readRoleEntry(project, inner, entries, index), [...dependents, path]),
  );
  const name = collection ? `${collection}.${shortName}` : shortName;
  const allowDuplicates = include
    ? (roleFlag(include, 'allow_duplicates', at) ?? true)
    : (parseBoolean(meta.get('allow_duplicates')) ?? false);
  return {
    ...location,
    name,
    identity: { key: identityKey(path, request), name, allowDuplicates },
    isIncluded: include !== undefined,
    keywords: request.keywords,
    params: request.params,
    privateVars: request.vars,
    defaults: loadVariables(project, findPart(path, 'defaults', request)),
    vars: loadVariables(project, findPart(path, 'vars', request)),
    collections,
    dependencies,
    tasksFile: findPart(path, 'tasks', request),
    handlersFile: findPart(path, 'handlers', request),
    validation: roleValidation(project, location, meta, request),
  };
}
