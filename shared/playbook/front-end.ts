import { dirname, resolve } from 'node:path';
import type { AdHocTask, Program, ProgramOptions } from '../engine/api.ts';
import { type FrontEnd, variableFolders } from '../engine/front-end.ts';
import { earlyTraitsOf } from '../modules/early-traits.ts';
import { userPath } from '../utilities/files.ts';

const withDetails = (program: Program): Program =>
  Object.assign(program, { details: async () => (await import('./details.ts')).detailsOf(program) });

/** What is asked only of playbooks, since an ad hoc task speaks for itself. Most runs need little of this code. */
const withChecks = (program: Program): Program =>
  Object.assign(withDetails(program), {
    forewarnings: async () => (await import('./forewarning.ts')).forewarnings(program),
    questions: async () => (await import('./prompts.ts')).promptQuestions(program),
    checkTasks: async (...args) => (await import('./describe.ts')).checkTasks(program, ...args),
  } satisfies Partial<Program>);

export function playbookFrontEnd(playbooks: readonly string[], options: ProgramOptions): FrontEnd {
  const taskFiles = playbooks.map((path) => userPath(path, options));
  const folders = taskFiles.map((path) => dirname(path));
  const frontEnd: FrontEnd = {
    load: async (services) => withChecks((await import('./program.ts')).playbookProgram(playbooks, options, services)),
    // A relative name may be that of a collection's playbook.
    mapPaths: (map) => ({ playbooks: playbooks.map((path) => (path.startsWith('/') ? map(path) : path)) }),
    baseFolder: folders[0] ?? resolve(options.cwd),
    taskFiles,
    hasUsersTasks: true,
    writableFolders: folders,
    neededPaths: taskFiles,
    modules: [],
    takesLocks: true,
    ansibleCommand: { playbooks, callbacks: 'inProject' },
    wantedState: taskFiles.join(' '),
    preview: async (services) =>
      (await import('./preview.ts')).previewPlaybooks(frontEnd, playbookFrontEnd([], options), options, services),
  };
  return frontEnd;
}

export function adHocFrontEnd(task: AdHocTask, options: ProgramOptions): FrontEnd {
  const { module, args, playbookDir } = task;
  const baseFolder = userPath(playbookDir || '.', options);
  const sentFile = earlyTraitsOf(module).sendsProgram ? /^\s*([\w.][^\s=]*)/ : /\bsrc=["']?([\w.][^\s"']*)/;
  const callbacks = playbookDir ? 'inProject' : 'onlyConfigured';
  const names = [...variableFolders, 'library', ...(sentFile.exec(args)?.slice(1) ?? [])];
  return {
    load: async (services) => withDetails((await import('./program.ts')).adHocTaskProgram(task, options, services)),
    mapPaths: (map) => ({ adHoc: { ...task, playbookDir: playbookDir && map(playbookDir) } }),
    baseFolder,
    taskFiles: [],
    hasUsersTasks: true,
    writableFolders: [options.cwd, baseFolder],
    neededPaths: names.map((name) => resolve(baseFolder, name)),
    modules: [module],
    takesLocks: false,
    ansibleCommand: {
      playbooks: [],
      module: { name: module, args },
      // Only with `bin_ansible_callbacks`.
      callbacks: options.settings.loadCallbackPlugins ? callbacks : undefined,
    },
  };
}
