import { readFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { pathsBelow } from '../../utilities/files.ts';
import type { ModuleSearch } from '../api.ts';
import { baseTree, moduleTree, type PythonTree, pathInTree } from './imports.ts';
import { isFile } from './installation.ts';
import { type Location, Locator } from './locate.ts';
import { splitName } from './names.ts';
import { type ResolverOptions, SourceCache, Sources } from './sources.ts';
import { styleOf } from './style.ts';

export { sourcesVariable } from './installation.ts';

export interface ModuleUse {
  /** As the task spells it, or in full. */
  readonly name: string;
  readonly search: ModuleSearch;
}

/** Files on the controller, by their path in the copy. */
type Copy = Map<string, string>;

function carry(copy: Copy, sources: Sources, collection: string, file: string | undefined): void {
  const home = sources.collectionFolder(collection);
  if (home === undefined || file === undefined || !isFile(file)) return;
  const folder = collection === 'ansible.builtin' ? 'ansible' : join('ansible_collections', ...collection.split('.'));
  copy.set(join(folder, relative(home, file)), file);
}

function carryUtilities(copy: Copy, sources: Sources, tree: PythonTree): void {
  for (const [name, file] of tree.files) {
    const { origin } = file;
    if (origin === undefined) continue;
    const path = pathInTree(name, file);
    const isUsers = sources.userUtilityFolders().some((folder) => origin.startsWith(`${folder}/`));
    copy.set(isUsers ? relative('ansible', path) : path, origin);
  }
  for (const collection of tree.collections) carry(copy, sources, collection, sources.routing(collection).file);
}

/** A native module's Python twin comes too, for the arguments that only it knows. */
async function sourceFile(location: Location, sources: Sources): Promise<string | undefined> {
  if (location.how !== 'native') return location.file;
  const { collection, name } = splitName(location.name);
  const canFallBack = (await location.load()).traits?.needsController !== true;
  return canFallBack ? sources.collectionPlugin(collection, 'modules', name) : undefined;
}

/** Roles and playbooks of the collections that come with Ansible. */
function carryInstalled(copy: Copy, cache: SourceCache, folder: string): void {
  if (!folder.includes('/ansible_collections/')) return;
  const { root } = cache;
  if (root === undefined || !folder.startsWith(join(root, 'ansible_collections/'))) return;
  for (const path of pathsBelow(folder).filter(isFile)) copy.set(relative(root, path), path);
}

/**
 * The files that these modules need, by their path in a copy. A resolver whose environment names that copy in
 * `sourcesVariable` gives the same answers for them, with no Ansible installed. `folders` are those of the roles and
 * playbooks in use.
 */
export async function bridgeSources(
  uses: readonly ModuleUse[],
  options: ResolverOptions,
  folders: readonly string[] = [],
): Promise<ReadonlyMap<string, string>> {
  const cache = new SourceCache(options);
  const copy: Copy = new Map();
  for (const folder of folders) carryInstalled(copy, cache, folder);
  const done = new Set<string>();
  let base: PythonTree | undefined;
  for (const { name, search } of uses) {
    const sources = new Sources(cache, search);
    const locator = new Locator(sources, search.skipsPlugins);
    const location = locator.locate(name, search.collections);
    if (!location) continue;
    const { collection } = splitName(location.name);
    for (const asked of [...locator.visited, collection]) carry(copy, sources, asked, sources.routing(asked).file);
    const file = await sourceFile(location, sources);
    if (file === undefined || done.has(file)) continue;
    done.add(file);
    if (location.name.startsWith('ansible.legacy.')) copy.set(join('library', basename(file)), file);
    // A plugin of an `action_plugins` folder travels in its own place.
    else if (collection !== location.name) carry(copy, sources, collection, file);

    const text = readFileSync(file, 'latin1');
    if (location.how === 'unsupported' || location.how === 'plugin' || styleOf(text) !== 'python') continue;
    if (!base) {
      base = baseTree(sources);
      carryUtilities(copy, sources, base);
    }
    carryUtilities(copy, sources, moduleTree(location.name, text, sources, base));
  }
  return copy;
}
