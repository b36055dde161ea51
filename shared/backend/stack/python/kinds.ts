import type { Settings } from '../../../config/settings.ts';

/** The kinds of plugin that run on a function. Callbacks run where a run is watched. */
export const pluginKinds = ['filter', 'test', 'lookup', 'action', 'vars', 'inventory'] as const;

export type PythonKind = (typeof pluginKinds)[number];

/** The configured ones, which are searched besides those of playbooks and roles. */
export const pluginFolders = (kind: PythonKind, settings: Settings): readonly string[] =>
  kind === 'inventory' ? settings.inventoryPluginFolders : settings[`${kind}Plugins`];
