import { createHash } from 'node:crypto';
import type { Settings } from '../../config/settings.ts';
import type { Inventory } from '../../inventory/api.ts';
import { pyEquals } from '../../values/compare.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, sourceText, type Value } from '../../values/value.ts';
import type { CachedFacts, Ports } from '../ports.ts';

const identifying = ['ansible_host', 'ansible_ssh_host', 'ansible_port', 'ansible_ssh_port'];
const tenYears = 10 * 365 * 86_400;

/**
 * Staging's `web1` must never get production's facts. A stack reaches one network, so there name and address tell
 * machines apart; one laptop reaches many, so there the inventory file counts too.
 */
export function factKey(inventory: Inventory, host: string, onStack: boolean): string {
  const variables = inventory.variables(host, []);
  const identity = [...identifying, ...(onStack ? [] : ['inventory_file'])].map((name) => {
    const value = variables.get(name) ?? null;
    return sourceText(value) ?? (typeof value === 'object' ? '' : pyStr(value));
  });
  return createHash('sha256')
    .update(JSON.stringify([host, ...identity]))
    .digest('base64url');
}

export const isFresh = ({ storedAt }: CachedFacts, { factCachingTimeout }: Settings, now: number): boolean =>
  factCachingTimeout === 0 || now - storedAt < factCachingTimeout * 1000;

const usesCachePlugin = ({ factCaching }: Settings): boolean | undefined =>
  factCaching === undefined ? undefined : !/^(ansible\.builtin\.)?memory$/.test(factCaching);

function difference(before: Dict, after: Dict): CachedFacts['changed'] {
  const isKept = (name: Value, value: Value): boolean => after.has(name) && pyEquals(after.get(name) ?? null, value);
  return {
    added: [...after.keys()].filter((name) => !before.has(name)),
    replaced: new Map([...before].filter(([name, value]) => !isKept(name, value))),
  };
}

/** The facts that earlier runs left, as one run sees and renews them. */
export class RunFacts {
  private readonly loaded = new Map<string, Dict | undefined>();
  private readonly unwritten = new Map<string, Dict>();
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly ports: Pick<Ports, 'facts' | 'clock'>,
    private readonly settings: Settings,
    private readonly startedAt: number,
    private readonly keyOf: (host: string) => string,
  ) {}

  /** Unless the user asked for a cache, a play's own hosts start without facts, as they do in Ansible. */
  isVisible(isInPlay: boolean): boolean {
    return usesCachePlugin(this.settings) ?? (!isInPlay || this.settings.gathering === 'smart');
  }

  /** Other modules' facts may hold secrets (`getent shadow`), so they are kept only on request. */
  keeps(isGathered: boolean): boolean {
    return usesCachePlugin(this.settings) ?? isGathered;
  }

  has(host: string): boolean {
    return this.loaded.has(host);
  }

  get(host: string): Dict | undefined {
    return this.loaded.get(host);
  }

  async load(hosts: readonly string[]): Promise<void> {
    const missing = hosts.filter((host) => !this.loaded.has(host));
    if (missing.length === 0) return;
    const entries = await this.ports.facts.getMany(missing.map(this.keyOf));
    for (const [index, host] of missing.entries()) this.loaded.set(host, this.beforeRun(entries[index]));
  }

  forget(hosts: readonly string[]): Promise<void> {
    return this.ports.facts.deleteMany(hosts.map(this.keyOf));
  }

  /** Adds to the hosts' cached facts. Hosts that finish while a write is under way share the next one. */
  update(hosts: readonly string[], facts: Dict): Promise<void> {
    if (this.unwritten.size === 0) this.writing = this.writing.then(() => this.write());
    for (const key of hosts.map(this.keyOf))
      this.unwritten.set(key, new Map([...(this.unwritten.get(key) ?? []), ...facts]));
    return this.writing;
  }

  /** What this very run stored reaches its hosts through the barrier, or a replay would see it too early. */
  private beforeRun(entry: CachedFacts | undefined): Dict | undefined {
    if (!entry) return undefined;
    const { facts, storedAt, changed } = entry;
    if (storedAt !== this.startedAt) return isFresh(entry, this.settings, this.startedAt) ? facts : undefined;
    if (!changed) return undefined;
    const found = new Map([...facts, ...changed.replaced]);
    for (const name of changed.added) found.delete(name);
    return found;
  }

  private async write(): Promise<void> {
    const updates = [...this.unwritten];
    this.unwritten.clear();
    const now = this.ports.clock.now();
    const before = await this.ports.facts.getMany(updates.map(([key]) => key));
    const entries = updates.map(([key, facts], index): [string, CachedFacts] => {
      const old = before[index];
      const kept = old && isFresh(old, this.settings, now) ? old.facts : [];
      const [found, merged] = [this.beforeRun(old), new Map([...kept, ...facts])];
      return [key, { facts: merged, storedAt: this.startedAt, changed: found && difference(found, merged) }];
    });
    // A later run may allow a greater age, so the entry outlives this run's limit.
    const seconds = Math.max(this.settings.factCachingTimeout || tenYears, 30 * 86_400);
    return this.ports.facts.putMany(new Map(entries), Math.ceil(now / 1000 + seconds));
  }
}
