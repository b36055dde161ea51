// The vars and inventory plugins that a run may load.

import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { shortPluginName } from '../../../config/option.ts';
import { pluginFiles } from '../../../config/plugin-files.ts';
import type { ProgramOptions } from '../../../engine/api.ts';
import { isNativeInventoryPlugin } from '../../../inventory/plugins/sources.ts';
import { frontEndOf } from '../../../run/front-ends.ts';
import { isWithin } from '../../../utilities/files.ts';
import { isVariableFile, realPath } from '../paths.ts';
import type { PythonUse } from './kinds.ts';

function ownPlugins(kind: 'vars' | 'inventory', folders: readonly string[], { settings }: ProgramOptions) {
  return pluginFiles(kind, folders, settings).map((file) => ({ name: basename(file, '.py'), file: realPath(file) }));
}

/** `folders` are those of the playbooks and roles. */
export function varsUses(folders: readonly string[], program: ProgramOptions): PythonUse[] {
  const enabled = program.settings.varsPluginsEnabled.map(shortPluginName).filter((name) => name !== 'host_group_vars');
  const own = ownPlugins('vars', [frontEndOf(program).baseFolder, ...folders], program).map(({ name, file }) => {
    const isIdle = !enabled.includes(name) && /REQUIRES_(ENABLED|WHITELIST) *= *True/.test(readFileSync(file, 'utf8'));
    return { name, file, likelihood: isIdle ? 'remote' : 'certain', at: { file, line: 1, column: 1 } } as const;
  });
  const others = enabled.map((name) => ({ name, likelihood: 'certain' }) as const);
  return [...own, ...others].map((use) => ({ kind: 'vars', ...use }));
}

/** Those that a source names, then those that are only enabled. `files` is what the bundle holds. */
export function inventoryUses(
  files: readonly { readonly path: string; readonly content: Buffer }[],
  program: ProgramOptions,
): PythonUse[] {
  const { inventory, inventoryPlugins } = program.settings;
  const own = ownPlugins('inventory', [frontEndOf(program).baseFolder], program);
  const sources = inventory.filter((source) => source.startsWith('/')).map(realPath);
  const isSource = (path: string) =>
    sources.some((source) => isWithin(source, path) && !isVariableFile(path.slice(source.length)));
  const named = files
    .filter(({ path }) => isSource(path))
    .flatMap(({ path, content }) => {
      const text = content.toString();
      const found = /(?<=(?:^\uFEFF?|[{,]\s*)["']?plugin["']? *: *["']?)[\w.]+(?=["']?\s*(?:$|[,}#]))/m.exec(text);
      if (!found) return [];
      const at = { file: path, line: text.slice(0, found.index).split('\n').length, column: 1 };
      return { name: found[0], likelihood: 'certain', at } as const;
    });
  const enabled = inventoryPlugins.map((name) => ({ name, likelihood: 'remote' }) as const);
  return [...named, ...enabled].flatMap((use) => {
    const file = own.find(({ name }) => name === use.name)?.file;
    return file || !isNativeInventoryPlugin(use.name) ? { kind: 'inventory', file, ...use } : [];
  });
}
