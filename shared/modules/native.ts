import type { Module } from './api.ts';
import { commandModules } from './commands/index.ts';
import { fileModules } from './files/index.ts';
import { networkModules } from './network/index.ts';
import { packageModules } from './packages/index.ts';
import { systemModules } from './system/index.ts';
import { waitingModules } from './waiting/index.ts';

/** By full name. A module's code is loaded when it first runs. */
export const nativeModules: ReadonlyMap<string, () => Promise<Module>> = new Map(
  Object.entries({
    ...commandModules,
    ...fileModules,
    ...networkModules,
    ...packageModules,
    ...systemModules,
    ...waitingModules,
  }),
);
