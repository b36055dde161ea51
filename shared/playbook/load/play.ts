import { basename, dirname, extname } from 'node:path';
import type { Node } from '../../engine/api.ts';
import { derivedFrom, emptyDict, listOf, textOf } from '../../engine/written.ts';
import { dataExtensions } from '../../formats/loader.ts';
import { ParseError } from '../../utilities/diagnostic.ts';
import { isFile } from '../../utilities/files.ts';
import { stackVariables } from '../../values/merge.ts';
import { toDict } from '../../values/plain.ts';
import { positionOf, recordPositions } from '../../values/positions.ts';
import { type Dict, isDict, isList, parseBoolean } from '../../values/value.ts';
import type { Condition, Lineage, Play, PlayHeader, Role, Task } from '../model.ts';
import type { Project } from '../project.ts';
import { checkLiteralVarsFiles } from '../variables/vars-files.ts';
import { checkKeywords, dictKeyword, listKeyword, varsKeyword, wrongType } from './keywords.ts';
import { descend, resolveStatically, rootLineage } from './lineage.ts';
import { loadRole, readRoleEntry, validationTask } from './role.ts';
import { selectByTags } from './selection.ts';
import { implicitTask, readTask } from './task.ts';
import { TreeBuilder } from './tree.ts';

/** What the `import_playbook` entries above a play add to it. */
export interface PlayOrigin {
  readonly playbook: string;
  readonly playbookIndex: number;
  readonly folder: string;
  readonly vars: Dict;
  readonly when: readonly Condition[];
  readonly tags: readonly string[];
  /** The collection that holds the playbook. */
  readonly collections: readonly string[];
}

function checkPlay(written: Dict): void {
  checkKeywords(written, 'play');
  const hosts = listOf(written.get('hosts'));
  if (hosts.length === 0 || hosts.some((host) => host === null || host === '')) {
    throw new ParseError("A play needs 'hosts', and none of them may be empty.", {
      at: positionOf(written, 'hosts'),
      remedy: 'Name a host pattern, such as "hosts: all".',
    });
  }
  if (hosts.some((host) => isDict(host) || isList(host))) throw wrongType(written, 'hosts', 'text or a list of texts');
  if (written.has('user') && written.has('remote_user')) {
    throw new ParseError("Both 'user' and 'remote_user' are set.", { at: positionOf(written, 'user') });
  }
  for (const entry of listOf(written.get('vars_prompt'))) {
    if (!isDict(entry) || !entry.has('name'))
      throw wrongType(written, 'vars_prompt', 'a list of entries with a "name"');
    checkKeywords(entry, 'vars_prompt entry');
  }
}

/** The play's keywords that its tasks inherit. Its `vars` have a level of their own. */
function playKeywords(written: Dict): Dict {
  const entries = [...written].filter(([key]) => key !== 'vars');
  return derivedFrom(
    written,
    entries.map(([key, value]) => [key === 'user' ? 'remote_user' : key, value]),
  );
}

function gatheringTasks(project: Project, lineage: Lineage): Task[] {
  const { written } = lineage.play;
  const wanted = written.get('gather_facts') ?? project.options.settings.gathering !== 'explicit';
  if (parseBoolean(wanted) === false) return [];
  const options = ['gather_subset', 'gather_timeout', 'fact_path'].filter(
    (name) => (written.get(name) ?? null) !== null,
  );
  const entry = toDict({
    name: 'Gathering Facts',
    gather_facts: new Map(options.map((name) => [name, written.get(name) ?? null])),
    tags: lineage.tags.length === 0 ? ['always'] : undefined,
  });
  recordPositions(entry, () => positionOf(written));
  return [{ ...readTask(project, lineage, entry), gathersFacts: true }];
}

/** `validate_argspec` checks the play's variables against `PLAYBOOK.meta.yml`. */
function validationTasks(project: Project, lineage: Lineage): Task[] {
  const { written } = lineage.play;
  const at = positionOf(written, 'validate_argspec');
  const evaluate = (name: string) => resolveStatically(project, lineage, written.get(name) ?? null, at);
  const wanted = evaluate('validate_argspec');
  if (!at || wanted === null || parseBoolean(wanted) === false) return [];
  const entry = textOf(parseBoolean(wanted) ? (evaluate('name') ?? written.get('hosts') ?? '') : wanted);
  const stem = `${dirname(at.file)}/${basename(at.file, extname(at.file))}.meta`;
  const file = dataExtensions.map((ending) => stem + ending).find(isFile);
  const specs = file === undefined ? undefined : dictKeyword(project.loadVariables(file), 'argument_specs');
  const spec = specs && dictKeyword(specs, entry);
  if (!spec) throw new ParseError(`No argument spec named '${entry}' was found in ${stem}.yml.`, { at });
  const context = toDict({
    validate_args_context: { type: 'play', name: entry, argument_spec_name: entry, path: file },
  });
  const task = validationTask(entry, new Map([['options', spec.get('options') ?? null]]), context);
  task.set('name', `Validating arguments against arg spec ${entry}`);
  return [readTask(project, lineage, task)];
}

export function loadPlay(project: Project, written: Dict, origin: PlayOrigin, answers: Dict = emptyDict): Play {
  checkPlay(written);
  const { settings } = project.options;
  const header: PlayHeader = {
    written,
    folder: origin.folder,
    vars: stackVariables(varsKeyword(written), origin.vars, answers),
    varsFiles: listOf(written.get('vars_files')),
    roles: [],
    publicRoles: [],
  };
  const own = descend(project, { ...rootLineage(header), tags: origin.tags }, playKeywords(written));
  const root = { ...own, collections: [...origin.collections, ...own.collections] };
  const lineage = { ...root, when: origin.when };
  checkLiteralVarsFiles(project, header);

  const addRole = (role: Role, isPublic: boolean) => {
    header.roles.push(role);
    if (isPublic) header.publicRoles.push(role);
  };
  const listed = listKeyword(written, 'roles').map((_, index, entries) => {
    const request = readRoleEntry(project, lineage, entries, index);
    return { role: loadRole(project, lineage, request), at: request.at };
  });
  for (const { role } of listed) addRole(role, !settings.privateRoleVars);

  const builder = new TreeBuilder(project, addRole);
  const roleTasks = listed.flatMap(({ role, at }) => builder.role(lineage, role, at));
  const handlers = [...builder.roleHandlers.splice(0), ...builder.handlers(root, listKeyword(written, 'handlers'))];
  // Ansible reads the sections in this order, which ranks the variables and handlers of imported roles.
  const section = (name: string) => builder.list(lineage, listKeyword(written, name));
  const [before, after, tasks] = [section('pre_tasks'), section('post_tasks'), section('tasks')];
  const flush = () => implicitTask(root, 'flushHandlers');
  const body: Node[] = [
    ...gatheringTasks(project, lineage),
    ...validationTasks(project, lineage),
    ...[before, [...roleTasks, ...tasks], after].flatMap((nodes) => [...nodes, flush()]),
  ];
  return {
    at: positionOf(written),
    body: selectByTags(body, settings),
    handlers: [...handlers, ...builder.roleHandlers],
    lineage: root,
    playbook: origin.playbook,
    playbookIndex: origin.playbookIndex,
  };
}
