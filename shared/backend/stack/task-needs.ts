// What the tasks of a project ask of the controller.

import type { ProgramOptions } from '../../engine/api.ts';
import { isLiteral, textOf } from '../../engine/written.ts';
import { localhostNames } from '../../inventory/graph.ts';
import type { ModuleSearch } from '../../modules/api.ts';
import type { ModuleUse } from '../../modules/bridge/bundle.ts';
import type { ProjectDescription, TaskDescription } from '../../playbook/describe.ts';
import { builtinName } from '../../playbook/model.ts';
import { frontEndOf, playbookFolders } from '../../run/front-ends.ts';
import { promptRefusal } from '../../run/work/surroundings.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isWithin, userPath } from '../../utilities/files.ts';
import type { Entry } from './archive.ts';
import { projectFolders, realPath } from './paths.ts';

/** Modules that choose another one by what they find on the host. */
const helpers = new Map([
  ['package', ['apt', 'dnf', 'dnf5', 'apk', 'zypper', 'pacman']],
  ['dnf', ['dnf5']],
  ['service', ['systemd', 'sysvinit']],
]);
const sendsFiles = new Set(['copy', 'template', 'unarchive']);
const yamlKey = /^[ \t-]*(?:(?:local_)?action: *|module: *)?([a-z][\w.]*)(?=[: \r\n])/gm;

const shortName = ({ action }: TaskDescription) => builtinName(action);

export const runsOnController = ({ connection, delegate = '' }: TaskDescription): boolean =>
  connection === 'local' || localhostNames.includes(delegate);

export const waitsForAnswer = (task: TaskDescription): boolean =>
  shortName(task) === 'pause' && !['seconds', 'minutes', '_raw_params'].some((name) => task.args.has(name));

function literalPath({ args }: TaskDescription, ...names: string[]): string | undefined {
  const value = names.map((name) => args.get(name)).find((found) => found !== undefined);
  return value !== undefined && isLiteral(value) ? textOf(value) : undefined;
}

/** Files that tasks send from an absolute path. */
export function absoluteSources(tasks: readonly TaskDescription[], program: ProgramOptions): string[] {
  return tasks.flatMap((task) => {
    const isRemote = !/^(no|false|)$/i.test(textOf(task.args.get('remote_src') ?? ''));
    const script = shortName(task) === 'script' ? literalPath(task, '_raw_params', 'cmd')?.split(' ')[0] : undefined;
    const source = sendsFiles.has(shortName(task)) && !isRemote ? literalPath(task, 'src') : script;
    return source !== undefined && /^[/~]/.test(source) ? [userPath(source, program)] : [];
  });
}

/** Where an include or an action is chosen only while the run goes on, any key of any YAML file may be a module. */
export function moduleUses(
  project: ProjectDescription | undefined,
  entries: Iterable<Entry>,
  program: ProgramOptions,
): ModuleUse[] {
  const tasks = project?.tasks ?? [];
  const uses = tasks
    .filter(({ kind }) => kind === 'module')
    .map((task) => ({ name: task.action, search: task.search }));
  const anywhere: ModuleSearch = {
    folders: project?.folders ?? playbookFolders(program),
    collections: [...new Set(tasks.flatMap(({ search }) => search.collections))],
  };
  const names = new Set(['setup', ...frontEndOf(program).modules]);
  if (!project || tasks.some(({ kind, notFollowed }) => kind === 'templated' || notFollowed)) {
    for (const entry of entries) {
      if (entry.kind !== 'file' || !/\.ya?ml$/.test(entry.path) || /\/(meta|\w*vars|defaults)\//.test(entry.path))
        continue;
      for (const [, name = ''] of entry.content.toString().matchAll(yamlKey)) names.add(name);
    }
  }
  const all = [...uses, ...Array.from(names, (name) => ({ name, search: anywhere }))];
  return all.flatMap((use) => [use, ...(helpers.get(builtinName(use.name)) ?? []).map((name) => ({ ...use, name }))]);
}

/** A file written on the controller outside the project would vanish with the executor. */
export async function lostWriteRefusal(
  task: TaskDescription,
  program: ProgramOptions,
): Promise<DroverError | undefined> {
  const path = literalPath(task, 'dest', 'path');
  if (path === undefined || !/^[/~]/.test(path)) return undefined;
  const { downloads, writesFile } = (await task.module?.traits()) ?? {};
  const isFetch = downloads?.(task.args, task.delegate !== undefined);
  if (!isFetch && !(writesFile && runsOnController(task))) return undefined;
  const isInProject = (project: string) => isWithin(project, realPath(userPath(path, program)));
  if (isFetch && projectFolders(program).some(isInProject)) return undefined;
  return new DroverError(`A run on a stack cannot keep ${path}: only the project folder lasts on its controller`, {
    at: task.at,
    remedy: 'Write below {{ playbook_dir }}, or run without --stack.',
  });
}

/** For a user at a terminal, who counts on being asked. */
export function refusePrompts(tasks: readonly TaskDescription[]): void {
  const asking = tasks.find(waitsForAnswer);
  if (asking) throw promptRefusal(asking.at);
}
