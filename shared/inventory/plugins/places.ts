import type { Settings } from '../../config/settings.ts';

/** The settings for these are refused, so only the folders of playbooks count. */
export const placesOf = (_settings: Settings) => ({
  varsPlugins: [] as string[],
  varsPluginsEnabled: ['host_group_vars'],
  inventoryPluginFolders: [] as string[],
});
