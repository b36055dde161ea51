import { dirname } from 'node:path';
import type { HostState, PlayNode, RunView } from '../../engine/api.ts';
import type { Inventory, InventoryChange } from '../../inventory/api.ts';
import type { ConnectionSettings } from '../../transport/api.ts';
import { isPlainMode } from '../../transport/plain-mode.ts';
import { once } from '../../utilities/cache.ts';
import { undefinedOnFault } from '../../utilities/diagnostic.ts';
import { Suspension } from '../../utilities/suspend.ts';
import type { FileWrite } from '../api.ts';
import { type Decision, type Effect, stampOf } from '../decision.ts';
import { sliceOf } from '../flow/batches.ts';
import { type PlayCourse, removedHosts } from '../flow/course.ts';
import type { LongLoop } from '../flow/flow.ts';
import type { PlayTree } from '../flow/play-tree.ts';
import { fromRanges, type Ranges, without } from '../flow/ranges.ts';
import { interruptOnFailure } from '../interruptions.ts';
import { Keeper } from '../shown/keeper.ts';
import { readEffects } from '../storage/decisions.ts';
import { readSinceBase } from '../storage/log.ts';
import { RunFacts } from './fact-cache.ts';
import { HostStates } from './host-states.ts';
import type { OpenRun } from './open-run.ts';
import { Roster } from './roster.ts';

/** A template that asks for more than this many is taken to loop over all, and gets the rest in one go. */
const fetchedSingly = 2;
/** Under a free strategy there is no barrier to read other slices at. */
const freeSnapshotMilliseconds = 500;

/** A slice that is ahead of the run has states of its own, and cannot know those of other slices. */
export interface Scouting {
  readonly states: HostStates;
  halt(): never;
}

/** What one process knows of a run. Other slices' hosts are fetched only when a template reads them. */
export class World {
  readonly roster = new Roster();
  readonly states: HostStates;
  readonly facts: RunFacts;
  readonly keeper: Keeper;
  readonly longLoops = new Map<string, LongLoop>();
  /** See `IncludedFiles`: those that a decision has announced. */
  readonly includedFiles = new Set<string>();
  inventory: Inventory;
  private readonly inventoryChanges: InventoryChange[] = [];
  private effectsSeen = -1;
  private readonly entriesSeen = new Map<number, number>();
  /** The slices asked for since the last barrier: true once read. */
  private fetches = new Map<number, Promise<void> | true>();
  private fetchedAt = 0;
  private factFetches = 0;
  private turn = -1;
  private isEvaluating = false;
  private playHosts = { hosts: '', set: new Set<number>() };
  /** A host's connection, and so its cached facts, can change with its own state, the play and the inventory. */
  private withCachedFacts = new WeakMap<HostState, Map<string, { play: PlayNode | undefined; state: HostState }>>();
  /** Hosts whose connection is being worked out, which cannot depend on the facts that it leads to. */
  private readonly locating = new Set<string>();

  constructor(
    readonly open: OpenRun,
    private readonly ownSlice?: number,
  ) {
    const { workspace, preparation, request } = open;
    const { settings } = workspace.options;
    this.inventory = workspace.openInventory(preparation.inventory);
    this.lookAgain();
    this.keeper = new Keeper(request, workspace.secrets);
    this.states = new HostStates(settings.hashBehaviour === 'merge');
    this.facts = new RunFacts(open, () => this.inventory);
  }

  sliceOf(host: number): number {
    return sliceOf(host, this.open.preparation.hostsPerSlice);
  }

  get sliceCount(): number {
    return this.sliceOf(this.roster.size - 1) + 1;
  }

  /** Takes in everything up to the decision. */
  async catchUp(decision: Decision): Promise<void> {
    await this.apply(await readEffects(this.open.run, this.open.key, decision, this.effectsSeen));
    this.adopt(decision);
  }

  /** For a decision made here, whose effects were applied in the making. */
  adopt(decision: Decision): void {
    for (const effect of decision.effects) if (effect.kind === 'secrets') this.keeper.announce(effect.secrets);
    this.effectsSeen = decision.step;
    this.beginTurn(decision.turn, decision.work.kind === 'free');
  }

  beginTurn(turn: number, isFree = false): void {
    this.states.moveHorizon(stampOf(isFree ? turn + 1 : turn));
    if (turn !== this.turn) {
      this.fetches = new Map();
      this.lookAgain();
    }
    this.turn = turn;
  }

  async apply(effects: readonly Effect[]): Promise<void> {
    for (const effect of effects) {
      if (effect.kind === 'state') this.states.add(effect.change);
      else if (effect.kind === 'joined') this.roster.add(effect.hosts);
      else if (effect.kind === 'secrets') this.keeper.announce(effect.secrets);
      else if (effect.kind === 'loop') this.keepLoop(effect.loop);
      else if (effect.kind === 'files') await this.applyWrites(effect.writes);
      else if (effect.kind === 'included') this.keepIncluded(effect.paths);
      else if (effect.kind === 'inventory') {
        this.withCachedFacts = new WeakMap();
        // As in Ansible, a refresh undoes what callback plugins have set.
        if (effect.change.kind !== 'variables') this.inventoryChanges.push(effect.change);
        this.inventory.apply(effect.change);
      } else if (effect.kind === 'refresh') {
        this.withCachedFacts = new WeakMap();
        this.inventory = this.open.workspace.openInventory(effect.inventory);
        this.lookAgain();
        for (const change of this.inventoryChanges) this.inventory.apply(change);
      }
    }
  }

  keepIncluded(paths: readonly string[]): void {
    for (const path of paths) this.includedFiles.add(path);
    this.open.program.includedFiles?.keep(paths);
  }

