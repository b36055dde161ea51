import { type Dict, isDict, type Value } from '../../values/value.ts';

/** Facter's facts that are not gathered, by the hash that holds them. */
const lacking: Readonly<Record<string, string>> = {
  '': `aio_agent_version augeas augeasversion az_metadata bios_release_date bios_vendor bios_version blockdevices
    boardmanufacturer boardproductname boardserialnumber chassistype cloud dhcp_servers disks ec2_metadata ec2_userdata
    filesystems gce gid hardwareisa hypervisors load_averages netmask6 network6 rubyplatform rubysitedir scope6
    manufacturer mtu partitions processor0 productname ruby rubyversion
    selinux_current_mode selinux_enforced serialnumber swapfree swapfree_mb swapsize_mb uptime uuid xen`,
  dmi: 'bios board chassis',
  'dmi.product': 'serial_number uuid version',
  identity: 'group',
  mountpoints: 'available capacity size used used_bytes',
  networking: 'dhcp netmask6 network6 scope6',
  'networking.interfaces': 'bindings6 dhcp netmask6 network6 scope6',
  'os.selinux': 'config_mode config_policy policy_version',
  processors: 'isa models speed',
  ssh: 'fingerprints',
  system_uptime: 'uptime',
};

/** These hold a hash for each mount point, interface or key. The names above are those of each one. */
const ofEach = ['mountpoints', 'networking.interfaces', 'ssh'];

/** A hash that tells when it is asked in vain for one of some keys. */
class WatchedHash extends Map<Value, Value> {
  onMiss: (key: Value) => void = () => {};

  override get(key: Value): Value | undefined {
    const value = super.get(key);
    if (value === undefined) this.onMiss(key);
    return value;
  }

  override has(key: Value): boolean {
    return this.get(key) !== undefined;
  }
}

/** The same facts, but `onMissing` hears of each name that is asked for in vain. */
export function tellingOfMisses(facts: Dict, onMissing: (name: string) => void): Dict {
  const watched = facts instanceof WatchedHash ? facts : new WatchedHash(facts);
  const { onMiss } = watched;
  watched.onMiss = (key) => {
    if (typeof key === 'string') onMissing(key);
    onMiss(key);
  };
  return watched;
}

/** The same facts, but reading one that Facter may have and they lack gives a warning, where undef alone would mislead. */
export function warningOfLacks(facts: Dict, warn: (message: string) => void, place = '', isEntry = false): Dict {
  const holdsEntries = ofEach.includes(place) && !isEntry;
  const pathTo = (key: Value) => (place ? `${place}.${key}` : String(key));
  const watched = new WatchedHash(facts);
  for (const [key, value] of facts) {
    if (isDict(value)) watched.set(key, warningOfLacks(value, warn, holdsEntries ? place : pathTo(key), holdsEntries));
  }
  const names: Value[] = holdsEntries || !Object.hasOwn(lacking, place) ? [] : (lacking[place]?.split(/\s+/) ?? []);
  watched.onMiss = (key) => {
    if (names.includes(key)) warn(`The fact ${pathTo(key)} is not gathered, so it is undef. Give it in puppet_facts`);
  };
  return watched;
}
