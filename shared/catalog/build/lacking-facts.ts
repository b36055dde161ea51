import { type Dict, isDict, type Value } from '../../values/value.ts';
import { factsOfRuby } from '../ruby-types/facts.ts';

/** Facter's facts that are not gathered, by the hash that holds them. */
const lacking: Readonly<Record<string, string>> = {
  '': `${factsOfRuby.join(' ')} az_metadata cloud dhcp_servers ec2_metadata ec2_userdata gce hypervisors partitions xen`,
  mountpoints: 'available available_bytes capacity size size_bytes used used_bytes',
  networking: 'dhcp',
  'networking.interfaces': 'dhcp',
};

/** These hold a hash for each mount point or interface. The names above are those of each one. */
const ofEach = ['mountpoints', 'networking.interfaces'];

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
