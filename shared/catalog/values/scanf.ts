import { DroverError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import { parseNumber } from './numbers.ts';

type Scanner = readonly [form: RegExp, read: (text: string) => Value];

const inBase = (prefix: string) => (text: string) =>
  BigInt(prefix + text.replace(/^[-+]?(0x)?/i, '')) * (text.startsWith('-') ? -1n : 1n);

const decimal: Scanner = [/^[-+]?\d+/, BigInt];
const hexadecimal: Scanner = [/^[-+]?(0x)?[\da-f]+/i, inBase('0x')];
/** Ruby reads an exponent only after a decimal point. */
const real: Scanner = [/^[-+]?((\d+\.\d*|\.\d+)(e[-+]?\d+)?|\d+)/i, Number];

const scanners: Readonly<Record<string, Scanner>> = {
  d: decimal,
  u: decimal,
  i: [/^[-+]?(0x[\da-f]+|0[0-7]+|[1-9]\d*)/i, (text) => parseNumber(text) ?? null],
  x: hexadecimal,
  X: hexadecimal,
  o: [/^[-+]?[0-7]+/, inBase('0o')],
  e: real,
  f: real,
  g: real,
  s: [/^\S+/, String],
  c: [/^.+/s, String],
};

/** Ruby's `scanf`: the values up to the first part of the format that does not fit. */
export function scanf(text: string, format: string): Value[] {
  const values: Value[] = [];
  let rest = text;
  for (const [part, space, skips, width, letter] of format.matchAll(/(\s*)%(\*?)(\d*)(.)|[^%\s]+/gs)) {
    if (letter !== 'c' || space) rest = rest.trimStart();
    if (letter === undefined || letter === '%') {
      if (!rest.startsWith(letter ?? part)) break;
      rest = rest.slice((letter ?? part).length);
      continue;
    }
    const [form, read] = scanners[letter] ?? [];
    if (!form || !read) throw new DroverError(`The scanf directive ${part.trim()} is not supported`);
    const found = form.exec(rest.slice(0, Number(width) || (letter === 'c' ? 1 : rest.length)))?.[0];
    if (found === undefined) break;
    if (!skips) values.push(read(found));
    rest = rest.slice(found.length);
  }
  return values;
}
