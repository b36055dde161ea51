import { createToken, type IToken, type TokenType } from 'chevrotain';
import type { Position } from '../../utilities/diagnostic.ts';

export interface Token extends IToken {
  readonly payload: Position;
}

const token = (name: string, ...categories: TokenType[]): TokenType => createToken({ name, categories });

const label = token('a name');
const operator = token('an operator');
const prefix = token('a prefix');
const arrow = token('an arrow');
const opening = token('an opening bracket');
const parenthesis = token('a parenthesis');

export const tokens = {
  /** What may name an attribute: a name or a keyword. */
  label,
  operator,
  prefix,
  arrow,
  opening,
  parenthesis,
  name: token('a lower-case name', label),
  word: token('a word'),
  typeName: token('a type'),
  variable: token('a variable'),
  number: token('a number'),
  text: token('a string'),
  regex: token('a regular expression'),
  /** Its image is `:json` for a heredoc that names that syntax. */
  quoteStart: token('a quote'),
  quoteEnd: token('the end of the string'),
  listStart: token('a list', opening),
  /** A parenthesis that starts a line never makes a call. */
  lineParenthesis: token('a group', parenthesis),
  renderText: token('template text'),
  renderStart: token('"<%="'),
  renderEnd: token('"%>"'),
};

const spellings: readonly [words: string, categories: TokenType[]][] = [
  ['case class default define else elsif function if inherits node type undef unless attr private', [label]],
  ['and or in', [label, operator]],
  ['== != =~ !~ <= >= << >> < > + / %', [operator]],
  ['- *', [operator, prefix]],
  ['!', [prefix]],
  ['-> ~> <- <~', [arrow]],
  ['[', [opening]],
  ['(', [parenthesis]],
  ['true false ] ) { } , ; : . ? | = => +> @ @@ <| |> <<| |>>', []],
];

/** Keywords and punctuation. */
export const fixedTokens: ReadonlyMap<string, TokenType> = new Map(
  spellings.flatMap(([words, categories]) =>
    words.split(' ').map((word) => [word, token(`"${word}"`, ...categories)] as const),
  ),
);

export function fixed(spelling: string): TokenType {
  const type = fixedTokens.get(spelling);
  if (!type) throw new TypeError(`No token is spelled ${spelling}`);
  return type;
}

export const vocabulary = [...Object.values(tokens), ...fixedTokens.values()];
