import type { Position } from './diagnostic.ts';

/** Turns offsets in a text into lines and columns. The lines are counted on first use. */
export function positionFinder(text: string, file: string): (offset: number) => Position {
  const lineStarts: number[] = [];
  return (offset) => {
    if (lineStarts.length === 0) {
      lineStarts.push(0);
      for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) lineStarts.push(end + 1);
    }
    let low = 0;
    for (let high = lineStarts.length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if ((lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { file, line: low + 1, column: offset - (lineStarts[low] ?? 0) + 1 };
  };
}

/** Lines without their ends. */
export const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\n$/, '').split('\n'));
export const joinLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join('');

export const withoutComments = (text: string): string => text.replace(/(^|\s)#.*$|^\s*;.*$/gm, '');
