import { type IniSection, interpolateIni, parseIni } from '../../formats/ini.ts';
import { encodeText } from '../../utilities/bytes.ts';
import { BoundedCache } from '../../utilities/cache.ts';
import { compilePattern } from '../../values/regex.ts';
import type { Dict, Value } from '../../values/value.ts';
import { anything, oneOf, optional, printed, refuse, text } from '../filters/signature.ts';
import { decodeAs } from '../methods/encodings.ts';
import type { Lookup, LookupContext } from '../plugin.ts';
import { readNamedFile } from './files.ts';
import { count, readOptions, splitTerm, toggle } from './options.ts';

function readTable(name: string, encoding: string, context: LookupContext): string {
  const bytes = encodeText(readNamedFile(name, context));
  return decodeAs(bytes, encoding).replace(/^\ufeff/, '');
}

/** Rows as Excel writes them: a field in double quotes may hold delimiters, newlines and doubled quotes. */
function* csvRows(content: string, delimiter: string): Generator<string[]> {
  const mark = `\\u{${delimiter.codePointAt(0)?.toString(16)}}`;
  const field = new RegExp(`(?:"([^"]*(?:""[^"]*)*)")?([^${mark}\\r\\n]*)(${mark}|\\r\\n?|\\n|$)`, 'guy');
  let row: string[] = [];
  for (const [whole, quoted = '', plain = '', end] of content.matchAll(field)) {
    if (row.length > 0 || whole !== end || end === delimiter) row.push(quoted.replaceAll('""', '"') + plain);
    if (end === delimiter || row.length === 0) continue;
    yield row;
    row = [];
  }
}

const csvOptions = {
  col: optional(count, 1),
  keycol: optional(count, 0),
  default: optional(anything, null),
  delimiter: optional(text, 'TAB'),
  file: optional(text, 'ansible.csv'),
  encoding: optional(text, 'utf-8'),
};

function csvValue(term: Value, given: Dict, context: LookupContext): Value[] {
  const { subject, options } = splitTerm(term);
  const { col, keycol, delimiter, file, encoding, default: fallback } = readOptions(csvOptions, given, options);
  if (subject === '') refuse('Search key is required but was not found');
  const separator = delimiter === 'TAB' || delimiter === '\\t' ? '\t' : delimiter;
  if ([...separator].length !== 1) refuse('"delimiter" must be a 1-character string');
  for (const row of csvRows(readTable(file, encoding, context), separator)) {
    if (row.at(keycol) === subject)
      return [row.at(col) ?? refuse(`the row of '${subject}' in ${file} has no column ${col}`)];
  }
  return fallback === null ? [] : [fallback].flat();
}

const iniOptions = {
  type: optional(oneOf('ini', 'properties'), 'ini'),
  file: optional(text, 'ansible.ini'),
  section: optional(text, 'global'),
  re: optional(toggle, false),
  encoding: optional(text, 'utf-8'),
  default: optional(anything, ''),
  case_sensitive: optional(toggle, false),
  allow_no_value: optional(toggle),
  allow_none: optional(toggle, false),
  interpolation: optional(toggle, true),
};

/** Options follow the key, and their values may hold spaces. */
function splitIniTerm(term: string): { key: string; options: Dict } {
  const [key = '', ...pairs] = term.split(new RegExp(`\\s+(?=(?:${Object.keys(iniOptions).join('|')})=)`));
  return {
    key,
    options: new Map(pairs.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)])),
  };
}

/** A template often asks one file for many keys. */
const iniSections = new BoundedCache<IniSection>(16);

function iniValues(term: Value, given: Dict, context: LookupContext): Value[] {
  const { key, options: inline } = splitIniTerm(printed(term));
  const options = readOptions(iniOptions, given, inline);
  const { file, case_sensitive: caseSensitive } = options;
  const firstSection = options.type === 'properties' ? 'java_properties' : undefined;
  const name = firstSection ?? options.section;
  const dialect = { file, caseSensitive, firstSection, allowNoValue: options.allow_no_value ?? options.allow_none };
  const content = readTable(file, options.encoding, context);
  const section = iniSections.get(
    JSON.stringify([name, dialect]) + content,
    () => parseIni(content, dialect).get(name) ?? refuse(`No section '${name}' in '${file}'.`),
  );
  const keys = options.re
    ? [...section.keys()].filter((each) => compilePattern(key).match(each))
    : [caseSensitive ? key : key.toLowerCase()];
  return keys.flatMap((each) => {
    const entry = section.get(each);
    if (!entry) return options.default === null ? [] : [options.default].flat();
    if (entry.value === null) return [];
    return [options.interpolation ? interpolateIni(entry, section, caseSensitive) : entry.value];
  });
}

export const tableLookups: Record<string, Lookup> = {
  csvfile(terms, options, context) {
    if (terms.length === 0) refuse('the key to search for is missing');
    return terms.flatMap((term) => csvValue(term, options, context));
  },
  ini: (terms, options, context) => terms.flatMap((term) => iniValues(term, options, context)),
};
