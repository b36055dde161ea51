import { dirname, resolve } from 'node:path';
import type { AdHocTask, ProgramOptions, ProgramServices } from '../engine/api.ts';
import { type FrontEnd, variableFolders } from '../engine/front-end.ts';
import { userPath } from '../utilities/files.ts';

const loaderOf = (options: ProgramOptions) => async (services: ProgramServices) => {
  const program = await (await import('./program.ts')).loadProgram(options, services);
  // An ad hoc task speaks for itself.
  if (!('playbooks' in options.source)) return program;
  return Object.assign(program, { forewarnings: async () => (await import('./forewarning.ts')).forewarnings(program) });
};

export function playbookFrontEnd(playbooks: readonly string[], options: ProgramOptions): FrontEnd {
  const taskFiles = playbooks.map((path) => userPath(path, options));
  const folders = taskFiles.map((path) => dirname(path));
  return {
    load: loaderOf(options),
    // A relative name may be that of a collection's playbook.
    mapPaths: (map) => ({ playbooks: playbooks.map((path) => (path.startsWith('/') ? map(path) : path)) }),
    baseFolder: folders[0] ?? resolve(options.cwd),
    taskFiles,
    hasUsersTasks: true,
    writableFolders: folders,
    neededPaths: taskFiles,
    modules: [],
    takesLocks: true,
    wantedState: taskFiles.join(' '),
  };
}

export function adHocFrontEnd(task: AdHocTask, options: ProgramOptions): FrontEnd {
  const { module, args, playbookDir } = task;
  const baseFolder = userPath(playbookDir || '.', options);
  const sentFile = /(^|\.)script$/.test(module) ? /^\s*([\w.][^\s=]*)/ : /\bsrc=["']?([\w.][^\s"']*)/;
  const names = [...variableFolders, 'library', ...(sentFile.exec(args)?.slice(1) ?? [])];
  return {
    load: loaderOf(options),
    mapPaths: (map) => ({ adHoc: { ...task, playbookDir: playbookDir && map(playbookDir) } }),
    baseFolder,
    taskFiles: [],
    hasUsersTasks: true,
    writableFolders: [options.cwd, baseFolder],
    neededPaths: names.map((name) => resolve(baseFolder, name)),
    modules: [module],
    takesLocks: false,
  };
}
