// What callback plugins may know of plays and tasks, beyond what a run's events say.
import type {
  PlayNode,
  Program,
  ProgramDetails,
  RunVariables,
  RunView,
  Surroundings,
  TaskNode,
} from '../engine/api.ts';
import { hostScope } from '../engine/host-variables.ts';
import { hiddenLabel } from '../engine/result.ts';
import type { Vault } from '../formats/vault.ts';
import { settle } from '../utilities/suspend.ts';
import { toDict } from '../values/plain.ts';
import { type Dict, isDict, isList, type Value } from '../values/value.ts';
import { type Site, standpointOf, templarFor } from './environment.ts';
import { mayBeHidden } from './execute/context.ts';
import { asPlay, asTask, type Lineage, writtenPlay } from './model.ts';
import { loaded } from './program.ts';
import type { Project } from './project.ts';
import { scopeInRun } from './variables/scope.ts';

const innermost = ({ keywords }: Lineage): [Value, Value][] =>
  [...keywords].map(([name, values]) => [name, values.at(-1) ?? null]);

/** They hold no value that the task works with, so `no_log` does not hide them. */
const plainKeywords = new Set<Value>(
  'no_log tags register notify listen ignore_errors ignore_unreachable check_mode diff become run_once'.split(' '),
);

/** A task as it is written. Of one that may be under `no_log`, only how it runs. */
function taskDetails(project: Project, node: TaskNode, userPaths: (path: string) => string): Dict {
  const task = asTask(node);
  const { lineage, loop } = task;
  const isHidden = mayBeHidden(project, task);
  const keywords: Dict = new Map([...task.written, ...innermost(lineage)]);
  keywords.set('tags', [...new Set(lineage.tags)]);
  keywords.set('environment', [...lineage.environment]);
  keywords.set(
    'when',
    lineage.when.map(({ value }) => value),
  );
  const role = lineage.roles.at(-1);
  return toDict({
    isNamed: task.name !== undefined,
    keywords: isHidden ? new Map([...keywords].filter(([name]) => plainKeywords.has(name))) : keywords,
    args: isHidden ? new Map() : task.args,
    loop: loop ? { terms: isHidden ? hiddenLabel : loop.terms, lookup: loop.lookup ?? null } : null,
    role: role ? { name: role.shortName, collection: role.collection ?? null, path: userPaths(role.path) } : null,
  });
}

/** Reads all that is lazy in a value, so that nothing is left to wait for. */
function copied(value: Value): Value {
  if (isList(value)) return value.map(copied);
  return isDict(value) ? new Map([...value].map(([key, item]) => [key, copied(item)])) : value;
}

class PlayVariables implements RunVariables {
  constructor(
    private readonly program: Program,
    private readonly play: PlayNode,
    private readonly view: () => RunView,
    private readonly surroundings: Surroundings,
  ) {}

  get vault(): Vault {
    return loaded(this.program).project.vault;
  }

  async all(host: string | undefined, task: TaskNode | undefined): Promise<Dict> {
    const site = this.siteOf(host, task);
    const scope = await scopeInRun(site, templarFor(site, this.surroundings));
    return settle(() => new Map([...scope.names()].map((name) => [name, copied(scope.get(name) ?? null)])));
  }

  namesOf(host: string): Promise<string[]> {
    return settle(() => [...hostScope(standpointOf(this.siteOf(host))).names()]);
  }

  valueOf(host: string, name: string): Promise<Value> {
    const site = this.siteOf(host);
    return templarFor(site, this.surroundings).compute(hostScope(standpointOf(site)), (evaluation) =>
      copied(evaluation.variable(name) ?? null),
    );
  }

  private siteOf(host: string | undefined, task?: TaskNode): Site {
    const { lineage, at } = task ? asTask(task) : asPlay(this.play);
    return { project: loaded(this.program).project, lineage, at, view: this.view(), host };
  }
}

export const detailsOf = (program: Program): ProgramDetails => ({
  task: (node, userPaths) => taskDetails(loaded(program).project, node, userPaths),
  play: (node) => writtenPlay(asPlay(node).lineage.play),
  variables: (play, view, surroundings) => new PlayVariables(program, play, view, surroundings),
});
