import { encodeText } from '../../utilities/bytes.ts';

// The shell's `read` takes one byte at a time. Beyond these lengths, its parser is quicker, and so is starting `dd`.
const longestPlainLine = 160;
const longestLineToRead = 2048;

/** Follows counted bytes, to prove that all of them came. */
export const trailer = Buffer.from('.\n');

/** One shell word on one line. `_d_nl` holds a newline. */
export const lineWord = (text: string): string => `'${text.replaceAll("'", "'\\''").replaceAll('\n', `'"$_d_nl"'`)}'`;

/** Short printable source goes as it is. Any other is announced, so that `_d_long` can take it in the quickest way. */
export function frameSource(line: string, hasInput: boolean): Buffer {
  const isReadable = line.length <= longestLineToRead && !/[^\t -~]/.test(line);
  if (isReadable && (hasInput || line.length <= longestPlainLine)) return Buffer.from(`${line}\n`, 'latin1');
  const definition = encodeText(`_d_do() { ${line}; }; return 7\n`);
  const announcement = `_d_long ${isReadable ? 'line' : definition.length} ${hasInput ? '' : 'last'}\n`;
  return Buffer.concat([Buffer.from(announcement), definition]);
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
