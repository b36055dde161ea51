import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../run/ports.ts';

export const systemClock: Clock = {
  now: () => Date.now(),
  async sleep(milliseconds, signal) {
    try {
      // A store may put off a write until the end of the turn in which it was asked for.
      if (milliseconds === 0) await nextTurn().then(() => nextTurn(undefined, { signal }));
      else await delay(milliseconds, undefined, { signal });
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    }
  },
};
