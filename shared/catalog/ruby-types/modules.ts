import { dirname, join } from 'node:path';
import { isFile, listFolder } from '../../utilities/files.ts';
import { Suspension } from '../../utilities/suspend.ts';
import type { Environment } from '../environment.ts';
import type { TypeSchema } from './schema.ts';

/** The file in which a module defines this type. The name is in lower case. */
export function findRubyType(name: string, environment: Environment): string | undefined {
  if (!/^\w+$/.test(name)) return undefined;
  return environment.remember(`ruby type ${name}`, () =>
    environment.moduleFolders.map((folder) => join(folder, 'lib/puppet/type', `${name}.rb`)).find(isFile),
  );
}

/** The first use of a module's types throws a `Suspension`, so that the compilation starts again once they are known. */
export function schemaIn(file: string, environment: Environment): TypeSchema {
  const known = environment.remember('ruby schemas', () => new Map<string, TypeSchema>());
  const schema = known.get(file);
  if (schema) return schema;
  const folder = dirname(file);
  async function learn(): Promise<void> {
    const files = listFolder(folder).flatMap((name) => (name.endsWith('.rb') ? join(folder, name) : []));
    const schemas = await (await import('./outline.ts')).outlineTypes(files, environment);
    for (const [index, one] of schemas.entries()) known.set(files[index] ?? '', one);
  }
  throw new Suspension(environment.remember(`ruby schemas in ${folder}`, learn));
}
