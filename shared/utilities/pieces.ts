// A long text as a list of strings. A slice of another string costs no memory, but joining it to anything copies it.

export type Pieces = readonly string[];

const pieceLength = 64 * 1024;

/** Joins short pieces as they come, since millions of them would take more memory than their text. */
export class PieceList {
  private readonly joined: string[] = [];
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
    return this.joined;
  }

  private flush(): void {
    this.joined.push(this.short.join(''));
    [this.short, this.shortLength] = [[], 0];
  }
}

export const totalLength = (pieces: Pieces): number => pieces.reduce((sum, { length }) => sum + length, 0);

/** Whether the pieces, joined, would be this text. */
export function amountTo(pieces: Pieces, text: string): boolean {
  let position = 0;
  const fits = (piece: string) => {
    position += piece.length;
    return piece === text.slice(position - piece.length, position);
  };
  return totalLength(pieces) === text.length && pieces.every(fits);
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
