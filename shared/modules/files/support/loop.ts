import { inspect, mergeInquiries, type Snapshot } from '../../../host/files/inspect.ts';
import { sequelFor } from '../../../host/plan.ts';
import type { PlainObject } from '../../../values/plain.ts';
import type { ModuleContext } from '../../api.ts';
import { Batch } from './batch.ts';
import { asResult, type FileTask, settle } from './task.ts';

const mostTasksPerRead = 64;

/** What came of one reading. */
interface Progress {
  readonly results: PlainObject[];
  /** How many tasks the next reading should serve. */
  readonly reach: number;
  /** The next task's reading, if a change brought it back. */
  readonly brought?: Snapshot | undefined;
}

const furtherThan = (count: number) => Math.min(count * 4, mostTasksPerRead);

/** Settles tasks for as long as the snapshot holds. `upcoming` is the task after the last. */
async function runOnSnapshot(
  tasks: readonly FileTask[],
  upcoming: FileTask | undefined,
  snapshot: Snapshot,
  context: ModuleContext,
): Promise<Progress> {
  const results: PlainObject[] = [];
  for (const [index, task] of tasks.entries()) {
    let plan: ReturnType<FileTask['decide']> | undefined;
    const decide = () => {
      plan ??= task.decide(snapshot);
      return plan;
    };
    const batch = context.checkMode ? undefined : await Batch.startingWith(task, decide, snapshot);
    if (batch) {
      for (const later of tasks.slice(index + 1)) if (!(await batch.admit(later))) break;
      const batched = await batch.carryOut(context);
      return { results: [...results, ...batched], reach: furtherThan(batched.length) };
    }
    let brought: Snapshot | undefined;
    const accept = (after: Snapshot) => {
      brought = after;
    };
    const sequel = sequelFor((tasks[index + 1] ?? upcoming)?.inquiry, accept);
    const result = await settle({ decide }, snapshot, context, sequel).catch(asResult);
    results.push(result);
    if (!context.checkMode && (result.changed || result.failed)) return { results, reach: 1, brought };
  }
  return { results, reach: furtherThan(tasks.length) };
}

/**
 * Reads for many tasks at once, and trusts that reading only until the host is changed: by a `Batch` of tasks, or by
 * one that cannot be in a batch. So the tasks may depend on each other in any way, and a loop that has nothing to do
 * costs one round trip.
 */
export async function runFileTasks(tasks: readonly FileTask[], context: ModuleContext): Promise<PlainObject[]> {
  const results: PlainObject[] = [];
  let progress: Progress = { results: [], reach: mostTasksPerRead };
  while (results.length < tasks.length) {
    const end = results.length + progress.reach;
    const next = tasks.slice(results.length, end);
    const reading = progress.brought ?? inspect(context.target, mergeInquiries(next.map(({ inquiry }) => inquiry)));
    progress = await Promise.resolve(reading).then(
      (snapshot) => runOnSnapshot(next, tasks[end], snapshot, context),
      (error: unknown) => {
        const failure = asResult(error);
        // Only a reading for one task tells whose failure it is.
        return { results: next.length === 1 ? [failure] : [], reach: 1 };
      },
    );
    results.push(...progress.results);
  }
  return results;
}
