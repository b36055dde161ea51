import { extname, join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { cached } from '../../utilities/cache.ts';
import { withSubfolders } from '../../utilities/files.ts';
import type { ModuleSearch } from '../api.ts';
import { findInstallation, isFile, isFolder, listFolder, sourcesVariable } from './installation.ts';
import { RoutingTable } from './routing.ts';

export interface ResolverOptions {
  readonly settings: Settings;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly cwd: string;
}

const notModules = new Set('.pyc .pyo .swp .bak .rpm .md .txt .rst .yml .yaml .ini'.split(' '));

/** The names of a folder's files by module. Python wins over other files of the same name. */
function indexModules(folder: string): Map<string, string> {
  const modules = new Map<string, string>();
  for (const file of listFolder(folder)) {
    const ext = extname(file);
    const name = file.slice(0, file.length - ext.length);
    if (notModules.has(ext) || file.endsWith('~') || name === '__init__') continue;
    if (ext === '.py' || !modules.has(name) || modules.get(name)?.endsWith('.ps1')) modules.set(name, file);
  }
  return modules;
}

/** What is on the controller's disk, read once and only when asked for. */
export class SourceCache {
  private readonly indexes = new Map<string, Map<string, string>>();
  private readonly tables = new Map<string, RoutingTable>();
  private installation: { readonly root: string | undefined } | undefined;
  private readonly configured = new Map<string, string[]>();
  /** The folder of copied sources, on a stack. */
  readonly copy: string | undefined;

  constructor(readonly options: ResolverOptions) {
    this.copy = options.env[sourcesVariable] || undefined;
  }

  /** The folder that holds `ansible/` and `ansible_collections/`. */
  get root(): string | undefined {
    this.installation ??= { root: this.copy ?? findInstallation(this.options.env, this.options.cwd) };
    return this.installation.root;
  }

  configuredFolders(setting: 'library' | 'actionPlugins'): string[] {
    return cached(this.configured, setting, () => withSubfolders(this.options.settings[setting]));
  }

  moduleIn(folder: string, name: string): string | undefined {
    const file = cached(this.indexes, folder, () => indexModules(folder)).get(name);
    return file !== undefined && isFile(join(folder, file)) ? join(folder, file) : undefined;
  }

  table(collection: string, file: string | undefined): RoutingTable {
    return cached(this.tables, file ?? collection, () => new RoutingTable(collection, file));
  }
}

/** The module sources that one task can see. */
export class Sources {
  private readonly folders: readonly string[];
  private readonly collectionFolders = new Map<string, string | undefined>();

  constructor(
    readonly cache: SourceCache,
    search: Pick<ModuleSearch, 'folders'>,
  ) {
    this.folders = cache.copy === undefined ? search.folders : [...search.folders, cache.copy];
  }

  private inFolders(name: string): string[] {
    return this.folders.map((folder) => join(folder, name));
  }

  private firstModule(folders: readonly string[], name: string): string | undefined {
    return folders.map((folder) => this.cache.moduleIn(folder, name)).find((file) => file !== undefined);
  }

  userModule(name: string): string | undefined {
    return this.firstModule([...this.inFolders('library'), ...this.cache.configuredFolders('library')], name);
  }

  userAction(name: string): string | undefined {
    return this.firstModule(
      [...this.inFolders('action_plugins'), ...this.cache.configuredFolders('actionPlugins')],
      name,
    );
  }

  userUtilityFolders(): string[] {
    return [...this.inFolders('module_utils'), ...this.cache.options.settings.moduleUtils];
  }

  /** The folder of a collection; for ansible.builtin, the `ansible` package. */
  collectionFolder(collection: string): string | undefined {
    return cached(this.collectionFolders, collection, () => this.findCollection(collection));
  }

  private findCollection(collection: string): string | undefined {
    const { root, options } = this.cache;
    if (collection === 'ansible.builtin') return root && join(root, 'ansible');
    const roots = [...this.inFolders('collections'), ...options.settings.collectionsPath, ...(root ? [root] : [])];
    return roots
      .map((folder) => (folder.endsWith('/ansible_collections') ? folder : join(folder, 'ansible_collections')))
      .map((folder) => join(folder, ...collection.split('.')))
      .find(isFolder);
  }

  /** On a stack, a collection's roles and metadata lie in its own place, and the modules that are used in the copy. */
  pluginFolders(collection: string): string[] {
    const { copy } = this.cache;
    const home = this.collectionFolder(collection);
    if (home === undefined) return [];
    const copied = copy === undefined ? [] : [join(copy, 'ansible_collections', ...collection.split('.'))];
    return [...new Set([home, ...copied])].map((folder) => join(folder, 'plugins'));
  }

  /** `name` may hold dots, for subfolders. */
  collectionPlugin(collection: string, kind: 'modules' | 'action', name: string): string | undefined {
    const subfolders = name.split('.');
    const last = subfolders.pop() ?? '';
    const core = collection === 'ansible.builtin' && kind === 'modules' && this.collectionFolder(collection);
    return (core ? [core] : this.pluginFolders(collection))
      .map((plugins) => this.cache.moduleIn(join(plugins, kind, ...subfolders), last))
      .find((file) => file !== undefined);
  }

  routing(collection: string): RoutingTable {
    const folder = this.collectionFolder(collection);
    const file = collection === 'ansible.builtin' ? 'config/ansible_builtin_runtime.yml' : 'meta/runtime.yml';
    return this.cache.table(collection, folder && join(folder, file));
  }
}
