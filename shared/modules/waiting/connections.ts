import { BlockList, isIPv6 } from 'node:net';
import { linesOf } from '../../utilities/lines.ts';
import { split } from '../../values/strings.ts';

/** In the order of the kernel's numbers, which start at 1. */
export const tcpStates = ['ESTABLISHED', 'SYN_SENT', 'SYN_RECV', 'FIN_WAIT1', 'FIN_WAIT2', 'TIME_WAIT'];

export interface ConnectionFilter {
  /** The local addresses. `0.0.0.0` and `::` stand for all. */
  readonly addresses: readonly string[];
  readonly port: number;
  readonly states: readonly string[];
  /** Peers that do not count. */
  readonly excluded: readonly string[];
}

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

function matcher(addresses: readonly string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const address of addresses) list.addAddress(address, familyOf(address));
  return (address) => list.check(address, familyOf(address));
}

/** A little-endian kernel prints an address as words of four bytes, each reversed. */
function parseEndpoint(text: string) {
  const [hex = '', port = ''] = text.split(':');
  const bytes = Buffer.from(hex, 'hex').swap32();
  const address = bytes.length === 4 ? bytes.join('.') : bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return { address, port: Number.parseInt(port, 16) };
}

/** Counts in the text of /proc/net/tcp and tcp6. */
export function countConnections(table: string, { addresses, port, states, excluded }: ConnectionFilter): number {
  const [isOurs, isExcluded] = [matcher(addresses), matcher(excluded)];
  const takesAll = isOurs('0.0.0.0') || isOurs('::');
  return linesOf(table).filter((line) => {
    const [slot = '', local = '', remote = '', state = ''] = split(line);
    if (!slot.endsWith(':') || !states.includes(tcpStates[Number.parseInt(state, 16) - 1] ?? '')) return false;
    const ours = parseEndpoint(local);
    return ours.port === port && (takesAll || isOurs(ours.address)) && !isExcluded(parseEndpoint(remote).address);
  }).length;
}
