import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { ConnectionSettings } from '../../shared/transport/api.ts';
import { openTarget, type TargetChoices } from './transport.ts';

export const fleetTool = fileURLToPath(new URL('../fleet/fleet', import.meta.url));
export const relay = join(dirname(fleetTool), 'relay.mjs');

interface FleetOptions {
  readonly hosts?: number;
  readonly systemd?: boolean;
  readonly python?: boolean;
}

/** FLEET_PREFIX keeps the fleets of two checkouts on one machine apart. */
export const prefixed = (name: string) => `${process.env.FLEET_PREFIX ?? ''}${name}`;

/** Starts hosts h1 to hN behind a bastion. The label is lower-case letters and digits, and belongs to one test file. */
export async function startFleet(label: string, { hosts = 1, systemd = false, python = true }: FleetOptions = {}) {
  const name = prefixed(label);
  const tool = async (verb: string, ...words: string[]) =>
    (await promisify(execFile)(fleetTool, [verb, name, ...words], { maxBuffer: 1 << 28 })).stdout;
  const flags = [...(systemd ? ['--systemd'] : []), ...(python ? [] : ['--no-python'])];
  const inventory = (await tool('up', String(hosts), ...flags)).trim();
  const folder = dirname(inventory);
  const sshConfig = join(folder, 'ssh_config_from_outside');
  const entrance = `ip netns exec ${name}-ctl "${process.execPath}" "${relay}" %h %p`;
  writeFileSync(sshConfig, `Include ${folder}/ssh_config\nHost bastion\n  ProxyCommand ${entrance}\n`);
  return {
    name,
    /** Holds key, host_key, known_hosts and ssh_config. */
    folder,
    /** For commands that run through `fleet run`, inside the fleet's network. */
    inventory,
    /** Reaches the fleet from the test's own process. */
    sshConfig,
    connection: (host = 'h1', overrides: Partial<ConnectionSettings> = {}): ConnectionSettings => ({
      kind: 'ssh',
      host,
      hostKeyChecking: true,
      timeoutSeconds: 30,
      ...overrides,
      sshArguments: ['-F', sshConfig, ...(overrides.sshArguments ?? [])],
    }),
    /** Runs shell source as root on a host, without SSH, and gives its output. */
    shell: (host: string, source: string) => tool('sh', host, 'sh', '-c', source),
    /** Restarts every host with a fresh disk. */
    reset: () => tool('reset'),
    stop: () => tool('down'),
  };
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;

export const asRoot = { method: 'sudo', user: 'root' } as const;

/** The login is `ops`; pass `become: asRoot` for root. */
export async function fleetTarget(fleet: Fleet, host = 'h1', choices: TargetChoices = {}) {
  return openTarget(fleet.connection(host), choices);
}
