import { limits } from '../../utilities/limits.ts';
import { decodeEscapes } from '../../utilities/words.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';

const digits = String.raw`\d(?:_?\d)*`;
const tokenForm = new RegExp(
  String.raw`\s*(?:#.*|([rub]?)("""|'''|"|')((?:\\.|[^\\])*?)\2|([-+]?\s*(?:0[xob]\w+|(?:${digits}\.?(?:${digits})?|\.${digits})(?:e[-+]?${digits})?))|(\w+|[^\s"']))\s*`,
  'iy',
);
const constants = new Map<string, Value>([
  ['True', true],
  ['False', false],
  ['None', null],
]);

/** A value, or else a punctuation mark. */
type Token = { readonly value: Value } | string;

function readNumber(written: string): Value | undefined {
  const size = written.replace(/^[-+]\s*|_/g, '');
  const isNegative = written.startsWith('-');
  if (/^(0+|[1-9]\d*|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.test(size)) return isNegative ? -BigInt(size) : BigInt(size);
  if (/^\d+$|^0[xob]/i.test(size)) return undefined;
  return isNegative ? -Number(size) : Number(size);
}

function tokenize(text: string): Token[] | undefined {
  const tokens: Token[] = [];
  for (tokenForm.lastIndex = 0; tokenForm.lastIndex < text.length; ) {
    const match = tokenForm.exec(text);
    if (!match) return undefined;
    const [, prefix, , quoted, number, word] = match;
    if (quoted !== undefined) {
      const value = prefix?.toLowerCase() === 'r' ? quoted : decodeEscapes(quoted);
      const last = tokens.at(-1);
      if (typeof last === 'object' && typeof last.value === 'string')
        tokens[tokens.length - 1] = { value: last.value + value };
      else tokens.push({ value });
    } else if (word !== undefined && '[](){},:'.includes(word)) tokens.push(word);
    else if (number !== undefined || word !== undefined) {
      const value = number === undefined ? constants.get(word ?? '') : readNumber(number);
      if (value === undefined) return undefined;
      tokens.push({ value });
    }
  }
  return tokens;
}

/** Each method gives undefined if the tokens are no literal. */
class LiteralReader {
  private index = 0;
  constructor(private readonly tokens: readonly Token[]) {}

  private take(mark: string | undefined): boolean {
    if (this.tokens[this.index] !== mark) return false;
    this.index++;
    return true;
  }

  /** Items up to `close`, or to the end. One item without a comma is itself, except in square or curly brackets. */
  readItems(close: string | undefined, depth: number): Value | undefined {
    const items: Value[] = [];
    const pairs: Dict = new Map();
    let hasComma = false;
    while (!this.take(close)) {
      const item = this.readValue(depth);
      if (item === undefined || (close === '}' && (isDict(item) || isList(item)))) return undefined;
      if (close === '}' && this.take(':')) {
        const value = this.readValue(depth);
        if (value === undefined) return undefined;
        pairs.set(item, value);
      } else items.push(item);
      if (this.take(',')) hasComma = true;
      else if (this.tokens[this.index] !== close) return undefined;
    }
    if (close === '}') return items.length === 0 ? pairs : pairs.size === 0 ? [...new Set(items)] : undefined;
    return close !== ']' && items.length === 1 && !hasComma ? items[0] : items;
  }

  private readValue(depth: number): Value | undefined {
    const token = this.tokens[this.index++];
    if (typeof token !== 'string') return token?.value;
    const close = { '[': ']', '(': ')', '{': '}' }[token];
    return close && depth < limits.nesting ? this.readItems(close, depth + 1) : undefined;
  }
}

/** What Python's `ast.literal_eval` makes of the text, with tuples and sets as lists; or else the text itself. */
export function readPythonLiteral(text: string): Value {
  const tokens = tokenize(text);
  const value = tokens?.length ? new LiteralReader(tokens).readItems(undefined, 0) : undefined;
  return value === undefined ? text : value;
}
