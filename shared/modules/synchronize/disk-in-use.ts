import type { ControllerDisk } from './controller-disk.ts';

let replacement: (() => ControllerDisk) | undefined;

/** A process on a stack serves one run at a time. `open` throws if the bundle was not packed for this. */
export function replaceControllerDisk(open?: () => ControllerDisk): void {
  replacement = open;
}

export const replacedDisk = (): ControllerDisk | undefined => replacement?.();
