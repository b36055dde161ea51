import { isLiteral, listOf, textOf } from '../../engine/written.ts';
import type { ModuleSearch } from '../../modules/api.ts';
import { DroverError, ParseError, type Position } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isDict, isList, Template, type Value } from '../../values/value.ts';
import { evaluateNow } from '../environment.ts';
import { builtinName, conditionsOf, type Lineage, type PlayHeader } from '../model.ts';
import type { Project } from '../project.ts';
import { scopeBeforeRun } from '../variables/scope.ts';
import { isLanguageAction } from './action-names.ts';
import { inheritedKeywords, varsKeyword, wrongType } from './keywords.ts';

export const maxIncludeDepth = 200;

export const rootLineage = (play: PlayHeader): Lineage => ({
  play,
  roles: [],
  keywords: new Map(),
  when: [],
  tags: [],
  environment: [],
  moduleDefaults: [],
  collections: [],
  vars: [],
  includeParams: [],
  includeFolders: [],
  depth: 0,
  isHandler: false,
});

/** Evaluates what loading itself needs. No host's variables exist yet. */
export function resolveStatically(project: Project, lineage: Lineage, value: Value, at: Position | undefined): Value {
  if (isLiteral(value)) return value;
  const site = { project, lineage, at };
  try {
    const resolved = evaluateNow(site, scopeBeforeRun(site), (evaluation) => evaluation.resolve(value)) ?? null;
    project.noteStaticValue(textOf(resolved));
    return resolved;
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    throw new DroverError(error.message, {
      at: error.at ?? at,
      remedy: 'This is evaluated before the run starts, so it cannot use facts or inventory variables.',
    });
  }
}

function tagsOf(project: Project, lineage: Lineage, owner: Dict): string[] {
  const written = owner.get('tags') ?? [];
  if (isDict(written)) throw wrongType(owner, 'tags', 'a name or a list');
  const tags = typeof written === 'string' ? written.split(',').map((tag) => tag.trim()) : listOf(written);
  const flatten = (tag: Value): string[] => (isList(tag) ? tag.flatMap(flatten) : [textOf(tag)]);
  return tags.flatMap((tag) => flatten(resolveStatically(project, lineage, tag, positionOf(owner, 'tags'))));
}

function checkActionGroup(project: Project, group: string, search: ModuleSearch, at: Position | undefined): void {
  const exists = project.hasActionGroup(group, search);
  if (exists) return;
  const fault = new ParseError(`Could not resolve the module_defaults group ${group}.`, {
    at,
    remedy: 'Check the spelling, or install the collection that defines it.',
  });
  if (exists === false) throw fault;
  project.services.warn(fault.describe());
}

function moduleDefaultsOf(project: Project, outer: Lineage, owner: Dict): Value[] {
  const entries = listOf(owner.get('module_defaults'));
  if (!entries.every(isDict)) throw wrongType(owner, 'module_defaults', 'a dictionary, or a list of them');
  for (const entry of entries) {
    for (const key of entry.keys()) {
      const at = positionOf(entry, key);
      if (key instanceof Template) throw new ParseError('A name in module_defaults cannot be a template.', { at });
      const name = textOf(key);
      const search = project.searchFor(outer, collectionsOf(outer, owner));
      if (name.startsWith('group/')) {
        checkActionGroup(project, name.slice('group/'.length), search, at);
        continue;
      }
      if (isLanguageAction(name) || project.findModule(name, search)) continue;
      const fault = new ParseError(`Could not resolve action ${name} in module_defaults.`, { at });
      // A stack's bundle holds only those modules of a collection that tasks use.
      if (!builtinName(name).includes('.')) throw fault;
      project.services.warn(fault.describe());
    }
  }
  return entries;
}

function inheritedBy(outer: Lineage, owner: Dict): Lineage['keywords'] {
  let keywords: Map<string, readonly Value[]> | undefined;
  for (const [key, value] of owner) {
    if (typeof key !== 'string' || !inheritedKeywords.has(key)) continue;
    if (key === 'debugger' && value !== 'never' && value !== null) {
      throw new ParseError('The task debugger is not supported.', {
        at: positionOf(owner, key),
        remedy: 'Remove the "debugger" keyword.',
      });
    }
    keywords ??= new Map(outer.keywords);
    keywords.set(key, [...(keywords.get(key) ?? []), value]);
  }
  return keywords ?? outer.keywords;
}

export function collectionsOf(outer: Lineage, owner: Dict): readonly string[] {
  const own = listOf(owner.get('collections')).map(textOf);
  return own.length > 0 ? own : outer.collections;
}

const extended = <T>(outer: readonly T[], own: readonly T[]): readonly T[] =>
  own.length > 0 ? [...outer, ...own] : outer;

/** The lineage inside a play, role entry, import, block or task that has these keywords. */
export function descend(project: Project, outer: Lineage, owner: Dict): Lineage {
  const vars = varsKeyword(owner);
  const lineage: Lineage = {
    ...outer,
    keywords: inheritedBy(outer, owner),
    when: extended(outer.when, conditionsOf(owner, 'when')),
    environment: extended(outer.environment, listOf(owner.get('environment'))),
    moduleDefaults: extended(outer.moduleDefaults, moduleDefaultsOf(project, outer, owner)),
    collections: collectionsOf(outer, owner),
    vars: extended(outer.vars, vars ? [vars] : []),
  };
  return owner.has('tags') ? { ...lineage, tags: extended(outer.tags, tagsOf(project, lineage, owner)) } : lineage;
}

/** One import, include or role further in. */
export function deeper(lineage: Lineage, at: Position | undefined): Lineage {
  if (lineage.depth < maxIncludeDepth) return { ...lineage, depth: lineage.depth + 1 };
  throw new DroverError(`Imports, includes and roles are nested more than ${maxIncludeDepth} deep.`, {
    at,
    remedy: 'Look for a file or role that includes itself without a condition that ends it.',
  });
}
