import type { Readable, Writable } from 'node:stream';
import { UnreachableError } from './api.ts';

/** One process on a host. */
export interface Channel {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Settles after the last output. `exited` is false if the connection ended before the process did. */
  readonly ended: Promise<{ readonly exited: boolean }>;
  /** Lets go of the process without signalling it. */
  abandon(): void;
}

/** One login on one host. */
export interface Connection {
  readonly maxChannels: number;
  readonly isOpen: boolean;
  /** There is no login shell. */
  readonly isLocal?: boolean;
  /** Each channel looks its account up anew, where sshd does so once for the connection. */
  readonly readsAccounts?: boolean;
  /** Runs a command line in the login shell. Undefined if the host grants no further channel. */
  open(command: string): Promise<Channel | undefined>;
  close(): void;
}

/** The host did not answer, but may do so later. A refused login or host key is a plain `UnreachableError`. */
export class NoAnswerError extends UnreachableError {}

/** The host itself, not a jump host, took none of the keys and passwords. */
export class LoginRefusedError extends UnreachableError {}
