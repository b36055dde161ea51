import type { Settings } from '../config/settings.ts';
import type { DataLoader } from '../formats/loader.ts';
import { playbookPython } from '../python/interpreter.ts';
import type { Dict, Value } from '../values/value.ts';
import type { InventoryData } from './data.ts';
import { LiveInventory } from './inventory.ts';
import { VarsPlugins } from './plugins/vars-plugins.ts';
import { type Ec2Service, resolveInventory } from './sources.ts';
import type { InventoryServices } from './variable-files.ts';

interface Options {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  readonly settings: Settings;
  readonly extraVars: Dict;
  readonly limit?: string | undefined;
}

interface Services extends Pick<InventoryServices, 'loader' | 'passingLoader'> {
  /** The playbook's folder, which may hold plugins. */
  readonly folder: string;
  readonly ec2: Ec2Service | undefined;
  readonly noteSecret?: (value: Value) => void;
}

/** The inventory of a project on this machine. It needs no front end and no transport. */
export function localInventory({ cwd, env, settings, extraVars, limit }: Options, services: Services) {
  const { folder, ec2, noteSecret, ...loaders } = services;
  const varsPlugins = new VarsPlugins({ settings, env, vault: loaders.loader.vault, limit }, noteSecret);
  varsPlugins.addFolder(folder);
  const opening = { ...loaders, varsPlugins, settings, localPython: () => playbookPython(env) };
  return {
    varsPlugins,
    open: (data: InventoryData) => new LiveInventory(data, opening),
    async resolve(loader: DataLoader, warn: (message: string) => void, isRefresh: boolean | undefined) {
      await varsPlugins.load(warn);
      const plugins = { varsPlugins, pluginFolders: [folder], isRefresh };
      const sources = settings.inventory;
      return resolveInventory({ sources, cwd, env, settings, extraVars, limit, loader, warn, ec2, ...plugins });
    },
  };
}
