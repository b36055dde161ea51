/// <reference path="./nunjucks.d.ts" />
import lexer, { type Token, type Tokenizer, type TokenizerOptions } from 'nunjucks/src/lexer.js';
import { decodeEscapes } from '../../utilities/words.ts';
import { strip } from '../../values/strings.ts';
import type { RenderOptions } from '../api.ts';
import { TemplateError } from '../undefined.ts';

export interface SyntaxOptions extends RenderOptions {
  /** Backslashes in the strings of `{{ }}` are literal, as they are in a YAML value. */
  readonly literalBackslashes?: boolean;
  /** The source is one expression, without delimiters. */
  readonly isExpression?: boolean;
}

export class TemplateSyntaxError extends TemplateError {
  constructor(
    cause: string,
    isExpression: boolean,
    readonly line: number,
    readonly column: number,
  ) {
    super(`Syntax error in ${isExpression ? 'expression' : 'template'}: ${cause}`);
  }
}

// nunjucks does not export the class.
const BaseTokenizer = lexer.lex('').constructor as new (source: string, options: TokenizerOptions) => Tokenizer;

const digits = '\\d+(?:_\\d+)*';
const codeTokens: readonly [string, RegExp][] = [
  ['symbol', /[\p{ID_Start}_]\p{ID_Continue}*/uy],
  ['float', new RegExp(`(?<!\\.)${digits}(?:(?:\\.${digits})?e[+-]?${digits}|\\.${digits})`, 'iy')],
  ['int', /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
  ['string', /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy],
  ['operator', /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y],
];

const quoted = (text: string): string => text.replace(/[^\w]/g, '\\$&');

/** Jinja2's lexical rules. It does all whitespace control itself, so the parser sees finished text. */
export class JinjaTokenizer extends BaseTokenizer {
  private mode: 'text' | 'block' | 'variable';
  private brackets = 0;
  private readonly tagStart: RegExp;

  constructor(
    source: string,
    private readonly options: SyntaxOptions,
  ) {
    super(source, {
      trimBlocks: options.trim_blocks ?? true,
      lstripBlocks: options.lstrip_blocks ?? false,
      tags: {
        blockStart: options.block_start_string,
        blockEnd: options.block_end_string,
        variableStart: options.variable_start_string,
        variableEnd: options.variable_end_string,
        commentStart: options.comment_start_string,
        commentEnd: options.comment_end_string,
      },
    });
    this.mode = options.isExpression ? 'variable' : 'text';
    const starts = [this.tags.VARIABLE_START, this.tags.BLOCK_START, this.tags.COMMENT_START];
    starts.sort((a, b) => b.length - a.length);
    this.tagStart = new RegExp(`(${starts.map(quoted).join('|')})([-+]?)`, 'g');
  }

  fail(cause: string): never {
    throw new TemplateSyntaxError(cause, this.options.isExpression ?? false, this.lineno + 1, this.colno + 1);
  }

  override nextToken(): Token | null {
    while (this.mode === 'text') {
      if (this.isFinished()) return null;
      const token = this.textToken();
      if (token) return token;
    }
    return this.codeToken();
  }

  private token(type: string, value: string, length: number): Token {
    const token = { type, value, lineno: this.lineno, colno: this.colno };
    this.forwardN(length);
    return token;
  }

  private find(syntax: RegExp, from = this.index): RegExpExecArray | null {
    syntax.lastIndex = from;
    return syntax.exec(this.str);
  }

  private skipSpace(): void {
    this.forwardN(this.find(/\s*/y)?.[0].length ?? 0);
  }

  private withNewlines(text: string): string {
    const newline = this.options.newline_sequence ?? '\n';
    return newline === '\n' ? text : text.replaceAll('\n', newline);
  }

  /** The text up to a tag at `end`, less the whitespace that the tag removes. */
  private textBefore(end: number, sign: string | undefined, isBlock: boolean): Token | undefined {
    let text = this.str.slice(this.index, end);
    if (sign === '-') text = strip(text, 'end');
    else if (isBlock && this.lstripBlocks && sign !== '+') {
      const lineStart = text.lastIndexOf('\n') + 1;
      const startsLine = lineStart > 0 || this.colno === 0;
      if (startsLine && strip(text.slice(lineStart), 'end') === '') text = text.slice(0, lineStart);
    }
    const token = this.token('data', this.withNewlines(text), end - this.index);
    return text === '' ? undefined : token;
  }

  private trimAfter(sign: string | undefined, isBlock: boolean): void {
    if (sign === '-') this.skipSpace();
    else if (isBlock && this.trimBlocks && sign !== '+' && this.current() === '\n') this.forwardN(1);
  }

  private textToken(): Token | undefined {
    const found = this.find(this.tagStart);
    if (!found) return this.textBefore(this.str.length, '', false);
    const [opening, start = '', sign] = found;
    const isVariable = start === this.tags.VARIABLE_START;
    if (found.index > this.index) return this.textBefore(found.index, sign, !isVariable);
    const token = this.token(isVariable ? 'variable-start' : 'block-start', '', opening.length);
    if (start === this.tags.COMMENT_START) return this.skipComment();
    if (!isVariable && this.find(/\s*raw\b/y)) return this.rawText();
    this.mode = isVariable ? 'variable' : 'block';
    return token;
  }

  private skipComment(): undefined {
    const end = this.str.indexOf(this.tags.COMMENT_END, this.index);
    if (end < 0) this.fail('Missing end of comment tag');
    const sign = end > this.index ? this.str[end - 1] : '';
    this.forwardN(end + this.tags.COMMENT_END.length - this.index);
    this.trimAfter(sign, true);
  }

  private rawText(): Token | undefined {
    const close = quoted(this.tags.BLOCK_END);
    const opening = this.find(new RegExp(`\\s*raw\\s*(-?)${close}`, 'y')) ?? this.fail("'raw' takes no arguments");
    this.forwardN(opening[0].length);
    this.trimAfter(opening[1], false);
    const ending = new RegExp(`${quoted(this.tags.BLOCK_START)}([-+]?)\\s*endraw\\s*([-+]?)${close}`, 'g');
    const found = this.find(ending) ?? this.fail('Missing end of raw directive');
    const token = this.textBefore(found.index, found[1], true);
    this.forwardN(found[0].length);
    this.trimAfter(found[2], true);
    return token;
  }

  private tagEnd(): Token | undefined {
    const isBlock = this.mode === 'block';
    const end = isBlock ? this.tags.BLOCK_END : this.tags.VARIABLE_END;
    const sign = this.current() === '-' || (isBlock && this.current() === '+') ? this.current() : '';
    if (this.brackets > 0 || this.options.isExpression || !this.str.startsWith(sign + end, this.index))
      return undefined;
    const token = this.token(isBlock ? 'block-end' : 'variable-end', end, sign.length + end.length);
    this.trimAfter(sign, isBlock);
    this.mode = 'text';
    return token;
  }

  private stringValue(literal: string): string {
    const text = this.withNewlines(literal.slice(1, -1));
    const isLiteral = this.options.literalBackslashes && this.mode === 'variable';
    return isLiteral ? text : text.replace(/\\(?:[0-7]{1,3}|[xuU][\da-fA-F]*|.)/gs, (escaped) => this.decode(escaped));
  }

  private decode(escaped: string): string {
    const decoded = decodeEscapes(escaped);
    return decoded === escaped && /^.[xuUN]/.test(escaped) ? this.fail(`cannot read the escape ${escaped}`) : decoded;
  }

  private codeToken(): Token {
    this.skipSpace();
    if (this.isFinished()) {
      return this.options.isExpression ? this.token('variable-end', '', 0) : this.fail("unexpected 'end of template'");
    }
    const end = this.tagEnd();
    if (end) return end;
    for (const [type, syntax] of codeTokens) {
      const text = this.find(syntax)?.[0];
      if (text === undefined) continue;
      if (type === 'operator' && '([{'.includes(text)) this.brackets++;
      if (type === 'operator' && ')]}'.includes(text) && --this.brackets < 0) this.fail(`unexpected '${text}'`);
      return this.token(type, type === 'string' ? this.stringValue(text) : text, text.length);
    }
    return this.fail(`unexpected char '${this.current()}'`);
  }
}
