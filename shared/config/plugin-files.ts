import { join } from 'node:path';
import { pythonPluginsIn, withSubfolders } from '../utilities/files.ts';
import type { Settings } from './settings.ts';

export type PluginType = 'filter' | 'test' | 'lookup' | 'action' | 'callback' | 'vars' | 'inventory';

/** They are searched besides those of playbooks and roles. */
export const configuredPluginFolders = (type: PluginType, settings: Settings): readonly string[] =>
  type === 'inventory' ? settings.inventoryPluginFolders : settings[`${type}Plugins`];

/** The plugins outside collections, in the order of Ansible's search. `folders` are those of playbooks and roles. */
export function pluginFiles(type: PluginType, folders: readonly string[], settings: Settings): string[] {
  const own = folders.map((folder) => join(folder, `${type}_plugins`));
  return [...new Set([...own, ...withSubfolders(configuredPluginFolders(type, settings))])].flatMap(pythonPluginsIn);
}
