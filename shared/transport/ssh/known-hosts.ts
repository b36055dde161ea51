import { createHmac, randomBytes } from 'node:crypto';
import { cached } from '../../utilities/cache.ts';
import { matchesPatterns } from './options.ts';

export interface KnownKey {
  readonly marker: string | undefined;
  readonly hosts: string;
  readonly type: string;
  /** In base64. */
  readonly key: string;
  readonly place: string;
}

/** Up to this many hashed names are cheap to try for every host. */
const fewHashed = 500;

const hashName = (salt: Buffer, name: string): string => createHmac('sha1', salt).update(name).digest('base64');

export function isFor({ hosts }: Pick<KnownKey, 'hosts'>, name: string): boolean {
  if (!hosts.startsWith('|1|')) return matchesPatterns(hosts.toLowerCase().split(','), name);
  const [, , salt = '', hash] = hosts.split('|');
  return hashName(Buffer.from(salt, 'base64'), name) === hash;
}

export function parseKnownKey(line: string): Omit<KnownKey, 'place'> | undefined {
  const fields = line.trim().split(/\s+/);
  const marker = fields[0]?.startsWith('@') ? fields.shift() : undefined;
  const [hosts, type, key] = fields;
  return hosts && type && key && !hosts.startsWith('#') ? { marker, hosts, type, key } : undefined;
}

export function knownHostsLine(
  name: string,
  type: string,
  key: string,
  hashed: boolean,
  random: (length: number) => Buffer = randomBytes,
): string {
  const salt = random(20);
  return `${hashed ? `|1|${salt.toString('base64')}|${hashName(salt, name)}` : name} ${type} ${key}`;
}

/** A known_hosts file. A hashed name cannot be looked up, so a host that shows the right key is found by that key. */
export class KnownHosts {
  private readonly byName = new Map<string, KnownKey[]>();
  private readonly patterned: KnownKey[] = [];
  private readonly hashed: KnownKey[] = [];
  private readonly hashedByKey = new Map<string, KnownKey[]>();
  private readonly revoked = new Map<string, KnownKey>();

  constructor(text: string, file: string) {
    for (const [index, line] of text.split('\n').entries()) this.add(line, `${file}:${index + 1}`);
  }

  add(line: string, place: string): void {
    const parsed = parseKnownKey(line);
    if (!parsed) return;
    const { marker, hosts, key } = parsed;
    const entry = { ...parsed, place };
    if (marker === '@revoked') this.revoked.set(key, entry);
    else if (hosts.startsWith('|1|')) {
      this.hashed.push(entry);
      cached(this.hashedByKey, key, (): KnownKey[] => []).push(entry);
    } else if (/[*?!]/.test(hosts)) this.patterned.push(entry);
    else for (const name of hosts.toLowerCase().split(',')) cached(this.byName, name, (): KnownKey[] => []).push(entry);
  }

  /** A revoked key is refused for every host, whichever the line names. */
  revocation(key: string): KnownKey | undefined {
    return this.revoked.get(key);
  }

  vouchesFor(name: string, key: string): boolean {
    const vouches = (entry: KnownKey) => entry.key === key && entry.marker === undefined && isFor(entry, name);
    return [this.byName.get(name), this.patterned, this.hashedByKey.get(key)].some((list) => list?.some(vouches));
  }

  /** Without `thorough`, a long list of hashed names is left out. */
  keysOf(name: string, thorough: boolean): KnownKey[] {
    const toScan = thorough || this.hashed.length <= fewHashed ? [...this.patterned, ...this.hashed] : this.patterned;
    return [...(this.byName.get(name) ?? []), ...toScan.filter((entry) => isFor(entry, name))];
  }
}
