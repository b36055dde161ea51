import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { distribution, packageManager } from './distribution.ts';
import { hardware } from './hardware.ts';
import { localFacts } from './local.ts';
import { network } from './network.ts';
import * as host from './platform.ts';
import type { Collector } from './survey.ts';
import * as system from './system.ts';
import { virtual } from './virtual.ts';

/** In an order where each follows those it requires. */
const minimal: Readonly<Record<string, Collector>> = {
  platform: host.platform,
  distribution,
  pkg_mgr: packageManager,
  service_mgr: host.serviceManager,
  date_time: host.dateTime,
  env: host.environment,
  python: host.python,
  user: host.user,
  apparmor: system.apparmor,
  caps: system.capabilities,
  cmdline: system.commandLine,
  dns: system.dns,
  fips: system.fips,
  lsb: system.lsb,
  selinux: system.selinux,
  ssh_pub_keys: system.hostKeys,
  local: localFacts,
};

const collectors = Object.entries<Collector>({
  ...minimal,
  chroot: system.chroot,
  fibre_channel_wwn: system.fibreChannel,
  iscsi: system.iscsi,
  loadavg: system.loadAverage,
  nvme: system.nvme,
  systemd: host.systemd,
  hardware,
  network,
  virtual,
});

const foreign = ['facter', 'ohai'];
const everyName = [...foreign, ...collectors.flatMap(([name, { aliases = [] }]) => [name, ...aliases])];
const isMinimal = (name: string) => Object.hasOwn(minimal, name);

function excludedBy(name: string): string[] {
  if (name === 'min') return Object.keys(minimal);
  if (name === 'all') return everyName.filter((other) => !isMinimal(other));
  return [name, ...(collectors.find(([other]) => other === name)?.[1].aliases ?? [])];
}

/** The collectors that a `gather_subset` asks for. A name that is spelled out wins over any exclusion. */
export function selectCollectors(subset: readonly string[]): Collector[] {
  const named = subset.filter((name) => !name.startsWith('!') && name !== 'all' && name !== 'min');
  const unknown = named.find((name) => !everyName.includes(name));
  if (unknown !== undefined) {
    const allowed = ['all', ...everyName.toSorted()].join(', ');
    throw new ModuleFailure(`Bad subset '${unknown}' given to Ansible. gather_subset options allowed: ${allowed}`);
  }
  if (named.some((name) => foreign.includes(name)))
    throw new NotNative('The native setup module lacks facter and ohai.');

  const excluded = new Set(subset.filter((name) => name.startsWith('!')).flatMap((name) => excludedBy(name.slice(1))));
  const implied = subset.length === 0 || subset.includes('all') ? everyName : Object.keys(minimal);
  const wanted = new Set([...implied.filter((name) => !excluded.has(name)), ...named]);
  const isWanted = ([name, { aliases = [] }]: [string, Collector]) => [name, ...aliases].some((one) => wanted.has(one));
  for (const [, { requires = [] }] of collectors.filter(isWanted)) for (const name of requires) wanted.add(name);
  return collectors.filter(isWanted).map(([, collector]) => collector);
}
