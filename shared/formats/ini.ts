import { type DiagnosticOptions, ParseError, type Position } from '../utilities/diagnostic.ts';
import { checkResultSize } from '../values/text.ts';

// Settings files as Python's configparser reads them. An inventory's INI is another language.

export interface IniEntry {
  /** Null for a key without a value. */
  value: string | null;
  readonly at: Position;
}

export type IniSection = Map<string, IniEntry>;

interface IniDialect extends Pick<DiagnosticOptions, 'exitCode'> {
  readonly file: string;
  /** Whether a `;` after a blank starts a comment. */
  readonly inlineComments?: boolean;
  readonly allowNoValue?: boolean;
  /** Otherwise keys are put in lower case. */
  readonly caseSensitive?: boolean;
  /** Holds the keys that come before any header. */
  readonly firstSection?: string | undefined;
}

function withDefaults(sections: Map<string, IniSection>): Map<string, IniSection> {
  const defaults = sections.get('DEFAULT');
  if (!defaults) return sections;
  return new Map(Array.from(sections, ([name, own]) => [name, new Map([...defaults, ...own])]));
}

/** Indented lines continue a value, and every section inherits the keys of `[DEFAULT]`. */
export function parseIni(text: string, dialect: IniDialect): Map<string, IniSection> {
  const { file, inlineComments, allowNoValue, caseSensitive, firstSection, exitCode } = dialect;
  const sections = new Map<string, IniSection>(firstSection === undefined ? [] : [[firstSection, new Map()]]);
  let [section] = sections.values();
  let open: IniEntry | undefined;
  let gap = '';
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const content = (inlineComments ? line.replace(/\s;.*/, '') : line).trim();
    if (line.trim() === '') gap += '\n';
    if (content === '' || content.startsWith('#') || content.startsWith(';')) continue;
    const at = { file, line: index + 1, column: line.search(/\S/) + 1 };
    const fault = (cause: string, remedy: string) =>
      new ParseError(cause, { at, remedy, ...(exitCode && { exitCode }) });
    const header = /^\[(.+)\]/.exec(content)?.[1];
    if (open && at.column > open.at.column) open.value = `${open.value ?? ''}${gap}\n${content}`;
    else if (header !== undefined) {
      if (sections.has(header) && header !== 'DEFAULT')
        throw fault(`The section [${header}] appears twice`, 'Join the two.');
      section = sections.get(header) ?? new Map();
      sections.set(header, section);
      open = undefined;
    } else {
      if (!section) throw fault('This setting is in no section', 'Put a line such as "[defaults]" above it.');
      const delimiter = content.search(/[=:]/);
      if (delimiter === 0 || (delimiter < 0 && !allowNoValue))
        throw fault('This line is not a setting', 'Write it as "name = value".');
      const written = delimiter < 0 ? content : content.slice(0, delimiter).trim();
      const key = caseSensitive ? written : written.toLowerCase();
      if (section.has(key)) throw fault(`"${key}" is set twice in one section`, 'Remove one of the two.');
      open = { value: delimiter < 0 ? null : content.slice(delimiter + 1).trim(), at };
      section.set(key, open);
    }
    gap = '';
  }
  return withDefaults(sections);
}

const maxReferenceDepth = 10;
const maxExpandedLength = 1_000_000;

/** The entry's value with `%(name)s` and `%%` expanded. Any other `%` is a fault. */
export function interpolateIni(entry: IniEntry, section: IniSection, caseSensitive = false, depth = 1): string {
  const fault = (cause: string, remedy?: string) => new ParseError(cause, { at: entry.at, remedy });
  if (depth > maxReferenceDepth) throw fault('The %(name)s references nest too deeply');
  const expanded = (entry.value ?? '').replace(/%(?:%|\(([^)]+)\)s)?/g, (written, name?: string) => {
    if (written === '%%') return '%';
    if (name === undefined) throw fault("'%' must be followed by '%' or '('", 'Write "%%" for a percent sign.');
    const referred = section.get(caseSensitive ? name : name.toLowerCase());
    if (!referred) throw fault(`Bad value substitution: there is no key '${name}'`);
    return interpolateIni(referred, section, caseSensitive, depth + 1);
  });
  if (depth > 1) checkResultSize(expanded.length, maxExpandedLength);
  return expanded;
}
