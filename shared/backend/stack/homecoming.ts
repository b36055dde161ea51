// Files that a run wrote on a stack come home once, to the project that it was started from.

import { hostname } from 'node:os';
import type { ProgramOptions } from '../../engine/api.ts';
import type { FileWrite } from '../../run/api.ts';
import { packPart } from '../../run/storage/records.ts';
import type { RunStore } from '../../run/storage/run-store.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isWithin } from '../../utilities/files.ts';
import { bringHome } from './apply-write.ts';
import { isBroad, projectFolders, realPath, statLink } from './paths.ts';
import type { StackKey } from './stack-key.ts';

export interface Home {
  readonly machine: string;
  readonly cwd: string;
  readonly projects: readonly string[];
  /** When the project was packed. */
  readonly leftAt: number;
  readonly isDelivered: boolean;
}

const homeKey = ({ id }: RunStore) => ({ partition: id, sort: 'home' });

export const homeOf = (program: ProgramOptions): Home => ({
  machine: hostname(),
  cwd: realPath(program.cwd),
  projects: projectFolders(program),
  leftAt: Date.now(),
  isDelivered: false,
});

export const recordHome = (run: RunStore, home: Home): Promise<void> => run.put(homeKey(run), [packPart(home)]);

/** The record comes from the stack, so it opens only folders that the caller is in or above. */
function isAt({ machine, projects, cwd: startedIn }: Home, place: Pick<ProgramOptions, 'cwd' | 'env'>): boolean {
  const cwd = realPath(place.cwd);
  const isAbove = (project: string) => isWithin(cwd, project) && (cwd === startedIn || !isBroad(cwd, place));
  const isNear = (project: string) => (isWithin(project, cwd) || isAbove(project)) && !isBroad(project, place);
  return machine === hostname() && projects.length > 0 && projects.every(isNear);
}

/** For the command that started the run. */
export async function welcome(run: RunStore, home: Home, writes: readonly FileWrite[], stackKey: StackKey) {
  await bringHome(home.projects, writes, run.ports.blobs, stackKey);
  await recordHome(run, { ...home, isDelivered: true });
}

/** For any later command. Gives what the user must be told. */
export async function welcomeLater(
  run: RunStore,
  place: Pick<ProgramOptions, 'cwd' | 'env'> & { readonly stack: string },
  writes: readonly FileWrite[],
  stackKey: StackKey,
): Promise<string | undefined> {
  const home = await run.read<Home>(homeKey(run));
  if (home?.isDelivered) return undefined;
  if (!home) return 'The run wrote files on the controller. A trigger started it, so no project folder gets them.';
  const waiting = 'Files that the run wrote are waiting on the stack.';
  if (!isAt(home, place)) {
    const command = `drover watch ${run.id} --stack ${place.stack}`;
    return `${waiting} Get them with "${command}" in ${home.projects[0] ?? home.cwd} on ${home.machine}.`;
  }
  const isEdited = ({ path }: FileWrite) => {
    const status = statLink(path);
    return status?.isFile() === true && status.mtimeMs > home.leftAt;
  };
  const edited = new Set(writes.filter(isEdited).map(({ path }) => path));
  if (edited.size > 0)
    return `${waiting} They would replace what has changed here since: ${[...edited].join(', ')}. Move that away, and watch the run again.`;
  try {
    await welcome(run, home, writes, stackKey);
    return undefined;
  } catch (error) {
    // As when the caller may only read runs.
    if (error instanceof DroverError) return `${waiting} ${error.describe()}`;
    throw error;
  }
}
