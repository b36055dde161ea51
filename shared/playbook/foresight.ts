// Evaluates what a task will use before any task has run, and says how far that can be trusted.

import { join } from 'node:path';
import type { RunView } from '../engine/api.ts';
import { blankView } from '../engine/blanks.ts';
import type { LayeredScope } from '../engine/layers.ts';
import { evaluateNowAt } from '../engine/standpoint.ts';
import { isLiteral, listOf, textOf } from '../engine/written.ts';
import { dataExtensions } from '../formats/loader.ts';
import type { Inventory } from '../inventory/api.ts';
import type { Evaluation } from '../template/api.ts';
import { findInSearchPath } from '../template/search.ts';
import { undefinedOnFault } from '../utilities/diagnostic.ts';
import { isFile } from '../utilities/files.ts';
import { globFiles } from '../utilities/glob.ts';
import { type Dict, isDict, type Value } from '../values/value.ts';
import { controllerActions } from './actions/index.ts';
import { type Site, searchPathOf, standpointOf } from './environment.ts';
import { Keywords } from './execute/keywords.ts';
import { expandLoop, loopVariables, readLoopControl } from './execute/loop-items.ts';
import { builtinName, type Task } from './model.ts';
import { namesSetBy } from './names-set.ts';
import type { Project } from './project.ts';
import { scopeBeforeRun } from './variables/scope.ts';

/** A task at one place in a play. */
export interface Use {
  readonly task: Task;
  /** An include on the way here may be skipped. */
  readonly isConditional: boolean;
  /** The includes on the way whose roles are public. */
  readonly included: RunView['included'];
}

export interface Guess {
  readonly value: Value;
  /** The variables of the loop's turn, if the value depends on them. */
  readonly loop: Dict | undefined;
  /** The task may be skipped where it has this value. */
  readonly isConditional: boolean;
  /** The task cannot run with another value. So a file of this name that is missing is a fault. */
  readonly isCertain: boolean;
}

export interface Foreseen {
  readonly guesses: readonly Guess[];
  /** False if the run may come to a value that is not among them. */
  readonly isWhole: boolean;
}

/** A value as it is written, or a way to work one out. */
type Question = Value | ((evaluation: Evaluation) => Value);

const placeNames = new Set(['role_path', 'role_name', 'ansible_role_name', 'playbook_dir']);
const runNames = /^(hostvars|vars|groups|play_hosts|ansible_(facts|play_(hosts|batch).*|check_mode|\w+_tags))$/;

export class Foresight {
  /** The variables that the tasks passed so far may have set. */
  private readonly setInRun = new Set<string>();
  private readonly passedFiles = new Set<string>();
  private readonly hostsByPlay = new Map<object, readonly (string | undefined)[]>();

  /** Without an inventory, its variables count as undefined. */
  constructor(
    readonly project: Project,
    private readonly inventory?: Inventory,
  ) {}

  private siteOf({ task: { lineage, at }, included }: Use, host: string | undefined): Site {
    const { project, inventory } = this;
    const view = inventory && { ...blankView(inventory), included };
    return { project, lineage, at, view, host };
  }

  /** Undefined if it cannot be evaluated yet. `read` gets each variable that it asks for, and whether that is defined. */
  private evaluate<T>(
    site: Site,
    scope: LayeredScope,
    read: Map<string, boolean>,
    work: (evaluation: Evaluation) => T,
  ) {
    const get = (name: string) => {
      read.set(name, scope.defines(name));
      return scope.get(name);
    };
    const point = { ...standpointOf(site), ignoresPlugins: true };
    return undefinedOnFault(() => evaluateNowAt(point, { get, names: () => scope.names() }, work));
  }

  /** The play's hosts. If there are none, localhost stands in, which still has the variables of `all`. */
  private hostsOf(use: Use): readonly (string | undefined)[] {
    const { inventory, hostsByPlay } = this;
    const { play } = use.task.lineage;
    if (!inventory) return [undefined];
    if (!hostsByPlay.has(play)) {
      const site = this.siteOf(use, undefined);
      const match = (evaluation: Evaluation) =>
        inventory.match(listOf(new Keywords(evaluation, play.written).value('hosts')).map(textOf), undefined, 'ignore');
      const hosts = undefinedOnFault(() => this.evaluate(site, scopeBeforeRun(site), new Map(), match)) ?? [];
      hostsByPlay.set(play, hosts.length > 0 ? hosts : ['localhost']);
    }
    return hostsByPlay.get(play) ?? [];
  }

  /** A fact, or what an earlier task registers or sets, is not known yet, even if it has a default. */
  private isSettled(read: ReadonlyMap<string, boolean>): boolean {
    const { extraVars } = this.project.options;
    return [...read].every(
      ([name, isDefined]) =>
        extraVars.has(name) ||
        !(this.setInRun.has(name) || runNames.test(name) || (!isDefined && name.startsWith('ansible_'))),
    );
  }

