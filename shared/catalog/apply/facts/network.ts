import { isIPv4 } from 'node:net';
import type { PlainObject } from '../../../values/plain.ts';
import { isDict } from '../../../values/value.ts';
import type { FactSources } from './sources.ts';

interface Address {
  readonly address: string;
  readonly prefix: number;
  /** What `ip` says of it, such as `dynamic`. */
  readonly words?: readonly string[];
}

interface Link {
  readonly mac?: string | undefined;
  readonly mtu?: number | undefined;
  readonly addresses: Address[];
}

/** To Facter an address with a label, such as `eth0:1`, is an interface of its own. */
function listedLinks(sources: FactSources): Map<string, Link> {
  const links = new Map<string, Link>();
  for (const line of sources.lines('links')) {
    const [, name, mtu] = /^\d+: ([^\s@]+)\S*: .*? mtu (\d+)/.exec(line) ?? [];
    if (name)
      links.set(name, { mac: /link\/(?:ether|infiniband) (\S+)/.exec(line)?.[1], mtu: Number(mtu), addresses: [] });
  }
  for (const line of sources.lines('addresses')) {
    const [, device, address, prefix, rest = ''] =
      /^\d+: (\S+)\s+inet6? ([^\s/]+)(?: peer [^\s/]+)?\/(\d+) ([^\\]*)/.exec(line) ?? [];
    if (!device || !address) continue;
    const words = rest.trim().split(' ');
    const name = (isIPv4(address) && words.at(-1)) || device;
    if (!links.has(name)) links.set(name, { addresses: [] });
    links.get(name)?.addresses.push({ address, prefix: Number(prefix), words });
  }
  return links;
}

/** For a host without `ip`. */
function gatheredLinks(sources: FactSources): Map<string, Link> {
  function linkOf(name: string): [string, Link] {
    const key = name.replace(/[-:]/g, '_');
    const entries = ['ipv4', 'ipv4_secondaries', 'ipv6'].flatMap((field) => sources.value(key, field) ?? []);
    const addresses = entries
      .filter(isDict)
      .filter((entry) => entry.has('prefix'))
      .map((entry) => ({
        address: String(entry.get('address')).replace(/%.*/, ''),
        prefix: Number(entry.get('prefix')),
      }));
    return [name, { mac: sources.text(key, 'macaddress'), mtu: sources.number(key, 'mtu'), addresses }];
  }
  return new Map(sources.list('interfaces').map(String).map(linkOf));
}

const canonical6 = (address: string) => new URL(`http://[${address}]`).hostname.slice(1, -1);

function groupsOf(address: string): number[] {
  if (isIPv4(address)) return address.split('.').map(Number);
  const [head = [], tail = []] = canonical6(address)
    .split('::')
    .map((half) => (half ? half.split(':').map((group) => Number.parseInt(group, 16)) : []));
  return [...head, ...Array<number>(8 - head.length - tail.length).fill(0), ...tail];
}

function subnetOf({ address, prefix }: Address) {
  const groups = groupsOf(address);
  const width = isIPv4(address) ? 8 : 16;
  const mask = groups.map((_, index) => 2 ** width - 2 ** Math.max(0, Math.min(width, (index + 1) * width - prefix)));
  const spelt = (parts: number[]) =>
    width === 8 ? parts.join('.') : canonical6(parts.map((part) => part.toString(16)).join(':'));
  return { address, netmask: spelt(mask), network: spelt(groups.map((group, index) => group & (mask[index] ?? 0))) };
}

const scopeOf = (address: string) =>
  address === '::1' ? 'host' : /^fe[89ab].:/.test(address) ? 'link' : /^fe[c-f].:/.test(address) ? 'site' : 'global';

/** By the word that `ip` has for each. */
const flagNames = {
  temporary: 'temporary',
  nodad: 'noad',
  optimistic: 'optimistic',
  dadfailed: 'dadfailed',
  home: 'homeaddress',
  deprecated: 'deprecated',
  tentative: 'tentative',
};

function flagsOf(words: readonly string[]): string[] {
  const flags = Object.entries(flagNames).flatMap(([word, flag]) => (words.includes(word) ? flag : []));
  return words.includes('dynamic') ? flags : [...flags, 'permanent'];
}

const isLocal = (address: string) => /^(127\.|169\.254\.|::1$|fe[89ab].:|f[cd]..:)/.test(address);

/** The first that reaches beyond the host's own link, or else the first. */
const mainOf = <Binding extends { address: string }>(bindings: readonly Binding[]) =>
  bindings.find(({ address }) => !isLocal(address)) ?? bindings[0];

function interfaceFacts({ mac, mtu, addresses }: Link) {
  const bindings = addresses.filter(({ address }) => isIPv4(address)).map(subnetOf);
  const bindings6 = addresses
    .filter(({ address }) => !isIPv4(address))
    .map((one) => ({ ...subnetOf(one), scope6: scopeOf(one.address), flags: one.words && flagsOf(one.words) }));
  const [main, main6] = [mainOf(bindings), mainOf(bindings6)];
  return {
    bindings: main && bindings,
    bindings6: main6 && bindings6,
    ip: main?.address,
    ip6: main6?.address,
    mac,
    mtu,
    netmask: main?.netmask,
    netmask6: main6?.netmask,
    network: main?.network,
    network6: main6?.network,
    scope6: main6?.scope6,
  };
}

function legacyFacts(suffix: string, facts: ReturnType<typeof interfaceFacts>): PlainObject {
  const { ip, ip6, mac, mtu, bindings: _, bindings6: __, ...rest } = facts;
  const named = { ...rest, ipaddress: ip, ipaddress6: ip6, macaddress: mac, mtu: suffix ? mtu : undefined };
  return Object.fromEntries(Object.entries(named).map(([name, value]) => [name + suffix, value]));
}

export function networkFacts(sources: FactSources): PlainObject {
  const links = sources.section('links') ? listedLinks(sources) : gatheredLinks(sources);
  const interfaces = new Map([...links].map(([name, link]) => [name, interfaceFacts(link)]));
  const reachesOut = ([, { addresses }]: [string, Link]) => addresses.some(({ address }) => !isLocal(address));
  const primary = sources.text('default_ipv4', 'interface') ?? [...links].find(reachesOut)?.[0];
  const own = interfaces.get(primary ?? '') ?? interfaceFacts({ addresses: [] });
  const { bindings: _, bindings6: __, ...main } = own;
  const [hostname, domain] = [sources.text('hostname'), sources.text('domain')];
  const fqdn = domain ? `${hostname}.${domain}` : hostname;
  return Object.assign(
    {
      networking: { ...main, domain, fqdn, hostname, interfaces: Object.fromEntries(interfaces), primary },
      domain,
      fqdn,
      hostname,
      interfaces: [...links.keys()].sort().join(','),
    },
    legacyFacts('', own),
    ...[...interfaces].map(([name, facts]) => legacyFacts(`_${name}`, facts)),
  );
}
