import { userInfo } from 'node:os';
import { descriptorShare } from '../utilities/descriptors.ts';
import type { TransportOptions } from './api.ts';
import type { Connection } from './connection.ts';
import { openProcess } from './process.ts';

export const localConnection = ({ env, localFolder }: TransportOptions): Connection => ({
  // Each shell holds three descriptors.
  maxChannels: descriptorShare(16, 64),
  isOpen: true,
  isLocal: true,
  open: (command) => openProcess(['/bin/sh', '-c', `exec ${command}`], { env, cwd: localFolder }),
  close() {},
});

/** Undefined under a user id that has no name, as in some containers. */
export function localUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
