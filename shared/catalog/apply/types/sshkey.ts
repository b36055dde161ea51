import { ModuleFailure } from '../../../host/failure.ts';
import { joinLines, linesOf } from '../../../utilities/lines.ts';
import type { Parameters } from '../parameters.ts';
import type { ResourceType } from '../resource.ts';
import { fullKeyType } from './ssh-authorized-key.ts';
import { type Edit, planText, withoutLines } from './text.ts';

export const knownHostsFile = '/etc/ssh/ssh_known_hosts';

/** What is left out stays as it is. */
interface HostKey {
  readonly id: string;
  readonly name: string;
  readonly type: string;
  readonly isPresent: boolean;
  readonly key?: string | undefined;
  readonly aliases?: readonly string[] | undefined;
}

/** A key is known by its first name and its type, which make its `id`. */
export function parseHostKey(line: string) {
  const [names = '', type, ...key] = line.trim().split(/\s+/);
  const [name, ...aliases] = names.split(',');
  return type === undefined || names.startsWith('#')
    ? undefined
    : { id: `${name}@${type}`, aliases, key: key.join(' ') };
}

export function editHostKeys(text: string, wanted: HostKey): Edit | undefined {
  const lines = linesOf(text);
  const isOwn = (line: string) => parseHostKey(line)?.id === wanted.id;
  const index = lines.findLastIndex(isOwn);
  const old = parseHostKey(lines[index] ?? '');
  if (!wanted.isPresent) return withoutLines(text, isOwn);
  const { name, type, key = old?.key, aliases = old?.aliases ?? [] } = wanted;
  if (key === undefined) throw new ModuleFailure('A new host key needs "key".');
  const line = `${[name, ...aliases].join(',')} ${type} ${key}`;
  if (!old) return { text: joinLines([...lines, line]), message: 'created', mode: text === '' ? '644' : undefined };
  const isSame = key === old.key && aliases.join() === old.aliases.join();
  return isSame ? undefined : { text: joinLines(lines.with(index, line)), message: 'changed' };
}

/** The compiler has already taken `name` and `type` out of a title such as `web1@ssh-rsa`. */
export function hostKeyIdentity(parameters: Parameters) {
  const [name, type] = [parameters.name, fullKeyType(parameters.text('type'))];
  return { name, type, id: `${name}@${type}` };
}

const keyTypes =
  /^(ssh-(dss|rsa|ed25519)|ecdsa-sha2-nistp(256|384|521)|sk-(ecdsa-sha2-nistp256|ssh-ed25519)@openssh\.com)$/;

export const sshkey: ResourceType = (parameters) => {
  const { name, type, id } = hostKeyIdentity(parameters);
  const [key, aliases] = [parameters.line('key'), parameters.texts('host_aliases')];
  const isPresent = parameters.isPresent();
  const path = parameters.path('target') ?? knownHostsFile;
  parameters.choice('provider', ['parsed']);
  if (!/^[^\s,#][^\s,]*$/.test(name))
    throw parameters.fault('this is not one host name.', 'Give others in host_aliases.');
  if (aliases?.some((alias) => /[\s,]/.test(alias))) throw parameters.invalid('host_aliases', 'a list of single names');
  // Puppet finds no key without its type, so it has none to remove.
  if (type === undefined && !isPresent) {
    return {
      plan(host) {
        host.warn(`Sshkey[${parameters.resource.title}] has no type, so it removes nothing, as in Puppet.`);
        return {};
      },
    };
  }
  if (type === undefined) throw parameters.fault('type is required.');
  if (!keyTypes.test(type)) throw parameters.invalid('type', 'a type such as ssh-ed25519');
  const wanted = { id, name, type, isPresent, key, aliases };
  return { plan: (host) => planText(host, { path }, (text) => editHostKeys(text, wanted)) };
};
