import { ParseError, type Position } from '../../utilities/diagnostic.ts';
import { splitWords } from '../../utilities/words.ts';
import { recordPositions } from '../../values/positions.ts';
import { type Dict, isDict, isList, trusted, type Value } from '../../values/value.ts';
import type { Group } from '../graph.ts';
import { readPythonLiteral } from './python-literal.ts';
import { addHostEntry, located, type Source } from './source.ts';

const sectionForm = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$/;
const childForm = /^([^:\]\s]+)\s*(?:#.*)?$/;

function trustAll(value: Value, at: Position): Value {
  if (typeof value === 'string') return trusted(value, at);
  if (isList(value)) return value.map((item) => trustAll(item, at));
  return isDict(value) ? new Map(Array.from(value, ([key, item]) => [key, trustAll(item, at)])) : value;
}

function readAssignments(assignments: readonly string[], at: Position): Dict {
  const variables: Dict = new Map();
  for (const assignment of assignments) {
    const equals = assignment.indexOf('=');
    if (equals < 0) {
      throw new ParseError(`Expected key=value, got: ${assignment}`, { remedy: 'A value with spaces needs quotes.' });
    }
    variables.set(
      assignment.slice(0, equals).trim(),
      trustAll(readPythonLiteral(assignment.slice(equals + 1).trim()), at),
    );
  }
  if (variables.size > 0) recordPositions(variables, () => at);
  return variables;
}

class IniReader {
  private group: Group;
  private kind = 'hosts';
  /** Groups that are used before any section defines them. */
  private readonly awaited = new Map<string, { at: Position; parents: Group[] }>();

  constructor(private readonly source: Source) {
    this.group = source.graph.ungrouped;
  }

  read(text: string): void {
    for (const [index, written] of text.split(/\r\n?|\n/).entries()) {
      const line = written.trim();
      if (line === '' || line.startsWith('#') || line.startsWith(';')) continue;
      const at = { file: this.source.path, line: index + 1, column: 1 };
      located(
        () => at,
        () => this.readLine(line, at),
      );
    }
    for (const [name, { at }] of this.awaited) {
      throw new ParseError(`The group "${name}" is not defined`, {
        at,
        remedy: `Add a [${name}] or [${name}:children] section.`,
      });
    }
  }

  private readLine(line: string, at: Position): void {
    const [, name, kind = 'hosts'] = sectionForm.exec(line) ?? [];
    if (name !== undefined) this.startSection(name, kind, at);
    else if (line.startsWith('[') && line.endsWith(']')) {
      throw new ParseError(`Invalid section entry: ${line}`, { remedy: 'A section name has no spaces.' });
    } else if (this.kind === 'vars') this.source.graph.setVariables(this.group, readAssignments([line], at));
    else if (this.kind === 'children') this.readChild(line, at);
    else this.readHost(line, at);
  }

  private startSection(name: string, kind: string, at: Position): void {
    const { graph } = this.source;
    if (!['hosts', 'children', 'vars'].includes(kind)) {
      throw new ParseError(`Section [${name}:${kind}] has unknown type: ${kind}`, {
        remedy: 'Use ":children" or ":vars".',
      });
    }
    if (kind === 'vars' && !graph.findGroup(name)) this.await(name, at);
    this.group = graph.addGroup(name);
    this.kind = kind;
    if (kind === 'vars') return;
    for (const parent of this.awaited.get(name)?.parents ?? []) graph.addChild(parent, this.group);
    this.awaited.delete(name);
  }

  private await(name: string, at: Position): Group[] {
    const entry = this.awaited.get(name) ?? { at, parents: [] };
    this.awaited.set(name, entry);
    return entry.parents;
  }

  private readChild(line: string, at: Position): void {
    const name = childForm.exec(line)?.[1];
    if (name === undefined) throw new ParseError(`Expected group name, got: ${line}`);
    const child = this.source.graph.findGroup(name);
    if (child) this.source.graph.addChild(this.group, child);
    else this.await(name, at).push(this.group);
  }

  private readHost(line: string, at: Position): void {
    const [entry = '', ...assignments] = splitWords(line, { comments: true });
    if (entry === '---' || entry.endsWith(':')) {
      throw new ParseError(`"${entry}" is not a host`, { remedy: 'If this file is YAML, end its name with ".yml".' });
    }
    if (/[^\S ]/.test(entry)) {
      throw new ParseError(`The host "${entry}" holds a no-break or other special space`, {
        remedy: 'Use a plain space.',
      });
    }
    addHostEntry(this.source, this.group, entry, readAssignments(assignments, at));
  }
}

export const readIni = (source: Source, text: string): void => new IniReader(source).read(text);
