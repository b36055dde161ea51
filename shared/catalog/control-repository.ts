import { join, resolve } from 'node:path';
import { isFile, isFolder, listFolder, readSourceFile, sourceFileText } from '../utilities/files.ts';
import { globFiles, hasGlob } from '../utilities/glob.ts';

// The files at an environment's root that say where its code is: environment.conf and the Puppetfile.

function textOf(root: string, name: string): string {
  const path = join(root, name);
  return isFile(path) ? sourceFileText(readSourceFile(path), path) : '';
}

function setting(root: string, name: 'manifest' | 'modulepath'): string | undefined {
  const line = new RegExp(`^[ \\t]*${name}[ \\t]*=(.*)`, 'm').exec(textOf(root, 'environment.conf'))?.[1];
  return line?.trim().replace(/^(["'])(.*)\1$/, '$2');
}

/** The main manifest, if this folder is an environment's root. */
export function mainManifestOf(folder: string): string | undefined {
  if (!['environment.conf', 'Puppetfile'].some((name) => isFile(join(folder, name)))) return undefined;
  const written = setting(folder, 'manifest');
  return written || isFolder(join(folder, 'manifests')) ? resolve(folder, written || 'manifests') : undefined;
}

/** Entries such as `$basemodulepath` name folders of a Puppet server, and are left out. */
export function configuredModulepath(root: string): string[] {
  const entries = (setting(root, 'modulepath') ?? 'modules')
    .split(':')
    .filter((entry) => entry && !entry.startsWith('$'));
  return entries
    .map((entry) => resolve(root, entry))
    .flatMap((path) => (hasGlob(path) ? globFiles(path).sort() : path));
}

/** The Puppetfile's modules that no folder holds. A git submodule that was never fetched leaves an empty one. */
function missingModules(root: string, folderOf: (name: string) => string | undefined): string[] {
  const entries = textOf(root, 'Puppetfile')
    .split(/^[ \t]*mod[ \t(]+(?=["'])/m)
    .slice(1);
  return entries.flatMap((entry) => {
    const name = /^["'](?:[^"']*[-/])?(\w+)["']/.exec(entry)?.[1];
    // With install_path it may be data, such as Hiera's.
    if (!name || /^[^#\n]*install_path/m.test(entry)) return [];
    const folder = folderOf(name);
    return folder && listFolder(folder).length > 0 ? [] : name;
  });
}

/** Undefined if no module is missing. */
export function installationAdvice(root: string, folderOf: (name: string) => string | undefined): string | undefined {
  const missing = missingModules(root, folderOf);
  if (missing.length === 0) return undefined;
  const names =
    missing.length > 8 ? `${missing.slice(0, 8).join(', ')} and ${missing.length - 8} more` : missing.join(', ');
  return `The Puppetfile names modules that are not installed: ${names}. Run "r10k puppetfile install" in ${root}.`;
}
