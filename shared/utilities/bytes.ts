import { isUtf8 } from 'node:buffer';

const escapeBase = 0xdc00;
const escapedByte = /([\udc80-\udcff])/u;

/** The length of the UTF-8 sequence that this byte would start. */
function sequenceLength(lead: number): number {
  if (lead < 0x80) return 1;
  if (lead < 0xe0) return 2;
  return lead < 0xf0 ? 3 : 4;
}

/** Reads UTF-8. Any other byte becomes a lone surrogate that `encodeText` turns back, as in Python's surrogateescape. */
export function decodeText(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (isUtf8(buffer)) return buffer.toString();
  let text = '';
  let validFrom = 0;
  for (let index = 0; index < buffer.length; ) {
    const lead = buffer.readUInt8(index);
    const length = sequenceLength(lead);
    if (length === 1 || isUtf8(buffer.subarray(index, index + length))) {
      index += length;
    } else {
      text += buffer.toString('utf8', validFrom, index) + String.fromCharCode(escapeBase + lead);
      validFrom = ++index;
    }
  }
  return text + buffer.toString('utf8', validFrom);
}

export function encodeText(text: string): Buffer {
  if (!escapedByte.test(text)) return Buffer.from(text);
  const parts = text.split(escapedByte);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - escapeBase) : Buffer.from(part))),
  );
}
