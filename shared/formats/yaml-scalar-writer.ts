import { textLength } from '../values/text.ts';

export type ScalarStyle = '' | "'" | '"' | '|' | '>';

const lineBreak = '\\n\\r\\x85\\u2028\\u2029';
const breakPattern = new RegExp(`[${lineBreak}]`);
const spacesBreaksOrWord = new RegExp(` +|[${lineBreak}]|[^ ${lineBreak}]+`, 'g');
const printable = '\\n -~\\x85\\xa0-\\ud7ff\\ue000-\\ufefe\\uff00-\\ufffd';
const needsDoubleQuotes = new RegExp(`[^${printable}]| [${lineBreak}]`);
const needsEscape = new RegExp(`[^${printable}]|[${lineBreak}"\\\\]`);
const breakThenSpace = new RegExp(`[${lineBreak}] `);
const neverPlain = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $/;
const escapeLetters = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((character, index) => [character, '0abtnvfre"\\NLP'[index]]),
);

export const isMultiline = (text: string): boolean => breakPattern.test(text);

interface ScalarPlace {
  readonly inFlow: boolean;
  readonly isKey: boolean;
}

/** The wanted style if it can hold the text in that place, or else the nearest that can. */
export function chooseStyle(text: string, wanted: ScalarStyle, { inFlow, isKey }: ScalarPlace): ScalarStyle {
  if (wanted === '"' || needsDoubleQuotes.test(text)) return '"';
  if (wanted === '|' || wanted === '>') return inFlow || isKey || text === '' || text.endsWith(' ') ? '"' : wanted;
  if (breakThenSpace.test(text)) return '"';
  const plainFits = !isMultiline(text) && !neverPlain.test(text) && !(inFlow && /[,?[\]{}:]/.test(text));
  return wanted === '' && plainFits ? '' : "'";
}

function escaped(character: string): string {
  if (!needsEscape.test(character)) return character;
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  const [letter, width] = code.length <= 2 ? ['x', 2] : code.length <= 4 ? ['u', 4] : ['U', 8];
  return `\\${escapeLetters.get(character) ?? letter + code.padStart(width, '0')}`;
}

/** Text under construction, which knows its column and folds scalars where libyaml does. */
export class ScalarWriter {
  output = '';
  /** Negative outside every collection. */
  indent = -1;
  column = 0;
  /** Whether the line holds only indentation and the indicators `-`, `?` and `:` so far. */
  atLineStart = true;
  /** Whether the last scalar kept trailing blank lines, so that the document needs an end marker. */
  openEnded = false;
  private afterSpace = true;

  constructor(
    readonly indentStep: number,
    readonly width: number,
  ) {}

  indicator(text: string, { spaced = true, opens = false, indents = false } = {}): void {
    const atLineStart = this.atLineStart && indents;
    this.put(spaced && !this.afterSpace ? ` ${text}` : text);
    this.afterSpace = opens;
    this.atLineStart = atLineStart;
    this.openEnded = false;
  }

  /** Moves to the indentation, on a new line unless this one has room. */
  newLine(): void {
    const indent = Math.max(0, this.indent);
    if (!this.atLineStart || this.column > indent || (this.column === indent && !this.afterSpace)) this.putBreak('\n');
    this.put(' '.repeat(indent - this.column));
    this.afterSpace = true;
    this.atLineStart = true;
  }

  scalar(text: string, style: ScalarStyle, mayFold: boolean): void {
    if (style === '|' || style === '>') {
      this.block(text, style);
      return;
    }
    this.indicator(style);
    if (style === '"') this.doubleQuoted(text, mayFold);
    else this.flowing(style === "'" ? text.replaceAll("'", "''") : text, mayFold);
    this.indicator(style, { spaced: false });
  }

  private put(text: string): void {
    this.output += text;
    this.column += textLength(text);
    this.atLineStart = false;
    this.afterSpace = false;
  }

  private putBreak(character: string): void {
    this.output += character;
    this.column = 0;
    this.atLineStart = true;
    this.afterSpace = true;
  }

  private flowing(text: string, mayFold: boolean): void {
    let afterBreak = false;
    for (const { 0: piece, index } of text.matchAll(spacesBreaksOrWord)) {
      const isBreak = isMultiline(piece);
      if (isBreak) this.putBreak(piece === '\n' && !afterBreak ? '\n\n' : piece);
      else if (piece === ' ' && mayFold && this.column > this.width && index > 0 && index < text.length - 1)
        this.newLine();
      else {
        if (afterBreak) this.newLine();
        this.put(piece);
      }
      afterBreak = isBreak;
    }
    if (afterBreak) this.newLine();
  }

  private doubleQuoted(text: string, mayFold: boolean): void {
    for (const { 0: piece, index } of text.matchAll(/ +|[^ ]+/g)) {
      if (!piece.startsWith(' ')) this.put(Array.from(piece, escaped).join(''));
      else if (mayFold && this.column > this.width && index > 0 && index < text.length - 1) {
        this.newLine();
        if (piece.length > 1) this.put(`\\${piece.slice(1)}`);
      } else this.put(piece);
    }
  }

  private block(text: string, style: '|' | '>'): void {
    const keepsBlankLines = isMultiline(text.slice(-1)) && (text.length === 1 || isMultiline(text.slice(-2, -1)));
    const indentHint = text.startsWith(' ') || isMultiline(text.charAt(0)) ? this.indentStep : '';
    this.indicator(`${style}${indentHint}${keepsBlankLines ? '+' : isMultiline(text.slice(-1)) ? '' : '-'}`);
    this.openEnded = keepsBlankLines;
    this.putBreak('\n');
    const body = style === '>' ? text.replace(/^([^ \n].*\n)(?=\n*[^ \n])/gm, '$1\n') : text;
    let afterBreak = true;
    for (const [piece] of body.matchAll(spacesBreaksOrWord)) {
      const isBreak = isMultiline(piece);
      if (afterBreak && !isBreak) this.newLine();
      if (isBreak) this.putBreak(piece);
      else if (style === '>' && piece.startsWith(' ') && !afterBreak && this.column + piece.length - 1 > this.width) {
        this.put(piece.slice(1));
        this.newLine();
      } else this.put(piece);
      afterBreak = isBreak;
    }
  }
}
