import { duePause } from './watchdog.ts';

/**
 * Thrown by synchronous code that needs a value it must wait for. `settle` waits and runs the code again.
 * It is not an `Error`: a `catch` in code that templates reach must pass on whatever it does not know.
 */
export class Suspension {
  constructor(readonly until: Promise<unknown>) {}
}

/** Runs `compute` until it no longer suspends. It must be repeatable. */
export async function settle<T>(compute: () => T): Promise<T> {
  for (;;) {
    while (duePause()) await duePause();
    try {
      return compute();
    } catch (thrown) {
      if (!(thrown instanceof Suspension)) throw thrown;
      await thrown.until;
    }
  }
}
