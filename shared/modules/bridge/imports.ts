import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFile, isFolder } from './installation.ts';
import type { Sources } from './sources.ts';

/** One file of a Python tree. Its text is Latin-1, so that any bytes pass unchanged. */
export interface PythonFile {
  readonly text: string;
  readonly isPackage: boolean;
  /** Where it was read, unless it was made up. */
  readonly origin?: string;
}

export const pathInTree = (name: string, { isPackage }: PythonFile): string =>
  `${name.replaceAll('.', '/')}${isPackage ? '/__init__' : ''}.py`;

const statement =
  /(?:^|[:;])[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+(?:\\\r?\n\s*)?)?import(?:[ \t]*\(((?:[^)#]|#.*$)*)\)|[ \t]+((?:\\\r?\n|[\w., \t*])+))/gm;

/** The full names that the text may import. `from a import b` gives both `a` and `a.b`. */
export function importedNames(text: string, packageName: string): string[] {
  return [...text.matchAll(statement)].flatMap(([, dots, module, bracketed, bare]) => {
    const items = (bracketed ?? bare ?? '').replace(/#.*|\\/g, '').split(',');
    const names = items.flatMap((item) => /[\w.]+/.exec(item)?.[0] ?? []);
    if (dots === undefined) return names;
    const parts = packageName.split('.');
    const anchor = dots === '' ? [] : parts.slice(0, Math.max(0, parts.length - dots.length + 1));
    const parent = [...anchor, ...(module ? [module] : [])].join('.');
    return [parent, ...names.map((name) => `${parent}.${name}`)];
  });
}

const utilityName = /^(?:ansible|ansible_collections\.(\w+\.\w+)\.plugins)\.module_utils\.(.+)$/;
const emptyPackage: PythonFile = { text: '', isPackage: true };
const parentOf = (name: string) => name.slice(0, Math.max(0, name.lastIndexOf('.')));

function readUnder(folders: readonly string[], dottedName: string): PythonFile | undefined {
  const stems = folders.map((folder) => join(folder, ...dottedName.split('.')));
  const origin = stems.flatMap((stem) => [join(stem, '__init__.py'), `${stem}.py`]).find(isFile);
  if (origin) return { text: readFileSync(origin, 'latin1'), isPackage: origin.endsWith('/__init__.py'), origin };
  return stems.some(isFolder) ? emptyPackage : undefined;
}

function redirectTo(target: string): PythonFile {
  const [namespace, collection, ...rest] = target.split('.');
  const name = target.startsWith('ansible_collections.')
    ? target
    : ['ansible_collections', namespace, collection, 'plugins.module_utils', ...rest].join('.');
  return { text: `import sys\nimport ${name}\nsys.modules[__name__] = sys.modules["${name}"]\n`, isPackage: true };
}

/** Python files by dotted name, with all the `module_utils` that they import. */
export class PythonTree {
  readonly files = new Map<string, PythonFile>();
  /** The collections that supplied files or were asked for redirects. */
  readonly collections = new Set<string>();
  private readonly tried = new Set<string>();

  constructor(
    private readonly sources: Sources,
    private readonly base?: PythonTree,
  ) {}

  add(name: string, file: PythonFile): void {
    this.files.set(name, file);
    const parent = parentOf(name);
    this.require(parent);
    if (parent && !this.has(parent)) this.add(parent, emptyPackage);
    for (const imported of importedNames(file.text, file.isPackage ? name : parent)) this.require(imported);
  }

  /** Adds a utility if there is one by that name. What is missing fails on the host, unless the import is optional. */
  require(name: string): void {
    const [, collection = 'ansible.builtin', rest] = utilityName.exec(name) ?? [];
    if (rest === undefined || this.tried.has(name) || this.has(name)) return;
    this.tried.add(name);
    const file = this.find(collection, rest);
    if (file) this.add(name, file);
    else this.require(parentOf(name));
  }

  has(name: string): boolean {
    return this.files.has(name) || (this.base?.has(name) ?? false);
  }

  private find(collection: string, name: string): PythonFile | undefined {
    const { sources } = this;
    const home = sources.collectionFolder(collection);
    const isCore = collection === 'ansible.builtin';
    const parents = isCore && home ? [home] : sources.pluginFolders(collection);
    const own = parents.map((folder) => join(folder, 'module_utils'));
    const file = readUnder(isCore ? [...sources.userUtilityFolders(), ...own] : own, name);
    this.collections.add(collection);
    // Most names that are no file are functions, which no routing table lists.
    if (isCore && (file || name.includes('.'))) return file;
    const { redirect } = sources.routing(collection).route('module_utils', name);
    return redirect ? redirectTo(redirect) : file;
  }
}

/** Loaded by name, so no import statement leads to them. Older releases have only the first. */
const alwaysNeeded = [
  'basic',
  'ansible_release',
  '_internal._ansiballz._loader',
  '_internal._json._profiles._module_legacy_c2m',
  '_internal._json._profiles._module_legacy_m2c',
  '_internal._json._profiles._tagless',
  '_internal._json._profiles._fallback_to_str',
];

/** What every AnsibleModule needs. */
export function baseTree(sources: Sources): PythonTree {
  const tree = new PythonTree(sources);
  for (const name of alwaysNeeded) tree.require(`ansible.module_utils.${name}`);
  return tree;
}

/** The name under which a module is imported, which its relative imports start from. */
export function importName(fullName: string): string {
  const [namespace, collection, ...rest] = fullName.split('.');
  const home = `${namespace}.${collection}`;
  if (home === 'ansible.legacy') return `ansible.legacy.${rest.join('_')}`;
  return [home === 'ansible.builtin' ? 'ansible' : `ansible_collections.${home}.plugins`, 'modules', ...rest].join('.');
}

export function moduleTree(fullName: string, text: string, sources: Sources, base: PythonTree): PythonTree {
  const tree = new PythonTree(sources, base);
  const expanded = text.replace('#<<INCLUDE_ANSIBLE_MODULE_COMMON>>', 'from ansible.module_utils.basic import *');
  tree.add(importName(fullName), { text: expanded, isPackage: false });
  return tree;
}
