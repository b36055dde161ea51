import type { Dict, Value } from '../values/value.ts';
import type { Scope } from './api.ts';

export interface DictSource {
  keys(): Iterable<Value>;
  get(key: Value): Value | undefined;
  has(key: Value): boolean;
}

/** A dict whose entries are read from a source when first used. Changes never reach the source. */
export class LazyDict extends Map<Value, Value> {
  /** Every key in order, once they have been listed. The inherited map holds the values read so far. */
  private listed: Set<Value> | undefined;
  private removed: Set<Value> | undefined;
  isChanged = false;

  constructor(private readonly source: DictSource) {
    super();
  }

  private get allKeys(): Set<Value> {
    this.listed ??= new Set(this.source.keys());
    return this.listed;
  }

  override get size(): number {
    return this.allKeys.size;
  }

  override has(key: Value): boolean {
    return this.listed ? this.listed.has(key) : this.source.has(key);
  }

  override get(key: Value): Value | undefined {
    let value = super.get(key);
    if (value !== undefined || this.isRemoved(key)) return value;
    value = this.source.get(key);
    if (value !== undefined) super.set(key, value);
    return value;
  }

  private isRemoved(key: Value): boolean {
    return this.removed?.has(key) ?? false;
  }

  override set(key: Value, value: Value): this {
    this.isChanged = true;
    this.allKeys.add(key);
    return super.set(key, value);
  }

  override delete(key: Value): boolean {
    this.isChanged = true;
    this.removed ??= new Set();
    this.removed.add(key);
    super.delete(key);
    return this.allKeys.delete(key);
  }

  override clear(): void {
    for (const key of this.allKeys) this.delete(key);
  }

  override keys(): MapIterator<Value> {
    return this.allKeys.values();
  }

  override *entries(): MapIterator<[Value, Value]> {
    for (const key of this.allKeys) yield [key, this.get(key) ?? null];
  }

  override *values(): MapIterator<Value> {
    for (const [, value] of this.entries()) yield value;
  }

  override [Symbol.iterator](): MapIterator<[Value, Value]> {
    return this.entries();
  }

  override forEach(visit: (value: Value, key: Value, dict: Dict) => void): void {
    for (const [key, value] of this.entries()) visit(value, key, this);
  }
}

function namedSource(keys: () => Iterable<string>, get: (key: string) => Value | undefined): DictSource {
  const read = (key: Value) => (typeof key === 'string' ? get(key) : undefined);
  return { keys, get: read, has: (key) => read(key) !== undefined };
}

export const lazyDict = (keys: () => Iterable<string>, get: (key: string) => Value | undefined): Dict =>
  new LazyDict(namedSource(keys, get));

/** A scope's variables as stored. A template that reads one gets it evaluated in that scope. */
export class ScopeDict extends LazyDict {
  constructor(readonly scope: Scope) {
    super(
      namedSource(
        () => scope.names(),
        (name) => scope.get(name),
      ),
    );
  }
}

export const scopeDict = (scope: Scope): Dict => new ScopeDict(scope);

/** `vars`. Unlike a host's entry in `hostvars`, it is a real dict to Python plugins. */
export class AllVariables extends ScopeDict {}
