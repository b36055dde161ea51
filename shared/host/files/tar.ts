import type { ByteSource } from '../../transport/api.ts';
import { encodeText } from '../../utilities/bytes.ts';

export interface TarMember {
  readonly name: string;
  readonly mode: number;
  readonly data: Buffer | ByteSource;
  /** In seconds since 1970. */
  readonly modified?: number | undefined;
  /** Makes it a symbolic link. */
  readonly linkText?: string | undefined;
}

export const chunksOf = (data: Buffer | ByteSource): Iterable<Uint8Array> | AsyncIterable<Uint8Array> =>
  Buffer.isBuffer(data) ? [data] : data.open();

const blockSize = 512;
const padding = (length: number) => Buffer.alloc((blockSize - (length % blockSize)) % blockSize);

function headerBlock(name: Uint8Array, mode: number, size: number, type: string, time = 0, link?: Uint8Array): Buffer {
  const block = Buffer.alloc(blockSize);
  const octal = (value: number, offset: number, digits: number) =>
    block.write(value.toString(8).padStart(digits, '0'), offset, 'latin1');
  const number = (value: number, offset: number) => {
    if (value >= 0 && value < 8 ** 11) octal(value, offset, 11);
    else
      block
        .fill(value < 0 ? 0xff : 0x80, offset, offset + (value < 0 ? 4 : 1))
        .writeBigInt64BE(BigInt(value), offset + 4);
  };
  block.set(name.subarray(0, 100));
  octal(mode, 100, 7);
  octal(0, 108, 7);
  octal(0, 116, 7);
  number(size, 124);
  number(time, 136);
  if (link) block.set(link.subarray(0, 100), 157);
  block.write(`        ${type}`, 148, 'latin1');
  block.write('ustar  ', 257, 'latin1');
  const sum = block.reduce((total, byte) => total + byte, 0);
  block.write(`${sum.toString(8).padStart(6, '0')}\0`, 148, 'latin1');
  return block;
}

/** A name that does not fit a header comes before it, as a member of its own. */
function overflow(name: Buffer | undefined, type: string): Buffer[] {
  if (name === undefined || name.length < 100) return [];
  const length = name.length + 1;
  return [headerBlock(Buffer.from('././@LongLink'), 0, length, type), name, Buffer.alloc(1), padding(length)];
}

function header({ name, mode, data, modified, linkText }: TarMember): Buffer {
  const [bytes, link] = [encodeText(name), linkText === undefined ? undefined : encodeText(linkText)];
  const block = headerBlock(bytes, mode, data.length, link ? '2' : '0', modified, link);
  return Buffer.concat([...overflow(link, 'K'), ...overflow(bytes, 'L'), block]);
}

const smallestChunk = 256 * 1024;

/** Regular files and links in GNU's tar format, which BusyBox also reads. */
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
