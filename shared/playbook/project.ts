import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { refuseReplacement, replaceableKinds } from '../config/replaced-plugins.ts';
import type { ProgramOptions, ProgramServices } from '../engine/api.ts';
import { Controller } from '../engine/controller.ts';
import { DataLoader, dataExtensions } from '../formats/loader.ts';
import { isVaulted } from '../formats/vault.ts';
import type { ModuleSearch } from '../modules/api.ts';
import { cached, memoized } from '../utilities/cache.ts';
import { isFile, isFolder, readSourceFile } from '../utilities/files.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Lineage, Role } from './model.ts';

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
export class Project extends Controller {
  readonly loader: DataLoader;
  /** Playbook folders and those of the roles that are loaded before the run. */
  readonly folders = new Set<string>();
  /** Those of the roles that were included since. Their modules and plugins serve the rest of the run. */
  readonly includedFolders = new Set<string>();
  readonly playbookFolders = new Set<string>();
  private readonly unwatchedLoader: DataLoader;
  private readonly varsFilesLoader: DataLoader;
  /** Tasks, roles and playbooks, in the order they were read. Like Ansible, a run keeps each as it first found it. */
  readonly keptFiles = new Set<string>();
  /** Vaulted `vars_files` that tasks here have read, and of which other executors are still to be told. */
  readonly newlyKeptFiles: string[] = [];
  private readonly moduleFolders: string[] = [];
  private readonly holdsModules = new Map<string, boolean>();
  private readonly searches = new Map<string, ModuleSearch>();
  private readonly files = new Map<string, Buffer>();
  private readonly hashes = { all: createHash('sha256'), kept: createHash('sha256') };
  private sealed = false;

  constructor(options: ProgramOptions, services: ProgramServices, playbooks: readonly string[]) {
    super(options, services, playbooks);
    const reading = {
      warn: (message: string) => services.warn(message),
      duplicateDictKey: options.settings.duplicateDictKey,
    };
    this.loader = new DataLoader(this.vault, { ...reading, onLoad: services.onLoad, keepsFirst: true });
    const onLoad = (path: string, bytes?: Uint8Array) => services.onLoad?.(path, bytes, true);
    this.varsFilesLoader = new DataLoader(this.vault, { ...reading, onLoad });
    this.unwatchedLoader = new DataLoader(this.vault, reading);
  }

  load(path: string): Value {
    return this.remember(path, this.loader, this.loader.load(path));
  }

  loadVariables(path: string): Dict {
    return this.remember(path, this.loader, this.loader.loadVariables(path));
  }

  /** As it is now: an entry of `vars_files` is read for each task. A vaulted one stays as a play first found it. */
  loadVarsFile(path: string, isPlaying: boolean): Dict {
    const isKept = this.loader.hasRead(path);
    if (isKept && isVaulted(this.loader.bytesOf(path))) return this.loadVariables(path);
    const current = this.remember(path, this.varsFilesLoader, this.varsFilesLoader.loadVariables(path));
    if (!isPlaying || isKept || !this.isVaultedFile(path)) return current;
    this.newlyKeptFiles.push(path);
    return this.loadVariables(path);
  }

  /** The run stores what `include_vars` read, so the file may change afterwards, as when a task writes it. */
  loadIncludedVariables(path: string): Dict {
    return this.remember(path, this.unwatchedLoader, this.unwatchedLoader.loadVariables(path));
  }

  private remember<T extends Value>(path: string, loader: DataLoader, document: T): T {
    this.unindexed.add(document);
    const bytes = loader.bytesOf(path);
    const isKept = loader === this.loader;
    const { all, kept } = this.hashes;
    if (!this.sealed && !this.files.has(path)) all.update(`${bytes.length}:`).update(bytes);
    if (!this.sealed && isKept && !this.keptFiles.has(path)) kept.update(`${bytes.length}:`).update(bytes);
    if (isKept) this.keptFiles.add(path);
    this.files.set(path, bytes);
    return document;
  }

  /** For a value that shapes the tree, such as a tag, and that may come from `vars_files`. */
  noteStaticValue(text: string): void {
    if (!this.sealed) this.hashes.kept.update(`${text.length}:${text}`);
  }

  /** Whether a kept file is no longer what the run read. */
  hasChanged(path: string): boolean {
    return !isFile(path) || !readSourceFile(path).equals(this.loader.bytesOf(path));
  }

  /** Ends the static loading, and gives the fingerprint of what it read: with `vars_files`, and without them. */
  seal(): string {
    this.sealed = true;
    return `${this.hashes.all.digest('hex')}.${this.hashes.kept.digest('hex')}`;
  }

  addPlaybookFolder(folder: string): void {
    this.playbookFolders.add(folder);
    this.addRoleFolder(folder);
  }

  addRoleFolder(folder: string): void {
    for (const kind of replaceableKinds) refuseReplacement(kind, join(folder, `${kind}_plugins`));
    if (!this.addPluginFolder(folder)) return;
    // A role's tasks also move when it gains a file, such as one that lists dependencies.
    if (this.sealed) for (const file of roleEntryFiles) this.services.onLoad?.(join(folder, file));
    (this.sealed ? this.includedFolders : this.folders).add(folder);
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
    const bytes = this.files.get(path);
    return bytes !== undefined && isVaulted(bytes);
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

  hasActionGroup(group: string, search: ModuleSearch): boolean | undefined {
    return this.resolver.hasActionGroup(group, search);
  }

  /** The folder of the collection `namespace.name`. */
  findCollection(collection: string): string | undefined {
    return this.resolver.findCollection(collection, [...this.playbookFolders]);
  }
}
