// Goes through the plays for one host, and carries out only the tasks that set variables or include others.

import type { Expansion, HostState, Node, RunView, TaskOutcome } from '../../engine/api.ts';
import { blankPlan, blankView } from '../../engine/blanks.ts';
import { hostScope } from '../../engine/host-variables.ts';
import type { LayeredScope } from '../../engine/layers.ts';
import { surroundingsBeforeRun } from '../../engine/standpoint.ts';
import { emptyDict, listOf } from '../../engine/written.ts';
import type { LiveInventory } from '../../inventory/inventory.ts';
import { isDynamicInclude } from '../../modules/early-traits.ts';
import type { Evaluation, Scope } from '../../template/api.ts';
import { AllVariables } from '../../template/lazy-dict.ts';
import { DroverError, faultAsValue, type Position } from '../../utilities/diagnostic.ts';
import { overlayVariables } from '../../values/merge.ts';
import { noteMerge } from '../../values/merge-trace.ts';
import { positionOf, recordPositions } from '../../values/positions.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import { controllerActions } from '../actions/index.ts';
import { type Site, standpointOf, templarFor } from '../environment.ts';
import { mayBeHidden } from '../execute/context.ts';
import { execute } from '../execute/execute.ts';
import { expandInclusion } from '../load/expand.ts';
import { metaActionOf } from '../load/meta-task.ts';
import { asTask, builtinName, type Play, type Task } from '../model.ts';
import { factsSetBy } from '../names-set.ts';
import { planPlay } from '../plan.ts';
import type { Project } from '../project.ts';
import { scopeInRun } from '../variables/scope.ts';
import type { Question, Variable } from './api.ts';
import { DefinitionFinder, type Origin } from './definitions.ts';

/** A file may include itself under a condition that only a run can judge. */
const mostUncertainReadings = 2;
const runNames = /^(ansible_facts|ansible_play_(hosts|batch)|play_hosts)$/;

export const needsRun = 'it uses the time, chance, a lookup that waits or writes, or a Python plugin';

function refuse(): never {
  throw new DroverError(needsRun);
}

/** Tells of each name that is looked up in it. */
class WatchedDict extends Map<Value, Value> {
  constructor(private readonly onRead: (name: string) => void) {
    super();
  }

  override get(name: Value): Value | undefined {
    if (typeof name === 'string') this.onRead(name);
    return super.get(name);
  }
}

export interface Traced<T> {
  readonly outcome: T | DroverError;
  readonly read: readonly Variable[];
  /** The names among them whose value only a run can tell. */
  readonly unsettled: readonly string[];
  readonly isHidden: boolean;
}

const counts = ({ definitions }: Variable) => definitions.filter(({ verdict }) => verdict !== 'loses');

function placed(entries: Iterable<readonly [Value, Value]>, locate: (name?: Value) => Position | undefined): Dict {
  const dict: Dict = new Map(entries);
  recordPositions(dict, locate);
  return dict;
}

function placeOfArgument({ written, args, at }: Task, name: Value | undefined): Position | undefined {
  const holder = [args, ...written.values()].find((each) => isDict(each) && positionOf(each) && each.has(name ?? null));
  return (isDict(holder) ? positionOf(holder, name) : undefined) ?? at;
}

export class Rehearsal {
  readonly notes = new Map<string, Position | undefined>();
  private readonly host: string;
  private readonly finder: DefinitionFinder;
  private readonly surroundings;
  private readonly states = new Map<string, HostState>();
  /** By host and name. A host's facts are asked only for a name that a fact could set. */
  private reads = new Map<string, { host: string; name: string; mayBeFact: boolean }>();
  private view: RunView;
  private readonly completedRoles = new Set<string>();
  private readonly uncertainReadings = new Map<string, number>();
  /** Whether a `meta` task has ended the play for the host. Undefined if only a run can tell. */
  private hasEnded: boolean | undefined = false;

  constructor(
    private readonly project: Project,
    private readonly inventory: LiveInventory,
    { host, mask }: Question,
    /** Called before each task, with what it would see. */
    private readonly visit: (task: Task, site: Site) => Promise<void>,
  ) {
    this.host = host;
    this.finder = new DefinitionFinder(inventory, mask);
    const outside = { record: refuse, createOnce: refuse, now: refuse, randomBytes: refuse };
    this.surroundings = { ...surroundingsBeforeRun(project), ...outside };
    this.view = this.viewOf([]);
  }

  private viewOf(hosts: string[]): RunView {
    return { ...blankView(this.inventory, hosts), hostState: (host) => this.stateOf(host) };
  }

