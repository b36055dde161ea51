import ssh2, {
  type AnyAuthMethod,
  type AuthHandlerMiddleware,
  type ClientChannel,
  type ConnectConfig,
  type ExecOptions,
} from 'ssh2';
import { bounded } from '../../utilities/waiting.ts';
import { type TransportOptions, UnreachableError } from '../api.ts';
import { type Channel, type Connection, LoginRefusedError, NoAnswerError } from '../connection.ts';
import { ConnectionLost } from '../journal/link.ts';
import { describeHop, gatherWrites, noAnswer, type Wire } from './dial.ts';
import { describeKey, type HostKeys } from './host-keys.ts';
import type { Identities } from './identities.ts';
import { BeyondClientError } from './options.ts';
import { adaptProtocol } from './protocol.ts';
import type { Hop } from './route.ts';

/** The server took the connection and closed it before any login was tried. It does so when it is busy. */
export class DroppedError extends NoAnswerError {}

/** OpenSSH's LoginGraceTime. */
export const loginSeconds = 120;
/** OpenSSH's MaxSessions is 10, and counts channels that are closing. */
export const maxSessions = 8;

const socketErrors: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'Connection refused',
  ENOTFOUND: 'Could not resolve hostname',
  EAI_AGAIN: 'Could not resolve hostname',
  EHOSTUNREACH: 'No route to host',
  ENETUNREACH: 'Network is unreachable',
  ETIMEDOUT: 'Connection timed out',
};

interface SshError extends Error {
  readonly level?: string;
  readonly code?: string | number;
}

export interface LoginServices {
  readonly hostKeys: HostKeys;
  readonly identities: Identities;
  readonly trace: TransportOptions['trace'];
}

/** One SSH connection, to a host or a jump host. */
export class SshClient implements Connection {
  readonly maxChannels = maxSessions;
  isOpen = true;
  private readonly client = new ssh2.Client();
  /** Channels, tunnels and requests for them, which must all end with the connection. */
  private readonly dependents = new Set<() => void>();
  private isSuspect = false;

  constructor(
    private readonly hop: Hop,
    private readonly wire: Wire,
  ) {}

  /** Closes the connection if it fails. */
  async logIn(algorithms: ConnectConfig['algorithms'], { hostKeys, identities, trace }: LoginServices): Promise<void> {
    const { hop, client, wire } = this;
    const notes: string[] = [];
    const attempts = identities.attempts(hop, () => !this.isSuspect, notes);
    let hasTriedLogin = false;
    let toldNotes = 0;
    let silence: NodeJS.Timeout | undefined;
    const ready = new Promise<void>((resolve, reject) => {
      const authHandler: AuthHandlerMiddleware = (allowed, _partial, next) => {
        hasTriedLogin = true;
        nextAllowed(attempts, allowed).then((attempt) => {
          if (attempt)
            trace?.(
              hop.host,
              `LOGIN as ${hop.user} by ${attempt.type}: ${notes.slice(toldNotes).join('; ') || 'trying'}`,
            );
          toldNotes = notes.length;
          if (!attempt) reject(loginRefused(hop, notes));
          else if (this.isOpen) next(attempt);
        }, reject);
      };
      // ssh2 lets a host in unless the callback, or a literal false, says otherwise.
      const hostVerifier = (key: Buffer, answer: (isValid: boolean) => void): void => {
        hostKeys
          .verify(hop, key)
          .then((verdict) => {
            this.isSuspect = verdict === 'suspect';
            trace?.(hop.host, `HOST KEY ${describeKey(key).shown} is accepted (StrictHostKeyChecking=${hop.checking})`);
            if (this.isOpen) answer(true);
          })
          .catch(reject);
      };
      const end = (error?: SshError) => {
        // An agent that fails only moves the login on to its next method.
        if (error?.level === 'agent') return void notes.push(error.message);
        reject(explainEnd(hop, wire, error, hasTriedLogin ? notes : undefined));
        this.close();
      };
      client.on('ready', resolve).on('error', end).on('close', end).on('end', end);
      wire.stream.on('close', () => end());
      silence = setTimeout(() => reject(noAnswer(hop, 'Connection timed out')), hop.timeoutSeconds * 1000);
      gatherWrites(wire.stream);
      client.connect({
        sock: wire.stream,
        username: hop.user,
        algorithms,
        hostVerifier,
        authHandler,
        agent: hop.agent,
        readyTimeout: 0,
        keepaliveInterval: hop.keepaliveSeconds * 1000,
        keepaliveCountMax: hop.keepaliveCount,
      });
      adaptProtocol(client, hop);
      wire.stream.once('data', () => clearTimeout(silence));
    });
    try {
      await bounded(ready, {
        limit: { milliseconds: loginSeconds * 1000, error: () => noAnswer(hop, 'The login timed out') },
      });
      trace?.(hop.host, `LOGGED IN as ${hop.user}`);
    } catch (error) {
      this.close();
      throw error;
    } finally {
      clearTimeout(silence);
    }
  }

