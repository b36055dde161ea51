import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { userInfo } from 'node:os';
import { descriptorShare } from '../utilities/descriptors.ts';
import { describeError } from '../utilities/diagnostic.ts';
import { type TransportOptions, UnreachableError } from './api.ts';
import type { Channel, Connection } from './connection.ts';

async function openChannel(command: string, { env, localFolder }: TransportOptions): Promise<Channel> {
  // A session of its own keeps Ctrl-C from a running command, and sudo and su from the terminal.
  const child = spawn('/bin/sh', ['-c', `exec ${command}`], { env, cwd: localFolder, detached: true });
  await once(child, 'spawn').catch((error: unknown) => {
    throw new UnreachableError(`Cannot start /bin/sh in ${localFolder ?? process.cwd()}: ${describeError(error)}`);
  });
  const { stdin, stdout, stderr } = child;
  return {
    stdin,
    stdout,
    stderr,
    ended: new Promise((resolve) => child.on('close', () => resolve({ exited: true }))),
    abandon() {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      child.unref();
    },
  };
}

export function localConnection(options: TransportOptions): Connection {
  // Each shell holds three descriptors.
  const maxChannels = descriptorShare(16, 64);
  return { maxChannels, isOpen: true, isLocal: true, open: (command) => openChannel(command, options), close() {} };
}

/** Undefined under a user id that has no name, as in some containers. */
export function localUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