  private guessFor(use: Use, written: Question, host: string | undefined, everRead: Set<string>): Foreseen {
    const { task } = use;
    const site = this.siteOf(use, host);
    const scope = undefinedOnFault(() => scopeBeforeRun(site));
    if (!scope) return { guesses: [], isWhole: false };
    const read = new Map<string, boolean>();
    const resolveIn = (loop: Dict | undefined) =>
      this.evaluate(site, loop ? scope.with(loop) : scope, read, (evaluation) =>
        typeof written === 'function' ? written(evaluation) : (evaluation.resolve(written) ?? null),
      );
    const control = task.loop && this.evaluate(site, scope, new Map(), (each) => readLoopControl(task, each));
    const plain = resolveIn(undefined);
    const needsLoop =
      control && [control.loopVar, control.indexVar, 'ansible_loop'].some((name) => name && read.has(name));
    const items = needsLoop
      ? this.evaluate(site, scope, read, (evaluation) => expandLoop(task, evaluation))
      : undefined;
    const turns = control && needsLoop ? items?.map((_, index) => loopVariables(control, items, index)) : [undefined];
    const values = (turns ?? []).map((loop) => ({ loop, value: loop ? resolveIn(loop) : plain }));

    const isSettled = this.isSettled(read);
    const isOfPlace = [...read.keys()].every((name) => placeNames.has(name));
    const guesses = values.flatMap(({ loop, value }): Guess[] => {
      if (value === undefined) return [];
      const asked = new Map<string, boolean>();
      const holds = this.evaluate(site, loop ? scope.with(loop) : scope, asked, (evaluation) =>
        task.lineage.when.every((condition) => evaluation.condition(condition.value, condition.at)),
      );
      for (const name of asked.keys()) everRead.add(name);
      const isConditional = use.isConditional || !holds || !this.isSettled(asked) || (task.loop !== undefined && !loop);
      return [{ value, loop, isConditional, isCertain: isOfPlace || (isSettled && !isConditional) }];
    });
    for (const name of read.keys()) everRead.add(name);
    return { guesses, isWhole: isSettled && turns !== undefined && guesses.length === values.length };
  }

  /** The values that `written` takes in this task, for the play's hosts and the turns of its loop. */
  guess(use: Use, written: Question): Foreseen {
    const { inventory } = this;
    const { when, play } = use.task.lineage;
    const isOnce = use.task.loop === undefined;
    if (typeof written !== 'function' && isLiteral(written) && (when.length === 0 || !inventory)) {
      const isConditional = use.isConditional || when.length > 0 || !isOnce;
      return { guesses: [{ value: written, loop: undefined, isConditional, isCertain: true }], isWhole: true };
    }
    const variablesOf = (host: string | undefined) => (host ? inventory?.variables(host, [play.folder]) : undefined);
    const seen: { variables: Dict | undefined; read: string[]; foreseen: Foreseen }[] = [];
    for (const host of this.hostsOf(use)) {
      const variables = variablesOf(host);
      // Most hosts agree on the few variables that matter.
      if (seen.some((other) => other.read.every((name) => other.variables?.get(name) === variables?.get(name))))
        continue;
      const read = new Set<string>();
      const foreseen = this.guessFor(use, written, host, read);
      seen.push({ variables, read: [...read], foreseen });
    }
    return {
      guesses: seen.flatMap(({ foreseen }) => foreseen.guesses),
      isWhole: seen.every(({ foreseen }) => foreseen.isWhole),
    };
  }

  /** Notes the variables that the task may set, for the tasks after it. */
  pass(use: Use): void {
    const { args, action, lineage } = use.task;
    const prompts = listOf(lineage.play.written.get('vars_prompt')).map((each) =>
      isDict(each) ? each.get('name') : null,
    );
    for (const name of [...namesSetBy(use.task), ...prompts]) if (name) this.setInRun.add(textOf(name));
    if (!controllerActions.get(builtinName(action))?.loadsVariables) return;
    const searchPath = searchPathOf(this.siteOf(use, undefined));
    const { guesses, isWhole } = this.guess(use, args.get('file') ?? args.get('_raw_params') ?? null);
    const named = guesses.flatMap(({ value }) => (value && findInSearchPath(searchPath, 'vars', textOf(value))) || []);
    // If its file cannot be told, it may be any that lies among the variables.
    const patterns =
      isWhole && named.length > 0
        ? []
        : searchPath.flatMap((folder) => ['vars/*', 'vars/*/*'].map((inner) => join(folder, inner)));
    const possible = patterns
      .flatMap(globFiles)
      .filter((path) => dataExtensions.some((ending) => path.endsWith(ending)));
    for (const file of [...named, ...possible].filter((path) => !this.passedFiles.has(path) && isFile(path))) {
      this.passedFiles.add(file);
      const variables = undefinedOnFault(() => this.project.loader.loadVariables(file));
      for (const name of variables?.keys() ?? []) this.setInRun.add(textOf(name));
    }
  }
}
