import { type PlainObject, toDict } from '../../../values/plain.ts';
import type { Dict } from '../../../values/value.ts';
import { puppetVersion } from '../../api.ts';
import { machineFacts } from './machine.ts';
import { networkFacts } from './network.ts';
import { FactSources } from './sources.ts';
import { storageFacts } from './storage.ts';

// Facter's own facts.

/** The one that came with Puppet's version. */
const facterVersion = '4.3.0';

const systemNames: Readonly<Record<string, string>> = {
  'openSUSE Leap': 'OpenSuSE',
  'Linux Mint': 'Linuxmint',
  Kali: 'Debian',
};
const debianArchitectures: Readonly<Record<string, string>> = { x86_64: 'amd64', i686: 'i386' };

/** Puppet names the providers of init scripts after the systems that have them. */
function serviceProvider(manager: string | undefined, family: string | undefined): string | undefined {
  if (manager !== 'sysvinit' && manager !== 'service') return manager;
  return family === 'Debian' ? 'debian' : family === 'RedHat' || family === 'Suse' ? 'redhat' : 'init';
}

function selinuxFacts(sources: FactSources) {
  if (sources.text('selinux', 'status') !== 'enabled') return { enabled: false };
  const mode = sources.text('selinux', 'mode');
  return {
    config_mode: sources.text('selinux', 'config_mode'),
    config_policy: sources.text('selinux', 'type'),
    current_mode: mode,
    enabled: true,
    enforced: mode === 'enforcing',
    policy_version: sources.number('selinux', 'policyvers')?.toString(),
  };
}

function systemFacts(sources: FactSources): PlainObject {
  const distribution = sources.text('distribution') ?? '';
  const name = systemNames[distribution] ?? distribution;
  const family = sources.text('os_family');
  const hardware = sources.text('architecture') ?? '';
  const architecture = family === 'Debian' ? (debianArchitectures[hardware] ?? hardware) : hardware;
  const full = sources.text('distribution_version') ?? '';
  const [major, minor] = name === 'Ubuntu' ? [full] : full.split('.');
  const release = { full, major, minor };
  const codename = sources.text('distribution_release');
  const selinux = selinuxFacts(sources);
  const kernelrelease = sources.text('kernel') ?? '';
  const kernelversion = /^[\d.]*/.exec(kernelrelease)?.[0] ?? '';
  const description =
    sources.text('lsb', 'description') ?? /^PRETTY_NAME="?(.*?)"?$/m.exec(sources.section('release'))?.[1];
  const distro = { codename, id: name, release, description };
  return {
    os: { architecture, distro, family, hardware, name, release, selinux },
    architecture,
    hardwaremodel: hardware,
    operatingsystem: name,
    operatingsystemrelease: full,
    operatingsystemmajrelease: major,
    osfamily: family,
    lsbdistcodename: codename,
    lsbdistid: name,
    lsbdistrelease: full,
    lsbmajdistrelease: major,
    selinux: selinux.enabled,
    selinux_config_mode: selinux.config_mode,
    selinux_config_policy: selinux.config_policy,
    selinux_current_mode: selinux.current_mode,
    selinux_enforced: selinux.enforced,
    selinux_policyversion: selinux.policy_version,
    kernel: sources.text('system'),
    kernelrelease,
    kernelversion,
    kernelmajversion: kernelversion.split('.').slice(0, 2).join('.'),
    lsbdistdescription: description,
    lsbminordistrelease: minor,
    service_provider: serviceProvider(sources.text('service_mgr'), family),
    package_provider: sources.text('pkg_mgr')?.replace('dnf5', 'dnf'),
  };
}

/** Structured and legacy facts. `sections` has the output of each of `sectionScripts`. */
export function puppetFacts(gathered: Dict, sections: ReadonlyMap<string, string>): Dict {
  const sources = new FactSources(gathered, sections);
  return toDict({
    puppetversion: puppetVersion,
    clientversion: puppetVersion,
    facterversion: facterVersion,
    ...systemFacts(sources),
    ...networkFacts(sources),
    ...storageFacts(sources),
    ...machineFacts(sources),
  });
}
