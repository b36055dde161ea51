import type { Settings } from '../config/settings.ts';
import { memoized } from '../utilities/cache.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Layer } from './layers.ts';

const controlPrefixes = /^ansible_(become|ssh|paramiko|local|winrm|psrp|sudo|su|doas|shell|async|remote)_/;
const controlNames = new Set(
  `become connection connection_user docker_extra_args executable facts host host_key_checking module_compression
  network_os password pipelining playbook_python port private_key private_key_file private_key_passphrase rsync_path
  scp_extra_args sftp_extra_args system_tmpdirs common_remote_group timeout user`
    .split(/\s+/)
    .map((name) => `ansible_${name}`),
);

const identityNames = new Set(['inventory_hostname', 'inventory_hostname_short', 'group_names']);

/** Whether a variable says who a host is, how to reach it or what to run there. A host's facts never set one. */
function controlsConnection(name: string): boolean {
  if (name.startsWith('drover_') || identityNames.has(name)) return true;
  if (
    !name.startsWith('ansible_') ||
    (name.startsWith('ansible_ssh_host_key_') && name !== 'ansible_ssh_host_key_checking')
  ) {
    return false;
  }
  return controlNames.has(name) || controlPrefixes.test(name) || name.endsWith('_interpreter');
}

const withoutPrefix = (name: Value): Value =>
  typeof name === 'string' && name !== 'ansible_local' ? name.replace(/^ansible_/, '') : name;

/** Facts as `ansible_facts` shows them. */
const namespacedFacts = memoized(
  (facts: Dict): Dict => new Map([...facts].map(([name, value]) => [withoutPrefix(name), value])),
);

/** `ansible_facts`, and each fact as a variable of its own if the settings say so. */
export function factsLayer(read: () => Dict, { injectFactsAsVars }: Settings): Layer {
  const isInjected = (name: Value) =>
    typeof name === 'string' && (injectFactsAsVars ? !controlsConnection(name) : name === 'ansible_local');
  return {
    get(name) {
      if (name === 'ansible_facts') return namespacedFacts(read());
      return isInjected(name) ? read().get(name) : undefined;
    },
    keys: () => ['ansible_facts', ...[...read().keys()].filter(isInjected)],
  };
}
