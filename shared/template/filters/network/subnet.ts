import { isIPv4, isIPv6 } from 'node:net';
import type { Value } from '../../../values/value.ts';
import { bitLength } from '../../methods/numbers.ts';
import { refuse } from '../signature.ts';

export type IpVersion = 4 | 6;

const widthOf = (version: IpVersion): number => (version === 4 ? 32 : 128);
const ones = (count: number): bigint => (1n << BigInt(count)) - 1n;

export const fieldsOf = (value: bigint, count: number, bits: number): bigint[] =>
  Array.from({ length: count }, (_, index) => (value >> BigInt((count - 1 - index) * bits)) & ones(bits));

function addressText(address: bigint, version: IpVersion): string {
  if (address < 0n || address > ones(widthOf(version))) refuse(`the result is outside the IPv${version} addresses`);
  if (version === 4) return fieldsOf(address, 4, 8).join('.');
  if (address >> 32n === 0xffffn) return `::ffff:${addressText(address & ones(32), 4)}`;
  if (address >> 32n === 0n && address > 0xffffn) return `::${addressText(address, 4)}`;
  const groups = fieldsOf(address, 8, 16).map((group) => group.toString(16));
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

/** An address with the prefix of its network, like 192.0.2.10/24. */
export class Subnet {
  readonly width: number;
  readonly size: bigint;
  readonly first: bigint;
  readonly last: bigint;

  constructor(
    readonly version: IpVersion,
    readonly address: bigint,
    readonly prefix = widthOf(version),
  ) {
    this.width = widthOf(version);
    this.size = 1n << BigInt(this.width - prefix);
    this.first = address - (address % this.size);
    this.last = this.first + this.size - 1n;
  }

  get netmask(): bigint {
    return ones(this.width) - this.size + 1n;
  }

  /** The first and last address that a host may have. A link of two has no others. */
  get usable(): [first: bigint, last: bigint] {
    return this.size > 2n ? [this.first + 1n, this.last - 1n] : [this.first, this.last];
  }

  text(address = this.address): string {
    return addressText(address, this.version);
  }

  cidr(address = this.address): string {
    return `${this.text(address)}/${this.prefix}`;
  }

  /** The network with that prefix around the address. */
  resized(prefix: number): Subnet {
    return new Subnet(this.version, new Subnet(this.version, this.address, prefix).first, prefix);
  }

  holds(other: Subnet): boolean {
    return this.version === other.version && this.first <= other.first && other.last <= this.last;
  }

  /** A negative index counts from the end. */
  at(index: bigint): bigint | undefined {
    if (index >= this.size || index < -this.size) return undefined;
    return index < 0n ? this.last + 1n + index : this.first + index;
  }
}

function parseAddress(text: string): Subnet | undefined {
  if (isIPv4(text))
    return new Subnet(
      4,
      text.split('.').reduce((sum, part) => sum * 256n + BigInt(part), 0n),
    );
  if (!isIPv6(text) || text.includes('%')) return undefined;
  const halves = new URL(`http://[${text}]`).hostname.slice(1, -1).split('::');
  const [head = '', tail = ''] = halves.map((half) =>
    half
      .split(':')
      .map((group) => group.padStart(4, '0'))
      .join(''),
  );
  return new Subnet(6, BigInt(`0x${head.padEnd(32 - tail.length, '0')}${tail}`));
}

export function prefixOfNetmask(mask: Subnet): number | undefined {
  const hostBits = ones(mask.width) - mask.address;
  return hostBits === ones(bitLength(hostBits)) ? mask.width - bitLength(hostBits) : undefined;
}

export const prefixOfHostmask = (mask: Subnet): number | undefined =>
  prefixOfNetmask(new Subnet(mask.version, ones(mask.width) - mask.address));

function parsePrefix(text: string, { version, width }: Subnet): number | undefined {
  if (/^\d+$/.test(text)) return Number(text) <= width ? Number(text) : undefined;
  const mask = parseAddress(text);
  return mask?.version === version ? (prefixOfNetmask(mask) ?? prefixOfHostmask(mask)) : undefined;
}

/** Reads an address with an optional prefix, netmask or hostmask. */
export function parseSubnet(value: Value, readAddress = parseAddress): Subnet | undefined {
  if (typeof value !== 'string') return undefined;
  const [addressPart = '', prefixPart, ...more] = value.split('/');
  const host = more.length === 0 ? readAddress(addressPart) : undefined;
  if (!host || prefixPart === undefined) return host;
  const prefix = parsePrefix(prefixPart, host);
  return prefix === undefined ? undefined : new Subnet(host.version, host.address, prefix);
}

/** Reads an address that is written as one decimal number. */
export function parseNumbered(value: Value, version?: IpVersion): Subnet | undefined {
  return parseSubnet(typeof value === 'bigint' && value !== 0n ? String(value) : value, (text) => {
    if (!/^\d+$/.test(text)) return undefined;
    const fitting = version ?? (BigInt(text) > ones(32) ? 6 : 4);
    return BigInt(text) <= ones(widthOf(fitting)) ? new Subnet(fitting, BigInt(text)) : undefined;
  });
}

export const parseAnySubnet = (value: Value): Subnet | undefined => parseSubnet(value) ?? parseNumbered(value);

/** Whether the address lies in one of the networks, which spaces divide. */
export const liesIn = ({ version, address }: Subnet, networks: string): boolean =>
  networks.split(' ').some((network) => parseSubnet(network)?.holds(new Subnet(version, address)));

/** From IANA's registries of special-purpose addresses. */
export const ranges = {
  loopback: '127.0.0.0/8 ::1',
  linkLocal: '169.254.0.0/16 fe80::/10',
  multicast: '224.0.0.0/4 ff00::/8',
  notGlobal:
    '0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 ' +
    '192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ' +
    '::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10',
  globalExceptions: '192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/27',
};

export const isGlobal = (subnet: Subnet): boolean =>
  !liesIn(subnet, ranges.notGlobal) || liesIn(subnet, ranges.globalExceptions);
