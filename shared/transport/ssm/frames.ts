import { createHash, randomUUID } from 'node:crypto';

// The binary messages on a session's WebSocket. AWS publishes no specification: this is what its own programs exchange.

export const PayloadType = {
  data: 1,
  handshakeRequest: 5,
  handshakeResponse: 6,
  handshakeComplete: 7,
  flag: 10,
} as const;

export interface Frame {
  readonly type: string;
  readonly id: string;
  readonly sequence: number;
  readonly payloadType: number;
  readonly payload: Buffer;
}

const at = {
  type: 4,
  version: 36,
  time: 40,
  sequence: 48,
  flags: 56,
  id: 64,
  digest: 80,
  payloadType: 112,
  length: 116,
};
const payloadAt = 120;

const digestOf = (payload: Buffer): Buffer => createHash('sha256').update(payload).digest();
/** An id travels with its second half first. */
const swapHalves = (hex: string): string => hex.slice(16) + hex.slice(0, 16);

export function encodeFrame({ type, sequence, payloadType, payload }: Omit<Frame, 'id'>): Buffer {
  const bytes = Buffer.alloc(payloadAt + payload.length);
  bytes.writeUInt32BE(at.length);
  bytes.write(type.padEnd(at.version - at.type), at.type, 'latin1');
  bytes.writeUInt32BE(1, at.version);
  bytes.writeBigUInt64BE(BigInt(Date.now()), at.time);
  bytes.writeBigUInt64BE(BigInt(sequence), at.sequence);
  bytes.writeBigUInt64BE(type === 'acknowledge' ? 3n : 0n, at.flags);
  bytes.write(swapHalves(randomUUID().replaceAll('-', '')), at.id, 'hex');
  digestOf(payload).copy(bytes, at.digest);
  bytes.writeUInt32BE(payloadType, at.payloadType);
  bytes.writeUInt32BE(payload.length, at.length);
  payload.copy(bytes, payloadAt);
  return bytes;
}

/** Undefined for bytes that are damaged. The sender repeats what is not acknowledged. */
export function decodeFrame(bytes: Buffer): Frame | undefined {
  if (bytes.length < payloadAt) return undefined;
  const type = bytes.toString('latin1', at.type, at.version).replace(/[\0 ]/g, '');
  const payload = bytes.subarray(bytes.readUInt32BE() + 4);
  if (type.endsWith('_stream_data') && !digestOf(payload).equals(bytes.subarray(at.digest, at.payloadType))) {
    return undefined;
  }
  return {
    type,
    id: swapHalves(bytes.toString('hex', at.id, at.digest)).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    sequence: Number(bytes.readBigUInt64BE(at.sequence)),
    payloadType: bytes.readUInt32BE(at.payloadType),
    payload,
  };
}

export const jsonPayload = (value: object): Buffer => Buffer.from(JSON.stringify(value));

export function acknowledgement({ type, id, sequence }: Frame): Buffer {
  const payload = jsonPayload({
    AcknowledgedMessageType: type,
    AcknowledgedMessageId: id,
    AcknowledgedMessageSequenceNumber: sequence,
    IsSequentialMessage: true,
  });
  return encodeFrame({ type: 'acknowledge', sequence: 0, payloadType: 0, payload });
}