  private stateOf(host: string): HostState {
    const state = this.states.get(host) ?? {
      facts: new WatchedDict((name) => this.noteRead(host, name, name.startsWith('ansible_'))),
      includedVars: new Map(),
      variables: new WatchedDict((name) => this.noteRead(host, name)),
    };
    this.states.set(host, state);
    return state;
  }

  private noteRead(host: string, name: string, mayBeFact = false): void {
    const key = `${host}\0${name}`;
    if (mayBeFact || !this.reads.has(key)) this.reads.set(key, { host, name, mayBeFact });
  }

  siteOf({ lineage, at }: Pick<Task, 'lineage' | 'at'>): Site {
    return { project: this.project, lineage, at, view: this.view, host: this.host };
  }

  scopeAt(site: Site): Promise<LayeredScope> {
    return scopeInRun(site, templarFor(site, this.surroundings));
  }

  variable(site: Site, scope: LayeredScope, name: string, host = this.host): Variable {
    const own = host === this.host ? scope : hostScope({ ...standpointOf(site), host });
    return { name, host, definitions: this.finder.find(site, own, host, name) };
  }

  private async traced<T>(site: Site, scope: LayeredScope, work: () => Promise<T>): Promise<Traced<T>> {
    this.reads = new Map();
    const outcome = await work().catch(faultAsValue);
    const asked = [...this.reads.values()];
    const read = asked.map(({ host, name }) => this.variable(site, scope, name, host));
    const isUnsettled = (variable: Variable, index: number) =>
      asked[index]?.mayBeFact ||
      runNames.test(variable.name) ||
      // The tasks of other hosts are not followed.
      (variable.host !== this.host && variable.definitions.length === 0) ||
      counts(variable).some(({ isUnknown, isPossible }) => isUnknown || isPossible);
    return {
      outcome,
      read,
      unsettled: read.filter(isUnsettled).map(({ name }) => name),
      isHidden: read.flatMap(counts).some(({ isHidden }) => isHidden),
    };
  }

  evaluate<T>(site: Site, scope: LayeredScope, work: (evaluation: Evaluation) => T): Promise<Traced<T>> {
    // A look-up that ends above the host's own layers, as at an extra variable, does not pass a `WatchedDict`.
    const watched: Scope = {
      get: (name) => {
        this.noteRead(this.host, name);
        return name === 'vars' ? new AllVariables(watched) : scope.get(name);
      },
      names: () => scope.names(),
    };
    return this.traced(site, scope, () => templarFor(site, this.surroundings).compute(watched, work));
  }

  /** False if the play does not have the host. */
  async play(play: Play): Promise<boolean> {
    const { patterns } = await planPlay(this.project, play, this.viewOf([]), this.surroundings);
    const hosts = this.inventory.match(patterns, undefined, 'ignore');
    if (!hosts.includes(this.host)) return false;
    [this.view, this.hasEnded] = [this.viewOf(hosts), false];
    this.completedRoles.clear();
    this.notePrompts(play);
    await this.walk(play, play.body, true);
    await this.walk(play, play.handlers, false);
    return true;
  }

  private notePrompts({ lineage: { play } }: Play): void {
    for (const entry of listOf(play.written.get('vars_prompt')).filter(isDict)) {
      const asked = placed([[entry.get('name') ?? null, null]], () => positionOf(entry));
      this.finder.origins.set(asked, { level: 'vars_prompt', isUnknown: true });
      overlayVariables(play.vars, asked, 'replace');
    }
  }

  private async walk(play: Play, nodes: readonly Node[], isSure: boolean): Promise<void> {
    for (const node of nodes) {
      if (node.kind === 'task') await this.take(play, asTask(node), isSure);
      else {
        await this.walk(play, node.block, isSure);
        await this.walk(play, node.rescue, false);
        await this.walk(play, node.always, isSure);
      }
    }
  }

  /** Undefined if only a run can tell. */
  private async holds({ lineage }: Task, site: Site, scope: LayeredScope): Promise<boolean | undefined> {
    let isKnown = true;
    for (const { value, at } of lineage.when) {
      const { outcome, unsettled } = await this.evaluate(site, scope, (each) => each.condition(value, at));
      if (unsettled.length > 0 || outcome instanceof DroverError) isKnown = false;
      else if (!outcome) return false;
    }
    return isKnown || undefined;
  }

