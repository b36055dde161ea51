import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import type { TransportOptions } from '../api.ts';
import { NoAnswerError } from '../connection.ts';
import type { Hop } from './route.ts';

/** A byte stream to an SSH server, which may still be connecting. */
export interface Wire {
  readonly stream: Duplex;
  /** What carries it, if not a socket or a tunnel, and what that has said, for the message if it gives up. */
  readonly carrier?: 'ProxyCommand' | 'session';
  diagnostics?(): string;
  cut(): void;
}

export const describeHop = ({ host, port }: Hop): string => `${host} port ${port}`;

export function describeRoute(hop: Hop): string {
  const login = `${hop.user}@${describeHop(hop)}`;
  if (hop.session) return `${login} through Session Manager`;
  if (hop.via.length > 0) return `${login} through the jump host ${hop.via.map(describeRoute).join(' or ')}`;
  return hop.proxyCommand ? `${login} through the ProxyCommand ${hop.proxyCommand}` : login;
}

export const noAnswer = (hop: Hop, cause: string): NoAnswerError =>
  new NoAnswerError(`Failed to connect to ${describeHop(hop)} via ssh: ${cause}.`);

/**
 * Sends all that one tick writes in one piece. ssh2 writes a packet in three parts, and through a jump host each of
 * those would become a packet of three parts.
 */
export function gatherWrites(stream: Duplex): void {
  stream._writev ??= (parts, done) => stream._write(Buffer.concat(parts.map(({ chunk }) => chunk)), 'binary', done);
  const write = stream.write;
  stream.write = (...parts: unknown[]) => {
    if (!stream.writableCorked) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return Reflect.apply(write, stream, parts);
  };
}

export function dialDirectly({ host, port, family, bindAddress }: Hop): Wire {
  const stream = connect({ host, port, family, localAddress: bindAddress, noDelay: true });
  return { stream, cut: () => stream.destroy() };
}

export function dialByCommand(command: string, { env }: TransportOptions): Wire {
  const child = spawn('/bin/sh', ['-c', `exec ${command}`], { env });
  let said = '';
  child.stderr.on('data', (chunk: Buffer) => {
    said = (said + chunk.toString()).slice(-1000);
  });
  const stream = new Duplex({
    read: () => child.stdout.resume(),
    write: (chunk, _encoding, done) => child.stdin.write(chunk, () => done()),
  });
  child.stdout.on('data', (chunk: Buffer) => stream.push(chunk) || child.stdout.pause());
  child.stdin.on('error', () => {});
  child.on('error', (error) => stream.destroy(error));
  child.on('close', () => stream.destroy());
  function cut(): void {
    for (const open of [stream, child.stdin, child.stdout, child.stderr]) open.destroy();
    child.kill('SIGHUP');
    child.unref();
  }
  return { stream, cut, carrier: 'ProxyCommand', diagnostics: () => said.trim() };
}
