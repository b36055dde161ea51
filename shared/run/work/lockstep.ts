import type { TaskOutcome } from '../../engine/api.ts';
import { forEachLimited } from '../../utilities/concurrency.ts';
import type { Decision, TaskWork } from '../decision.ts';
import { playTreeOf } from '../planning.ts';
import { failedOutcome, runHostTask } from './host-task.ts';
import type { Occurrence } from './occurrence.ts';
import type { Shift } from './shift.ts';

/** After this many crashes without progress, hosts go one by one, so that the one to blame can be failed. */
const crashesBeforeIsolation = 4;
const triesInIsolation = 4;

/** Runs the decision's task on those of the slice's hosts that have no result yet. */
export async function runInLockstep(
  shift: Shift,
  decision: Decision,
  work: TaskWork,
  hosts: readonly number[],
  recovering: boolean,
): Promise<void> {
  const { world, ledger, lease } = shift;
  const { play, tree } = playTreeOf(world, decision.course);
  const { info, plan, frames } = work;
  const view = world.view(play, tree);
  const watch = await shift.lookahead?.watching({ tree, view }, frames);
  const occurrence: Occurrence = { info, plan, frames, tree, view, turn: decision.turn, order: 0, recovering, watch };
  const runOn = async (host: number, given?: TaskOutcome): Promise<void> => {
    const { report, effects, abort, commit, tidy } = await runHostTask(shift, occurrence, host, given);
    commit({ report, effects, abort });
    await tidy();
  };
  const waiting = hosts.filter((host) => !ledger.progress.has(host));
  if (lease.state.crashes < crashesBeforeIsolation && !ledger.notes.has('isolated')) {
    return forEachLimited(waiting, work.quota || waiting.length, (host) => runOn(host));
  }
  ledger.note('isolated', true);
  for (const host of waiting) {
    const tries = (ledger.notes.get(`tries/${host}`) as number | undefined) ?? 0;
    const cause =
      'Outcome unknown: the executor crashed each time it ran this task on this host. It may need more memory.';
    // A hand-over is not the host's fault.
    const counts = lease.state.crashes > 0 || tries === 0;
    ledger.note(`tries/${host}`, tries + (counts ? 1 : 0), host);
    await ledger.flush(host);
    await runOn(host, tries >= triesInIsolation ? failedOutcome(cause) : undefined);
  }
}
