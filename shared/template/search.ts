import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { refuseLeftOut } from '../utilities/left-out.ts';

const inPlace = { home: homedir, places: (absolutePath: string) => [absolutePath] };
let controller = inPlace;

/** On a stack, the user's files are a copy in another place. A process there serves one run at a time. */
export function relocateControllerFiles(copy = inPlace): void {
  controller = copy;
}

export const expandHome = (path: string): string => path.replace(/^~(?=\/|$)/, () => controller.home());

/** Every place where `name` is looked for, in order. `folder` is `files`, `templates` or `vars`. */
export function searchCandidates(searchPath: readonly string[], folder: string, name: string): string[] {
  const expanded = expandHome(name);
  if (isAbsolute(expanded)) return controller.places(resolve(expanded));
  const namesFolder = name.split('/')[0] === folder;
  const candidates = searchPath.flatMap((base) =>
    namesFolder ? [join(base, name)] : [join(base, folder, name), join(base, name)],
  );
  return [...new Set(candidates.map((candidate) => resolve(candidate)))];
}

export const findInSearchPath = (searchPath: readonly string[], folder: string, name: string): string | undefined =>
  searchCandidates(searchPath, folder, name).find((candidate) => {
    refuseLeftOut(candidate);
    return existsSync(candidate);
  });
