import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../run/ports.ts';
import { bounded, sleep } from '../utilities/waiting.ts';

/** Two, as a store may put off a write until the end of the turn in which it was asked for. */
const twoTurns = (): Promise<void> => nextTurn().then(() => nextTurn());

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds, signal) => (milliseconds === 0 ? bounded(twoTurns(), { signal }) : sleep(milliseconds, signal)),
};
