import { join } from 'node:path';
import { isFile, isFolder } from '../../utilities/files.ts';
import type { Environment } from '../environment.ts';

/** The folders `lib` of an environment and its modules. */
export const libraryFolders = (environment: Environment): string[] =>
  environment.remember('ruby folders', () =>
    [environment.root, ...environment.moduleFolders].map((folder) => join(folder, 'lib')).filter(isFolder),
  );

function firstFile(environment: Environment, folders: readonly string[], path: string): string | undefined {
  return environment.remember(`ruby ${path}`, () => folders.map((folder) => join(folder, path)).find(isFile));
}

export const findLegacyFunction = (name: string, environment: Environment): string | undefined =>
  /^\w+$/.test(name)
    ? firstFile(environment, libraryFolders(environment), `puppet/parser/functions/${name}.rb`)
    : undefined;

/** The file that defines a function in Ruby. A name with `::` is looked for in its own module only. */
export function findRubyFunction(name: string, environment: Environment): string | undefined {
  if (!/^\w+(::\w+)*$/.test(name)) return undefined;
  const [first = '', ...rest] = name.split('::');
  const owner = first === 'environment' ? environment.root : environment.moduleFolder(first);
  const folders = rest.length === 0 ? libraryFolders(environment) : owner ? [join(owner, 'lib')] : [];
  const modern = firstFile(environment, folders, `puppet/functions/${[first, ...rest].join('/')}.rb`);
  return modern ?? findLegacyFunction(name, environment);
}
