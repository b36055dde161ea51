import { parse, stringify, TomlDate, TomlError } from 'smol-toml';
import { readPlainScalar } from '../../formats/yaml-scalars.ts';
import { DroverError, ParseError, type Position } from '../../utilities/diagnostic.ts';
import { recordPositions } from '../../values/positions.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, PyObject, sourceText, trusted, type Value, Vaulted } from '../../values/value.ts';
import type { Source } from './source.ts';
import { readTree } from './tree.ts';

type Locate = (path: readonly string[]) => Position;

const keysIn = (dotted: string): string[] =>
  Array.from(dotted.matchAll(/"([^"]*)"|'([^']*)'|[\w-]+/g), ([bare, double, single]) => double ?? single ?? bare);

/** The parser tells no lines. An entry of an inline table gets the line on which the table starts. */
function locator(text: string, file: string): Locate {
  const lines = new Map<string, number>();
  let table: string[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    const [, header, key] = /^\s*(?:\[+([^=#]*)\]\s*(?:#|$)|([^=#]+)=)/.exec(line) ?? [];
    if (header !== undefined) table = keysIn(header);
    const path = [...table, ...keysIn(key ?? '')].join('\0');
    if (!lines.has(path)) lines.set(path, index + 1);
  }
  return (path) => {
    const enclosing = path.map((_, index) => lines.get(path.slice(0, index + 1).join('\0')));
    return { file, line: enclosing.findLast(Boolean) ?? 1, column: 1 };
  };
}

function fromToml(parsed: unknown, locate: Locate, path: readonly string[] = []): Value {
  if (typeof parsed === 'string') return trusted(parsed, locate(path));
  if (parsed instanceof TomlDate) return readPlainScalar(parsed.toISOString());
  if (Array.isArray(parsed)) return parsed.map((item) => fromToml(item, locate, path));
  if (typeof parsed !== 'object' || parsed === null) return parsed as Value;
  const table: Dict = new Map(
    Object.entries(parsed).map(([key, value]) => [key, fromToml(value, locate, [...path, key])]),
  );
  recordPositions(table, (key) => locate(typeof key === 'string' ? [...path, key] : path));
  return table;
}

function parseToml(text: string, file: string): Value {
  try {
    return fromToml(parse(text, { integersAsBigInt: true }), locator(text, file));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new ParseError(error.message.split('\n')[0] ?? '', { at: { file, line: error.line, column: error.column } });
  }
}

/** The layout is YAML's, except that `children` is a list of names. */
export function readToml(source: Source, text: string): void {
  const groups = parseToml(text, source.path);
  for (const body of isDict(groups) ? [...groups.values()].filter(isDict) : []) {
    const children = body.get('children');
    if (isList(children)) body.set('children', new Map(children.map((name) => [name, null])));
  }
  readTree(source, groups);
}

function toToml(value: Value, name: string): unknown {
  if (value === null || value instanceof Vaulted) {
    const what = value === null ? 'null' : 'vaulted';
    throw new DroverError(`"${name}" is ${what}, which TOML cannot express.`, { remedy: 'Use JSON or --yaml.' });
  }
  if (isList(value)) return value.map((item) => toToml(item, name));
  if (isDict(value)) return Object.fromEntries([...value].map(([key, item]) => [pyStr(key), toToml(item, pyStr(key))]));
  return value instanceof PyObject ? (sourceText(value) ?? new TomlDate(pyStr(value))) : value;
}

export const dumpToml = (value: Value): string => stringify(toToml(value, ''), { numbersAsFloat: true });
