import { resolve } from 'node:path';
import { Command } from 'commander';
import { ec2Service } from '../../shared/backend/aws/ec2.ts';
import { inventoryOptions, runOptions } from '../../shared/config/run-options.ts';
import { dumpJson } from '../../shared/formats/json.ts';
import type { LiveInventory } from '../../shared/inventory/inventory.ts';
import { limitHosts } from '../../shared/inventory/limit.ts';
import { InventoryListing, markUnsafe } from '../../shared/inventory/listing.ts';
import { localInventory } from '../../shared/inventory/local.ts';
import type { Options } from '../../shared/requests/api.ts';
import { readInventoryOptions } from '../../shared/requests/read-options.ts';
import { ExitCode, misuse } from '../../shared/utilities/diagnostic.ts';
import { pyStr } from '../../shared/values/text.ts';
import { type Value, Vaulted } from '../../shared/values/value.ts';
import { addOptions, examples, exitAsAnsibleDoes } from '../flags.ts';
import { argumentsFor, programName } from '../linked.ts';
import { terminalCaller } from '../options.ts';
import { warn } from '../output/terminal.ts';
import { replaceFile } from '../write-file.ts';

interface Flags extends Options {
  readonly list?: boolean;
  readonly host?: string;
  readonly graph?: boolean;
  readonly vars?: boolean;
  readonly yaml?: boolean;
  readonly toml?: boolean;
  readonly export?: boolean;
  readonly playbookDir?: string;
  readonly output?: string;
}

async function serialize(value: Value, { yaml, toml }: Flags): Promise<string> {
  if (toml && !yaml) return (await import('../../shared/inventory/formats/toml.ts')).dumpToml(value);
  if (!yaml) return `${dumpJson(markUnsafe(value), { indent: 4, sortKeys: true, ensureAscii: false })}\n`;
  const { dumpYaml } = await import('../../shared/formats/yaml-dump.ts');
  return dumpYaml(value, { flowStyle: false });
}

async function forgetFacts(inventory: LiveInventory): Promise<void> {
  const { withBackend } = await import('../launch.ts');
  const { factKey } = await import('../../shared/run/state/fact-cache.ts');
  const hosts = ['localhost', ...inventory.match('all')];
  await withBackend({}, ({ ports, stack }) =>
    ports.facts.deleteMany(hosts.map((host) => factKey(inventory, host, stack !== undefined))),
  );
}

async function describe(flags: Flags, group: string): Promise<string> {
  const options = await readInventoryOptions(flags, terminalCaller());
  const { cwd, env, settings, extraVars, limit, loader } = options;
  const folder = resolve(cwd, flags.playbookDir ?? settings.playbookDir ?? '.');
  const local = localInventory(options, { loader, folder, ec2: ec2Service(env) });
  const inventory = local.open(await local.resolve(loader, warn, flags.flushCache));
  if (flags.flushCache) await forgetFacts(inventory);
  const isExport = flags.export ?? settings.inventoryExport;
  const listing = new InventoryListing(inventory, {
    export: isExport,
    // As in Ansible, an export leaves out the current folder unless it is named.
    playbookDirs: isExport && (flags.playbookDir ?? settings.playbookDir) === undefined ? [] : [folder],
    extraVars,
    hashBehaviour: settings.hashBehaviour,
    limit: flags.list && limit ? limitHosts(inventory, limit, cwd, warn) : undefined,
  });
  if (flags.graph) {
    const show = (value: Value) => (value instanceof Vaulted ? '<vaulted>' : pyStr(value));
    return `${listing.tree(group, flags.vars ? show : undefined)}\n`;
  }
  if (flags.host === undefined && flags.yaml) return serialize(listing.nested(), flags);
  if (flags.host === undefined) return serialize(flags.toml ? listing.tables() : listing.flat(), flags);
  const [host, another] = inventory.match(flags.host, warn);
  if (host === undefined || another !== undefined) {
    throw misuse('You must pass a single valid host to --host');
  }
  return serialize(listing.hostVariables(inventory.hostNamed(host)), flags);
}

export async function main(argv: string[]): Promise<number> {
  const command = exitAsAnsibleDoes(new Command(programName('inventory')))
    .description('Shows the inventory as Drover sees it.')
    .addHelpText('after', examples('drover inventory -i hosts --graph'))
    .argument('[group]', 'where --graph starts')
    .option('--list', 'print all hosts and groups')
    .option('--host <host>', 'print the variables of one host')
    .option('--graph', 'print the groups as a tree')
    .option('--vars', 'add the variables to --graph')
    .option('-y, --yaml', 'print YAML instead of JSON')
    .option('--toml', 'print TOML instead of JSON')
    .option('--export', 'show variables where they are set, not merged into the hosts')
    .option('--playbook-dir <folder>', 'also read group_vars and host_vars from here (default: the current folder)')
    .option('--output <file>', 'write to this file');
  addOptions(command, { ...inventoryOptions, flushCache: runOptions.flushCache });
  const flags = command.parse(argumentsFor(command, argv), { from: 'user' }).opts<Flags>();
  if ([flags.list, flags.graph, flags.host].filter(Boolean).length !== 1) {
    throw misuse('Give exactly one of --list, --host and --graph');
  }
  const text = await describe(flags, command.args[0] ?? 'all');
  if (flags.output === undefined) process.stdout.write(text);
  else replaceFile(flags.output, text);
  return ExitCode.ok;
}
