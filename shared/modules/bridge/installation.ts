import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../../config/option.ts';
import { ansiblePrograms } from '../../python/interpreter.ts';

/** Names a folder laid out as `bridgeSources` says. It is used in place of an installation. */
export const sourcesVariable = 'DROVER_ANSIBLE_ROOT';

// Unlike those of utilities/files.ts, these pass over a place on a search path that may not be read.
export const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
export const listFolder = (path: string): string[] => (isFolder(path) ? readdirSync(path).sort() : []);

const minorVersion = (folder: string): number => Number(/^python3\.(\d+)/.exec(folder)?.[1] ?? 0);

function packageFolders(program: string): string[] {
  const prefix = dirname(dirname(program));
  const versioned = ['lib', 'lib64'].flatMap((lib) =>
    listFolder(join(prefix, lib))
      .filter((name) => name.startsWith('python'))
      .sort((a, b) => minorVersion(b) - minorVersion(a))
      .map((name) => join(prefix, lib, name)),
  );
  const sites = versioned.flatMap((folder) => [join(folder, 'site-packages'), join(folder, 'dist-packages')]);
  return [...sites, join(prefix, 'lib')];
}

/** The folder that holds the `ansible` package of the first `ansible-playbook` on the PATH. */
export function findInstallation(env: Environment, cwd: string): string | undefined {
  for (const { program, python } of ansiblePrograms(env, cwd)) {
    const found = [realpathSync(program), ...(python ? [python] : [])]
      .flatMap(packageFolders)
      .find((site) => isFile(join(site, 'ansible/module_utils/basic.py')));
    if (found) return realpathSync(found);
  }
  return undefined;
}