  private lookAgain(): void {
    this.inventory.lookAgain((host) => this.roster.numberOf(host) !== undefined);
  }

  private async applyWrites(writes: readonly FileWrite[]): Promise<void> {
    if (writes.some(({ path }) => /\/(group|host)_vars(\/|$)/.test(path))) this.readVariablesSoFar();
    await this.open.workspace.applyWrites(writes);
    this.lookAgain();
  }

  /** Hosts keep the variables that they began with, also in a process that joins the run after their files changed. */
  private readVariablesSoFar(): void {
    const folders = new Set(this.open.program.plays.flatMap(({ at }) => (at ? [dirname(at.file)] : [])));
    for (let host = 0; host < this.roster.size; host += 1) {
      // The host's next task reports a fault.
      undefinedOnFault(() => {
        for (const folder of folders) this.inventory.variables(this.roster.name(host), [folder]);
      });
    }
  }

  keepLoop(loop: LongLoop): void {
    this.longLoops.set(loop.name, loop);
  }

  view(play?: PlayCourse, tree?: PlayTree, scouting?: Scouting): RunView {
    const isFree = play !== undefined && play.plan.strategy !== 'linear';
    const names = (hosts: () => Ranges): (() => string[]) => once(() => (play ? this.roster.names(hosts()) : []));
    const removed = once(() => (play ? removedHosts(play) : ''));
    const all = names(() => play?.hosts ?? '');
    const remaining = names(() => without(play?.hosts ?? '', removed()));
    const batch = names(() => without(play?.batch ?? '', removed()));
    const inPlay = once(() => this.setOf(play?.hosts ?? ''));
    const view: RunView = {
      // Cached facts depend on the connection, which is worked out without them.
      isFixed: play !== undefined && !isFree && !this.facts.isCaching && !isPlainMode(),
      inventory: this.inventory,
      hostState: (host) => {
        const number = this.roster.numberOf(host);
        if (number !== undefined && this.sliceOf(number) !== this.ownSlice) {
          scouting?.halt();
          this.requireSlice(this.sliceOf(number), isFree);
        }
        const state = (scouting?.states ?? this.states).get(host);
        if (!this.facts.isCaching) return state;
        return this.withCache(state, host, view, number !== undefined && inPlay().has(number) ? tree?.play : undefined);
      },
      get playHostsAll() {
        return all();
      },
      get playHosts() {
        return remaining();
      },
      get batch() {
        return batch();
      },
      included: tree?.extensions ?? [],
      includedRoles: tree?.flow.includedRoles,
      handlers: tree?.handlers ?? [],
    };
    return view;
  }

  /** See `Program.connectionOf`. */
  connectionOf(host: string, view: RunView, play: PlayNode | undefined): ConnectionSettings | undefined {
    this.locating.add(host);
    try {
      return this.open.program.connectionOf(host, view, play);
    } finally {
      this.locating.delete(host);
    }
  }

  /** Made once for a play, not for each of its steps. */
  private setOf(hosts: Ranges): ReadonlySet<number> {
    if (hosts !== this.playHosts.hosts) this.playHosts = { hosts, set: new Set(fromRanges(hosts)) };
    return this.playHosts.set;
  }

  /** Never in mid-evaluation: a template that takes longer than a snapshot lasts would start over without end. */
  private expireSnapshot(): void {
    if (this.isEvaluating) return;
    this.isEvaluating = true;
    queueMicrotask(() => {
      this.isEvaluating = false;
    });
    const isOld = this.open.platform.clock.now() - this.fetchedAt > freeSnapshotMilliseconds;
    if (isOld && [...this.fetches.values()].every((fetch) => fetch === true)) this.fetches = new Map();
  }

  private requireSlice(slice: number, isFree: boolean): void {
    if (isFree) this.expireSnapshot();
    const { fetches } = this;
    if (!fetches.has(slice)) {
      const wanted =
        fetches.size < fetchedSingly ? [slice] : Array.from({ length: this.sliceCount }, (_, each) => each);
      const missing = wanted.filter((each) => each !== this.ownSlice && !fetches.has(each));
      const fetched = interruptOnFailure(Promise.all(missing.map((each) => this.fetchSlice(each)))).then(() => {
        for (const each of missing) fetches.set(each, true);
        this.fetchedAt = this.open.platform.clock.now();
      });
      for (const each of missing) fetches.set(each, fetched);
    }
    const fetch = fetches.get(slice);
    if (fetch instanceof Promise) throw new Suspension(fetch);
  }

  private async fetchSlice(slice: number): Promise<void> {
    const { run, key } = this.open;
    for (const entry of await readSinceBase(run, slice, this.entriesSeen.get(slice))) {
      const { changes, secrets = [] } = await entry.checkpoint(key);
      this.keeper.secrets.add(secrets);
      for (const change of changes) this.states.add(change);
      this.entriesSeen.set(slice, entry.number + 1);
    }
  }

  private withCache(state: HostState, host: string, view: RunView, play: PlayNode | undefined): HostState {
    if (this.locating.has(host) || this.states.factsWereCleared(host)) return state;
    if (!this.facts.has(host)) {
      this.factFetches += 1;
      const wanted = this.factFetches > fetchedSingly ? [host, ...this.inventory.match('all')] : [host];
      throw new Suspension(interruptOnFailure(this.facts.load(wanted)));
    }
    const known = this.withCachedFacts.get(state)?.get(host);
    if (known && known.play === play) return known.state;
    const cached = this.facts.get(host, () => this.connectionOf(host, view, play));
    const merged = cached ? { ...state, facts: new Map([...cached, ...state.facts]) } : state;
    this.withCachedFacts.set(state, (this.withCachedFacts.get(state) ?? new Map()).set(host, { play, state: merged }));
    return merged;
  }
}
