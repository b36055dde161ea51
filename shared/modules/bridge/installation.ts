import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';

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
export function findInstallation(env: Readonly<Record<string, string | undefined>>, cwd: string): string | undefined {
  for (const folder of (env.PATH ?? '').split(delimiter)) {
    const program = resolve(cwd, folder, 'ansible-playbook');
    if (!isFile(program)) continue;
    const interpreter = /^#!\s*(\/\S+python\S*)/.exec(readFileSync(program, 'latin1'))?.[1];
    const found = [realpathSync(program), ...(interpreter ? [interpreter] : [])]
      .flatMap(packageFolders)
      .find((site) => isFile(join(site, 'ansible/module_utils/basic.py')));
    if (found) return realpathSync(found);
  }
  return undefined;
}
