import { type Stats, statSync } from 'node:fs';
import { ModuleFailure } from '../../../host/failure.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import { type Dict, parseBoolean, type Value } from '../../../values/value.ts';
import type { PlanContext } from '../../api.ts';

/** The trait `sends` of a module that takes `src` and `remote_src`. A template in `remote_src` may come to true. */
export const sourceUnlessRemote = (args: Dict): Value | undefined =>
  parseBoolean(args.get('remote_src') || false) === false ? args.get('src') : undefined;

/** Looks for a `src` on the controller, in `files` or `templates`. */
export function findSource(context: PlanContext, folder: string, name: string): { path: string; status: Stats } {
  try {
    const path = context.files.find(folder, name);
    return { path, status: statSync(path) };
  } catch (error) {
    if (error instanceof DroverError) {
      const hint = '\nIf you are using a module and expect the file to exist on the remote, see the remote_src option';
      throw new ModuleFailure(error.describe() + hint);
    }
    if (error instanceof Error && 'code' in error) throw new ModuleFailure(`Could not find or access '${name}'`);
    throw error;
  }
}
