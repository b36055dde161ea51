import { DroverError } from '../../utilities/diagnostic.ts';
import { compilePattern, type Match, type Pattern } from '../../values/regex.ts';
import { PuppetObject } from './objects.ts';

// Ruby's regular expressions are rewritten in Python's syntax, which the shared engine runs.

const letterOrDigit = '\\p{Alphabetic}\\p{Nd}';
const wordCharacters = `${letterOrDigit}\\p{M}\\p{Pc}`;
const visible = '\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}';

const posixClasses = new Map(
  Object.entries({
    alpha: '\\p{Alphabetic}',
    alnum: letterOrDigit,
    upper: '\\p{Uppercase}',
    lower: '\\p{Lowercase}',
    digit: '\\p{Nd}',
    xdigit: '0-9a-fA-F',
    space: '\\p{White_Space}',
    blank: '\\t\\p{Zs}',
    punct: '\\p{P}',
    print: `${visible}\\p{Z}`,
    graph: visible,
    cntrl: '\\p{Cc}',
    word: wordCharacters,
    ascii: '\\x00-\\x7f',
  }),
);

const generalCategory = /^(L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfson]?)$/;

/** Ruby's `\w` is ASCII, but its `\b` is not. */
const word = `[${wordCharacters}]`;
const boundary = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;

const rewritten: Readonly<Record<string, string>> = {
  '\\z': '\\Z',
  '\\Z': '(?=\\n?\\Z)',
  '\\h': '[0-9a-fA-F]',
  '\\H': '[^0-9a-fA-F]',
  '\\e': '\\x1b',
  '\\b': `(?:${boundary})`,
  '\\B': `(?!${boundary})`,
  '{,}': '\\{,\\}',
  '\\R': '(?:\\r\\n|[\\n-\\r])',
  '^': '(?:\\A|(?<=\\n)(?!\\Z))',
};

const piece =
  /\\k<\w+>|\\p\{\w+\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?<(?=\w)|\(\?[imx-]+[:)]|\{,\}|\{[\d,]+\}\+|\{\d+\}\?|\((?!\?)|\(\?|[)^]/gs;

function namedClass(name: string): string {
  const members = generalCategory.test(name) ? `\\p{${name}}` : posixClasses.get(name.toLowerCase());
  if (members === undefined) throw new DroverError(`the character class "${name}" is not supported`);
  return members;
}

function rewriteClass(written: string): string {
  const members = written.slice(1).replace(/\[:(\w+):\]|\\p\{(\w+)\}|\\.|\[|&&/gs, (part, posix, property) => {
    if (part === '[' || part === '&&') throw new DroverError('nested character classes are not supported');
    // These are symbols to Unicode, and to `\p{Punct}`.
    if (posix === 'punct') return `$+<=>^\`|~${namedClass(posix)}`;
    if (posix ?? property) return namedClass(posix ?? property);
    return { '\\h': '0-9a-fA-F', '\\e': '\\x1b' }[part] ?? part;
  });
  return `[${members}`;
}

function toPython(source: string): string {
  // `(?i)` holds to the end of its group, so each open group notes how many of those it must close.
  const unclosed = [0];
  // Once a group has a name, those without one capture nothing.
  const plainGroup = source.match(piece)?.includes('(?<') ? '(?:' : '(';
  const body = source.replace(piece, (part) => {
    if (/^\{.*[+?]$/.test(part))
      throw new DroverError(`${part} is not supported. Write (?:x${part.slice(0, -1)})${part.at(-1)}`);
    if (part.startsWith('[')) return rewriteClass(part);
    if (part.startsWith('\\k<')) return `(?P=${part.slice(3, -1)})`;
    if (part.startsWith('\\p{')) return `[${namedClass(part.slice(3, -1))}]`;
    if (part === ')') return ')'.repeat((unclosed.pop() ?? 0) + 1);
    if (!part.startsWith('(')) return rewritten[part] ?? part;
    unclosed.push(part.endsWith(')') ? (unclosed.pop() ?? 0) + 1 : 0);
    if (part === '(') return plainGroup;
    return part === '(?<' ? '(?P<' : part.replace('m', 's').replace(')', ':');
  });
  return `(?a)${body}${unclosed[0] ? `${/\(\?\w*x/.test(source) ? '\n' : ''}${')'.repeat(unclosed[0])}` : ''}`;
}

export class Regexp extends PuppetObject {
  readonly typeName = 'Regexp';
  readonly pattern: Pattern;

  constructor(readonly source: string) {
    super();
    try {
      this.pattern = compilePattern(toPython(source), { multiline: true, properties: true });
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      throw new DroverError(`Cannot use the regular expression /${source}/: ${error.message}`);
    }
  }

  toText(): string {
    return `/${this.source.replace(/\\.|\//gs, (part) => (part === '/' ? '\\/' : part))}/`;
  }

  test(text: string): boolean {
    return this.pattern.search(text) !== undefined;
  }

  /** The whole match and its groups. */
  captures(text: string): (string | null)[] | undefined {
    const match = this.pattern.search(text);
    return match && [match.text, ...match.groups];
  }
}

export const asRegexp = (pattern: string | Regexp): Regexp =>
  typeof pattern === 'string' ? new Regexp(pattern) : pattern;

export const escapeRegexp = (text: string): string =>
  text.replace(/[$()*+.?[\\\]^{|}# \t-\r-]/g, (character) => `\\${'tnvfr'[character.charCodeAt(0) - 9] ?? character}`);

/** Fills in `\1`, `\0` and `\k<name>` as Ruby does. Other backslashes stay. */
export function expandReplacement(replacement: string, match: Match, text: string): string {
  return replacement.replace(/\\(?:([\d&+\\`'])|k<(\w+)>)/g, (_, mark: string | undefined, name: string) => {
    if (mark === undefined) return match.named.get(name) ?? '';
    if (mark === '+') return match.groups.findLast((group) => group !== null) ?? '';
    if (mark === '`') return text.slice(0, match.start);
    if (mark === "'") return text.slice(match.end);
    return mark === '\\' ? mark : (match.group(mark === '&' ? 0 : Number(mark)) ?? '');
  });
}
