import { encodeText } from '../../utilities/bytes.ts';

/** Beyond this many bytes, starting a program beats reading byte by byte. */
const builtinReadLimit = 2048;

/** Follows counted bytes, to prove that all of them came. */
export const trailer = Buffer.from('.\n');

/** One shell word on one line. `_d_nl` holds a newline. */
export const lineWord = (text: string): string => `'${text.replaceAll("'", "'\\''").replaceAll('\n', `'"$_d_nl"'`)}'`;

/** Short printable source goes as a line, which costs the host no process. The rest goes as counted bytes. */
export function frameSource(line: string): Buffer {
  if (line.length <= builtinReadLimit && !/[^\t -~]/.test(line)) return Buffer.from(`${line}\n`, 'latin1');
  const bytes = encodeText(line);
  return Buffer.concat([Buffer.from(`_d_long ${bytes.length}\n`), bytes, trailer]);
}

/** A format that makes `printf` write these bytes. */
export function printfFormat(bytes: Uint8Array): string {
  const octal = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return Buffer.from(bytes)
    .toString('latin1')
    .replace(/[^ -~]|[%\\']|^-/g, octal);
}

export interface ReplyListener {
  payload(bytes: Buffer): void;
  status(line: string): void;
}

const longestStatus = 64;

/** Splits a shell's output into payloads and the status lines that follow the marker. */
export class ReplySplitter {
  private held: Buffer = Buffer.alloc(0);

  constructor(
    private readonly marker: Buffer,
    private readonly listener: ReplyListener,
  ) {}

  push(chunk: Buffer): void {
    let rest = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    for (;;) {
      const start = rest.indexOf(this.marker);
      const payloadEnd = start < 0 ? rest.length - this.markerStartAtEnd(rest) : start;
      if (payloadEnd > 0) this.listener.payload(rest.subarray(0, payloadEnd));
      rest = rest.subarray(payloadEnd);
      const newline = start < 0 ? -1 : rest.indexOf('\n');
      if (newline < 0 && rest.length <= this.marker.length + longestStatus) break;
      const lineEnd = newline < 0 ? rest.length : newline;
      this.listener.status(rest.toString('latin1', this.marker.length, lineEnd));
      rest = rest.subarray(lineEnd + 1);
    }
    this.held = rest;
  }

  /** The length of the longest end of `bytes` that the marker starts with. */
  private markerStartAtEnd(bytes: Buffer): number {
    for (let length = Math.min(this.marker.length - 1, bytes.length); length > 0; length -= 1) {
      const start = bytes.length - length;
      if (bytes[start] === this.marker[0] && this.marker.compare(bytes, start, bytes.length, 0, length) === 0) {
        return length;
      }
    }
    return 0;
  }
}
