import { Vault } from '../formats/vault.ts';
import type { ModuleResolver, ModuleSearch, ResolvedModule } from '../modules/api.ts';
import { createModuleResolver } from '../modules/resolver.ts';
import { Sidecar } from '../python/sidecar.ts';
import type { TemplateEnvironment } from '../template/api.ts';
import { createPythonPlugins } from '../template/python-plugins.ts';
import type { Value } from '../values/value.ts';
import { eventVariable, type ProgramOptions, type ProgramServices } from './api.ts';
import { derivedFrom, WrittenTexts } from './written.ts';

/** What every program has on the machine that runs it: its options, vault, plugins and modules. */
export class Controller {
  readonly vault: Vault;
  readonly sidecar: Sidecar;
  readonly findPlugin: TemplateEnvironment['findPlugin'];
  protected readonly resolver: ModuleResolver;
  /** What the author wrote, and `writtenTexts` has not yet looked into. */
  protected readonly unindexed = new Set<Value>();
  private readonly texts = new WrittenTexts();
  private readonly pluginFolders: string[] = [];

  constructor(
    readonly options: ProgramOptions,
    readonly services: ProgramServices,
    /** Those of the front end's `AnsibleCommand`. */
    readonly playbooks: readonly string[] = [],
  ) {
    this.vault = services.vault ?? new Vault(options.vaultSecrets, { matchIds: options.settings.vaultIdMatch });
    this.resolver = createModuleResolver(options);
    this.sidecar = new Sidecar({ ...options, playbooks, folders: this.pluginFolders });
    this.findPlugin = createPythonPlugins(this.sidecar, this.vault).findPlugin;
    const given = [...options.extraVars].filter(([name]) => name !== eventVariable);
    this.unindexed.add(derivedFrom(options.extraVars, given));
  }

  /** False if the folder was known already. */
  addPluginFolder(folder: string): boolean {
    if (this.pluginFolders.includes(folder)) return false;
    this.services.onPluginFolder?.(folder);
    this.pluginFolders.push(folder);
    return true;
  }

  /** Those of the files that were loaded, and of the extra variables. */
  writtenTexts(): WrittenTexts {
    for (const document of this.unindexed) this.texts.add(document);
    this.unindexed.clear();
    return this.texts;
  }

  hasOwnAction(name: string, search: ModuleSearch): boolean {
    return this.resolver.hasOwnAction(name, search);
  }

  findModule(name: string, search: ModuleSearch): ResolvedModule | undefined {
    return this.resolver.resolve(name, search);
  }
}
