// On a stack, some of the user's files stayed at home. Whoever looks for one must fail, and not take it for absent.
import { DroverError } from './diagnostic.ts';

export class LeftOutError extends DroverError {}

let explain: ((path: string) => string | undefined) | undefined;

/** Takes what says why a path is missing, if it was left out. A process on a stack serves one run at a time. */
export function setLeftOutFiles(explainer?: typeof explain): void {
  explain = explainer;
}

export function refuseLeftOut(path: string): void {
  const message = explain?.(path);
  if (message) throw new LeftOutError(message);
}
