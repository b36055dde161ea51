import type { HostState } from '../../engine/api.ts';
import { mergeDicts } from '../../values/merge.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { StateChange } from '../decision.ts';

type LayerName = keyof HostState;

const layerNames: readonly LayerName[] = ['facts', 'includedVars', 'variables'];
const nothing: Dict = new Map();
const emptyState: HostState = { facts: nothing, includedVars: nothing, variables: nothing };

/** One layer of one host's state, kept so that the order in which changes arrive does not matter. */
class Layer {
  /** By stamp. */
  changes: StateChange[] = [];
  private merged: Dict | undefined;

  constructor(private readonly merges: boolean) {}

  add(change: StateChange): void {
    const position = this.changes.findLastIndex(({ stamp }) => stamp <= change.stamp) + 1;
    this.changes.splice(position, 0, change);
    if (this.merged && position === this.changes.length - 1) this.merged = this.apply(this.merged, change);
    else this.merged = undefined;
  }

  copy(): Layer {
    return Object.assign(new Layer(this.merges), { changes: [...this.changes], merged: this.merged });
  }

  get wasCleared(): boolean {
    return this.changes.some(({ values }) => values === null);
  }

  /** A new object after each change, so that readers may cache by identity. */
  get values(): Dict {
    this.merged ??= this.changes.reduce((values, change) => this.apply(values, change), nothing);
    return this.merged;
  }

  /** Drops what later changes have replaced. */
  compact(): void {
    if (this.merges) return;
    const seen = new Set<Value>();
    const cleared = this.changes.findLastIndex(({ values }) => values === null);
    const live = this.changes.slice(Math.max(cleared, 0)).reverse();
    const kept = live.filter(({ values }) => {
      const matters = values === null || [...values.keys()].some((name) => !seen.has(name));
      for (const name of values?.keys() ?? []) seen.add(name);
      return matters;
    });
    this.changes = kept.reverse();
  }

  private apply(values: Dict, change: StateChange): Dict {
    if (change.values === null) return nothing;
    return mergeDicts(values, change.values, { recursive: this.merges });
  }
}

const compactEvery = 64;

/** Facts and variables of all hosts. A change stays hidden until the horizon has passed its stamp. */
export class HostStates {
  private readonly layers = new Map<string, Record<LayerName, Layer>>();
  private readonly states = new Map<string, HostState>();
  private hidden: StateChange[] = [];
  private horizon = 0;

  /** `merges`: `hash_behaviour = merge`. */
  constructor(private readonly merges: boolean) {}

  /** One that can go ahead, and be thrown away. */
  copy(): HostStates {
    const copy = new HostStates(this.merges);
    for (const [host, { facts, includedVars, variables }] of this.layers)
      copy.layers.set(host, { facts: facts.copy(), includedVars: includedVars.copy(), variables: variables.copy() });
    for (const [host, state] of this.states) copy.states.set(host, state);
    return Object.assign(copy, { hidden: [...this.hidden], horizon: this.horizon });
  }

  add(change: StateChange): void {
    if (change.stamp >= this.horizon) {
      this.hidden.push(change);
      return;
    }
    for (const host of change.hosts) {
      const layer = this.layersOf(host)[change.layer];
      layer.add(change);
      if (layer.changes.length % compactEvery === 0) layer.compact();
      this.states.delete(host);
    }
  }

  moveHorizon(stamp: number): void {
    this.horizon = stamp;
    const waiting = this.hidden;
    this.hidden = [];
    for (const change of waiting) this.add(change);
  }

  get(host: string): HostState {
    const layers = this.layers.get(host);
    if (!layers) return emptyState;
    const state = this.states.get(host) ?? {
      facts: layers.facts.values,
      includedVars: layers.includedVars.values,
      variables: layers.variables.values,
    };
    this.states.set(host, state);
    return state;
  }

  factsWereCleared(host: string): boolean {
    return this.layers.get(host)?.facts.wasCleared ?? false;
  }

  /** Changes from which the state of these hosts can be built again. */
  changesOf(hosts: readonly string[]): StateChange[] {
    const wanted = new Set(hosts);
    const changes = new Set(this.hidden.filter((change) => change.hosts.some((host) => wanted.has(host))));
    for (const host of hosts) {
      for (const name of layerNames) {
        const layer = this.layersOf(host)[name];
        layer.compact();
        for (const change of layer.changes) changes.add(change);
      }
    }
    return [...changes].map((change) => ({ ...change, hosts: change.hosts.filter((host) => wanted.has(host)) }));
  }

  private layersOf(host: string): Record<LayerName, Layer> {
    const layers = this.layers.get(host) ?? {
      facts: new Layer(false),
      includedVars: new Layer(this.merges),
      variables: new Layer(false),
    };
    this.layers.set(host, layers);
    return layers;
  }
}
