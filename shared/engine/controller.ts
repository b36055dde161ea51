import { Vault } from '../formats/vault.ts';
import { refuseVarsPlugins } from '../inventory/variable-files.ts';
import type { ModuleResolver, ModuleSearch, ResolvedModule } from '../modules/api.ts';
import { createModuleResolver } from '../modules/resolver.ts';
import type { TemplateEnvironment } from '../template/api.ts';
import { createPythonPlugins } from '../template/python-plugins.ts';
import type { Value } from '../values/value.ts';
import { eventVariable, type ProgramOptions, type ProgramServices } from './api.ts';
import { collectTexts } from './written.ts';

/** What every program has on the machine that runs it: its options, vault, plugins and modules. */
export class Controller {
  readonly vault: Vault;
  readonly findPlugin: TemplateEnvironment['findPlugin'];
  protected readonly resolver: ModuleResolver;
  /** What the author wrote, and `isAuthored` has not yet looked into. */
  protected readonly unindexed = new Set<Value>();
  private readonly authored = new Set<string>();
  private readonly pluginFolders: string[] = [];

  constructor(
    readonly options: ProgramOptions,
    readonly services: ProgramServices,
  ) {
    this.vault = services.vault ?? new Vault(options.vaultSecrets, { matchIds: options.settings.vaultIdMatch });
    this.resolver = createModuleResolver(options);
    this.findPlugin = createPythonPlugins({ ...options, folders: this.pluginFolders }).findPlugin;
    for (const [name, value] of options.extraVars) if (name !== eventVariable) this.unindexed.add(value);
  }

  /** False if the folder was known already. */
  addPluginFolder(folder: string): boolean {
    if (this.pluginFolders.includes(folder)) return false;
    refuseVarsPlugins(folder);
    this.pluginFolders.push(folder);
    return true;
  }

  /** Whether a file that was loaded, or an extra variable, holds this text. */
  isAuthored(text: string): boolean {
    if (this.authored.has(text)) return true;
    for (const document of this.unindexed) collectTexts(document, this.authored);
    this.unindexed.clear();
    return this.authored.has(text);
  }

  findModule(name: string, search: ModuleSearch): ResolvedModule | undefined {
    return this.resolver.resolve(name, search);
  }
}
