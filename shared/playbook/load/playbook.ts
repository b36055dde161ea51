import { dirname, join, resolve } from 'node:path';
import type { AdHocTask } from '../../engine/api.ts';
import { derivedFrom, emptyDict, textOf } from '../../engine/written.ts';
import { parseJson } from '../../formats/json.ts';
import { DroverError, ParseError, type Position } from '../../utilities/diagnostic.ts';
import { isFile } from '../../utilities/files.ts';
import { stackVariables } from '../../values/merge.ts';
import { toDict } from '../../values/plain.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isDict, isList, sourceText, trusted, typeName, type Value } from '../../values/value.ts';
import { builtinName, type Play } from '../model.ts';
import type { Project } from '../project.ts';
import { checkKeywords, varsKeyword, wrongType } from './keywords.ts';
import { descend, maxIncludeDepth, resolveStatically, rootLineage } from './lineage.ts';
import { loadPlay, type PlayOrigin } from './play.ts';
import { startAt } from './selection.ts';

export const topOrigin = (playbook: string, folder: string, playbookIndex = 0): PlayOrigin => ({
  playbook,
  playbookIndex,
  folder,
  vars: emptyDict,
  when: [],
  tags: [],
  collections: [],
});

/** A path, or `namespace.collection.playbook`. */
function findPlaybook(project: Project, name: string, folder: string, at?: Position) {
  const path = resolve(folder, name);
  if (isFile(path)) return { path, collections: [] };
  const [, collection, rest = ''] = /^(\w+\.\w+)\.([\w.]+?)(\.ya?ml)?$/.exec(name) ?? [];
  const home = collection && project.findCollection(collection);
  const stem = home && join(home, 'playbooks', ...rest.split('.'));
  const inCollection = stem && [`${stem}.yml`, `${stem}.yaml`].find(isFile);
  if (collection && inCollection) return { path: inCollection, collections: [collection] };
  throw new DroverError(`The playbook ${name} could not be found.`, { at, remedy: `Looked for ${path}.` });
}

class PlaybookReader {
  readonly plays: Play[] = [];

  constructor(private readonly project: Project) {}

  read(name: string, outer: PlayOrigin, depth: number, at?: Position): void {
    const { project } = this;
    if (depth > maxIncludeDepth) {
      throw new DroverError(`Playbooks are imported more than ${maxIncludeDepth} deep.`, {
        at,
        remedy: 'Look for a playbook that imports itself.',
      });
    }
    const { path, collections } = findPlaybook(project, name, outer.folder, at);
    const origin = { ...outer, folder: dirname(path), collections };
    project.addPlaybookFolder(origin.folder);
    const entries = project.load(path);
    if (!isList(entries) || entries.length === 0) {
      const found = entries === null || isList(entries) ? 'is empty' : `holds a value of type ${typeName(entries)}`;
      throw new ParseError(`A playbook must be a list of plays, but this one ${found}.`, {
        at: { file: path, line: 1, column: 1 },
        remedy: 'Start each play with "- hosts: ...".',
      });
    }
    entries.forEach((entry, index) => {
      if (!isDict(entry)) {
        throw new ParseError('A playbook entry must be a play or import_playbook.', { at: positionOf(entries, index) });
      }
      const key = [...entry.keys()].map(textOf).find((name) => builtinName(name) === 'import_playbook');
      if (key) this.imported(entry, key, origin, depth);
      else this.plays.push(loadPlay(project, entry, origin, project.options.promptAnswers?.get(this.plays.length)));
    });
  }

  private imported(entry: Dict, key: string, origin: PlayOrigin, depth: number): void {
    const { project } = this;
    const at = positionOf(entry, key);
    const keywords = derivedFrom(
      entry,
      [...entry].filter(([name]) => name !== key),
    );
    checkKeywords(keywords, 'playbook import');
    for (const name of [...keywords.keys()].map(textOf).filter((name) => !/^(name|vars|when|tags)$/.test(name))) {
      project.services.warn(new ParseError(`'${name}' has no effect on import_playbook.`, { at }).describe());
    }
    const target = entry.get(key) ?? null;
    if (sourceText(target) === undefined) throw wrongType(entry, key, 'the name of a playbook');
    const vars = stackVariables(varsKeyword(entry), origin.vars);
    const header = { written: emptyDict, folder: origin.folder, vars, varsFiles: [], roles: [], publicRoles: [] };
    const lineage = descend(project, { ...rootLineage(header), when: origin.when, tags: origin.tags }, keywords);
    const name = textOf(resolveStatically(project, lineage, target, at)).trim();
    this.read(name, { ...origin, vars, when: lineage.when, tags: lineage.tags }, depth + 1, at);
  }
}

function applyStartAt(project: Project, plays: Play[], pattern: string): Play[] {
  let started = false;
  const kept = plays.map((play) => {
    if (started) return play;
    const body = startAt(play.body, pattern);
    started = body !== undefined;
    return { ...play, body: body ?? [] };
  });
  if (!started) {
    project.services.warn(
      `No matching task "${pattern}" found. Note: --start-at-task can only follow static includes.`,
    );
  }
  return kept;
}

export function loadPlaybooks(project: Project, names: readonly string[]): Play[] {
  const { cwd, startAtTask } = project.options;
  const reader = new PlaybookReader(project);
  for (const [index, name] of names.entries()) {
    const [playCount, fileCount] = [reader.plays.length, project.keptFiles.size];
    reader.read(name, topOrigin(name, cwd, index), 0);
    const first = reader.plays[playCount];
    if (index > 0 && first)
      reader.plays[playCount] = { ...first, playbookFiles: [...project.keptFiles].slice(fileCount) };
  }
  return startAtTask === undefined ? reader.plays : applyStartAt(project, reader.plays, startAtTask);
}

function markTrusted(value: Value): Value {
  if (typeof value === 'string') return trusted(value);
  if (isList(value)) return value.map(markTrusted);
  return isDict(value) ? new Map([...value].map(([key, entry]) => [key, markTrusted(entry)])) : value;
}

/** `-a` takes a JSON object as well as `k=v` text. */
function adHocArguments(text: string): Value {
  if (!/^\{\s*["}]/.test(text) || !text.endsWith('}')) return trusted(text);
  return markTrusted(parseJson(text));
}

export function loadAdHoc(project: Project, adHoc: AdHocTask): Play {
  const folder = resolve(project.options.cwd, adHoc.playbookDir ?? '.');
  project.addPlaybookFolder(folder);
  const task = toDict({
    action: { module: adHoc.module, args: adHocArguments(adHoc.args) },
    async: adHoc.asyncSeconds || undefined,
    poll: adHoc.asyncSeconds ? adHoc.pollSeconds : undefined,
  });
  const play = toDict({ name: 'Ansible Ad-Hoc', hosts: adHoc.pattern, gather_facts: false, tasks: [task] });
  return loadPlay(project, play, topOrigin('__adhoc_playbook__', folder));
}
