import { readSinceBase } from '../storage/log.ts';
import type { Shift } from './shift.ts';

/** Each round reads the log of every slice, so a run of many slices has fewer rounds. */
const pauseMillisecondsPerSlice = 100;

/**
 * Files on the controller reach other executors when a step is over. That is too late for a plugin that waits for a
 * file which it writes for another host. For it, this gives a function that trades the step's writes so far.
 */
export function earlyWriteSharer({ world, ledger, slice, signal }: Shift): () => Promise<void> {
  const { run, key, workspace, platform } = world.open;
  const entriesSeen = new Map<number, number>();

  async function takeFrom(other: number, step: number): Promise<void> {
    for (const entry of await readSinceBase(run, other, entriesSeen.get(other))) {
      if (entry.head.step > step) return;
      const writes = entry.head.step === step ? (await entry.checkpoint(key)).writes : [];
      await workspace.earlyWrites?.show(writes, () => !signal.aborted && ledger.openStep === step);
      entriesSeen.set(other, entry.number + 1);
    }
  }

  return async () => {
    const step = ledger.openStep;
    if (step === undefined || world.sliceCount < 2) return;
    await ledger.saveWrites();
    for (let other = 0; other < world.sliceCount; other += 1) if (other !== slice) await takeFrom(other, step);
    await platform.clock.sleep(world.sliceCount * pauseMillisecondsPerSlice, signal);
  };
}
