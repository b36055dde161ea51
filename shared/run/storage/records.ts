import { randomUUID } from 'node:crypto';
import { decode, encode, encodeCompactly } from '../../formats/codec.ts';
import { packText, unpackText } from '../../formats/packed-text.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Blobs } from '../ports.ts';
import type { RunKey } from './seal.ts';

// A record is a format version and a list of parts, each read only when it is needed.
// A part is a place byte, a 32-bit length, and either its bytes or the name of the blob that holds them.

// Format 2 added sealed parts with whole events, and made the others hold less. Format 1 reads as if all was shown.
const formatVersion = 2;
const [inRecord, inBlob] = [0, 1];
const packing = { plain: 0, deflated: 1, longestPlain: 1024 };
/** Past this a blob is cheaper than table writes, and no partition gets hot. */
const spillAbove = 48_000;

export function packPart(data: unknown, key?: RunKey): Buffer {
  const pieces = packText(encodeCompactly(data), packing);
  return key ? key.sealPieces(pieces) : Buffer.concat([...pieces]);
}

const partText = (bytes: Buffer, key?: RunKey): string => unpackText(key ? key.unseal(bytes) : bytes, packing);

export const unpackPart = <T>(bytes: Buffer, key?: RunKey): T => decode<T>(partText(bytes, key));

/** Joins parts into an item's data. Large ones are stored whole as blobs of the run. */
export async function packRecord(blobs: Blobs, run: string, parts: readonly Buffer[]): Promise<Buffer> {
  const framed = parts.map(async (part) => {
    const blob = part.length > spillAbove ? `runs/${run}/${randomUUID()}` : undefined;
    if (blob) await blobs.put(blob, part);
    const body = blob ? Buffer.from(blob) : part;
    const head = Buffer.of(blob ? inBlob : inRecord, 0, 0, 0, 0);
    head.writeUInt32BE(body.length, 1);
    return [head, body];
  });
  return Buffer.concat([Buffer.of(formatVersion), ...(await Promise.all(framed)).flat()]);
}

export class StoredRecord {
  private readonly parts: { place: number | undefined; body: Buffer }[] = [];

  constructor(
    private readonly blobs: Blobs,
    data: Uint8Array,
  ) {
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
    if (bytes[0] !== 1 && bytes[0] !== formatVersion) {
      throw new DroverError(`This run was stored in format ${bytes[0]}, which this release does not know.`, {
        remedy: 'Upgrade Drover.',
      });
    }
    for (let offset = 1; offset < bytes.length; ) {
      const end = offset + 5 + bytes.readUInt32BE(offset + 1);
      this.parts.push({ place: bytes[offset], body: bytes.subarray(offset + 5, end) });
      offset = end;
    }
  }

  has(index: number): boolean {
    return (this.parts[index]?.body.length ?? 0) > 0;
  }

  async read<T>(index: number, key?: RunKey): Promise<T> {
    return unpackPart<T>(await this.bytes(index), key);
  }

  /** Undefined, and far cheaper than `read`, if no string in the part equals `wanted`. */
  async readIfHolds<T>(index: number, wanted: string): Promise<T | undefined> {
    const text = partText(await this.bytes(index));
    return text.includes(encode(wanted)) ? decode<T>(text) : undefined;
  }

  private async bytes(index: number): Promise<Buffer> {
    const part = this.parts[index];
    const bytes = part?.place === inBlob ? await this.blobs.get(part.body.toString()) : part?.body;
    if (!bytes) throw new DroverError('A part of this run is no longer stored.', { remedy: 'It may have expired.' });
    return bytes;
  }
}
