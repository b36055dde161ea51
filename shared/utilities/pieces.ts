// A long text that is never held as one string. Its pieces are slices of another text, which cost no memory, or short
// runs that were joined. Going through it may decode those, so do that as seldom as possible.

/** It can be gone through more than once. */
export type Pieces = Iterable<string>;

const pieceLength = 64 * 1024;
/** Further ones are kept as bytes: so many lasting strings make V8 reserve up to 128 MB more for new objects. */
const mostStrings = 16;

export const concatenated = (...texts: Pieces[]): Pieces => ({
  *[Symbol.iterator]() {
    for (const pieces of texts) yield* pieces;
  },
});

/** Joins short pieces as they come, since millions of them would take more memory than their text. */
export class PieceList {
  private readonly joined: (string | Buffer)[] = [];
  private short: string[] = [];
  private shortLength = 0;

  add(piece: string): void {
    if (piece === '') return;
    if (this.shortLength + piece.length > pieceLength) this.flush();
    this.short.push(piece);
    this.shortLength += piece.length;
  }

  finish(): Pieces {
    this.flush();
    const { joined } = this;
    return {
      *[Symbol.iterator]() {
        for (const piece of joined) yield typeof piece === 'string' ? piece : piece.toString('latin1');
      },
    };
  }

  private flush(): void {
    const piece = this.short.join('');
    const isCopy = this.short.length > 1;
    const goesAsBytes = isCopy && this.joined.length >= mostStrings && !/[\u0100-\uffff]/.test(piece);
    this.joined.push(goesAsBytes ? Buffer.from(piece, 'latin1') : piece);
    [this.short, this.shortLength] = [[], 0];
  }
}

export function isLongerThan(pieces: Pieces, limit: number): boolean {
  let length = 0;
  for (const piece of pieces) {
    length += piece.length;
    if (length > limit) return true;
  }
  return false;
}

/** Whether the pieces, joined, would be this text. */
export function amountTo(pieces: Pieces, text: string): boolean {
  let position = 0;
  for (const piece of pieces) {
    if (piece !== text.slice(position, position + piece.length)) return false;
    position += piece.length;
  }
  return position === text.length;
}

/** The same text in short pieces, none of which ends within a character. */
export function* shortPieces(pieces: Pieces): Generator<string> {
  for (const piece of pieces) {
    for (let start = 0; start < piece.length; ) {
      const wouldSplit = (piece.codePointAt(start + pieceLength - 1) ?? 0) > 0xffff;
      const end = start + pieceLength + (wouldSplit ? 1 : 0);
      yield piece.slice(start, end);
      start = end;
    }
  }
}
