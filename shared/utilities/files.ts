import { isUtf8 } from 'node:buffer';
import { accessSync, constants, readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { decodeText } from './bytes.ts';
import { DroverError, ParseError, undefinedOnFault } from './diagnostic.ts';
import { refuseLeftOut } from './left-out.ts';
import { limits } from './limits.ts';
import { positionFinder } from './lines.ts';

/** Runs a file operation. A refusal by the system becomes a message such as "Could not read PATH: permission denied". */
export function withFile<T>(verb: string, path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException;
    if (errno === undefined) throw error;
    throw new DroverError(`Could not ${verb} ${path}: ${getSystemErrorMap().get(errno)?.[1]}`);
  }
}

/** Follows links. Undefined if nothing is there. */
export function statIfPresent(path: string): Stats | undefined {
  refuseLeftOut(path);
  return withFile('read', path, () => {
    try {
      return statSync(path, { throwIfNoEntry: false });
    } catch (error) {
      if (['ENOTDIR', 'ENAMETOOLONG'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
      throw error;
    }
  });
}

/** Changes when the file is written or replaced. */
export const fileVersion = (stats: Stats | undefined): string =>
  `${stats?.ino} ${stats?.size} ${stats?.mtimeMs} ${stats?.ctimeMs}`;

export const isFile = (path: string): boolean => statIfPresent(path)?.isFile() ?? false;
export const isFolder = (path: string): boolean => statIfPresent(path)?.isDirectory() ?? false;

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export const listFolder = (path: string): string[] => withFile('list', path, () => readdirSync(path)).sort();

/** Everything in a folder, at any depth and in order. Nothing if it is no folder. */
export function pathsBelow(folder: string): string[] {
  if (!isFolder(folder)) return [];
  const names = withFile('list', folder, () => readdirSync(folder, { recursive: true, encoding: 'utf8' }));
  return names.sort().map((name) => `${folder}/${name}`);
}

/**
 * Hears of each file that a run's tasks or variables come from. Without bytes: whether it exists matters too.
 * A path that ends in a slash is a folder of variable files, in which a new name matters.
 * With `mayBeRewritten`, the run's own tasks may change it.
 */
export type LoadListener = (path: string, bytes?: Uint8Array, mayBeRewritten?: boolean) => void;

/** Reads a playbook, an inventory or another file that is parsed whole. */
export function readSourceFile(path: string): Buffer {
  if ((statIfPresent(path)?.size ?? 0) > limits.fileBytes) {
    throw new ParseError(`${path} is larger than the limit of ${limits.fileBytes / 2 ** 20} MiB`);
  }
  return withFile('read', path, () => readFileSync(path));
}

/** The text without a byte order mark. Anything but UTF-8 is refused at its first strange byte. */
export function sourceFileText(bytes: Uint8Array, file: string): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  const text = decodeText(bytes);
  const at = positionFinder(text, file)(text.search(/[\0\udc80-\udcff]/u));
  throw new ParseError('The file is not UTF-8 text', { at, remedy: 'Save it with the UTF-8 encoding.' });
}

/** A path as the user wrote it, made absolute. */
export function userPath(
  path: string,
  { cwd, env }: { cwd: string; env: { readonly HOME?: string | undefined } },
): string {
  const expanded = path.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir());
  return resolve(cwd, expanded);
}

function subfoldersOf(folder: string): string[] {
  const names = (isFolder(folder) && undefinedOnFault(() => listFolder(folder))) || [];
  return names.flatMap((name) => (name.startsWith('.') || !isFolder(`${folder}/${name}`) ? [] : `${folder}/${name}`));
}

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);

/** Where Ansible looks for the plugins of configured folders: two levels of subfolders, and then each folder itself. */
export const withSubfolders = (folders: readonly string[]): string[] =>
  folders.flatMap((folder) => {
    const children = subfoldersOf(folder);
    return [...children, ...children.flatMap(subfoldersOf), folder];
  });

/** The paths of the plugins in a folder, which need not exist. */
export function pythonPluginsIn(folder: string): string[] {
  const names = isFolder(folder) ? listFolder(folder) : [];
  return names.filter((name) => name.endsWith('.py') && name !== '__init__.py').map((name) => `${folder}/${name}`);
}
