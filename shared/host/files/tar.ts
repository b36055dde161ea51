import type { ByteSource } from '../../transport/api.ts';
import { encodeText } from '../../utilities/bytes.ts';

export interface TarMember {
  readonly name: string;
  readonly mode: number;
  readonly data: Buffer | ByteSource;
}

export const chunksOf = (data: Buffer | ByteSource): Iterable<Uint8Array> | AsyncIterable<Uint8Array> =>
  Buffer.isBuffer(data) ? [data] : data.open();

const blockSize = 512;
const padding = (length: number) => Buffer.alloc((blockSize - (length % blockSize)) % blockSize);

function headerBlock(name: Uint8Array, mode: number, size: number, type: string): Buffer {
  const block = Buffer.alloc(blockSize);
  const octal = (value: number, offset: number, digits: number) =>
    block.write(value.toString(8).padStart(digits, '0'), offset, 'latin1');
  block.set(name.subarray(0, 100));
  octal(mode, 100, 7);
  octal(0, 108, 7);
  octal(0, 116, 7);
  if (size < 8 ** 11) octal(size, 124, 11);
  else block.fill(0x80, 124, 125).writeBigUInt64BE(BigInt(size), 128);
  octal(0, 136, 11);
  block.write(`        ${type}`, 148, 'latin1');
  block.write('ustar  ', 257, 'latin1');
  const sum = block.reduce((total, byte) => total + byte, 0);
  block.write(`${sum.toString(8).padStart(6, '0')}\0`, 148, 'latin1');
  return block;
}

function header({ name, mode, data }: TarMember): Buffer {
  const bytes = encodeText(name);
  const block = headerBlock(bytes, mode, data.length, '0');
  if (bytes.length < 100) return block;
  const longName = headerBlock(Buffer.from('././@LongLink'), 0, bytes.length + 1, 'L');
  return Buffer.concat([longName, bytes, Buffer.alloc(1), padding(bytes.length + 1), block]);
}

const smallestChunk = 256 * 1024;

/** Regular files in GNU's tar format, which BusyBox also reads. */
export function tarArchive(members: readonly TarMember[]): ByteSource {
  const parts = members.flatMap((member) => [header(member), member.data, padding(member.data.length)]);
  parts.push(Buffer.alloc(2 * blockSize));
  return {
    length: parts.reduce((total, part) => total + part.length, 0),
    async *open() {
      let pending: Uint8Array[] = [];
      let length = 0;
      for (const part of parts) {
        for await (const chunk of chunksOf(part)) {
          pending.push(chunk);
          length += chunk.length;
          if (length < smallestChunk) continue;
          yield Buffer.concat(pending);
          [pending, length] = [[], 0];
        }
      }
      if (length > 0) yield Buffer.concat(pending);
    },
  };
}
