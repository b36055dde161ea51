// A stand-in for Session Manager and EC2 Instance Connect, whose instances are the hosts of a test fleet.
import { execFileSync, spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { type WebSocket, WebSocketServer } from 'ws';
import { decodeFrame, encodeFrame, jsonPayload, PayloadType } from '../../shared/transport/ssm/frames.ts';
import { Sequencer } from '../../shared/transport/ssm/sequencer.ts';
import { fleetTool, relay } from '../support/fleet.ts';
import { inputOf, jsonError, jsonReply, type Service, targetOf } from './http.ts';

/** Host hN of the fleet is this instance. */
export const instanceIdOf = (host: string): string => `i-${host.slice(1).padStart(17, '0')}`;
const hostOf = (id: string): string => `h${Number(id.slice(2))}`;

const pushedKeys = '/etc/pushed-keys';

export const takeOnlyPushedKeys = readFileSync(new URL('../fleet/take-pushed-keys.sh', import.meta.url), 'utf8').trim();

interface Session {
  readonly host: string;
  readonly port: string;
  readonly token: string;
  socket?: WebSocket;
  isSigned?: boolean;
  isTerminated?: boolean;
}

/** With a seed, some frames each way are dropped, repeated or late, and some calls throttled. */
export function instanceServices(fleet: string, server: Server, seed?: string) {
  const folder = execFileSync(fleetTool, ['dir', fleet], { encoding: 'utf8' }).trim();
  const sessions = new Map<string, Session>();
  const faults = { dropped: 0, repeated: 0, late: 0, throttled: 0 };
  let draws = 0;
  const chance = () =>
    seed === undefined ? 1 : createHash('sha1').update(`${seed} ${draws++}`).digest().readUInt16BE() / 2 ** 16;

  const unreliably = (pass: (bytes: Buffer) => void) => (bytes: Buffer) => {
    const draw = chance();
    const fault = draw < 0.01 ? 'dropped' : draw < 0.06 ? 'repeated' : draw < 0.11 ? 'late' : undefined;
    if (fault) faults[fault]++;
    if (fault === 'late' || fault === 'repeated') setTimeout(pass, 5, bytes);
    if (!fault || fault === 'repeated') pass(bytes);
  };

  function serve(socket: WebSocket, { host, port }: Session): void {
    const agent = spawn('ip', ['netns', 'exec', `${fleet}-${host}`, process.execPath, relay, '127.0.0.1', port]);
    const sequencer = new Sequencer({
      sends: 'output_stream_data',
      transmit: unreliably((bytes) => socket.send(bytes)),
      deliver({ payloadType, payload }) {
        if (payloadType === PayloadType.data) agent.stdin.write(payload);
        if (payloadType !== PayloadType.handshakeResponse) return;
        sequencer.send(PayloadType.handshakeComplete, jsonPayload({ HandshakeTimeToComplete: 1, CustomerMessage: '' }));
        agent.stdout.on('data', (chunk) => {
          agent.stdout.pause();
          sequencer.send(PayloadType.data, chunk, () => agent.stdout.resume());
        });
      },
    });
    agent.stdin.on('error', () => {});
    agent.stderr.once('data', () => sequencer.send(PayloadType.flag, Buffer.of(0, 0, 0, 3)));
    agent.on('close', () => {
      const payload = jsonPayload({ MessageType: 'channel_closed', SchemaVersion: 1, Output: '' });
      socket.send(encodeFrame({ type: 'channel_closed', sequence: 0, payloadType: 0, payload }));
    });
    socket.on(
      'message',
      unreliably((bytes) => {
        const frame = decodeFrame(bytes);
        if (frame) sequencer.receive(frame);
      }),
    );
    socket.on('close', () => {
      sequencer.stop();
      agent.kill();
    });
    const ActionParameters = { SessionType: 'Port', Properties: { portNumber: port } };
    const RequestedClientActions = [{ ActionType: 'SessionType', ActionParameters }];
    sequencer.send(PayloadType.handshakeRequest, jsonPayload({ AgentVersion: '3.3.0.0', RequestedClientActions }));
  }

  const sockets = new WebSocketServer({ server });
  sockets.on('connection', (socket, { url = '', headers }) => {
    const session = sessions.get(/data-channel\/([^?]*)/.exec(url)?.[1] ?? '');
    socket.on('error', () => {});
    socket.once('message', (opening) => {
      if (!session || session.socket || inputOf({ body: String(opening) }).TokenValue !== session.token) {
        return socket.close(1003, 'Invalid token');
      }
      session.socket = socket;
      session.isSigned = /\/ssmmessages\/aws4_request/.test(headers.authorization ?? '');
      serve(socket, session);
    });
  });

  const isRunning = (id: string): boolean =>
    execFileSync('ip', ['netns', 'list'], { encoding: 'utf8' })
      .split(/\s/)
      .includes(`${fleet}-${hostOf(id)}`);

  const operations = {
    StartSession({ Target, DocumentName, Parameters }) {
      if (DocumentName !== 'AWS-StartSSHSession') return jsonError('InvalidDocument', DocumentName);
      if (!isRunning(Target)) return jsonError('TargetNotConnected', `${Target} is not connected.`);
      const [SessionId, token] = [`local-${randomUUID()}`, randomUUID()];
      sessions.set(SessionId, { host: hostOf(Target), port: Parameters.portNumber[0], token });
      const { port } = server.address() as AddressInfo;
      const StreamUrl = `ws://127.0.0.1:${port}/v1/data-channel/${SessionId}?role=publish_subscribe`;
      return jsonReply({ SessionId, StreamUrl, TokenValue: token });
    },
    TerminateSession({ SessionId }) {
      const session = sessions.get(SessionId);
      if (session) session.isTerminated = true;
      session?.socket?.close();
      return jsonReply({ SessionId });
    },
    SendSSHPublicKey({ InstanceId, InstanceOSUser, SSHPublicKey }) {
      if (SSHPublicKey.length < 80) return jsonError('InvalidArgsException', 'SSHPublicKey is too short');
      const file = join(folder, 'disks', hostOf(InstanceId), 'root', pushedKeys);
      appendFileSync(file, `${Math.floor(Date.now() / 1000) + 60} ${InstanceOSUser} ${SSHPublicKey}\n`);
      return jsonReply({ Success: true });
    },
  };

  /** Other operations go to `others`. */
  const route =
    (others?: Service): Service =>
    async (request) => {
      const operation = operations[targetOf(request)];
      if (!operation) return others?.(request) ?? jsonError('UnknownOperationException', targetOf(request));
      const isFirst = seed !== undefined && faults.throttled === 0;
      if (!isFirst && chance() >= 0.3) return operation(inputOf(request));
      faults.throttled++;
      return jsonError('ThrottlingException', 'Rate exceeded');
    };

  function stop(): void {
    for (const socket of sockets.clients) socket.terminate();
  }

  function summary(): string {
    const count = (has: (session: Session) => unknown) => [...sessions.values()].filter(has).length;
    const counts = {
      started: sessions.size,
      signed: count((each) => each.isSigned),
      open: count((each) => !each.isTerminated),
    };
    return `sessions: ${JSON.stringify({ ...counts, ...faults })}`;
  }

  return { route, summary, stop };
}
