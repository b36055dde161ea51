import { derivedFrom, emptyDict, textOf } from '../../engine/written.ts';
import { isDynamicInclude } from '../../modules/early-traits.ts';
import { ParseError } from '../../utilities/diagnostic.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, Template, type Value } from '../../values/value.ts';
import { builtinName, type Lineage, type Task } from '../model.ts';
import type { Project } from '../project.ts';
import { isLoopKeyword, readAction } from './action.ts';
import { isLanguageAction, removedActions, unknownAction } from './action-names.ts';
import {
  checkKeywords,
  dictKeyword,
  invalidVariableName,
  isVariableName,
  keywordsOf,
  unknownKeyword,
} from './keywords.ts';
import { collectionsOf, descend } from './lineage.ts';
import { checkMetaTask } from './meta-task.ts';

function readLoop(written: Dict): Task['loop'] {
  const isLoop = (key: Value) => (key === 'loop' ? written.get(key) !== null : isLoopKeyword(key));
  const [key, second] = [...written.keys()].filter(isLoop);
  if (key === undefined) return undefined;
  if (second !== undefined) {
    throw new ParseError(`Duplicate loop in task: ${textOf(second)}.`, { at: positionOf(written, second) });
  }
  const terms = written.get(key) ?? null;
  if (terms === null) throw new ParseError(`${textOf(key)} needs a value.`, { at: positionOf(written, key) });
  return { lookup: isLoopKeyword(key) ? key.slice('with_'.length) : undefined, terms };
}

function checkTask(task: Task, actionKey: unknown): void {
  const { written } = task;
  const register = written.get('register') ?? null;
  if (register !== null && !isVariableName(register)) {
    throw new ParseError(invalidVariableName(register), { at: positionOf(written, 'register') });
  }
  checkKeywords(dictKeyword(written, 'loop_control') ?? emptyDict, 'loop_control');
  if (builtinName(task.action) === 'meta') checkMetaTask(task);
  if (!isDynamicInclude(task.action)) return;
  const kind = task.outer.isHandler ? 'dynamic include in handlers' : 'dynamic include';
  for (const key of written.keys()) {
    const isValid = key === actionKey || isLoopKeyword(key) || keywordsOf[kind].has(textOf(key));
    if (!isValid) throw unknownKeyword(written, key, kind);
  }
}

export function readTask(project: Project, outer: Lineage, written: Dict): Task {
  const isLocal = written.has('local_action');
  const own = isLocal ? derivedFrom(written, [...written, ['delegate_to', 'localhost']]) : written;
  const search = project.searchFor(outer, collectionsOf(outer, written));
  const isAction = (name: string) => isLanguageAction(name) || project.findModule(name, search) !== undefined;
  const { action, key, args, templatedArgs } = readAction(written, outer.isHandler ? 'handler' : 'task', isAction);
  const name = textOf(action);
  // Ansible looks a module up early only where it is written as the key.
  const isNamedByKey = key === action && !(action instanceof Template);
  const isUnknown = removedActions.has(builtinName(name)) || (isNamedByKey && !isAction(name));
  if (isUnknown && !project.services.keepsUnknownModules) throw unknownAction(name, written);
  const lineage = descend(project, outer, own);
  const vars = dictKeyword(written, 'vars');
  const task: Task = {
    kind: 'task',
    at: positionOf(written),
    action: name,
    role: outer.roles.at(-1)?.identity,
    written,
    name: (written.get('name') ?? '') === '' ? undefined : written.get('name'),
    writtenAction: action,
    args,
    templatedArgs,
    loop: readLoop(written),
    search,
    lineage: vars && isDynamicInclude(name) ? { ...lineage, includeParams: [...outer.includeParams, vars] } : lineage,
    outer,
  };
  checkTask(task, key);
  return task;
}

export function implicitTask(lineage: Lineage, implicit: NonNullable<Task['implicit']>): Task {
  return {
    kind: 'task',
    at: undefined,
    action: 'meta',
    implicit,
    role: lineage.roles.at(-1)?.identity,
    written: emptyDict,
    name: undefined,
    writtenAction: 'meta',
    args: emptyDict,
    templatedArgs: undefined,
    loop: undefined,
    search: { folders: [], collections: [] },
    lineage,
    outer: lineage,
  };
}
