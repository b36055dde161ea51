import { type Script, type ScriptPart, sh } from '../transport/script.ts';
import { dividerFormat, dividerOf, splitAt } from './frames.ts';

// For the output of one script, where only the host knows how many parts there are.

const mark = 'field-5b70e4';

/** Prints each word after a divider, with one `printf`. What is printed next belongs to the last field. */
export const printFields = (...words: ScriptPart[]): Script =>
  sh`printf ${`${dividerFormat}%s`} ${words.map((word) => [mark, word])}`;

/** What came before the first field, and then the fields. */
export const splitFields = (output: string): string[] => output.split(dividerOf(mark));

/** Likewise, as bytes. Field number `last` takes all the rest, so it may hold anything, even a divider. */
export function splitByteFields(output: Buffer, last = Number.POSITIVE_INFINITY): Buffer[] {
  const divider = dividerOf(mark);
  const pieces = splitAt(output, divider);
  if (pieces.length <= last) return pieces;
  const leading = pieces.slice(0, last);
  return [...leading, output.subarray(leading.reduce((start, { length }) => start + length + divider.length, 0))];
}
