import { ec2Variable, identityVariable } from '../inventory/instance-id.ts';
import { cached } from '../utilities/cache.ts';
import type { Dict } from '../values/value.ts';
import { someOf } from './event.ts';
import type { Suppression } from './firings.ts';

export interface SelectedHost {
  readonly name: string;
  /** The instance id where there is one: a new instance may take over the name of an old one. */
  readonly identity: string;
}

export interface Selection {
  readonly hosts: readonly SelectedHost[];
  readonly suppressed: readonly Suppression[];
}

const ec2Addresses = ['private_ip_address', 'public_ip_address', 'private_dns_name', 'public_dns_name', 'ipv6_address'];
const neverHosts = new Set(['', 'all', '*']);

const onlyTexts = (values: readonly unknown[]): string[] => values.filter((value) => typeof value === 'string');

/** `ec2_id` is what the older inventory script calls the instance id. */
const identitiesIn = (variables: Dict): string[] =>
  onlyTexts([variables.get(identityVariable), ec2Variable(variables, 'instance_id'), variables.get('ec2_id')]);

const aliasesIn = (variables: Dict): string[] => [
  ...identitiesIn(variables),
  ...onlyTexts([variables.get('ansible_host'), ...ec2Addresses.map((name) => ec2Variable(variables, name))]),
];

function indexAliases(hosts: readonly string[], variablesOf: (host: string) => Dict): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const host of hosts) {
    for (const alias of new Set(aliasesIn(variablesOf(host)))) cached(index, alias, () => []).push(host);
  }
  return index;
}

/** Each value selects the one candidate whose name, instance id or address it equals. It is never read as a pattern. */
export function selectExactly(
  values: readonly string[],
  candidates: readonly string[],
  variablesOf: (host: string) => Dict,
): Selection {
  const names = new Set(candidates);
  let aliases: Map<string, string[]> | undefined;
  function holdersOf(value: string): string[] {
    if (neverHosts.has(value)) return [];
    if (names.has(value)) return [value];
    aliases ??= indexAliases(candidates, variablesOf);
    return aliases.get(value) ?? [];
  }

  const matches = values.map((value) => ({ value, holders: holdersOf(value) }));
  const selected = new Set(matches.flatMap(({ holders }) => (holders.length === 1 ? holders : [])));
  const unknown = matches.filter(({ holders }) => holders.length === 0).map(({ value }) => value);
  const shared = matches.filter(({ holders }) => holders.length > 1).map(({ value }) => value);
  const suppressed: Suppression[] = [];
  if (unknown.length > 0)
    suppressed.push({ reason: 'no-match', detail: `no host has the name, instance id or address ${someOf(unknown)}` });
  if (shared.length > 0) suppressed.push({ reason: 'ambiguous', detail: `several hosts answer to ${someOf(shared)}` });
  const identityOf = (name: string) => identitiesIn(variablesOf(name))[0] ?? name;
  return { hosts: Array.from(selected, (name) => ({ name, identity: identityOf(name) })), suppressed };
}
