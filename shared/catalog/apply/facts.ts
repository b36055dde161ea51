import { Float, type PlainObject, toDict } from '../../values/plain.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { puppetVersion } from '../api.ts';

// Facter's facts, worked out from those of the setup module.

/** The one that came with Puppet's version. */
const facterVersion = '4.3.0';

const systemNames: Readonly<Record<string, string>> = {
  'openSUSE Leap': 'OpenSuSE',
  'Linux Mint': 'Linuxmint',
  Kali: 'Debian',
};
const debianArchitectures: Readonly<Record<string, string>> = { x86_64: 'amd64', i686: 'i386' };
const hypervisors: Readonly<Record<string, string>> = {
  VMware: 'vmware',
  VirtualPC: 'hyperv',
  'systemd-nspawn': 'systemd_nspawn',
};

/** The gathered facts, by a path such as `default_ipv4.address`. */
class Gathered {
  constructor(private readonly facts: Dict) {}

  value(first: string, ...rest: string[]): Value | undefined {
    const step = (found: Value | undefined, key: string) => (isDict(found) ? found.get(key) : undefined);
    return rest.reduce(step, this.facts.get(`ansible_${first}`)) ?? undefined;
  }

  text(first: string, ...rest: string[]): string | undefined {
    const value = this.value(first, ...rest);
    return typeof value === 'string' && value !== '' && value !== 'NA' ? value : undefined;
  }

  number(first: string, ...rest: string[]): number | undefined {
    const value = this.value(first, ...rest);
    return typeof value === 'bigint' ? Number(value) : undefined;
  }

  list(first: string, ...rest: string[]): Value[] {
    const value = this.value(first, ...rest);
    return isList(value) ? value : [];
  }
}

function sizeText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return power === 0 ? `${bytes} bytes` : `${(bytes / 1024 ** power).toFixed(2)} ${' KMGTP'[power]}iB`;
}

/** Puppet names the providers of init scripts after the systems that have them. */
function serviceProvider(manager: string | undefined, family: string | undefined): string | undefined {
  if (manager !== 'sysvinit' && manager !== 'service') return manager;
  return family === 'Debian' ? 'debian' : family === 'RedHat' || family === 'Suse' ? 'redhat' : 'init';
}

function systemFacts(gathered: Gathered, systemFiles: string): PlainObject {
  const distribution = gathered.text('distribution') ?? '';
  const name = systemNames[distribution] ?? distribution;
  const family = gathered.text('os_family');
  const hardware = gathered.text('architecture') ?? '';
  const architecture = family === 'Debian' ? (debianArchitectures[hardware] ?? hardware) : hardware;
  const full = gathered.text('distribution_version') ?? '';
  const [major, minor] = name === 'Ubuntu' ? [full] : full.split('.');
  const release = { full, major, minor };
  const codename = gathered.text('distribution_release');
  const enabled = gathered.text('selinux', 'status') === 'enabled';
  const mode = gathered.text('selinux', 'mode');
  const selinux = { enabled, ...(enabled && { current_mode: mode, enforced: mode === 'enforcing' }) };
  const kernelrelease = gathered.text('kernel') ?? '';
  const kernelversion = /^[\d.]*/.exec(kernelrelease)?.[0] ?? '';
  const description = gathered.text('lsb', 'description') ?? /^PRETTY_NAME="?(.*?)"?$/m.exec(systemFiles)?.[1];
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
    selinux: enabled,
    kernel: gathered.text('system'),
    kernelrelease,
    kernelversion,
    kernelmajversion: kernelversion.split('.').slice(0, 2).join('.'),
    lsbdistdescription: description,
    lsbminordistrelease: minor,
    service_provider: serviceProvider(gathered.text('service_mgr'), family),
    package_provider: gathered.text('pkg_mgr')?.replace('dnf5', 'dnf'),
  };
}

function interfaceFacts(gathered: Gathered, name: string) {
  const key = name.replace(/[-:]/g, '_');
  const [ip, netmask, network] = ['address', 'netmask', 'network'].map((field) => gathered.text(key, 'ipv4', field));
  const [first] = gathered.list(key, 'ipv6');
  const bindings = ip ? [{ address: ip, netmask, network }] : undefined;
  const ip6 = isDict(first) ? first.get('address') : undefined;
  return {
    bindings,
    ip,
    ip6,
    mac: gathered.text(key, 'macaddress'),
    mtu: gathered.number(key, 'mtu'),
    netmask,
    network,
  };
}

