import { toDict } from '../../values/plain.ts';
import { keywordsOf } from '../execute/context.ts';
import { findDestination } from '../execute/module-call.ts';
import { ignoresCondition, metaActionOf } from '../load/meta-task.ts';
import type { ActionCall, ControllerAction } from './action.ts';

async function resetConnection({ context, scope, prepared }: ActionCall): Promise<void> {
  const connection = await context.evaluate(scope, (evaluation) => keywordsOf(context.task, evaluation).connection());
  const { options } = await findDestination(context, scope, prepared, { connection, environment: new Map() });
  await context.run.session.target(options).reconnect({ removesJournals: true });
}

/** The run carries out every other action. */
export const meta: ControllerAction = {
  ignoresAccess: true,
  async run(call) {
    const { task } = call.context;
    const action = metaActionOf(task);
    if (ignoresCondition(task) && task.lineage.when.length > 0) {
      call.context.run.surroundings.warn(`${action} task does not support when conditional`);
    }
    if (action === 'reset_connection') await resetConnection(call);
    return { result: toDict({ msg: action }) };
  },
};
