import { ParseError } from '../../utilities/diagnostic.ts';
import { isTruthy } from '../../values/compare.ts';
import { positionOf } from '../../values/positions.ts';
import { pyRepr } from '../../values/text.ts';
import { type Dict, isDict, isList, sourceText, typeName, type Value } from '../../values/value.ts';
import type { Group } from '../graph.ts';
import { addHostEntry, located, type Source } from './source.ts';

export function nameIn(kind: string, name: Value): string {
  const text = sourceText(name);
  if (text !== undefined) return text;
  throw new ParseError(`The ${kind} name ${pyRepr(name)} is not text`, { remedy: 'Put it in quotes.' });
}

export function mappingIn(what: string, value: Value | undefined): Dict {
  if (isDict(value)) return value;
  if (value === null || value === undefined) return new Map();
  const remedy = isList(value) ? 'Write each entry as "name:", without a dash.' : undefined;
  throw new ParseError(`${what} must be a mapping, not a ${typeName(value)}`, { remedy });
}

function eachEntry(dict: Dict, visit: (key: Value, value: Value) => void): void {
  for (const [key, value] of dict)
    located(
      () => positionOf(dict, key),
      () => visit(key, value),
    );
}

function readGroup(source: Source, name: Value, body: Value): Group {
  const { graph } = source;
  const group = graph.addGroup(nameIn('group', name));
  eachEntry(mappingIn(`The group "${group.name}"`, body), (key, value) => {
    if (key !== 'vars' && key !== 'hosts' && key !== 'children') {
      const remedy = 'A group holds only "hosts", "children" and "vars". Check the indentation.';
      throw new ParseError(`The group "${group.name}" has the unexpected key ${pyRepr(key)}`, { remedy });
    }
    const entries =
      typeof value === 'string' ? new Map([[value, null]]) : mappingIn(`"${key}" of the group "${group.name}"`, value);
    if (key === 'vars') graph.setVariables(group, entries);
    else if (key === 'children')
      eachEntry(entries, (child, childBody) => graph.addChild(group, readGroup(source, child, childBody)));
    else {
      eachEntry(entries, (host, variables) => {
        const entry = nameIn('host', host);
        addHostEntry(
          source,
          group,
          entry,
          mappingIn(`The variables of "${entry}"`, isTruthy(variables) ? variables : null),
        );
      });
    }
  });
  return group;
}

/** Reads the groups of a YAML, JSON or TOML inventory. */
export function readTree(source: Source, groups: Value): void {
  eachEntry(mappingIn('An inventory', groups), (name, body) => readGroup(source, name, body));
}
