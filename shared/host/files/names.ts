import { inLoads } from '../../utilities/groups.ts';
/** Paths on a host. Unlike `node:path`, these never resolve `..` or drop a slash, as links would change the meaning. */

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export function folderOf(path: string): string {
  const head = path.slice(0, path.lastIndexOf('/') + 1);
  return withoutTrailingSlash(head) || '.';
}

export function withoutTrailingSlash(path: string): string {
  let end = path.length;
  while (end > 1 && path[end - 1] === '/') end -= 1;
  return path.slice(0, end);
}

export function joinPath(folder: string, name: string): string {
  if (name.startsWith('/') || folder === '') return name;
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

/** The path and the folders above it, outermost first. */
export function lineage(path: string): string[] {
  const paths = [withoutTrailingSlash(path)];
  for (let above = folderOf(withoutTrailingSlash(path)); above !== paths[0]; above = folderOf(above)) {
    paths.unshift(above);
  }
  return paths;
}

/** Spells a path so that no program takes it for an option, or for standard input. */
export const operand = (path: string): string => (path === '' || /^\.?\//.test(path) ? path : `./${path}`);

const longestCommandLine = 30_000;

/** Splits paths into lists that each fit on one command line. */
export const inBatches = (paths: readonly string[]): string[][] =>
  inLoads(paths, (path) => path.length + 32, longestCommandLine);
