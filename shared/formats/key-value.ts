import { ParseError } from '../utilities/diagnostic.ts';
import { decodeEscapes, unquote } from '../utilities/words.ts';
import type { Dict } from '../values/value.ts';

/** The only keys that `command`, `shell` and their kin take out of a command line. */
const commandOptions = new Set([
  'creates',
  'removes',
  'chdir',
  'executable',
  'warn',
  'stdin',
  'stdin_add_newline',
  'strip_empty_ends',
]);

const jinjaBrackets = [
  ['{{', '}}'],
  ['{%', '%}'],
  ['{#', '#}'],
] as const;

const occurrences = (text: string, part: string): number => text.split(part).length - 1;

/** Follows the quotes and Jinja blocks inside which a space does not end an argument. */
class Nesting {
  quote: string | undefined;
  private depths = [0, 0, 0];

  get isOpen(): boolean {
    return this.quote !== undefined || this.depths.some((depth) => depth > 0);
  }

  read(word: string): void {
    for (const [mark] of word.matchAll(/(?<!\\)["']/g)) {
      if (this.quote === undefined) this.quote = mark;
      else if (this.quote === mark) this.quote = undefined;
    }
    if (!/[{}]/.test(word)) return;
    this.depths = jinjaBrackets.map(([open, close], kind) =>
      Math.max(0, (this.depths[kind] ?? 0) + occurrences(word, open) - occurrences(word, close)),
    );
  }
}

/** Splits at spaces outside quotes and Jinja blocks. Each argument keeps its quotes and the extra blanks after it. */
export function splitArguments(text: string): string[] {
  const found: string[] = [];
  const extendLast = (more: string) => found.push((found.pop() ?? '') + more);
  const nesting = new Nesting();
  const lines = text.split('\n');
  for (const [lineIndex, line] of lines.entries()) {
    let isContinued = false;
    for (const [index, word] of line.split(' ').entries()) {
      if (word === '\\' && nesting.quote === undefined) isContinued = true;
      else if (word === '' || nesting.isOpen) {
        if (index > 0 || word !== '') extendLast(index > 0 ? ` ${word}` : word);
      } else found.push(word);
      nesting.read(word);
    }
    if (!isContinued && lineIndex < lines.length - 1) extendLast('\n');
  }
  if (nesting.isOpen) {
    throw new ParseError('failed at splitting arguments, either an unbalanced jinja2 block or quotes', {
      remedy: 'Close the quote or the block, or write the arguments as a YAML mapping.',
    });
  }
  return found;
}

const joinArguments = (parts: readonly string[]): string =>
  parts.map((part, index) => (index === parts.length - 1 || part.endsWith('\n') ? part : `${part} `)).join('');

/** Reads `key=value` arguments as plain strings. Whatever else there is goes to `_raw_params`. */
export function parseKeyValues(text: string, { freeForm = false }: { freeForm?: boolean } = {}): Dict {
  const options: Dict = new Map();
  const rest: string[] = [];
  for (const written of splitArguments(text)) {
    const argument = decodeEscapes(written, 'arguments');
    const equals = argument.search(/(?<=[^\\])=/);
    const key = argument.slice(0, equals);
    if (equals < 0) rest.push(argument.includes('=') ? argument.replaceAll('\\=', '=') : written);
    else if (freeForm && !commandOptions.has(key)) rest.push(written);
    else options.set(key.trim(), unquote(argument.slice(equals + 1).trim()));
  }
  if (rest.length > 0) options.set('_raw_params', joinArguments(rest));
  return options;
}
