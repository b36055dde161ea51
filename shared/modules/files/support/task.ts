import { failureFields, ModuleFailure } from '../../../host/failure.ts';
import { type Inquiry, inspect, type Snapshot } from '../../../host/files/inspect.ts';
import { carryOut, describePath, type Plan, type Sequel } from '../../../host/plan.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import type { PlainObject } from '../../../values/plain.ts';
import type { ModuleContext } from '../../api.ts';

/** One use of a file module: what it must know, and what it then does. */
export interface FileTask {
  readonly inquiry: Inquiry;
  decide(snapshot: Snapshot): Plan | Promise<Plan>;
  /** It needs no more than a `Forecast` can tell: no times, labels or attributes, and no reading of its own. */
  readonly isForeseeable?: boolean;
}

/** Decides and carries out. As in Ansible, a failure that names a path describes it. */
export async function settle(
  { decide }: Pick<FileTask, 'decide'>,
  snapshot: Snapshot,
  context: ModuleContext,
  sequel?: Sequel,
): Promise<PlainObject> {
  try {
    return await carryOut(await decide(snapshot), snapshot, context, sequel);
  } catch (error) {
    if (!(error instanceof ModuleFailure)) throw error;
    const named = error.fields.path ?? error.fields.dest;
    const description = typeof named === 'string' ? describePath(snapshot.at(named)) : {};
    throw new ModuleFailure(error.message, { ...error.fields, ...description });
  }
}

export async function runFileTask(task: FileTask, context: ModuleContext): Promise<PlainObject> {
  return settle(task, await inspect(context.target, task.inquiry), context);
}

/** A loop's item fails alone, also for bad input such as a NUL in its path. A lost host is every item's trouble. */
export function asResult(error: unknown): PlainObject {
  if (error instanceof ModuleFailure) return failureFields(error);
  if (error instanceof DroverError && error.constructor === DroverError) return { failed: true, msg: error.describe() };
  throw error;
}
