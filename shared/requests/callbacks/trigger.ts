import { lazySecrets } from '../../backend/lazy-secrets.ts';
import type { Program, ProgramOptions } from '../../engine/api.ts';
import { frontEndOf } from '../../run/front-ends.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isFile } from '../../utilities/files.ts';
import { chooseCallbacks } from './choice.ts';
import { refuseInTrigger } from './reach.ts';

/** Undefined if the project has no preview, or has a fault, which the trigger's own loading reports. */
async function tryLoading(options: ProgramOptions): Promise<Program | undefined> {
  try {
    return (await frontEndOf(options).preview?.({ cloud: lazySecrets(), warn() {} }))?.program;
  } catch (error) {
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}

function fileInCollection(program: Program | undefined, name: string): string[] {
  const [, collection, plugin] = /^(\w+\.\w+)\.(\w+)$/.exec(name) ?? [];
  const folder = collection && program?.findCollection?.(collection);
  return folder ? [`${folder}/plugins/callback/${plugin}.py`].filter(isFile) : [];
}

/** Refuses the callback plugins without which the playbook would do something else, and names the others. */
export async function checkTriggerCallbacks(options: ProgramOptions, warn: (message: string) => void): Promise<void> {
  const program = await tryLoading(options);
  const { files = [], enabled = [] } = chooseCallbacks(options, program, undefined).plugins ?? {};
  refuseInTrigger([...files, ...enabled.flatMap((name) => fileInCollection(program, name))]);
  for (const plugin of [...files, ...enabled.filter((name) => !files.some((file) => file.endsWith(`/${name}.py`)))])
    warn(`The callback plugin ${plugin} is not called when the trigger fires, since nobody watches that run.`);
}
