import { Command } from 'commander';
import { inventoryOptions } from '../../shared/config/run-options.ts';
import { dumpJson } from '../../shared/formats/json.ts';
import type { Options } from '../../shared/requests/api.ts';
import { readRunOptions } from '../../shared/requests/read-options.ts';
import { printable, textField } from '../../shared/run/shown/fields.ts';
import { factKey, isFresh } from '../../shared/run/state/fact-cache.ts';
import { DroverError, ExitCode } from '../../shared/utilities/diagnostic.ts';
import { matchesGlob } from '../../shared/utilities/glob.ts';
import { toValue } from '../../shared/values/plain.ts';
import { pyStr } from '../../shared/values/text.ts';
import { type Dict, isDict } from '../../shared/values/value.ts';
import { addOptions, addStackOption, collectList, examples } from '../flags.ts';
import type { HistoryFlags } from '../history.ts';
import { withBackend } from '../launch.ts';
import { openProject } from '../listing.ts';
import { terminalCaller } from '../options.ts';
import { counted, duration, isoTime, type TableCell, table } from '../output/format.ts';
import { print, printPainted } from '../output/terminal.ts';

interface Flags extends Options, HistoryFlags {
  readonly filter?: string[];
}

interface Cached {
  readonly facts: Dict;
  readonly storedAt: number;
  readonly age: number;
  /** Too old for a run to use. */
  readonly stale: boolean;
}

type Found = readonly [host: string, cached: Cached | undefined];

function filtered(facts: Dict, patterns: readonly string[] | undefined): Dict {
  if (!patterns) return facts;
  const isWanted = (name: string) =>
    patterns.some((pattern) => matchesGlob(pattern, name) || matchesGlob(`ansible_${pattern}`, name));
  return new Map([...facts].filter(([name]) => isWanted(pyStr(name))));
}

function asJson(found: readonly Found[]): string {
  const entry = ({ facts, storedAt, age, stale }: Cached) =>
    toValue({ gatheredAt: isoTime(storedAt), ageSeconds: Math.round(age / 1000), stale, facts });
  const byHost = new Map(found.map(([host, cached]) => [host, cached ? entry(cached) : null]));
  return dumpJson(printable(byHost), { indent: 2, sortKeys: true });
}

function ageCell(cached: Cached | undefined): TableCell {
  if (!cached) return ['no cached facts', 'grey'];
  return cached.stale ? [`${duration(cached.age)} ago, stale`, 'yellow'] : `${duration(cached.age)} ago`;
}

function overview([host, cached]: Found): TableCell[] {
  if (!cached) return [host, ageCell(cached)];
  const { facts } = cached;
  const system = ['distribution', 'distribution_version', 'architecture'].map((name) =>
    textField(facts, `ansible_${name}`),
  );
  const route = facts.get('ansible_default_ipv4');
  const address = isDict(route) ? textField(route, 'address') : '';
  return [host, ageCell(cached), counted(facts.size, 'fact'), system.join(' '), address];
}

function factRows([host, cached]: Found): TableCell[][] {
  const rows = [...(cached?.facts ?? [])].map(([name, value]) => [
    host,
    ageCell(cached),
    pyStr(name),
    dumpJson(printable(value), { ensureAscii: false }),
  ]);
  return rows.length > 0 ? rows : [[host, ageCell(cached), cached ? 'no such fact' : '']];
}

export async function main(argv: string[]): Promise<number> {
  const command = new Command('drover facts')
    .description('Shows the facts that earlier runs gathered, without touching any host.')
    .argument('<pattern>', 'which hosts')
    .option('--filter <names>', 'show these facts; * is a wildcard, and "ansible_" may be left out', collectList)
    .option('--json', 'print JSON, with all facts unless there is a filter')
    .addHelpText('after', examples('drover facts all -i hosts', "drover facts web -i hosts --filter 'distribution*'"));
  const flags = addStackOption(addOptions(command, inventoryOptions)).parse(argv, { from: 'user' }).opts<Flags>();
  const [pattern = ''] = command.args;
  const options = await readRunOptions(flags, terminalCaller(), false);
  const { inventory, hostsOf } = await openProject({
    ...options,
    source: { adHoc: { pattern, module: 'setup', args: '' } },
  });
  const hosts = hostsOf(pattern);
  if (hosts.length === 0)
    throw new DroverError(`No host matches "${pattern}".`, { remedy: 'Give the inventory of the runs with -i.' });
  const entries = await withBackend(flags, ({ ports, stack }) =>
    ports.facts.getMany(hosts.map((host) => factKey(inventory, host, stack !== undefined))),
  );
  const now = Date.now();
  const found = hosts.map((host, index): Found => {
    const entry = entries[index];
    if (!entry) return [host, undefined];
    const [facts, stale] = [filtered(entry.facts, flags.filter), !isFresh(entry, options.settings, now)];
    return [host, { facts, storedAt: entry.storedAt, age: now - entry.storedAt, stale }];
  });
  if (flags.json) print(asJson(found));
  else printPainted(table(flags.filter ? found.flatMap(factRows) : found.map(overview)));
  return ExitCode.ok;
}
