import { plainStrategy, strategies } from '../config/settings.ts';
import type { PlayPlan, RunView, Surroundings, TaskPlace, TaskPlan } from '../engine/api.ts';
import { isLiteral, listOf, textOf } from '../engine/written.ts';
import type { Evaluation } from '../template/api.ts';
import { UndefinedError } from '../template/undefined.ts';
import { DroverError, ParseError, undefinedOnFault } from '../utilities/diagnostic.ts';
import { positionOf } from '../values/positions.ts';
import { type Dict, Template, trusted, type Value } from '../values/value.ts';
import { controllerActions } from './actions/index.ts';
import { templarFor } from './environment.ts';
import { keywordsOf, mayBeHidden, siteOf } from './execute/context.ts';
import { Keywords, type Resolver, toNumber } from './execute/keywords.ts';
import { expandLoop } from './execute/loop-items.ts';
import { isMetaForAllHosts } from './load/meta-task.ts';
import { defaultName, fullName } from './load/selection.ts';
import { asTask, builtinName, type Play, type Task } from './model.ts';
import { bypassesHostLoop } from './plugins/declared.ts';
import type { Project } from './project.ts';
import { scopeInRun } from './variables/scope.ts';

/** A name is shown even when part of it fails, with the fault in that part's place. */
function resolveName(resolver: Resolver, name: Value): string {
  if (!(name instanceof Template)) return textOf(name);
  let faults = 0;
  const resolvePart = (source: string) => {
    try {
      return textOf(resolver.resolve(trusted(source, name.at)) ?? '');
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      return error instanceof UndefinedError ? `<< error ${++faults} - ${error.message} >>` : source;
    }
  };
  const whole = undefinedOnFault(() => textOf(resolver.resolve(name) ?? ''));
  return whole ?? name.source.replace(/\{\{.*?\}\}/gs, resolvePart);
}

function oneOf<const Choice extends string>(
  written: Dict,
  keyword: string,
  value: string,
  choices: readonly Choice[],
): Choice {
  const choice = choices.find((candidate) => candidate === builtinName(value));
  if (choice) return choice;
  throw new ParseError(`The ${keyword} '${value}' is not supported.`, {
    at: positionOf(written, keyword),
    remedy: `Use one of: ${choices.join(', ')}.`,
  });
}

export function readPlayPlan({ options: { settings } }: Project, play: Play, evaluation: Evaluation): PlayPlan {
  const { written } = play.lineage.play;
  const keywords = new Keywords(evaluation, written);
  const hosts = () => listOf(keywords.value('hosts')).flatMap(listOf).map(textOf);
  const patterns = blameKeyword(written, 'hosts', hosts);
  const strategy = plainStrategy(keywords.text('strategy') ?? settings.strategy);
  const order = keywords.text('order') ?? 'inventory';
  const percentage = (value: Value) => toNumber(typeof value === 'string' ? value.replace('%', '') : value);
  return {
    name: resolveName(evaluation, written.get('name') ?? '') || patterns.join(','),
    patterns,
    serial: listOf(keywords.value('serial')).map(textOf),
    order: oneOf(written, 'order', order, ['inventory', 'reverse_inventory', 'sorted', 'reverse_sorted', 'shuffle']),
    strategy: oneOf(written, 'strategy', strategy, strategies),
    maxFailPercentage: keywords.converted('max_fail_percentage', 'a percentage', percentage),
    forceHandlers: keywords.flag('force_handlers') ?? settings.forceHandlers,
  };
}

function blameKeyword<T>(written: Dict, keyword: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    const at = error.at ?? positionOf(written, keyword);
    throw new ParseError(`Error processing keyword '${keyword}': ${error.message}`, { at, remedy: error.remedy });
  }
}

/** Ansible loads each playbook of a command line only when its turn comes. We have loaded all before the run. */
function refuseOutdated(project: Project, { playbook, playbookFiles = [] }: Play): void {
  const changed = playbookFiles.filter((path) => project.hasChanged(path));
  if (changed.length === 0) return;
  throw new DroverError(`${playbook} was loaded before the run, and has changed since: ${changed.join(', ')}`, {
    remedy: 'Run it with a command of its own.',
  });
}

export async function planPlay(project: Project, play: Play, view: RunView, surroundings: Surroundings) {
  refuseOutdated(project, play);
  const site = { project, lineage: play.lineage, at: play.at, view };
  const templar = templarFor(site, surroundings);
  return templar.compute(await scopeInRun(site, templar), (evaluation) => readPlayPlan(project, play, evaluation));
}

const hostFreeLookups = ['items', 'list', 'sequence', 'fileglob'];

function hasSharedItems(project: Project, task: Task): boolean {
  const { loop, at } = task;
  if (!loop || mayBeHidden(project, task) || (at && project.isVaultedFile(at.file))) return false;
  return (loop.lookup === undefined || hostFreeLookups.includes(builtinName(loop.lookup))) && isLiteral(loop.terms);
}

function readTaskPlan(project: Project, task: Task, resolver: Resolver): TaskPlan {
  const { settings } = project.options;
  const keywords = keywordsOf(task, resolver);
  const name = task.name === undefined ? '' : resolveName(resolver, task.name);
  return {
    name: name ? fullName(task, name) : defaultName(task),
    runOnce: keywords.flag('run_once') ?? false,
    firstHostOnly:
      bypassesHostLoop(project, task) ||
      (controllerActions.get(builtinName(task.action))?.firstHostOnly ?? isMetaForAllHosts(task)),
    anyErrorsFatal: undefinedOnFault(() => keywords.flag('any_errors_fatal')) ?? settings.anyErrorsFatal,
    throttle: keywords.integer('throttle') ?? 0,
    onlyChecks: task.lineage.keywords.get('check_mode')?.at(-1) === true || undefined,
  };
}

const plannedKeywords = ['run_once', 'any_errors_fatal', 'throttle'];

const asWritten: Resolver = { resolve: textOf };

export async function planTask(project: Project, place: TaskPlace): Promise<TaskPlan> {
  const task = asTask(place.task);
  const values = [task.name ?? null, ...plannedKeywords.flatMap((name) => task.lineage.keywords.get(name) ?? [])];
  const sharesItems = hasSharedItems(project, task);
  if (!sharesItems && values.every(isLiteral)) return readTaskPlan(project, task, asWritten);
  const site = siteOf(project, place);
  const templar = templarFor(site, place.surroundings);
  try {
    return await templar.compute(await scopeInRun(site, templar), (evaluation) => ({
      ...readTaskPlan(project, task, evaluation),
      items: sharesItems ? undefinedOnFault(() => expandLoop(task, evaluation)) : undefined,
    }));
  } catch (error) {
    // The task will report a fault in its variables. But it must not start without its `run_once` or `throttle`.
    const plan = error instanceof DroverError && undefinedOnFault(() => readTaskPlan(project, task, asWritten));
    if (plan) return plan;
    throw error;
  }
}
