import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';

/** A stored text is one of two first bytes, and then the text as it is or deflated. */
export interface TextPacking {
  readonly plain: number;
  readonly deflated: number;
  /** In characters. */
  readonly longestPlain: number;
}

const charactersAtOnce = 2 ** 18;

/** Takes and gives pieces, so that a long text is never copied whole. */
export function* packText(pieces: Iterable<string>, { plain, deflated, longestPlain }: TextPacking): Generator<Buffer> {
  let text = '';
  let isDeflated = false;
  for (const piece of pieces) {
    text += piece;
    if (!isDeflated && text.length > longestPlain) {
      isDeflated = true;
      yield Buffer.of(deflated);
    }
    if (text.length < charactersAtOnce) continue;
    // Pieces that end in a flush join into one stream.
    yield deflateRawSync(text, { level: 1, finishFlush: constants.Z_SYNC_FLUSH });
    text = '';
  }
  yield* isDeflated ? [deflateRawSync(text, { level: 1 })] : [Buffer.of(plain), Buffer.from(text)];
}

export function unpackText(bytes: Buffer, { plain, deflated }: TextPacking): string {
  if (bytes[0] !== plain && bytes[0] !== deflated) throw new TypeError(`Unknown packing ${bytes[0]} of stored text`);
  return (bytes[0] === plain ? bytes.subarray(1) : inflateRawSync(bytes.subarray(1))).toString();
}
