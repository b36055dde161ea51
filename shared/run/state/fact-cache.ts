import { createHash } from 'node:crypto';
import type { Settings } from '../../config/settings.ts';
import { secretMask } from '../../formats/secrets.ts';
import type { Inventory } from '../../inventory/api.ts';
import type { ConnectionSettings } from '../../transport/api.ts';
import { UnreachableError } from '../../transport/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { pyEquals } from '../../values/compare.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, sourceText, type Value } from '../../values/value.ts';
import type { CachedFacts, FactSet } from '../ports.ts';
import { maskFields } from '../shown/mask.ts';
import { packPart, unpackPart } from '../storage/records.ts';
import type { OpenRun } from './open-run.ts';

const identifying = ['ansible_host', 'ansible_ssh_host', 'ansible_port', 'ansible_ssh_port'];
const tenYears = 10 * 365 * 86_400;
const machinesPerName = 8;

const hashOf = (parts: readonly unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('base64url');

/**
 * Finds a host's entry by what the inventory says, as written. A stack reaches one network, so there name and address
 * count; one laptop reaches many, so there the inventory file counts too.
 */
export function factKey(inventory: Inventory, host: string, onStack: boolean): string {
  const variables = inventory.variables(host, []);
  const identity = [...identifying, ...(onStack ? [] : ['inventory_file'])].map((name) => {
    const value = variables.get(name) ?? null;
    return sourceText(value) ?? (typeof value === 'object' ? '' : pyStr(value));
  });
  return hashOf([host, ...identity]);
}

export const isFresh = ({ storedAt }: FactSet, { factCachingTimeout }: Settings, now: number): boolean =>
  factCachingTimeout === 0 || now - storedAt < factCachingTimeout * 1000;

const usesCachePlugin = ({ factCaching }: Settings): boolean | undefined =>
  factCaching === undefined ? undefined : !/^(ansible\.builtin\.)?memory$/.test(factCaching);

function difference(before: Dict, after: Dict): FactSet['changed'] {
  const isKept = (name: Value, value: Value): boolean => after.has(name) && pyEquals(after.get(name) ?? null, value);
  return {
    added: [...after.keys()].filter((name) => !before.has(name)),
    replaced: new Map([...before].filter(([name, value]) => !isKept(name, value))),
  };
}

/** Facts that a task gave a host, and the connection that they came by, if that is known. */
export interface FactUpdate {
  readonly host: string;
  readonly facts: Dict;
  readonly connection: ConnectionSettings | undefined;
  readonly isGathered: boolean;
}

type Cache = Map<string, FactSet>;

/** Tells connections apart without reading ssh_config. */
export const addressOf = ({ kind, host, port, sshArguments, identity }: ConnectionSettings): string =>
  hashOf([kind, host, port, sshArguments, identity]);

/** The facts that earlier runs left, as one run sees and renews them. */
export class RunFacts {
  /** As in Ansible, a run sees earlier runs' facts only if the user has asked for a cache. */
  readonly isCaching: boolean;
  private readonly settings: Settings;
  private readonly loaded = new Map<string, { entry: CachedFacts | undefined; cache: Cache }>();
  private readonly unwritten = new Map<string, FactUpdate[]>();
  private writing: Promise<void> = Promise.resolve();
  private routes: ((connection: ConnectionSettings) => string) | undefined;

  constructor(
    private readonly open: OpenRun,
    private readonly inventory: () => Inventory,
  ) {
    this.settings = open.workspace.options.settings;
    this.isCaching = usesCachePlugin(this.settings) ?? false;
  }

  /** Other modules' facts may hold secrets (`getent shadow`), so they are kept only on request. */
  keeps(isGathered: boolean): boolean {
    return usesCachePlugin(this.settings) ?? isGathered;
  }

  has(host: string): boolean {
    return this.loaded.has(host);
  }

  /** What earlier runs learnt of the machine that the host's connection reaches. */
  get(host: string, connectionOf: () => ConnectionSettings | undefined): Dict | undefined {
    const { entry, cache } = this.loaded.get(host) ?? {};
    const connection = entry && connectionOf();
    return connection && cache && this.beforeRun(this.find(host, connection, entry, cache));
  }

  async load(hosts: readonly string[]): Promise<void> {
    const missing = hosts.filter((host) => !this.loaded.has(host));
    if (missing.length === 0) return;
    const entries = await this.open.platform.facts.getMany(missing.map((host) => this.keyOf(host)));
    this.routes ??= await this.open.workspace.openRoutes();
    for (const [index, host] of missing.entries())
      this.loaded.set(host, { entry: entries[index], cache: await this.unseal(entries[index]) });
  }

  forget(hosts: readonly string[]): Promise<void> {
    return this.open.platform.facts.deleteMany(hosts.map((host) => this.keyOf(host)));
  }

  /** Adds to the hosts' facts. Hosts that finish while a write is under way share the next one. */
  update(updates: readonly FactUpdate[]): Promise<void> {
    if (this.unwritten.size === 0) this.writing = this.writing.then(() => this.write());
    for (const update of updates) {
      const key = this.keyOf(update.host);
      this.unwritten.set(key, [...(this.unwritten.get(key) ?? []), update]);
    }
    return this.writing;
  }

  private keyOf(host: string): string {
    return factKey(this.inventory(), host, this.open.request.bundle !== undefined);
  }

  /** Names the machine that is really reached, within the cache that the settings name. */
  private machineOf(connection: ConnectionSettings): string | undefined {
    const { bundle, program, startedBy } = this.open.request;
    const cacheName = this.settings.raw.get('CACHE_PLUGIN_CONNECTION');
    // On a stack, the local machine has the environment of whoever started the run.
    if (connection.kind === 'local') return hashOf([cacheName, bundle && [program.cwd, startedBy]]);
    try {
      // Each bundle is unpacked in a folder of its own, which a ProxyCommand may name.
      return hashOf([cacheName, this.open.workspace.userPaths(this.routes?.(connection) ?? '')]);
    } catch (error) {
      if (error instanceof UnreachableError || error instanceof DroverError) return undefined;
      throw error;
    }
  }

  /** An entry of format 1 does not say which machine it is of, so it serves only for the address that the inventory has. */
  private find(host: string, connection: ConnectionSettings, entry: CachedFacts | undefined, cache: Cache) {
    if (!entry || entry.format) return cache.get(this.machineOf(connection) ?? '');
    const variables = this.inventory().variables(host, []);
    const written = variables.get('ansible_ssh_host') ?? variables.get('ansible_host') ?? host;
    return connection.kind === 'local' || connection.host === written ? entry : undefined;
  }

  private async unseal(entry: CachedFacts | undefined): Promise<Cache> {
    if (!entry?.cache) return new Map();
    return unpackPart<Cache>(Buffer.from(entry.cache.sealed), await this.open.platform.lastingKey());
  }

  /** What this very run stored reaches its hosts through the barrier, or a replay would see it too early. */
  private beforeRun(entry: FactSet | undefined): Dict | undefined {
    if (!entry) return undefined;
    const { facts, storedAt, changed } = entry;
    const { startedAt } = this.open.record;
    if (storedAt !== startedAt) return isFresh(entry, this.settings, startedAt) ? facts : undefined;
    if (!changed) return undefined;
    const found = new Map([...facts, ...changed.replaced]);
    for (const name of changed.added) found.delete(name);
    return found;
  }

  private freshFacts(set: FactSet | undefined): Dict {
    return set && isFresh(set, this.settings, this.open.platform.clock.now()) ? set.facts : new Map();
  }

  private async renewCache(old: CachedFacts | undefined, updates: readonly FactUpdate[], expiresAt: number) {
    const cache = await this.unseal(old);
    for (const { host, facts, connection } of updates) {
      const machine = connection && this.machineOf(connection);
      if (!machine) continue;
      const before = cache.get(machine) ?? this.find(host, connection, old, cache);
      const [found, merged] = [this.beforeRun(before), new Map([...this.freshFacts(before), ...facts])];
      cache.delete(machine);
      cache.set(machine, {
        facts: merged,
        storedAt: this.open.record.startedAt,
        changed: found && difference(found, merged),
      });
    }
    const newest = new Map([...cache].slice(-machinesPerName));
    return { sealed: packPart(newest, await this.open.platform.lastingKey()), expiresAt };
  }

  /** The record is in clear. Of facts that were neither gathered nor shown, it holds only the names. */
  private renewRecord(
    old: CachedFacts | undefined,
    updates: readonly FactUpdate[],
  ): Pick<CachedFacts, 'facts' | 'address'> {
    let [record, address] = [this.freshFacts(old), old?.address];
    for (const { facts, connection, isGathered } of updates) {
      const reached = connection && addressOf(connection);
      const isWhole = isGathered || this.settings.verbosity > 0;
      const kept = isWhole
        ? maskFields(facts, this.open.workspace.secrets)
        : [...facts.keys()].map((name) => [name, secretMask] as const);
      record = new Map([...(reached !== undefined && reached === address ? record : []), ...kept]);
      address = reached;
    }
    return { facts: record, address };
  }

  private async write(): Promise<void> {
    const { platform, record, workspace } = this.open;
    if (this.isCaching) this.routes ??= await workspace.openRoutes();
    const updates = [...this.unwritten];
    this.unwritten.clear();
    const before = await platform.facts.getMany(updates.map(([key]) => key));
    // A later run may allow a greater age, so the entry outlives this run's limit.
    const seconds = Math.max(this.settings.factCachingTimeout || tenYears, 30 * 86_400);
    const expiresAt = Math.ceil(platform.clock.now() / 1000 + seconds);
    const entries = new Map<string, CachedFacts>();
    for (const [index, [key, own]] of updates.entries()) {
      const old = before[index];
      const cache = this.isCaching ? await this.renewCache(old, own, expiresAt) : old?.cache;
      entries.set(key, { format: 2, ...this.renewRecord(old, own), storedAt: record.startedAt, cache });
    }
    const latest = [...entries.values()].reduce((time, { cache }) => Math.max(time, cache?.expiresAt ?? 0), expiresAt);
    return platform.facts.putMany(entries, latest);
  }
}
