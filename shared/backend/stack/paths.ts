import { existsSync, lstatSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { ProgramOptions } from '../../engine/api.ts';
import { variableFolders } from '../../engine/front-end.ts';
import { frontEndOf } from '../../run/front-ends.ts';
import { isWithin } from '../../utilities/files.ts';

/** Does not follow a link. Undefined if the path leads nowhere, as when a file has replaced a folder on the way. */
export function statLink(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Resolves the links in as much of the path as exists. */
export const realPath = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));

const variableFolder = `(${variableFolders.join('|')})`;
const variableFile = new RegExp(`/${variableFolder}/`);
// A role may have the name of such a folder.
const dataFile = new RegExp(`/(meta|defaults|vars|${variableFolder})/(?!tasks/|handlers/)([^/]+/)?[^/]+$`);

/** Whether it may hold the variables of a host or group. */
export const isVariableFile = (path: string): boolean => variableFile.test(path);

/** Whether it surely holds variables, also those of a role, or a role's metadata. */
export const holdsNoTasks = (path: string): boolean => dataFile.test(path);

/** Whether a folder holds far more than any project: a home, or one such as `/`, `/etc` or `/tmp`. */
export const isBroad = (folder: string, { env }: Pick<ProgramOptions, 'env'>): boolean =>
  dirname(folder) === '/' || folder === '/var/tmp' || isWithin(folder, realPath(env.HOME || '/'));

/** The playbooks' folders, and the current one if it belongs to them. None lies in another, and none is a link. */
export function projectFolders(program: ProgramOptions): string[] {
  const { settings } = program;
  const cwd = realPath(program.cwd);
  const folders = frontEndOf(program).writableFolders.map(realPath);
  const holdsSettings = settings.configFile !== undefined && realPath(dirname(settings.configFile)) === cwd;
  if (!isBroad(cwd, program) && (holdsSettings || folders.some((folder) => isWithin(cwd, folder)))) folders.push(cwd);
  const distinct = [...new Set(folders)].sort();
  return distinct.filter((folder) => !distinct.some((other) => other !== folder && isWithin(other, folder)));
}
