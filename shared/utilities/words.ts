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

const escapeForms = {
  /** Those of Python's text literals, and of its codec `unicode_escape`. */
  text: /\\(U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[0-7]{1,3}|[\n\\'"abfnrtv])/g,
  /** Those of its bytes literals. */
  bytes: /\\(x[\da-fA-F]{2}|[0-7]{1,3}|[\n\\'"abfnrtv])/g,
  /** Those of Ansible's `key=value` arguments, in which `\1` stays for a regular expression. */
  arguments: /\\(U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[\\'"abfnrtv])/g,
};

/** Reads Python's backslash escapes. Other backslashes stay. */
export function decodeEscapes(text: string, form: keyof typeof escapeForms = 'text'): string {
  return text.replace(escapeForms[form], (_, code: string) => {
    if (/^\d/.test(code)) return String.fromCodePoint(Number.parseInt(code, 8));
    if (code.length > 1) return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
    return code === '\n' ? '' : (letterEscapes[code] ?? code);
  });
}

export const splitAtCommas = (lists: readonly string[] = []): string[] =>
  lists.flatMap((list) => list.split(',')).map((entry) => entry.trim());