function networkFacts(gathered: Gathered): PlainObject {
  const names = gathered.list('interfaces').map(String).sort();
  const interfaces = new Map(names.map((name) => [name, interfaceFacts(gathered, name)]));
  const primary =
    gathered.text('default_ipv4', 'interface') ?? names.find((name) => name !== 'lo' && interfaces.get(name)?.ip);
  const { bindings: _, ...main } = interfaceFacts(gathered, primary ?? '');
  const [hostname, domain] = [gathered.text('hostname'), gathered.text('domain')];
  const fqdn = domain ? `${hostname}.${domain}` : hostname;
  const legacy = (suffix: string, { ip, ip6, mac, mtu, netmask, network }: typeof main): PlainObject => ({
    [`mtu${suffix}`]: suffix ? mtu : undefined,
    [`ipaddress${suffix}`]: ip,
    [`ipaddress6${suffix}`]: ip6,
    [`macaddress${suffix}`]: mac,
    [`netmask${suffix}`]: netmask,
    [`network${suffix}`]: network,
  });
  return {
    networking: { ...main, domain, fqdn, hostname, interfaces: Object.fromEntries(interfaces), primary },
    domain,
    fqdn,
    hostname,
    interfaces: names.join(','),
    ...legacy('', main),
    ...Object.fromEntries([...interfaces].flatMap(([name, facts]) => Object.entries(legacy(`_${name}`, facts)))),
  };
}

function memoryFacts(meminfo: string): PlainObject {
  const bytes = (field: string) => Number(new RegExp(`^${field}: *(\\d+)`, 'm').exec(meminfo)?.[1] ?? 0) * 1024;
  const usage = (total: number, available: number) => ({
    available: sizeText(available),
    available_bytes: available,
    capacity: `${((100 * (total - available)) / (total || 1)).toFixed(2)}%`,
    total: sizeText(total),
    total_bytes: total,
    used: sizeText(total - available),
    used_bytes: total - available,
  });
  const system = usage(bytes('MemTotal'), bytes('MemAvailable'));
  const swap = bytes('SwapTotal') > 0 ? usage(bytes('SwapTotal'), bytes('SwapFree')) : undefined;
  return {
    memory: { system, swap },
    memorysize: system.total,
    memorysize_mb: new Float(system.total_bytes / 2 ** 20),
    memoryfree: system.available,
    memoryfree_mb: new Float(system.available_bytes / 2 ** 20),
    swapsize: swap?.total,
  };
}

function machineFacts(gathered: Gathered): PlainObject {
  const [count, physicalcount] = [gathered.number('processor_vcpus'), gathered.number('processor_count')];
  const isGuest = gathered.text('virtualization_role') === 'guest';
  const hypervisor = gathered.text('virtualization_type') ?? '';
  const seconds = gathered.number('uptime_seconds') ?? 0;
  const uptime = { seconds, hours: Math.floor(seconds / 3600), days: Math.floor(seconds / 86_400) };
  const [user, uid] = [gathered.text('user_id'), gathered.number('user_uid')];
  const mounts = gathered.list('mounts').filter(isDict);
  const mountpoint = (mount: Dict) => ({
    device: mount.get('device'),
    filesystem: mount.get('fstype'),
    options: String(mount.get('options')).split(','),
    size_bytes: mount.get('size_total'),
    available_bytes: mount.get('size_available'),
  });
  const keys = ['rsa', 'ecdsa', 'ed25519'].flatMap((kind) => {
    const key = gathered.text(`ssh_host_key_${kind}_public`);
    return key ? [[kind, { key, type: gathered.text(`ssh_host_key_${kind}_public_keytype`) }] as const] : [];
  });
  return {
    processors: {
      count,
      physicalcount,
      cores: gathered.number('processor_cores'),
      threads: gathered.number('processor_threads_per_core'),
    },
    processorcount: count,
    physicalprocessorcount: physicalcount,
    is_virtual: isGuest,
    virtual: isGuest ? (hypervisors[hypervisor] ?? hypervisor) : 'physical',
    dmi: { manufacturer: gathered.text('system_vendor'), product: { name: gathered.text('product_name') } },
    mountpoints: Object.fromEntries(mounts.map((mount) => [String(mount.get('mount')), mountpoint(mount)])),
    ssh: Object.fromEntries(keys),
    ...Object.fromEntries(keys.map(([kind, { key }]) => [`ssh${kind}key`, key])),
    system_uptime: uptime,
    uptime_seconds: seconds,
    uptime_hours: uptime.hours,
    uptime_days: uptime.days,
    identity: { user, uid, gid: gathered.number('user_gid'), privileged: uid === 0 },
    id: user,
    path: gathered.text('env', 'PATH'),
    timezone: gathered.text('date_time', 'tz'),
    fips_enabled: gathered.value('fips'),
  };
}

/** Structured and legacy facts. `systemFiles` is the text of /proc/meminfo, which the setup module rounds, and os-release. */
export function puppetFacts(facts: Dict, systemFiles: string): Dict {
  const gathered = new Gathered(facts);
  return toDict({
    puppetversion: puppetVersion,
    clientversion: puppetVersion,
    facterversion: facterVersion,
    ...systemFacts(gathered, systemFiles),
    ...networkFacts(gathered),
    ...memoryFacts(systemFiles),
    ...machineFacts(gathered),
  });
}
