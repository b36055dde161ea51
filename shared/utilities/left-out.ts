// On a stack, some of the user's files stayed at home. Whoever looks for one must fail, and not take it for absent.
import { DroverError } from './diagnostic.ts';

export class LeftOutError extends DroverError {}

/** Each gives the reason and the remedy, if it applies to the path. */
interface Gaps {
  whyMissing(path: string): string | undefined;
  whyUnknown(path: string): string | undefined;
}

let gaps: Gaps | undefined;

/** A process on a stack serves one run at a time. */
export function setLeftOutFiles(given?: Gaps): void {
  gaps = given;
}

export function refuseLeftOut(path: string): void {
  const message = gaps?.whyMissing(path);
  if (message) throw new LeftOutError(message);
}

/** For a path that a task asked for and did not find, though it may well exist on the user's machine. */
export function refuseUnknown(path: string): undefined {
  const message = gaps?.whyUnknown(path);
  if (message) throw new LeftOutError(message);
}
