import { DroverError } from '../utilities/diagnostic.ts';
import { checkResultSize, codePoints, whitespaceClass } from './text.ts';

// Python's string methods that differ from JavaScript's.

const space = new RegExp(`[${whitespaceClass}]`);
const word = new RegExp(`[^${whitespaceClass}]+`, 'g');

/** Removes whitespace, or any of `characters`, from one or both ends. */
export function strip(text: string, side: 'start' | 'end' | 'both' = 'both', characters?: string): string {
  const units = characters === undefined ? text : codePoints(text);
  const unwanted = characters === undefined ? undefined : new Set(characters);
  const isUnwanted = (unit = '') => (unwanted ? unwanted.has(unit) : space.test(unit));
  let start = 0;
  let end = units.length;
  while (side !== 'end' && start < end && isUnwanted(units[start])) start++;
  while (side !== 'start' && start < end && isUnwanted(units[end - 1])) end--;
  return typeof units === 'string' ? units.slice(start, end) : units.slice(start, end).join('');
}

/** A negative `limit` means no limit, and no separator means runs of whitespace. */
export function split(text: string, separator?: string, limit = -1): string[] {
  if (separator === '') throw new DroverError('empty separator');
  if (separator !== undefined) {
    const parts = text.split(separator);
    return limit < 0 || parts.length <= limit ? parts : [...parts.slice(0, limit), parts.slice(limit).join(separator)];
  }
  const parts: string[] = [];
  for (const found of text.matchAll(word)) {
    if (parts.length === limit) return [...parts, text.slice(found.index)];
    parts.push(found[0]);
  }
  return parts;
}

export const reverseText = (text: string): string => codePoints(text).reverse().join('');

export const splitFromEnd = (text: string, separator?: string, limit = -1): string[] =>
  split(reverseText(text), separator && reverseText(separator), limit)
    .map(reverseText)
    .reverse();

export function splitLines(text: string, keepEnds = false): string[] {
  const lines: string[] = [];
  let start = 0;
  for (const { index, 0: ending } of text.matchAll(/\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]/g)) {
    lines.push(text.slice(start, keepEnds ? index + ending.length : index));
    start = index + ending.length;
  }
  if (start < text.length) lines.push(text.slice(start));
  return lines;
}

export function replaceText(text: string, old: string, replacement: string, limit = -1): string {
  const parts = old === '' ? ['', ...codePoints(text), ''] : text.split(old);
  const count = limit < 0 ? parts.length : limit + 1;
  checkResultSize(Math.min(parts.length, count) * replacement.length);
  return [parts.slice(0, count).join(replacement), ...parts.slice(count)].join(old);
}

/** The letters whose title case is not the start of their upper case. */
function titleLetter(letter: string): string | undefined {
  if (/[\u10d0-\u10ff]/.test(letter)) return letter;
  if (letter === 'ŉ') return letter.toUpperCase();
  // An iota below a Greek vowel stays there.
  const hasIotaBelow = /.\u0345$/.test(letter.normalize('NFD'));
  if (!hasIotaBelow) return [...'ǅǈǋǲ'].find((title) => title.toLowerCase() === letter.toLowerCase());
  const title = `${letter.toUpperCase().slice(0, -1)}\u0345`;
  return title.normalize().length === 1 ? title.normalize() : title;
}

export function capitalize(text: string): string {
  const [first = ''] = text;
  const title = first > '\x7f' ? titleLetter(first) : undefined;
  const [capital = '', ...expansion] = title ? [title] : first.toUpperCase();
  return capital + (expansion.join('') + text.slice(first.length)).toLowerCase();
}

export const isLowerCase = (text: string): boolean =>
  /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
export const isUpperCase = (text: string): boolean =>
  /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);

export const titleCase = (text: string): string => text.replace(/\p{Cased}+/gu, capitalize);
