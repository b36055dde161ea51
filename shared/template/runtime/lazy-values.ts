import { type Dict, sourceText, Template, Tuple, tuple, type Value, Vaulted } from '../../values/value.ts';
import type { Scope } from '../api.ts';
import { type DictSource, LazyDict } from '../lazy-dict.ts';

// Copies of stored containers whose entries are evaluated when read, so that one broken entry spoils no other.

interface Opener {
  readonly scope: Scope;
  open(stored: Value): Value;
}

const isDeferred = (value: unknown): value is Template | Vaulted =>
  value instanceof Template || value instanceof Vaulted;

class OpenedEntries implements DictSource {
  constructor(
    private readonly stored: Dict,
    private readonly opener: Opener,
  ) {}

  /** Keys are never evaluated. */
  keys(): Iterable<Value> {
    return Array.from(this.stored.keys(), (key) => sourceText(key) ?? key);
  }

  has(key: Value): boolean {
    return this.stored.has(this.storedKey(key));
  }

  get(key: Value): Value | undefined {
    const entry = this.stored.get(this.storedKey(key));
    return entry === undefined ? undefined : this.opener.open(entry);
  }

  private storedKey(key: Value): Value {
    if (typeof key !== 'string' || !key.includes('{')) return key;
    return [...this.stored.keys()].find((held) => sourceText(held) === key) ?? key;
  }
}

export class OpenedDict extends LazyDict {
  constructor(
    readonly stored: Dict,
    readonly opener: Opener,
  ) {
    super(new OpenedEntries(stored, opener));
  }
}

export function openList(stored: Value[], opener: Opener): Value[] {
  const opened = stored.map((item) => (isDeferred(item) ? item : opener.open(item)));
  const items = stored instanceof Tuple ? tuple(opened) : opened;
  if (!items.some(isDeferred)) return items;
  return new Proxy(items, {
    get(target, property) {
      const item: unknown = Reflect.get(target, property);
      if (!isDeferred(item)) return item;
      const value = opener.open(item);
      Reflect.set(target, property, value);
      return value;
    },
  });
}
