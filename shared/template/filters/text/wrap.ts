import { codePoints, textLength } from '../../../values/text.ts';

const space = '[\\t-\\r ]';
const word = '[\\p{L}\\p{N}_]';
const letter = '[\\p{L}\\p{Nl}\\p{No}_]';
const beforeDash = `[\\p{L}\\p{N}_!"'&.,?]`;
const dash = `(?<=${beforeDash})(?=-{2,}${word})`;
const afterHyphen = `-(?<=${letter}{2}-|${letter}-${letter}-)(?=${letter}-?${letter})`;
/** Spaces, a dash between words, or a word up to a hyphen that may end a line. */
const hyphenatedChunk = `${space}+|${dash}-+|[^\\t-\\r ]+?(?:${afterHyphen}|(?=${space}|$)|${dash})`;

interface WrapOptions {
  readonly width: number;
  readonly break_long_words: boolean;
  readonly break_on_hyphens: boolean;
}

interface Chunk {
  readonly text: string;
  /** In code points. */
  readonly length: number;
}

const isBlank = (chunk: Chunk | undefined): boolean => chunk?.text.trim() === '';

function cutLongWord({ text, length }: Chunk, room: number, atHyphens: boolean): [head: Chunk, rest: Chunk] {
  const fitting = codePoints(text.slice(0, 2 * room)).slice(0, room);
  const hyphen = atHyphens ? fitting.lastIndexOf('-') : -1;
  const cut = hyphen > 0 && fitting.slice(0, hyphen).some((character) => character !== '-') ? hyphen + 1 : room;
  const head = fitting.slice(0, cut).join('');
  return [
    { text: head, length: cut },
    { text: text.slice(head.length), length: length - cut },
  ];
}

/** Breaks one line where Python's `textwrap` does. */
export function wrapLine(text: string, { width, break_long_words, break_on_hyphens }: WrapOptions): string[] {
  const chunks = text.match(new RegExp(break_on_hyphens ? hyphenatedChunk : `${space}+|[^\\t-\\r ]+`, 'gu')) ?? [];
  const pending = chunks.map((chunk): Chunk => ({ text: chunk, length: textLength(chunk) })).reverse();
  const lines: string[] = [];
  while (pending.length > 0) {
    if (lines.length > 0 && isBlank(pending.at(-1))) pending.pop();
    const line: Chunk[] = [];
    let room = width;
    let chunk = pending.pop();
    for (; chunk !== undefined && chunk.length <= room; chunk = pending.pop()) {
      line.push(chunk);
      room -= chunk.length;
    }
    if (chunk !== undefined && chunk.length > width && break_long_words) {
      const [head, rest] = cutLongWord(chunk, room, break_on_hyphens);
      line.push(head);
      pending.push(rest);
    } else if (chunk !== undefined) (line.length > 0 ? pending : line).push(chunk);
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.map((part) => part.text).join(''));
  }
  return lines;
}
