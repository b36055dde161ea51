import { readFileSync } from 'node:fs';
import type { Module } from '../api.ts';
import { nativeModules } from '../native.ts';
import { isFile } from './installation.ts';
import { builtinNames, commonRedirects } from './known-names.ts';
import { splitName } from './names.ts';
import type { Sources } from './sources.ts';

export type Location =
  | { readonly how: 'native'; readonly name: string; readonly load: () => Promise<Module> }
  | { readonly how: 'bridge'; readonly name: string; readonly file: string }
  | { readonly how: 'plugin'; readonly name: string; readonly plugin: string; readonly file: string }
  | { readonly how: 'unsupported'; readonly name: string; readonly reason: string; readonly file?: string };

function notInstalled(name: string): Location {
  const { collection } = splitName(name);
  const remedy = collection === 'ansible.builtin' ? 'ansible-core, on the PATH' : `the collection ${collection}`;
  const reason = `The module "${name}" is not native, and its source was not found. Install ${remedy}.`;
  return { how: 'unsupported', name, reason };
}

/** A PowerShell module often has a Python file beside it that holds only its documentation. */
function powerShellSource(file: string): string | undefined {
  const script = file.replace(/\.py$/, '.ps1');
  if (!script.endsWith('.ps1') || !isFile(script)) return undefined;
  const isPythonToo =
    script !== file && /^(import \w|from (?!__future__)\S+ import )/m.test(readFileSync(file, 'utf8'));
  return isPythonToo ? undefined : script;
}

function moduleFile(name: string, file: string): Location {
  const script = powerShellSource(file);
  if (!script) return { how: 'bridge', name, file };
  const reason = `"${name}" is a PowerShell module, and Drover does not support Windows hosts. Run this task with Ansible.`;
  return { how: 'unsupported', name, reason, file: script };
}

/** Finds what a module's name stands for, following redirects. */
export class Locator {
  /** The collections whose routing was consulted. */
  readonly visited = new Set<string>();
  private readonly trail = new Set<string>();

  constructor(
    private readonly sources: Sources,
    private readonly skipsPlugins = false,
  ) {}

  locate(name: string, collections: readonly string[]): Location | undefined {
    if (!/^[\w-]+(\.[\w-]+)*$/.test(name)) return undefined;
    const isFull = name.split('.').length > 2;
    if (isFull) return this.byFullName(name) ?? this.presumed(name);
    const listsCore = collections.includes('ansible.builtin') || collections.includes('ansible.legacy');
    for (const collection of listsCore ? collections : [...collections, 'ansible.legacy']) {
      const found = this.byFullName(`${collection}.${name}`);
      if (found) return found;
    }
    return collections.map((collection) => this.presumed(`${collection}.${name}`)).find((found) => found);
  }

  /** Without a whole installation to ask, a module of an absent collection may well exist. */
  private presumed(fullName: string): Location | undefined {
    const { collection } = splitName(fullName);
    const { root, copy } = this.sources.cache;
    if (collection === 'ansible.builtin' || collection === 'ansible.legacy') return undefined;
    const unknowable = copy !== undefined || (root === undefined && !this.sources.collectionFolder(collection));
    return unknowable ? notInstalled(fullName) : undefined;
  }

  private byFullName(fullName: string): Location | undefined {
    if (this.trail.has(fullName)) return undefined;
    this.trail.add(fullName);
    const found = this.lookUp(fullName);
    this.trail.delete(fullName);
    return found;
  }

  private lookUp(fullName: string): Location | undefined {
    const { collection, name } = splitName(fullName);
    if (collection === 'ansible.legacy') return this.inLibrary(name) ?? this.byFullName(`ansible.builtin.${name}`);
    const load = nativeModules.get(fullName);
    if (load) return { how: 'native', name: fullName, load };
    const common = collection === 'ansible.builtin' ? commonRedirects.get(name) : undefined;
    if (common) return this.redirected(common);
    if (collection === 'ansible.builtin' && builtinNames.has(name)) {
      const file = this.sources.collectionPlugin(collection, 'modules', name);
      return file ? { how: 'bridge', name: fullName, file } : notInstalled(fullName);
    }
    return this.inCollection(fullName);
  }

  private inLibrary(name: string): Location | undefined {
    const plugin = this.skipsPlugins ? undefined : this.sources.userAction(name);
    if (plugin) return { how: 'plugin', name, plugin: name, file: plugin };
    const file = this.sources.userModule(name);
    // A Windows variant of a built-in module does not replace it on other hosts.
    if (!file || (builtinNames.has(name) && powerShellSource(file))) return undefined;
    return moduleFile(`ansible.legacy.${name}`, file);
  }

  private redirected(fullName: string): Location | undefined {
    const found = this.byFullName(fullName);
    if (found || this.sources.collectionFolder(splitName(fullName).collection)) return found ?? this.presumed(fullName);
    return notInstalled(fullName);
  }

  private inCollection(fullName: string): Location | undefined {
    const { collection, name } = splitName(fullName);
    this.visited.add(collection);
    const routing = this.sources.routing(collection);
    const route = routing.route('modules', name);
    if (route.removed) return undefined;
    if (route.redirect) return this.redirected(route.redirect);
    const plugin = this.skipsPlugins ? undefined : this.actionOf(fullName, route.actionPlugin ?? fullName);
    if (plugin) return plugin;
    const file = this.sources.collectionPlugin(collection, 'modules', name);
    return file ? moduleFile(fullName, file) : undefined;
  }

  /** The action plugin `wanted`, which runs the tasks of the module `fullName`. */
  private actionOf(fullName: string, wanted: string): Location | undefined {
    const seen = new Set<string>();
    let plugin: string | undefined = wanted;
    while (plugin !== undefined && !seen.has(plugin)) {
      seen.add(plugin);
      const { collection, name } = splitName(plugin);
      this.visited.add(collection);
      const { redirect } = this.sources.routing(collection).route('action', name);
      const file = redirect ? undefined : this.sources.collectionPlugin(collection, 'action', name);
      if (file) return { how: 'plugin', name: fullName, plugin, file };
      plugin = redirect;
    }
    const last = [...seen].at(-1);
    if (last === fullName) return undefined;
    const reason = `"${fullName}" needs the action plugin "${last}", which was not found. Install its collection.`;
    return { how: 'unsupported', name: fullName, reason };
  }
}
