import { join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import type { ProgramOptions } from '../../engine/api.ts';
import { sourcesVariable } from '../../modules/bridge/installation.ts';
import { frontEndOf } from '../../run/front-ends.ts';
import { isWithin, userPath } from '../../utilities/files.ts';

/** The settings that list folders of plugins and roles. */
export const searchPathSettings = [
  'rolesPath',
  'library',
  'moduleUtils',
  'filterPlugins',
  'testPlugins',
  'lookupPlugins',
  'actionPlugins',
  'varsPlugins',
  'inventoryPluginFolders',
] as const satisfies readonly (keyof Settings)[];

/** Where a bundle keeps the module sources of the user's Ansible. */
export const ansibleSourcesFolder = '/.drover/ansible';

export const limitFilePattern = /(?<=(?:^|[,:])\s*@)[^,:]+/g;

/** The user's file tree, as far as it was packed, below a folder of the executor's. */
export class Mirror {
  constructor(readonly root: string) {}

  /** Leaves alone what is not an absolute path, or is mapped already. */
  readonly here = (path: string): string =>
    path.startsWith('/') && !isWithin(this.root, path) ? join(this.root, path).replace(/\/$/, '') : path;

  readonly atHome = (path: string): string => (isWithin(this.root, path) ? path.slice(this.root.length) || '/' : path);

  /** The request's paths, pointing into the mirror. */
  mapOptions(program: ProgramOptions): ProgramOptions {
    const { settings, env } = program;
    const named = (path: string) => this.here(userPath(path, program));
    const lists = [...searchPathSettings, 'collectionsPath', 'inventory'] as const;
    const places = {
      HOME: this.here(env.HOME || '/home'),
      PWD: this.here(program.cwd),
      [sourcesVariable]: this.here(ansibleSourcesFolder),
    };
    return {
      ...program,
      cwd: this.here(program.cwd),
      source: frontEndOf(program).mapPaths(named),
      settings: {
        ...settings,
        ...Object.fromEntries(lists.map((name) => [name, settings[name].map(this.here)])),
        playbookDir: settings.playbookDir && this.here(settings.playbookDir),
        configFile: settings.configFile && this.here(settings.configFile),
      },
      env: { ...env, ...places },
      limit: program.limit?.replace(limitFilePattern, named),
    };
  }
}
