import { parse, stringify, TomlDate, TomlError } from 'smol-toml';
import { readPlainScalar } from '../../formats/yaml-scalars.ts';
import { DroverError, ParseError } from '../../utilities/diagnostic.ts';
import { pyStr } from '../../values/text.ts';
import { isDict, isList, PyObject, sourceText, trusted, type Value, Vaulted } from '../../values/value.ts';
import type { Source } from './source.ts';
import { readTree } from './tree.ts';

function fromToml(parsed: unknown): Value {
  if (typeof parsed === 'string') return trusted(parsed);
  if (parsed instanceof TomlDate) return readPlainScalar(parsed.toISOString());
  if (Array.isArray(parsed)) return parsed.map(fromToml);
  if (typeof parsed !== 'object' || parsed === null) return parsed as Value;
  return new Map(Object.entries(parsed).map(([key, value]) => [key, fromToml(value)]));
}

function parseToml(text: string, file: string): Value {
  try {
    return fromToml(parse(text, { integersAsBigInt: true }));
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
