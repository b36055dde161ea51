import { DroverError } from '../../../utilities/diagnostic.ts';
import type { Module, ModuleContext } from '../../api.ts';
import type { ArgumentsOf, Options } from '../../arguments.ts';
import { type Declaration, defineAction } from '../../define.ts';
import { runFileTasks } from './loop.ts';
import { type FileTask, runFileTask } from './task.ts';

export interface FileModuleDefinition<O extends Options> extends Declaration<O> {
  /** Changes nothing, on the host or here. */
  prepare(args: ArgumentsOf<O>, context: ModuleContext): FileTask | Promise<FileTask>;
  /** False if `prepare` reads files on the host, which an earlier item of a loop may change. */
  readonly batches?: boolean;
}

export function defineFileModule<const O extends Options>(definition: FileModuleDefinition<O>): Module {
  async function runLoop(items: ArgumentsOf<O>[], context: ModuleContext) {
    // Items on the controller may write the very files that later items read here.
    if (context.target.isLocal) return undefined;
    const tasks: FileTask[] = [];
    try {
      for (const [index, args] of items.entries()) {
        const renderFile = context.rendererOfItem?.(index) ?? context.renderFile;
        tasks.push(await definition.prepare(args, { ...context, renderFile }));
      }
    } catch (error) {
      if (error instanceof DroverError) return undefined;
      throw error;
    }
    return runFileTasks(tasks, context);
  }

  return defineAction<O>({
    ...definition,
    supportsCheckMode: true,
    run: async (args, context) => runFileTask(await definition.prepare(args, context), context),
    ...(definition.batches !== false && { runLoop }),
  });
}
