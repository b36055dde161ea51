import { EOF } from 'chevrotain';
import { DroverError } from '../../utilities/diagnostic.ts';
import { positionFinder } from '../../utilities/lines.ts';
import type { Block, Template } from './ast.ts';
import { Grammar } from './grammar.ts';
import { tokenize } from './lexer.ts';
import { type Token, tokens } from './tokens.ts';

let sharedGrammar: Grammar | undefined;

function parse<Result>(text: string, file: string, found: Token[], start: (grammar: Grammar) => Result): Result {
  sharedGrammar ??= new Grammar();
  sharedGrammar.input = found;
  const result = start(sharedGrammar);
  const [error] = sharedGrammar.errors;
  if (!error) return result;
  const expected = /^Expecting token of type --> (.*?) <--/.exec(error.message)?.[1];
  const remedy = `${expected ? `Expected ${expected}. ` : ''}Look for a missing comma, colon, quote or brace before it.`;
  if (error.token.tokenType === EOF) {
    throw new DroverError('Syntax error at end of input', {
      at: positionFinder(text, file)(text.trimEnd().length),
      remedy,
    });
  }
  // A string may be a password.
  const shown = error.token.tokenType === tokens.text ? 'a string' : `'${error.token.image.slice(0, 40)}'`;
  throw new DroverError(`Syntax error at ${shown}`, { at: (error.token as Token).payload, remedy });
}

export const parseManifest = (text: string, file: string): Block =>
  parse(text, file, tokenize(text, file, false), (grammar) => grammar.statements());

export function parseTemplate(text: string, file: string): Template {
  const template = parse(text, file, tokenize(text, file, true), (grammar) => grammar.template());
  return { ...template, at: { file, line: 1, column: 1 } };
}