  async open(command: string): Promise<Channel | undefined> {
    const agentForward = this.hop.forwardAgent && this.hop.agent !== undefined && !this.isSuspect;
    const execute = (options: ExecOptions & { agentForward?: boolean }) =>
      this.ask<ClientChannel>((done) => this.client.exec(command, options, done));
    let stream = await execute({ agentForward });
    // Like ssh, carry on where the server forbids agent forwarding.
    if (stream instanceof Error && agentForward) stream = await execute({});
    if (stream instanceof Error) return undefined;
    let exited = false;
    stream.on('exit', () => {
      exited = true;
    });
    const ended = new Promise<{ exited: boolean }>((resolve) => this.untilClosed(stream, () => resolve({ exited })));
    return { stdin: stream, stdout: stream, stderr: stream.stderr, ended, abandon: () => release(stream) };
  }

  /** An error is the jump host's reason for refusing. */
  async tunnel({ host, port }: Hop): Promise<Wire | Error> {
    const stream = await this.ask<ClientChannel>((done) => this.client.forwardOut('127.0.0.1', 0, host, port, done));
    if (stream instanceof Error) return stream;
    stream.on('error', () => {});
    this.untilClosed(stream, (wasCut) => wasCut && stream.emit('close'));
    return { stream, cut: () => release(stream) };
  }

  /** sshd turns Nagle's algorithm off only on a connection that has had a session. A bastion may forbid one. */
  turnOffNagle(): void {
    this.open('true').then(
      (channel) => channel?.stdout.resume(),
      () => {},
    );
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    for (const end of this.dependents) end();
    this.client.end();
    this.wire.cut();
  }

  private untilClosed(stream: ClientChannel, onEnd: (wasCut: boolean) => void): void {
    const cut = () => this.dependents.delete(cut) && onEnd(true);
    this.dependents.add(cut);
    stream.on('close', () => this.dependents.delete(cut) && onEnd(false));
    if (!this.isOpen) cut();
  }

  private ask<T>(send: (done: (error: Error | undefined, answer: T) => void) => void): Promise<T | Error> {
    return new Promise((resolve, reject) => {
      const lose = () => reject(new ConnectionLost());
      if (!this.isOpen) return lose();
      this.dependents.add(lose);
      try {
        send((error, answer) => {
          this.dependents.delete(lose);
          if (this.isOpen) resolve(error ?? answer);
          else lose();
        });
      } catch {
        this.close();
      }
    });
  }
}

function release(stream: ClientChannel): void {
  stream.close();
  stream.resume();
}

async function nextAllowed(
  attempts: AsyncGenerator<AnyAuthMethod, void>,
  allowed: readonly string[] | null,
): Promise<AnyAuthMethod | undefined> {
  for (;;) {
    const { value } = await attempts.next();
    if (!value) return undefined;
    if (!allowed || allowed.includes(value.type === 'agent' ? 'publickey' : value.type)) return value;
  }
}

function loginRefused(hop: Hop, notes: readonly string[]): UnreachableError {
  const tried = notes.join('; ') || 'there is no key, agent or password to offer';
  return new LoginRefusedError(`Permission denied for ${hop.user} at ${describeHop(hop)}: ${tried}.`, {
    remedy: hop.pushesKeyTo
      ? 'Check the user, and that the instance has the package ec2-instance-connect.'
      : 'Check the user, and the key or password.',
  });
}

/** `notes` are given once a login has been tried. */
function explainEnd(hop: Hop, wire: Wire, error: SshError | undefined, notes: string[] | undefined): Error {
  const cause = socketErrors[error?.code ?? ''];
  if (cause) return noAnswer(hop, cause);
  if (error?.level === 'handshake' || /authentication failures/i.test(error?.message ?? '')) {
    const Failure = /no matching/.test(error?.message ?? '') ? BeyondClientError : UnreachableError;
    return new Failure(`Failed to connect to ${describeHop(hop)} via ssh: ${error?.message}.`);
  }
  if (notes) return noAnswer(hop, `The connection was closed during the login (${notes.join('; ')})`);
  const said = wire.diagnostics?.();
  if (said !== undefined && !/closed by|reset by/i.test(said)) {
    return noAnswer(hop, `Its ${wire.carrier} ended${said ? `: ${said}` : ''}`);
  }
  if (typeof error?.code === 'string' && !/ECONNRESET|EPIPE/.test(error.code)) return noAnswer(hop, error.message);
  return new DroppedError(`Failed to connect to ${describeHop(hop)} via ssh: it keeps closing the connection.`, {
    remedy: 'Raise MaxStartups in its sshd_config, or add this address to PerSourcePenaltyExemptList.',
  });
}
