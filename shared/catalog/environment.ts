import { createHash } from 'node:crypto';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { cached } from '../utilities/cache.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { isFile, isFolder, listFolder, readSourceFile, sourceFileText, statIfPresent } from '../utilities/files.ts';
import type { Value } from '../values/value.ts';
import type { CompilerOptions } from './api.ts';
import { configuredModulepath, mainManifestOf } from './control-repository.ts';
import type { Block } from './language/ast.ts';
import { parseManifest } from './language/parser.ts';

function manifestFiles(path: string): string[] {
  if (!isFolder(path)) return [path];
  const entries = listFolder(path).filter((name) => !name.startsWith('.'));
  return entries
    .map((name) => join(path, name))
    .flatMap((e) => (isFolder(e) || e.endsWith('.pp') ? manifestFiles(e) : []));
}

/** The folder above `manifests`, or else the manifest's own. */
function rootOf(manifest: string): string {
  const folder = isFolder(manifest) ? manifest : dirname(manifest);
  return basename(folder) === 'manifests' ? dirname(folder) : folder;
}

/** A manifest with its modules and data. Each file is parsed once, however many nodes are compiled. */
export class Environment {
  readonly name: string;
  readonly root: string;
  /** Whether it lies in a folder `environments`. */
  readonly hasSiblings: boolean;
  readonly modulepath: readonly string[];
  /** The Hiera configurations, the first of which wins. */
  readonly hieraConfigs: readonly string[];
  readonly fingerprint: string;
  private readonly manifest: string;
  private readonly parsed = new Map<string, unknown>();

  constructor(private readonly options: CompilerOptions) {
    const { cwd, modulepath, hieraConfig, environment } = options;
    const given = resolve(cwd, options.manifest);
    const main = mainManifestOf(given);
    this.manifest = main ?? given;
    this.root = main ? given : rootOf(given);
    this.hasSiblings = basename(dirname(this.root)) === 'environments';
    this.name = environment ?? (this.hasSiblings ? basename(this.root) : 'production');
    if (this.hasSiblings && this.name !== basename(this.root)) {
      throw new DroverError(`The manifest belongs to the environment "${basename(this.root)}", not "${this.name}"`, {
        remedy: `Give the manifest of "${this.name}", or leave out --environment.`,
      });
    }
    if (!/^\w+$/.test(this.name)) {
      throw new DroverError(`"${this.name}" cannot name an environment`, { remedy: 'Use letters, digits and "_".' });
    }
    this.modulepath = modulepath?.length
      ? modulepath.map((path) => resolve(cwd, path))
      : configuredModulepath(this.root);
    for (const folder of modulepath?.length ? this.modulepath : []) {
      if (!isFolder(folder)) throw new DroverError(`The module path ${folder} is not a folder`);
    }
    const own = [join(this.root, 'hiera.yaml')].filter(isFile);
    this.hieraConfigs = [...new Set([...(hieraConfig ? [resolve(cwd, hieraConfig)] : []), ...own])];
    const hash = createHash('sha256');
    for (const file of manifestFiles(this.manifest)) hash.update(readSourceFile(file));
    this.fingerprint = hash.digest('hex');
  }

  /** Those of `$settings::` that are the same for all nodes. */
  get settings(): Map<string, Value> {
    const values = { environment: this.name, modulepath: this.modulepath.join(':'), manifest: this.manifest };
    return new Map(Object.entries({ ...values, storeconfigs: true, strict_variables: false, strict: 'warning' }));
  }

  /** The folders of its code and of Hiera's configurations. */
  get folders(): string[] {
    return [this.root, ...this.modulepath, ...this.hieraConfigs.map(dirname)];
  }

  get onLoad(): CompilerOptions['onLoad'] {
    return this.options.onLoad;
  }

  get mainCode(): Block {
    return this.remember('main', () => manifestFiles(this.manifest).flatMap((file) => this.read(file, parseManifest)));
  }

  get siblingNames(): string[] {
    const parent = dirname(this.root);
    return this.hasSiblings ? listFolder(parent).filter((name) => isFolder(join(parent, name))) : [];
  }

  /** The environment of that name, if it lies beside this one in a folder `environments`. Else this one, renamed. */
  sibling(name: string): Environment {
    if (name === this.name) return this;
    return this.remember(`environment ${name}`, () => {
      if (!this.hasSiblings) return new Environment({ ...this.options, environment: name });
      if (!this.siblingNames.includes(name)) {
        throw new DroverError(`Could not find the environment "${name}" in ${this.shown(dirname(this.root))}`, {
          remedy: `Create it, or have the ENC choose one of: ${this.siblingNames.join(', ')}.`,
        });
      }
      const manifest = join(
        dirname(this.root),
        name,
        relative(this.root, resolve(this.options.cwd, this.options.manifest)),
      );
      return new Environment({ ...this.options, manifest, environment: name });
    });
  }

  remember<Result>(key: string, make: () => Result): Result {
    return cached(this.parsed, key, make) as Result;
  }

  /** A path as messages give it. */
  shown(path: string): string {
    const near = relative(this.options.cwd, path);
    return near.startsWith('..') ? path : near;
  }

  read<Result>(path: string, parse: (text: string, file: string) => Result): Result {
    return this.remember(`${parse.name} ${path}`, () => {
      const bytes = readSourceFile(path);
      this.options.onLoad?.(path, bytes);
      return parse(sourceFileText(bytes, this.shown(path)), this.shown(path));
    });
  }

  moduleFolder(name: string): string | undefined {
    if (!/^[a-z]\w*$/.test(name)) return undefined;
    return this.remember(`module ${name}`, () => this.modulepath.map((path) => join(path, name)).find(isFolder));
  }

  get moduleFolders(): string[] {
    return this.modulepath.filter(isFolder).flatMap((path) => listFolder(path).map((name) => join(path, name)));
  }

  /** Where `module/path` lies in that module's `files` or `templates`, if it exists. It cannot leave that folder. */
  findInModule(folder: string, name: string): string | undefined {
    const [moduleName = '', ...segments] = name.split('/');
    const moduleFolder = this.moduleFolder(moduleName);
    if (!moduleFolder || segments.includes('..') || name.includes('\0')) return undefined;
    const path = join(moduleFolder, folder, ...segments);
    return statIfPresent(path) && path;
  }

  find(folder: string, name: string): string | undefined {
    return isAbsolute(name) ? statIfPresent(name) && name : this.findInModule(folder, name);
  }
}
