// What the tasks of a project ask of the controller.

import type { ProgramOptions } from '../../engine/api.ts';
import { isLiteral, textOf } from '../../engine/written.ts';
import { localhostNames } from '../../inventory/graph.ts';
import type { ModuleSearch } from '../../modules/api.ts';
import type { ModuleUse } from '../../modules/bridge/bundle.ts';
import { earlyTraitsOf } from '../../modules/early-traits.ts';
import { usualName, usualTraits } from '../../modules/native.ts';
import { controllerActions } from '../../playbook/actions/index.ts';
import type { ProjectDescription, TaskDescription } from '../../playbook/describe.ts';
import { builtinName } from '../../playbook/model.ts';
import { frontEndOf, playbookFolders } from '../../run/front-ends.ts';
import { promptRefusal } from '../../run/work/surroundings.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isWithin, userPath } from '../../utilities/files.ts';
import type { Value } from '../../values/value.ts';
import type { Entry } from './archive.ts';
import { holdsNoTasks, projectFolders, realPath } from './paths.ts';

const yamlKey =
  /(?:^[ \t-]*|[{,] *(?=[\w.]+:))(?:(?:local_action|action|module): *["']?)?([a-z][\w.]*)(?=[:,}"' \r\n])/gm;

export const runsOnController = ({ connection, delegate = '' }: TaskDescription): boolean =>
  connection === 'local' || localhostNames.includes(delegate);

export const waitsForAnswer = ({ action, args }: TaskDescription): boolean =>
  controllerActions.get(builtinName(action))?.asksUser?.(args) ?? false;

const literalText = (value: Value | undefined) => (value !== undefined && isLiteral(value) ? textOf(value) : undefined);

const literalPath = ({ args }: TaskDescription, ...names: string[]): string | undefined =>
  literalText(names.map((name) => args.get(name)).find((found) => found !== undefined));

async function sourceOf(task: TaskDescription): Promise<string | undefined> {
  const { sends, sendsProgram } = await usualTraits(task.action);
  return sendsProgram ? literalPath(task, '_raw_params', 'cmd')?.split(' ')[0] : literalText(sends?.(task.args));
}

/** Files that tasks send from an absolute path. */
export async function absoluteSources(tasks: readonly TaskDescription[], program: ProgramOptions): Promise<string[]> {
  const sources = await Promise.all(tasks.map(sourceOf));
  return sources.flatMap((source) => (source !== undefined && /^[/~]/.test(source) ? userPath(source, program) : []));
}

/**
 * Where an include or an action is chosen only while the run goes on, any YAML key or word of an action may be a module.
 * The function gives those names for the files packed so far, and reads each file once.
 */
export function unforeseenNames(
  project: ProjectDescription | undefined,
  entries: ReadonlyMap<string, Entry>,
): () => string[] {
  if (project && !project.tasks.some(({ kind, notFollowed }) => kind === 'templated' || notFollowed)) return () => [];
  const names = new Set<string>();
  for (const { kind, action } of project?.tasks ?? []) {
    if (kind === 'templated') for (const [, name = ''] of action.matchAll(/["']([a-z][\w.]*)["']/g)) names.add(name);
  }
  const read = new Set<Entry>();
  return () => {
    for (const entry of entries.values()) {
      if (read.has(entry) || entry.kind !== 'file' || !/\.ya?ml$/.test(entry.path) || holdsNoTasks(entry.path))
        continue;
      read.add(entry);
      for (const [, name = ''] of entry.content.toString().matchAll(yamlKey)) names.add(name);
    }
    return [...names];
  };
}

/** Whether any task may need the owners, modes and times of the user's files. */
export const mayMirrorFiles = (tasks: readonly TaskDescription[], unforeseen: readonly string[]): boolean =>
  [...tasks.map(({ action }) => action), ...unforeseen].some((name) => earlyTraitsOf(usualName(name)).mirrorsFiles);

/** The modules that tasks may run, and those that these may hand over to. */
export async function moduleUses(
  project: ProjectDescription | undefined,
  unforeseen: readonly string[],
  program: ProgramOptions,
): Promise<ModuleUse[]> {
  const tasks = project?.tasks ?? [];
  const uses = tasks
    .filter(({ kind }) => kind === 'module')
    .map((task) => ({ name: task.action, search: task.search }));
  const anywhere: ModuleSearch = {
    folders: project?.folders ?? playbookFolders(program),
    collections: [...new Set(tasks.flatMap(({ search }) => search.collections))],
  };
  const names = new Set(['setup', ...frontEndOf(program).modules, ...unforeseen]);
  const all = [...uses, ...Array.from(names, (name) => ({ name, search: anywhere }))];
  async function withHelpers(use: ModuleUse): Promise<ModuleUse[]> {
    const { standsFor = [] } = await usualTraits(use.name);
    return [use, ...standsFor.map((name) => ({ ...use, name }))];
  }
  return (await Promise.all(all.map(withHelpers))).flat();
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
