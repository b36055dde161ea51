import { describeError, Interruption } from '../utilities/diagnostic.ts';

/** Time is up, or the user pressed Ctrl-C. A successor goes on from here. */
export class HandOver extends Interruption {}

/** A failure of our own storage must stop the executor, and never pass for a failure of the user's task. */
export async function interruptOnFailure<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof Interruption ? error : new Interruption(describeError(error), { cause: error });
  }
}
