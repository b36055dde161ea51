import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describeError } from '../utilities/diagnostic.ts';
import { UnreachableError } from './api.ts';
import type { Channel } from './connection.ts';

export interface ProcessOptions {
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string | undefined;
  /** The exit status by which the program says that it has lost the host. */
  readonly lostStatus?: number;
}

export interface ProcessChannel extends Channel {
  kill(): void;
}

/** A program of the controller as a channel. */
export async function openProcess(words: readonly string[], options: ProcessOptions): Promise<ProcessChannel> {
  const [program = '', ...operands] = words;
  const { env, cwd, lostStatus } = options;
  // A session of its own keeps Ctrl-C from a running command, and sudo, su and ssh from the terminal.
  const child = spawn(program, operands, { env, cwd, detached: true });
  await once(child, 'spawn').catch((error: unknown) => {
    throw new UnreachableError(`Cannot start ${program}${cwd ? ` in ${cwd}` : ''}: ${describeError(error)}`);
  });
  const { stdin, stdout, stderr } = child;
  return {
    stdin,
    stdout,
    stderr,
    ended: new Promise((resolve) => child.on('close', (status) => resolve({ exited: status !== lostStatus }))),
    abandon() {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      child.unref();
    },
    kill: () => child.kill(),
  };
}

const longestComplaint = 1000;
const readyWord = 'drover-ready';

/** For the host's shell. It prints what `complaintOf` waits for. */
export const readyCommand = `echo ${readyWord}`;

/** Undefined once the channel has printed the ready word. Otherwise it is ended, and this is its last output. */
export function complaintOf(channel: ProcessChannel, seconds: number): Promise<string | undefined> {
  let said = '';
  return new Promise((resolve) => {
    const timer = setTimeout(() => giveUp(`${said} (timed out)`), seconds * 1000);
    function giveUp(complaint: string): void {
      clearTimeout(timer);
      channel.kill();
      channel.abandon();
      resolve(complaint.trim().replace(/\s*\n/g, ' ') || 'it printed nothing');
    }
    function hear(chunk: Buffer): void {
      said += chunk.toString();
      if (said.includes(`${readyWord}\n`)) {
        clearTimeout(timer);
        resolve(undefined);
      }
      said = said.slice(-longestComplaint);
    }
    channel.stdin.on('error', () => {});
    for (const stream of [channel.stdout, channel.stderr]) stream.on('data', hear);
    channel.ended.then(() => giveUp(said));
  });
}
