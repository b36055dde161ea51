import { DroverError } from '../../utilities/diagnostic.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { toText } from './text.ts';
import { isTextUnquoted } from './yaml.ts';

// YAML as Ruby's `to_yaml` lays it out. Any other layout would rewrite the files that Puppet made.

const lineWidth = 80;
const longestKeyBytes = 128;

function refuse(what: string): never {
  throw new DroverError(`${what} cannot be written as Ruby writes YAML`, { remedy: 'Use a JSON or plain format.' });
}

/** Goes on in a new line at the first lone space past the width. */
function folded(text: string, column: number, margin: string): string {
  let width = column;
  return text.replace(/(?<=[^ ]) (?=[^ ])|./gsu, (character, offset: number) => {
    const isLone = character === ' ' && /^[^ ] [^ ]$/s.test(text.slice(offset - 1, offset + 2));
    const isInside = offset > 1 && offset < text.length - 2;
    const breaks = isLone && width > lineWidth && (isInside || !/^["']/.test(text));
    width = breaks ? margin.length : width + 1;
    return breaks ? `\n${margin}` : character;
  });
}

function block(text: string, margin: string): string {
  if (/^[ \n]| \n| $|\n\n$/.test(text)) refuse('Text with blanks at the ends of its lines');
  const lines = text.replace(/\n$/, '').split('\n');
  return `|${text.endsWith('\n') ? '' : '-'}${lines.map((line) => `\n${line && margin}${line}`).join('')}`;
}

function quotedIfNeeded(text: string): string {
  if (/^[yn]$|^[^\p{L}\p{M}\p{Nd}\p{Pc}][^"]*$/u.test(text)) return JSON.stringify(text);
  const hasMarks = /^[-?:]( |$)|^[ #,[\]{}&*!|>'"%@`]|^(---|\.\.\.)|:( |$)| #| $/.test(text);
  const isPlain = !hasMarks && isTextUnquoted(text) && !/^0[0-7]*[89]/.test(text);
  return isPlain ? text : `'${text.replaceAll("'", "''")}'`;
}

/** A key has no `column`, as it stays on one line. */
function scalar(value: Value, margin: string, column?: number): string {
  if (typeof value === 'number' && !Number.isFinite(value)) refuse('A number that is not finite');
  if (typeof value !== 'string') return value === null ? '' : toText(value);
  if (value === '<<' || /[^\n -~\u00a0-\u2027\u202a-\ud7ff]/.test(value)) refuse('Text with special characters');
  if (column === undefined && (value.includes('\n') || Buffer.byteLength(value) > longestKeyBytes))
    refuse('A long key');
  if (value.includes('\n')) return /\n./s.test(value) ? block(value, margin) : endedLine(value, margin);
  const written = quotedIfNeeded(value);
  if (column === undefined) return written;
  if (written.startsWith('"') && written.includes('  ') && column + written.length > lineWidth)
    refuse('Long spaced text');
  return folded(written, column, margin);
}

/** One line with its line break. */
function endedLine(text: string, margin: string): string {
  if (!/^\w[\w ./=-]{0,38}\w\n$/.test(text)) refuse('A single line that ends in a line break');
  return `'${text}\n${margin}'`;
}

/** What follows `lead`, which is a dash or a key with its colon, and starts at `margin`. */
function entry(lead: string, value: Value, margin: string): string {
  const inner = `${margin}  `;
  if (!isList(value) && !isDict(value)) {
    return `${lead} ${scalar(value, inner, [...margin, ...lead].length + 1)}`.trimEnd();
  }
  const own = lead !== '-' && isList(value) ? margin : inner;
  const body = entries(value, own);
  if (body === '') return `${lead} ${isList(value) ? '[]' : '{}'}`;
  return lead === '-' ? `- ${body}` : `${lead}\n${own}${body}`;
}

function entries(value: Value, margin: string): string {
  const keyOf = (key: Value) => (key === null || typeof key === 'object' ? refuse('Such a key') : scalar(key, margin));
  const pairs = isDict(value) ? [...value].map(([key, item]) => entry(`${keyOf(key)}:`, item, margin)) : [];
  return (isList(value) ? value.map((item) => entry('-', item, margin)) : pairs).join(`\n${margin}`);
}

/** Writes a hash or an array. */
export function rubyYaml(value: Value): string {
  if (!isList(value) && !isDict(value)) refuse('A lone value');
  const body = entries(value, '');
  return body === '' ? `--- ${isList(value) ? '[]' : '{}'}\n` : `---\n${body}\n`;
}
