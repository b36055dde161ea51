import { basename, dirname, extname, join, resolve } from 'node:path';
import { controllerFiles } from '../../engine/module-context.ts';
import { textOf } from '../../engine/written.ts';
import { parseArguments } from '../../modules/arguments.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isFolder, listFolder } from '../../utilities/files.ts';
import { settle } from '../../utilities/suspend.ts';
import { overlayVariables } from '../../values/merge.ts';
import { toDict } from '../../values/plain.ts';
import { compilePattern } from '../../values/regex.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { ActionCall, ControllerAction } from './action.ts';

const folderOptions = {
  dir: {},
  depth: { type: 'int', default: 0 },
  files_matching: {},
  ignore_files: { type: 'raw' },
  extensions: { type: 'list', elements: 'str', default: ['yaml', 'yml', 'json'] },
  ignore_unknown_extensions: { type: 'bool', default: false },
} as const;

const spec = {
  options: {
    ...folderOptions,
    file: { aliases: ['_raw_params'] },
    name: {},
    hash_behaviour: { choices: ['replace', 'merge'] },
  },
  mutuallyExclusive: Object.keys(folderOptions).map((name) => ['file', name]),
  requiredOneOf: [['file', 'dir']],
} as const;

type Given = ReturnType<typeof parseArguments<typeof spec.options>>;

/** A folder's own files come before those of its subfolders. */
function filesIn(folder: string, levelsLeft: number): string[] {
  const paths = listFolder(folder).map((name) => join(folder, name));
  const below = levelsLeft === 1 ? [] : paths.filter(isFolder).flatMap((path) => filesIn(path, levelsLeft - 1));
  return [...paths.filter((path) => !isFolder(path)), ...below];
}

function chooseFromFolder({ context }: ActionCall, name: string, given: Given): string[] {
  const { task } = context;
  const role = task.lineage.roles.at(-1);
  const outsideRole = task.at ? dirname(task.at.file) : task.lineage.play.folder;
  const folder = resolve(role ? join(role.path, name.split('/')[0] === 'vars' ? '' : 'vars') : outsideRole, name);
  if (!isFolder(folder)) throw new DroverError(`${folder} directory does not exist`);
  const { ignore_files: ignore = [], files_matching: wanted } = given;
  const ignored = (Array.isArray(ignore) ? ignore.map(textOf) : textOf(ignore).split(/\s+/)).filter(Boolean);
  const ownMain = role && join(role.path, 'vars', 'main.yml');
  return filesIn(folder, given.depth).filter((path) => {
    const file = basename(path);
    if (path === ownMain || (wanted && !compilePattern(wanted).search(file))) return false;
    if (ignored.some((pattern) => compilePattern(`${pattern}$`).search(file))) return false;
    if (given.extensions.includes(extname(file).slice(1))) return true;
    if (given.ignore_unknown_extensions) return false;
    throw new DroverError(`${path} does not have a valid extension: ${given.extensions.join(', ')}`);
  });
}

async function mergeWithCurrent({ scope }: ActionCall, variables: Dict): Promise<Dict> {
  const current = await settle(() => [...variables.keys()].map((name) => [name, scope.get(textOf(name))] as const));
  const merged: Dict = new Map(current.flatMap(([name, value]) => (isDict(value) ? [[name, value]] : [])));
  overlayVariables(merged, variables, 'merge');
  return merged;
}

export const includeVars: ControllerAction = {
  loadsVariables: true,
  options: spec.options,
  async run(call) {
    const { project } = call.context;
    const given = parseArguments('include_vars', spec, call.args);
    const loaded: Dict = new Map();
    let files: string[];
    try {
      if (given.dir === undefined && !given.file) throw new DroverError('Could not find file: the name is empty.');
      files =
        given.dir === undefined
          ? [controllerFiles(call.context).find('vars', given.file?.replace(/\n+$/, '') ?? '')]
          : chooseFromFolder(call, given.dir, given);
      for (const file of files) overlayVariables(loaded, project.loadIncludedVariables(file), 'replace');
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      const message = error.describe();
      return {
        result: toDict({ failed: true, message, msg: message, ansible_facts: {}, ansible_included_var_files: [] }),
      };
    }
    const named = given.name ? new Map<Value, Value>([[given.name, loaded]]) : loaded;
    const includedVars = given.hash_behaviour === 'merge' ? await mergeWithCurrent(call, named) : named;
    return {
      result: toDict({ ansible_included_var_files: files }).set('ansible_facts', includedVars),
      learnt: { includedVars },
      isSecret: files.some((file) => project.isVaultedFile(file)),
    };
  },
};
