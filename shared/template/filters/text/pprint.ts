import { pyRepr, textLength } from '../../../values/text.ts';
import type { Value } from '../../../values/value.ts';

const width = 80;

/** Cuts after each line and, where that is not enough, after a word. There is room for parentheses around it all. */
function textPieces(text: string): string[] {
  const words = text.match(/\S+[^\S\n]*\n?|[^\S\n]*\n|\s+/g) ?? [];
  const pieces: string[] = [];
  for (const [index, word] of words.entries()) {
    const last = pieces.at(-1);
    const room = width - (index === words.length - 1 ? 2 : 1);
    if (last === undefined || last.endsWith('\n') || textLength(pyRepr(last + word)) > room) pieces.push(word);
    else pieces[pieces.length - 1] = last + word;
  }
  return pieces;
}

/** Python's `pprint.pformat`. In Ansible 2.20 it breaks long text only: lists and dicts stay on one line, unsorted. */
export function prettyPrint(value: Value): string {
  const oneLine = pyRepr(value);
  const pieces = typeof value === 'string' && textLength(oneLine) > width ? textPieces(value) : [];
  return pieces.length > 1 ? `(${pieces.map(pyRepr).join('\n ')})` : oneLine;
}
