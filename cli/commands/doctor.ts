import { Command } from 'commander';
import { chosenStack, openBackend } from '../../shared/backend/open.ts';
import { runOptionsOf } from '../../shared/config/run-options.ts';
import type { ProgramOptions } from '../../shared/engine/api.ts';
import type { Options } from '../../shared/requests/api.ts';
import { readRunOptions } from '../../shared/requests/read-options.ts';
import { fileReader } from '../../shared/run/workspace.ts';
import { cached } from '../../shared/utilities/cache.ts';
import { forEachLimited } from '../../shared/utilities/concurrency.ts';
import { DroverError, ExitCode } from '../../shared/utilities/diagnostic.ts';
import { examineHost } from '../doctor/host.ts';
import { examineStack } from '../doctor/stack.ts';
import { attempt, type Step } from '../doctor/steps.ts';
import { examples } from '../flags.ts';
import type { HistoryFlags } from '../history.ts';
import { openProject } from '../listing.ts';
import { addRunOptions, terminalCaller } from '../options.ts';
import { counted, indented, type TableCell, table } from '../output/format.ts';
import { hostRange, shortRange } from '../output/host-range.ts';
import { print, printJson, printPainted, warn } from '../output/terminal.ts';
import { generalCause } from '../report/cause.ts';

type Flags = Options & HistoryFlags;
type HostSteps = ReadonlyMap<string, readonly Step[]>;

const hostsAtOnce = 64;
const stateColours = { ok: 'green', failed: 'red', skipped: 'grey' } as const;

const faultIn = (steps: readonly Step[]): Step | undefined => steps.find(({ state }) => state === 'failed');

async function examineFromHere(options: ProgramOptions, pattern: string, steps: Step[]): Promise<HostSteps> {
  async function findHosts() {
    const { hostsOf, ...project } = await openProject(options);
    const hosts = hostsOf(pattern);
    if (hosts.length > 0) return { ...project, hosts };
    throw new DroverError(`No host matches "${pattern}".`, { remedy: 'Name the inventory with -i.' });
  }
  const found = await attempt(steps, 'inventory', findHosts, ({ hosts }) => counted(hosts.length, 'host'));
  if (!found) return new Map();
  const { workspace, inventory, hosts } = found;
  const program = await workspace.loadProgram(warn);
  const clinic = {
    program,
    inventory,
    transport: workspace.openTransport(warn),
    files: { env: options.env, readFile: fileReader(options.cwd), warn },
  };
  const byHost = new Map<string, Step[]>(hosts.map((host) => [host, []]));
  await forEachLimited(hosts, options.settings.forks || hostsAtOnce, async (host) =>
    byHost.set(host, await examineHost(clinic, host)),
  ).finally(() => clinic.transport.close());
  return byHost;
}

async function examine(flags: Flags, given: string | undefined, steps: Step[]): Promise<HostSteps> {
  const options = await attempt(
    steps,
    'settings',
    () => readRunOptions(flags, terminalCaller()),
    ({ settings }) => settings.configFile ?? 'no ansible.cfg',
  );
  if (!options) return new Map();
  const stack = chosenStack({ stack: flags.stack, env: options.env });
  const open = () => openBackend({ stack, env: options.env });
  const backend = await attempt(steps, stack ? 'stack' : 'store', open, () => stack || 'it opens');
  if (!backend) return new Map();
  const pattern = given ?? (stack && !flags.inventory ? 'localhost' : 'all');
  const settings = { ...options.settings, checkMode: false };
  const program = { ...options, settings, source: { adHoc: { pattern, module: 'raw', args: 'id -un' } } };
  try {
    return await (stack ? examineStack(backend, program, steps) : examineFromHere(program, pattern, steps));
  } finally {
    await backend.close();
  }
}

function showSteps(steps: readonly Step[]): void {
  const rows = steps.flatMap(({ name, state, detail, remedy }): TableCell[][] => [
    [[state, stateColours[state]], name, detail],
    ...(remedy ? [['', '', remedy]] : []),
  ]);
  printPainted(indented(table(rows), 2));
}

/** Hosts that fare alike are shown once, those with a fault last. */
function showHosts(byHost: HostSteps): void {
  const groups = new Map<string, { steps: readonly Step[]; hosts: string[] }>();
  for (const [host, steps] of byHost) {
    const fault = faultIn(steps);
    const key = fault ? generalCause(fault.detail, host) : '';
    cached(groups, key, () => ({ steps, hosts: [] })).hosts.push(host);
  }
  for (const [key, { steps, hosts }] of [...groups].sort(([a], [b]) => Number(a !== '') - Number(b !== ''))) {
    const [first, ...others] = hosts;
    print(
      `\n${first}${others.length > 0 ? `, and likewise ${hostRange(others, key ? undefined : shortRange)}` : ''}`,
      'bold',
    );
    showSteps(steps);
  }
}

export async function main(argv: string[]): Promise<number> {
  const command = new Command('drover doctor')
    .description('Walks the way to hosts or a stack, and names the first thing that is wrong. It changes nothing.')
    .argument('[pattern]', 'which hosts (default: all)')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('drover doctor web1 -i hosts --become', 'drover doctor --stack Drover'));
  const flags = addRunOptions(command, runOptionsOf('doctor')).parse(argv, { from: 'user' }).opts<Flags>();
  const steps: Step[] = [];
  const byHost = await examine(flags, command.args[0], steps);
  const faulty = [...byHost].filter(([, own]) => faultIn(own));
  const fault = faultIn(steps) ?? faultIn(faulty[0]?.[1] ?? []);
  if (flags.json) printJson({ ok: !fault, fault: fault ?? null, steps, hosts: Object.fromEntries(byHost) });
  else {
    showSteps(steps);
    showHosts(byHost);
    const where = faulty.length > 0 ? ` (${faulty[0]?.[0]})` : '';
    print(
      fault ? `\nThe first thing that is wrong: ${fault.name}${where}.` : '\nNothing is wrong.',
      fault ? 'red' : 'green',
    );
  }
  if (!fault) return ExitCode.ok;
  return faulty.length > 0 ? ExitCode.unreachable : ExitCode.error;
}