  private async take(play: Play, task: Task, isReached: boolean): Promise<void> {
    const { role, implicit } = task;
    if (role && implicit === 'roleComplete' && !role.allowDuplicates) this.completedRoles.add(role.key);
    const isRepeated = role && !task.lineage.isHandler && this.completedRoles.has(role.key);
    if (implicit || isRepeated || this.hasEnded) return;
    const site = this.siteOf(task);
    await this.visit(task, site);
    const action = builtinName(task.action);
    const register = task.written.get('register') ?? null;
    const endsPlay = /^end_(host|play|batch)$/.test(metaActionOf(task) ?? '');
    const { sets, loadsVariables, changesInventory } = controllerActions.get(action) ?? {};
    const isCarriedOut = sets !== undefined || loadsVariables || isDynamicInclude(action);
    if (changesInventory) this.notes.set(`${action} may add the variables of further groups`, task.at);
    const isSure = isReached && this.hasEnded === false;
    if (isCarriedOut || endsPlay) {
      const scope = await this.scopeAt(site);
      const holds = await this.holds(task, site, scope);
      if (endsPlay && holds !== false) this.hasEnded = (isSure && holds) || undefined;
      else if (holds !== false) await this.carryOut(play, task, scope, holds, isSure);
    }
    if (register === null) return;
    const registered = placed([[register, null]], () => positionOf(task.written, 'register'));
    this.learn('variables', registered, { level: 'register', isUnknown: true, isPossible: !isSure });
  }

  private learn(layer: 'variables' | 'includedVars', values: Dict, origin: Origin): void {
    const state = this.stateOf(this.host)[layer];
    this.finder.origins.set(values, origin);
    if (origin.isPossible) noteMerge(state, values);
    else
      overlayVariables(state, values, layer === 'variables' ? 'replace' : this.project.options.settings.hashBehaviour);
  }

  /** `holds` is undefined for a condition that needs a run, or the items of the task's loop. */
  private async carryOut(play: Play, task: Task, scope: LayeredScope, holds: boolean | undefined, isReached: boolean) {
    const { project, host, view, surroundings } = this;
    const attempt = (given: Task) =>
      this.traced(this.siteOf(task), scope, async (): Promise<TaskOutcome> => {
        if (project.hasOwnAction(task.action, task.search)) refuse();
        const session = { target: refuse };
        return execute(project, {
          play,
          task: given,
          host,
          view,
          surroundings,
          session,
          plan: blankPlan,
          progress() {},
        });
      });
    const isTold = ({ outcome, unsettled }: Traced<TaskOutcome>) =>
      unsettled.length === 0 && !(outcome instanceof DroverError) && outcome.status !== 'failed';
    const asWritten = await attempt(task);
    const isSure = isReached && (holds === true || isTold(asWritten));
    const tried =
      holds || isTold(asWritten) ? asWritten : await attempt({ ...task, lineage: { ...task.lineage, when: [] } });
    const outcome = isTold(tried) && !(tried.outcome instanceof DroverError) ? tried.outcome : undefined;
    const action = builtinName(task.action);
    const origin = {
      level: action,
      at: task.at,
      isPossible: !isSure,
      isHidden: tried.isHidden || mayBeHidden(project, task),
    };
    if (controllerActions.get(action)?.sets) return this.setFacts(task, outcome, origin);
    if (!outcome) this.notes.set(`only a run can tell what this ${action} reads`, task.at);
    for (const { layer, values, host: other } of outcome?.changes ?? []) {
      if (layer !== 'includedVars' || !values || (other ?? host) !== host) continue;
      // A file's values are no more secret for the way in which its name was found.
      this.learn(layer, values, { ...origin, isHidden: outcome?.result.has('censored') ?? false });
    }
    for (const inclusion of outcome?.inclusions ?? [])
      await this.include(play, inclusion.target, expandInclusion(project, task, inclusion), isSure);
  }

  private setFacts(task: Task, outcome: TaskOutcome | undefined, origin: Origin): void {
    const register = task.written.get('register');
    const changes = outcome?.changes?.filter(
      ({ layer, host = this.host }) => layer === 'variables' && host === this.host,
    );
    const entries = changes?.flatMap(({ values }) => [...(values ?? emptyDict)].filter(([name]) => name !== register));
    const values = placed(entries ?? factsSetBy(task).map((name) => [name, null]), (name) =>
      placeOfArgument(task, name),
    );
    // Under `run_once` the values are those of the play's first host.
    const isShared = task.lineage.keywords.has('run_once') && this.view.batch[0] !== this.host;
    this.learn('variables', values, { ...origin, written: task.args, isUnknown: !entries || isShared });
  }

  private async include(play: Play, target: string, expansion: Expansion, isSure: boolean): Promise<void> {
    const readings = this.uncertainReadings.get(target) ?? 0;
    if (!isSure && readings >= mostUncertainReadings) return;
    this.uncertainReadings.set(target, readings + Number(!isSure));
    if (expansion.extendsPlay) this.view = { ...this.view, included: [...this.view.included, expansion] };
    await this.walk(play, expansion.nodes, isSure);
    this.uncertainReadings.set(target, readings);
  }
}
