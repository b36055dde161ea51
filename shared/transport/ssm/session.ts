import { randomUUID } from 'node:crypto';
import { Duplex } from 'node:stream';
import WebSocket from 'ws';
import { describeError } from '../../utilities/diagnostic.ts';
import type { StartedSession } from './api.ts';
import { decodeFrame, type Frame, jsonPayload, PayloadType } from './frames.ts';
import { Sequencer } from './sequencer.ts';

/** The agent decides by this what the client can do. */
const ClientVersion = '1.2.0.0';
const ActionStatus = { done: 1, unsupported: 3 };
const cannotConnectFlag = 3;

export interface JoinedSession {
  /** The bytes to and from the instance's port. It closes with the session. */
  readonly stream: Duplex;
  /** Settles once bytes can flow, or with why they never will. */
  readonly opened: Promise<string | undefined>;
  /** Why it has closed. */
  cause(): string;
}

/** Opens a session's WebSocket, and answers the agent's handshake. */
export function joinSession({ url, headers, token }: StartedSession): JoinedSession {
  const socket = new WebSocket(url, { headers, perMessageDeflate: false });
  let cause = '';
  let settle = (_fault: string | undefined): void => {};
  const opened = new Promise<string | undefined>((resolve) => {
    settle = resolve;
  });
  const sequencer = new Sequencer({ sends: 'input_stream_data', transmit: (bytes) => socket.send(bytes), deliver });
  const stream = new Duplex({
    read: () => socket.resume(),
    write: (chunk: Buffer, _encoding, done) => sequencer.send(PayloadType.data, chunk, () => done()),
    destroy(_error, done) {
      sequencer.stop();
      socket.terminate();
      settle(cause);
      done(null);
    },
  });

  function end(reason: string): void {
    cause ||= reason;
    stream.destroy();
  }

  function answerHandshake(request: { RequestedClientActions?: { ActionType: string }[] }): void {
    const ProcessedClientActions = (request.RequestedClientActions ?? []).map(({ ActionType }) => ({
      ActionType,
      ActionStatus: ActionType === 'SessionType' ? ActionStatus.done : ActionStatus.unsupported,
    }));
    const foreign = ProcessedClientActions.find((action) => action.ActionStatus !== ActionStatus.done);
    if (foreign) end(`the agent asks for ${foreign.ActionType}, which Drover does not support`);
    else sequencer.send(PayloadType.handshakeResponse, jsonPayload({ ClientVersion, ProcessedClientActions }));
  }

  function deliver({ payloadType, payload }: Frame): void {
    if (payloadType === PayloadType.handshakeRequest) answerHandshake(JSON.parse(payload.toString()));
    else if (payloadType === PayloadType.handshakeComplete) settle(undefined);
    else if (payloadType === PayloadType.flag && payload.readUInt32BE() === cannotConnectFlag)
      end('Connection refused');
    else if (payloadType === PayloadType.data && !stream.push(payload)) socket.pause();
  }

  function receive(bytes: Buffer): void {
    const frame = decodeFrame(bytes);
    if (frame?.type === 'channel_closed') end(JSON.parse(frame.payload.toString()).Output || 'closed by the instance');
    else if (frame?.type === 'output_stream_data' || frame?.type === 'acknowledge') sequencer.receive(frame);
  }

  socket.on('open', () => {
    const ids = { RequestId: randomUUID(), ClientId: randomUUID() };
    socket.send(JSON.stringify({ MessageSchemaVersion: '1.0', TokenValue: token, ClientVersion, ...ids }));
  });
  socket.on('message', (bytes: Buffer) => {
    try {
      receive(bytes);
    } catch (error) {
      end(`a message cannot be read (${describeError(error)})`);
    }
  });
  socket.on('error', (error) => end(error.message));
  socket.on('close', (_code, reason) => end(reason.toString() || 'closed by the service'));
  return { stream, opened, cause: () => cause };
}
