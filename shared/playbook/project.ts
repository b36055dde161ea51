import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventVariable, type ProgramOptions, type ProgramServices } from '../engine/api.ts';
import { DataLoader, dataExtensions } from '../formats/loader.ts';
import { isVaulted, Vault } from '../formats/vault.ts';
import { refuseVarsPlugins } from '../inventory/variables.ts';
import type { ModuleResolver, ModuleSearch, ResolvedModule } from '../modules/api.ts';
import { createModuleResolver } from '../modules/resolver.ts';
import type { TemplateEnvironment } from '../template/api.ts';
import { createPythonPlugins } from '../template/python-plugins.ts';
import { cached, memoized } from '../utilities/cache.ts';
import { isFolder } from '../utilities/files.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Lineage, Role } from './model.ts';
import { collectTexts } from './written.ts';

/** A role's dependencies at every depth, each after its own. */
export const allDependencies = (role: Role): Role[] =>
  role.dependencies.flatMap((dependency) => [...allDependencies(dependency), dependency]);

const ownFolders = memoized((roles: readonly Role[]) =>
  roles.flatMap((role) => [...allDependencies(role), role].map(({ path }) => path)).reverse(),
);

const moduleSubfolders = ['library', 'module_utils', 'action_plugins', 'collections'];

const roleEntryFiles = ['tasks', 'handlers', 'meta', 'vars', 'defaults'].flatMap((part) =>
  ['', ...dataExtensions].map((extension) => `${part}/main${extension}`),
);

/** The files of a project, and what has been learnt from reading them. */
export class Project {
  readonly vault: Vault;
  readonly loader: DataLoader;
  readonly findPlugin: TemplateEnvironment['findPlugin'];
  /** Playbook folders and those of the roles that are loaded before the run. */
  readonly folders = new Set<string>();
  readonly playbookFolders = new Set<string>();
  private readonly unwatchedLoader: DataLoader;
  /** Those of dynamically included roles too. */
  private readonly pluginFolders: string[] = [];
  private readonly moduleFolders: string[] = [];
  private readonly holdsModules = new Map<string, boolean>();
  private readonly resolver: ModuleResolver;
  private readonly searches = new Map<string, ModuleSearch>();
  private readonly files = new Map<string, { readonly vaulted: boolean }>();
  private readonly hash = createHash('sha256');
  private readonly unindexed = new Set<Value>();
  private readonly authored = new Set<string>();
  private sealed = false;

  constructor(
    readonly options: ProgramOptions,
    readonly services: ProgramServices,
  ) {
    this.vault = services.vault ?? new Vault(options.vaultSecrets, { matchIds: options.settings.vaultIdMatch });
    const reading = {
      warn: (message: string) => services.warn(message),
      duplicateDictKey: options.settings.duplicateDictKey,
    };
    this.loader = new DataLoader(this.vault, { ...reading, onLoad: services.onLoad });
    this.unwatchedLoader = new DataLoader(this.vault, reading);
    this.resolver = createModuleResolver(options);
    this.findPlugin = createPythonPlugins({ ...options, folders: this.pluginFolders }).findPlugin;
    for (const [name, value] of options.extraVars) if (name !== eventVariable) this.unindexed.add(value);
  }

  load(path: string): Value {
    return this.remember(path, this.loader.load(path));
  }

  loadVariables(path: string): Dict {
    return this.remember(path, this.loader.loadVariables(path));
  }

  /** The run stores what `include_vars` read, so the file may change afterwards, as when a task writes it. */
  loadIncludedVariables(path: string): Dict {
    return this.remember(path, this.unwatchedLoader.loadVariables(path));
  }

  private remember<T extends Value>(path: string, document: T): T {
    this.unindexed.add(document);
    if (this.files.has(path)) return document;
    const bytes = readFileSync(path);
    this.files.set(path, { vaulted: isVaulted(bytes) });
    if (!this.sealed) this.hash.update(`${bytes.length}:`).update(bytes);
    return document;
  }

  /** Ends the static loading, and gives the fingerprint of what it read. */
  seal(): string {
    this.sealed = true;
    return this.hash.digest('hex');
  }

  addPlaybookFolder(folder: string): void {
    this.playbookFolders.add(folder);
    this.addRoleFolder(folder);
  }

  addRoleFolder(folder: string): void {
    if (!this.pluginFolders.includes(folder)) {
      refuseVarsPlugins(folder);
      this.pluginFolders.push(folder);
      // A role's tasks also move when it gains a file, such as one that lists dependencies.
      if (this.sealed) for (const file of roleEntryFiles) this.services.onLoad?.(join(folder, file));
    }
    if (this.sealed || this.folders.has(folder)) return;
    this.folders.add(folder);
    if (this.mayHoldModules(folder)) this.moduleFolders.push(folder);
  }

  /** Few roles bring modules, and leaving out the others keeps the search short. */
  private mayHoldModules(folder: string): boolean {
    return cached(this.holdsModules, folder, () => moduleSubfolders.some((name) => isFolder(join(folder, name))));
  }

  loadedFiles(): string[] {
    return [...this.files.keys()];
  }

  isVaultedFile(path: string): boolean {
    return this.files.get(path)?.vaulted ?? false;
  }

  /** Whether a file that was loaded, or an extra variable, holds this text. */
  isAuthored(text: string): boolean {
    if (this.authored.has(text)) return true;
    for (const document of this.unindexed) collectTexts(document, this.authored);
    this.unindexed.clear();
    return this.authored.has(text);
  }

  /** As in Ansible, the folder that was loaded first wins. Tasks that look in the same places get the same object. */
  searchFor({ roles, play }: Lineage, collections: readonly string[]): ModuleSearch {
    const own = ownFolders(roles).filter((folder) => this.mayHoldModules(folder));
    const key = [this.moduleFolders.length, play.folder, ...own, '', ...collections].join('\0');
    return cached(this.searches, key, () => ({
      folders: [...new Set([...this.moduleFolders, play.folder, ...own])],
      collections,
    }));
  }

  findModule(name: string, search: ModuleSearch): ResolvedModule | undefined {
    return this.resolver.resolve(name, search);
  }

  /** The folder of the collection `namespace.name`. */
  findCollection(collection: string): string | undefined {
    return this.resolver.findCollection(collection, [...this.playbookFolders]);
  }
}
