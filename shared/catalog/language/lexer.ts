import { createTokenInstance, type TokenType } from 'chevrotain';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { positionFinder } from '../../utilities/lines.ts';
import { compileLimits } from '../limits.ts';
import { readHeredoc } from './heredoc.ts';
import { fixed, fixedTokens, type Token, tokens } from './tokens.ts';

// Strings, heredocs and templates nest code in text, and "/" and "[" depend on what precedes them,
// so the tokens are cut here and not by Chevrotain's table of patterns.

const blank = /(?:[^\S\n]+|#[^\n]*|\/\*[\s\S]*?\*\/)+/y;
const blankInTemplate = /(?:[^\S\n]+|#(?:(?!-?%>)[^\n])*|\/\*[\s\S]*?\*\/)+/y;
const variable = /\$(?:::)?(?:\w+::)*\w+/y;
const bareWord = /(?:::)?[a-z_](?:[\w-]*\w)?(?:::[a-z_](?:[\w-]*\w)?)*/y;
const typeName = /(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*/y;
const number = /0[xX]\w*|\d+(?:\.\d+)?(?:[eE]-?\d+)?\w*/y;
const regex = /\/(?:[^/\\]|\\[\s\S])*\//y;
const singleQuoted = /'[^'\\]*(?:\\[\s\S][^'\\]*)*'/y;
const punctuation = /<<\||\|>>|<\||\|>|[-~+=]>|<[-~]|[=!][=~]|[<>]=|<<|>>|@@|[-+*/%<>!=[\](){},;:.?|@]/y;
const unicodeEscape = /u(?:[\da-fA-F]{4}|\{[\da-fA-F]{1,6}\})/y;
const leadingName = /\s*(?:::)?(?:\w+::)*\w+(?=\s*[}.]|\[)/y;
const escapeMeanings: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', s: ' ' };

const operandEnds = new Set([
  ...[')', ']', '|>', '|>>', 'true', 'false'].map(fixed),
  ...(['name', 'word', 'typeName', 'variable', 'number', 'text', 'regex', 'quoteEnd'] as const).map((k) => tokens[k]),
]);

interface Quoting {
  /** The letters that may follow a backslash. `L` joins lines. */
  readonly escapes: string;
  readonly interpolates: boolean;
  readonly closer?: string;
  readonly syntax?: string | undefined;
}

class Lexer {
  private offset = 0;
  /** Where code goes on after this line, if heredocs follow it. */
  private afterHeredocs: number | undefined;

  constructor(
    private readonly text: string,
    private readonly locate: (offset: number) => Position,
    readonly found: Token[] = [],
    private depth = 0,
  ) {}

  private fail(cause: string, remedy?: string, offset = this.offset): never {
    throw new DroverError(`Syntax error: ${cause}`, { at: this.locate(offset), remedy });
  }

  private emit(type: TokenType, image: string, start: number): void {
    const token = createTokenInstance(type, image, start, start, 0, 0, 0, 0);
    this.found.push(Object.assign(token, { payload: this.locate(start) }));
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    const image = pattern.exec(this.text)?.[0];
    this.offset += image?.length ?? 0;
    return image;
  }

  private descend(): void {
    if (++this.depth > compileLimits.nesting) {
      this.fail(`the code is nested more than ${compileLimits.nesting} levels deep`, 'Use variables for the parts.');
    }
  }

  /** Reads code up to the end of the text, of an interpolation or of a template's tag. */
  readCode(until?: '}' | '%>'): boolean {
    const outerDepth = this.depth;
    for (;;) {
      this.take(until === '%>' ? blankInTemplate : blank);
      const next = this.text[this.offset];
      if (next === undefined) return false;
      if (next === '\n') {
        this.offset = this.afterHeredocs ?? this.offset + 1;
        this.afterHeredocs = undefined;
      } else if (until === '}' && next === '}' && this.depth <= outerDepth) return true;
      else if (until === '%>' && this.take(/-%>[ \t]*(?:\r?\n)?|%>/y)) return true;
      else this.readToken(next);
    }
  }

  private readToken(next: string): void {
    const start = this.offset;
    if (next === '"') {
      this.offset++;
      this.readQuoted({ escapes: '\\$\'"nrtsuL', interpolates: true, closer: '"' }, start);
    } else if (next === "'") {
      const image = this.take(singleQuoted) ?? this.fail('this quote is never closed', "End the string with '.");
      this.emit(tokens.text, image.slice(1, -1).replace(/\\([\\'])/g, '$1'), start);
    } else if (this.text.startsWith('@(', start)) this.readHeredoc();
    else if (this.text.startsWith('/*', start)) this.fail('this comment is never closed', 'End it with */.');
    else this.emit(...this.readSimpleToken(), start);
  }

  private readSimpleToken(): [TokenType, string] {
    const start = this.offset;
    let image = this.take(bareWord);
    if (image) return [fixedTokens.get(image) ?? (/-|(^|:)_/.test(image) ? tokens.word : tokens.name), image];
    image = this.take(variable);
    if (image) return [tokens.variable, image.slice(1)];
    image = this.take(typeName);
    if (image) return [tokens.typeName, image];
    image = this.take(number);
    if (image) return [tokens.number, image];
    const previous = this.found.at(-1)?.tokenType;
    image = previous && operandEnds.has(previous) ? undefined : this.take(regex);
    if (image) return [tokens.regex, image.slice(1, -1).replace(/\\[\s\S]/g, (pair) => (pair === '\\/' ? '/' : pair))];
    image = this.take(punctuation) ?? this.fail(`unexpected "${this.text[start]}"`, 'Remove it, or put it in quotes.');
    if ('[({'.includes(image)) this.descend();
    if ('])}'.includes(image)) this.depth--;
    if (image === '[' && /\s/.test(this.text[start - 1] ?? ' ')) return [tokens.listStart, image];
    return [image === '(' && this.startsLine(start) ? tokens.lineParenthesis : fixed(image), image];
  }

  private startsLine(offset: number): boolean {
    let before = offset - 1;
    while (this.text[before] === ' ' || this.text[before] === '\t') before--;
    return before < 0 || this.text[before] === '\n';
  }

  private readEscape(escapes: string): string {
    if (escapes.includes('L') && this.take(/\r?\n/y)) return '';
    const letter = this.text[this.offset];
    if (letter === undefined || letter === 'L' || !escapes.includes(letter)) return '\\';
    if (letter !== 'u') {
      this.offset++;
      return escapeMeanings[letter] ?? letter;
    }
    const digits = this.take(unicodeEscape)?.replace(/[u{}]/g, '');
    if (digits === undefined) return '\\';
    const code = Number.parseInt(digits, 16);
    return code > 0x10ffff ? this.fail(`\\u{${digits}} is no Unicode character`) : String.fromCodePoint(code);
  }

  private readInterpolation(): void {
    const start = this.offset;
    this.descend();
    this.emit(fixed('{'), '${', start);
    this.offset += 2;
    const name = this.take(leadingName)?.trim();
    const isVariable = name && !/^(::)?[A-Z]/.test(name) && (!/^\d/.test(name) || !/^\.\d/.test(this.ahead(2)));
    if (isVariable) this.emit(tokens.variable, name, start);
    else this.offset = start + 2;
    if (!this.readCode('}')) this.fail('this "${" is never closed', 'End it with "}".', start);
    this.emit(fixed('}'), '}', this.offset++);
    this.depth--;
  }

  private ahead(length: number): string {
    return this.text.slice(this.offset, this.offset + length);
  }

  private readQuoted({ escapes, interpolates, closer, syntax }: Quoting, start: number): void {
    this.emit(tokens.quoteStart, syntax ? `:${syntax}` : '"', start);
    let literal = '';
    const flush = () => {
      if (literal) this.emit(tokens.text, literal, start);
      literal = '';
    };
    while (this.text[this.offset] !== closer) {
      const from = this.offset;
      if (from >= this.text.length) this.fail('this quote is never closed', 'End the string with ".', start);
      if (interpolates && this.ahead(2) === '${') {
        flush();
        this.readInterpolation();
      } else if (interpolates && this.take(variable)) {
        flush();
        this.emit(tokens.variable, this.text.slice(from + 1, this.offset), from);
      } else if (this.take(/\\/y)) literal += this.readEscape(escapes);
      else literal += this.take(/[\s\S][^\\$"]*/y);
    }
    flush();
    this.emit(tokens.quoteEnd, '"', this.offset++);
  }

  private readHeredoc(): void {
    const start = this.offset;
    const header = this.take(/@\([^)\n]*\)/y) ?? this.fail('this "@(" is never closed', 'Write it as @(END).');
    const bodyStart = this.afterHeredocs ?? (this.text.indexOf('\n', this.offset) + 1 || this.text.length);
    const heredoc = readHeredoc(header, this.text, bodyStart, this.locate(start));
    this.afterHeredocs = heredoc.end;
    const { file, line } = this.locate(bodyStart);
    const inBody = positionFinder(heredoc.body, file);
    const locate = (offset: number) => {
      if (offset < 0) return this.locate(start);
      const position = inBody(offset);
      return { ...position, line: position.line + line - 1 };
    };
    new Lexer(heredoc.body, locate, this.found, this.depth).readQuoted(heredoc, -1);
  }

  /** The text up to the next tag that is no comment. Trimming reaches back across comments. */
  private readLiteral(): string {
    let literal = '';
    for (;;) {
      literal += (this.take(/(?:[^<]+|<%%|<(?!%))*/y) ?? '').replaceAll('<%%', '<%').replaceAll('%%>', '%>');
      const tagStart = this.offset;
      if (/^<%#?-/.test(this.text.slice(tagStart, tagStart + 4))) literal = literal.replace(/(?<![ \t])[ \t]+$/, '');
      if (!this.take(/<%#/y)) return literal;
      if (!this.take(/[\s\S]*?(?:-%>[ \t]*(?:\r?\n)?|(?<!%)%>)/y)) this.failUnclosed(tagStart);
    }
  }

  private failUnclosed(tagStart: number): never {
    return this.fail('this tag is never closed', 'End it with "%>".', tagStart);
  }

  readTemplate(): void {
    while (this.offset < this.text.length) {
      const start = this.offset;
      const literal = this.readLiteral();
      const tagStart = this.offset;
      const tag = this.take(/<%[-=]?/y);
      if (literal) this.emit(tokens.renderText, literal, start);
      if (tag === undefined) return;
      if (tag === '<%=') this.emit(tokens.renderStart, tag, tagStart);
      if (!this.readCode('%>')) this.failUnclosed(tagStart);
      if (tag === '<%=') this.emit(tokens.renderEnd, '%>', this.offset);
    }
  }
}

export function tokenize(text: string, file: string, isTemplate: boolean): Token[] {
  const lexer = new Lexer(text, positionFinder(text, file));
  if (isTemplate) lexer.readTemplate();
  else lexer.readCode();
  return lexer.found;
}
