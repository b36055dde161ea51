import type { Settings } from '../config/settings.ts';
import type { Scope } from '../template/api.ts';
import { AllVariables } from '../template/lazy-dict.ts';
import { mergeDicts } from '../values/merge.ts';
import { isDict, type Value } from '../values/value.ts';

/** One level of precedence. A `Dict` is one. */
export interface Layer {
  get(name: string): Value | undefined;
  keys(): Iterable<Value>;
  /** The layer that this one stands for. */
  source?(): Layer;
}

/** Looks a name up from the last layer to the first. Nothing is copied. */
export class LayeredScope implements Scope {
  constructor(
    private readonly layers: readonly Layer[],
    private readonly hashBehaviour: Settings['hashBehaviour'],
    /** Loop variables and the task's own result. They replace what is below, whatever `hash_behaviour` says. */
    private readonly overlays: readonly Layer[] = [],
    /** Read when nothing defines the name. */
    private readonly fallbacks?: Layer,
  ) {}

  /** The weakest first. */
  get levels(): readonly Layer[] {
    return [...this.layers, ...this.overlays];
  }

  with(overlay: Layer): LayeredScope {
    return new LayeredScope(this.layers, this.hashBehaviour, [...this.overlays, overlay], this.fallbacks);
  }

  withFallbacks(fallbacks: Layer): LayeredScope {
    return new LayeredScope(this.layers, this.hashBehaviour, this.overlays, fallbacks);
  }

  withOverlaysOf(other: LayeredScope): LayeredScope {
    return new LayeredScope(this.layers, this.hashBehaviour, other.overlays, this.fallbacks);
  }

  get(name: string): Value | undefined {
    if (name === 'vars') return new AllVariables(this);
    const value = this.getDefined(name);
    return value === undefined ? this.fallbacks?.get(name) : value;
  }

  defines(name: string): boolean {
    return this.getDefined(name) !== undefined;
  }

  private getDefined(name: string): Value | undefined {
    for (let index = this.overlays.length - 1; index >= 0; index--) {
      const value = this.overlays[index]?.get(name);
      if (value !== undefined) return value;
    }
    return this.getBelow(this.layers.length, name);
  }

  private getBelow(ceiling: number, name: string): Value | undefined {
    for (let index = ceiling - 1; index >= 0; index--) {
      const value = this.layers[index]?.get(name);
      if (value === undefined) continue;
      if (this.hashBehaviour === 'replace' || !isDict(value)) return value;
      const below = this.getBelow(index, name);
      return isDict(below) && below !== value ? mergeDicts(below, value, { recursive: true }) : value;
    }
    return undefined;
  }

  names(): Iterable<string> {
    const names = new Set<string>();
    for (const layer of this.levels) {
      for (const name of layer.keys()) if (typeof name === 'string') names.add(name);
    }
    return names;
  }
}

/** A layer that is not fetched until a lookup gets down to it. */
export const deferredLayer = (fetch: () => Layer): Layer => ({
  get: (name) => fetch().get(name),
  keys: () => fetch().keys(),
  source: fetch,
});

export type Computations<Subject> = ReadonlyMap<string, (subject: Subject) => Value | undefined>;

/** A layer whose values are worked out when they are read. */
export const computedLayer = <Subject>(table: Computations<Subject>, subject: Subject): Layer => ({
  get: (name) => table.get(name)?.(subject),
  keys: () => [...table].filter(([, compute]) => compute(subject) !== undefined).map(([name]) => name),
});
