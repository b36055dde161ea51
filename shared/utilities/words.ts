import { DroverError } from './diagnostic.ts';

const wordPart = /[ \t\r\n]+|'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)|#|[^ \t\r\n'"\\#]+/sy;
const blank = /^[ \t\r\n]/;

/** Splits as Python's `shlex.split` does. With `comments`, an unquoted `#` ends its line, even inside a word. */
export function splitWords(text: string, { comments = false } = {}): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (let index = 0; index < text.length; ) {
    wordPart.lastIndex = index;
    const match = wordPart.exec(text);
    if (!match) throw new DroverError(text[index] === '\\' ? 'No escaped character' : 'No closing quotation');
    const [part, singleQuoted, doubleQuoted, escaped] = match;
    index += part.length;
    const startsComment = comments && part === '#';
    if (startsComment) index = text.indexOf('\n', index) + 1 || text.length;
    if (startsComment || blank.test(part)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else {
      word = (word ?? '') + (singleQuoted ?? doubleQuoted?.replace(/\\(["\\])/g, '$1') ?? escaped ?? part);
    }
  }
  if (word !== undefined) words.push(word);
  return words;
}

/** Quotes for a POSIX shell, as Python's `shlex.quote` does. */
export const quoteWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;

/** Takes off one pair of matching quotes around the whole text. */
export function unquote(text: string): string {
  const quote = text[0];
  const isQuoted = text.length > 1 && (quote === '"' || quote === "'") && text.endsWith(quote) && text.at(-2) !== '\\';
  return isQuoted ? text.slice(1, -1) : text;
}

export const letterEscapes: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** Reads Python's backslash escapes for letters, quotes and hexadecimal codes. Other backslashes stay. */
export function decodeEscapes(text: string): string {
  return text.replace(
    /\\(U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[\\'"abfnrtv])/g,
    (_, code: string) =>
      code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (letterEscapes[code] ?? code),
  );
}

export const splitAtCommas = (lists: readonly string[] = []): string[] =>
  lists.flatMap((list) => list.split(',')).map((entry) => entry.trim());
