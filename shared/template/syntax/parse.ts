import { BoundedCache } from '../../utilities/cache.ts';
import { limits } from '../limits.ts';
import { TemplateError } from '../undefined.ts';
import { ExpressionParser } from './expression-parser.ts';
import { TemplateParser } from './template-parser.ts';
import type { SyntaxOptions } from './tokenizer.ts';
import type { Expression, ParsedTemplate } from './tree.ts';

const headerMark = '#jinja2:';
const textOptions = /^(?:(?:block|variable|comment)_(?:start|end)_string|newline_sequence)$/;
const flagOptions = /^(?:trim_blocks|lstrip_blocks|keep_trailing_newline)$/;

function headerOption(pair: string): [string, string | boolean] {
  const colon = pair.indexOf(':');
  const name = pair.slice(0, Math.max(colon, 0)).trim();
  if (!textOptions.test(name) && !flagOptions.test(name)) {
    throw new TemplateError(`The ${headerMark} header has an unknown or unsupported option: ${pair.trim()}`, {
      remedy: 'Write options as "name: value", separated by commas, as in "#jinja2: trim_blocks: False".',
    });
  }
  const literal = parseExpression(pair.slice(colon + 1));
  const value = literal.kind === 'constant' ? literal.value : null;
  if (typeof value === 'boolean' && flagOptions.test(name)) return [name, value];
  if (typeof value === 'string' && textOptions.test(name)) return [name, value];
  throw new TemplateError(
    `${headerMark} option ${name} must be ${flagOptions.test(name) ? 'True or False' : 'a string'}`,
  );
}

function checkSize(source: string): void {
  if (source.length <= limits.templateLength) return;
  throw new TemplateError(`The template has more than ${limits.templateLength} characters`, {
    remedy: 'Split it, or send it with the copy module if it needs no templating.',
  });
}

function countFinalNewlines(text: string): number {
  let count = 0;
  while (text[text.length - count - 1] === '\n') count++;
  return count;
}

export interface TemplateOptions extends SyntaxOptions {
  readonly keep_trailing_newline?: boolean;
  /** In an included file a header is only text. */
  readonly isIncluded?: boolean;
}

export interface ParsedSource extends ParsedTemplate {
  /** With those of the header: included templates are read with them too. */
  readonly options: TemplateOptions;
  readonly headerLines: number;
  readonly namesHostvars: boolean;
}

function parseSource(source: string, given: TemplateOptions): ParsedSource {
  checkSize(source);
  const hasHeader = !given.isIncluded && source.startsWith(headerMark);
  const headerEnd = hasHeader ? source.indexOf('\n') + 1 : 0;
  if (hasHeader && headerEnd === 0) throw new TemplateError(`Missing newline after ${headerMark}`);
  const pairs = headerEnd > 0 ? source.slice(headerMark.length, headerEnd).split(',') : [];
  const options: TemplateOptions = { ...given, ...Object.fromEntries(pairs.map(headerOption)) };
  const newline = options.newline_sequence ?? '\n';
  if (!['\n', '\r', '\r\n'].includes(newline))
    throw new TemplateError('newline_sequence needs to be one of: \\n, \\r or \\r\\n');
  const written = source.slice(headerEnd);
  const text = written.replace(/\r\n?/g, '\n');
  const dropsNewline = text.endsWith('\n') && !options.keep_trailing_newline;
  const parser = new TemplateParser(dropsNewline ? text.slice(0, -1) : text, options);
  const body = parser.parseBody();
  const finalNewlines = countFinalNewlines(written);
  const [headerLines, namesHostvars] = [headerEnd > 0 ? 1 : 0, text.includes('hostvars')];
  return { body, blocks: parser.blocks, finalNewlines, newline, options, headerLines, namesHostvars };
}

const inlineTemplates = new BoundedCache<ParsedSource>(20_000);
const fileTemplates = new BoundedCache<ParsedSource>(500);
const expressions = new BoundedCache<Expression>(20_000);
const conditions = new BoundedCache<Expression>(20_000);

const parseInlineSource = (source: string): ParsedSource => parseSource(source, { literalBackslashes: true });

function parseExpressionSource(source: string, expandsStrings: boolean): Expression {
  checkSize(source);
  return new ExpressionParser(source, { isExpression: true }, expandsStrings).parseWhole();
}

/** A template in a YAML value. */
export const parseInline = (source: string): ParsedSource => inlineTemplates.get(source, parseInlineSource);

export const parseFile = (source: string, options: TemplateOptions): ParsedSource =>
  fileTemplates.get(JSON.stringify(options) + source, () => parseSource(source, options));

export const parseExpression = (source: string): Expression =>
  expressions.get(source, () => parseExpressionSource(source, false));

/** As an expression, but templates inside its string literals are expanded. */
export const parseCondition = (source: string): Expression =>
  conditions.get(source, () => parseExpressionSource(source, true));
