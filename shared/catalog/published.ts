import { join } from 'node:path';
import { isFile, readSourceFile } from '../utilities/files.ts';

/** A module's name on the Forge, such as `puppetlabs-apt`. Its folder's name alone does not say whose code it holds. */
export function publishedName(moduleFolder: string): string | undefined {
  const path = join(moduleFolder, 'metadata.json');
  if (!isFile(path)) return undefined;
  const [, author, name] = /"name"\s*:\s*"(\w+)[-/](\w+)"/.exec(readSourceFile(path).toString()) ?? [];
  return name && `${author}-${name}`.toLowerCase();
}
