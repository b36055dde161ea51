import { defaultSettings } from '../config/load.ts';
import { shortPluginName } from '../config/option.ts';
import type { Settings } from '../config/settings.ts';
import { BoundedCache } from '../utilities/cache.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { splitWords } from '../utilities/words.ts';
import { parseBoolean, trusted, typeName, type Value } from '../values/value.ts';
import type { BecomeSettings, ConnectionSettings } from './api.ts';
import { facilityOf } from './host-log.ts';

/** A task's keywords after inheritance and templating. Null counts as not given. */
export interface ConnectionKeywords {
  readonly connection?: Value | undefined;
  readonly port?: Value | undefined;
  readonly remoteUser?: Value | undefined;
  readonly become?: Value | undefined;
  readonly becomeUser?: Value | undefined;
  readonly becomeMethod?: Value | undefined;
  readonly becomeExe?: Value | undefined;
  readonly becomeFlags?: Value | undefined;
}

/** What `-k` and `-K` asked for. */
export interface Passwords {
  readonly connectionPassword?: string | undefined;
  readonly becomePassword?: string | undefined;
}

export interface ResolvedConnection {
  readonly connection: ConnectionSettings;
  readonly become: BecomeSettings | undefined;
}

type Variable = (name: string) => Value | undefined;

/** The value of the first of these variables that is set. */
function first(variable: Variable, ...names: string[]): Value | undefined {
  for (const name of names) {
    const value = variable(name);
    if (value !== undefined && value !== null) return value;
  }
  return undefined;
}

function text(what: string, value: Value | undefined): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value !== 'object') return String(value);
  throw new DroverError(`The ${what} must be text, not a ${typeName(value)}.`);
}

function wholeNumber(what: string, value: Value | undefined, largest: number): number | undefined {
  const written = text(what, value)?.trim();
  if (!written) return undefined;
  if (/^\d+$/.test(written) && Number(written) <= largest) return Number(written);
  throw new DroverError(`The ${what} must be a whole number up to ${largest}, not "${written}".`);
}

function flag(what: string, value: Value | undefined): boolean | undefined {
  if (value === undefined || value === null) return undefined;
  const parsed = parseBoolean(value);
  if (parsed === undefined) throw new DroverError(`${what} must be true or false, not "${text(what, value)}".`);
  return parsed;
}

export const connectionKinds = new Map<string, ConnectionSettings['kind']>([
  ['local', 'local'],
  ['ssh', 'ssh'],
  ['smart', 'ssh'],
  ['paramiko', 'ssh'],
  ['paramiko_ssh', 'ssh'],
]);

function connectionKind(plugin: string): ConnectionSettings['kind'] {
  const kind = connectionKinds.get(shortPluginName(plugin));
  if (kind) return kind;
  throw new DroverError(`The connection plugin "${plugin}" is not supported.`, { remedy: 'Use ssh or local.' });
}

/** A fleet repeats the same few lines for every task and host. */
const wordsByLine = new BoundedCache<readonly string[]>(1000);

function resolveSsh(
  host: string,
  variable: Variable,
  keywords: ConnectionKeywords,
  settings: Settings,
  passwords: Passwords,
): ConnectionSettings {
  const setting = (what: string, ...names: string[]) => text(what, first(variable, ...names));
  const words = (name: string, fallback: string | undefined) =>
    wordsByLine.get(setting(name, name) ?? fallback ?? '', splitWords);
  const program = setting('SSH program', 'ansible_ssh_executable');
  if (program && !/(^|\/)ssh$/.test(program)) {
    throw new DroverError(`ansible_ssh_executable (${program}) is not supported: Drover has its own SSH client.`, {
      remedy: 'Reach the host with ProxyJump or ProxyCommand instead.',
    });
  }
  if (setting('PKCS#11 provider', 'ansible_ssh_pkcs11_provider')) {
    throw new DroverError('ansible_ssh_pkcs11_provider is not supported.', { remedy: 'Add the key to an SSH agent.' });
  }
  const checking = first(variable, 'ansible_ssh_host_key_checking', 'ansible_host_key_checking');
  const leading = words('ansible_ssh_args', settings.sshArgs);
  return {
    kind: 'ssh',
    host: setting('host address', 'ansible_ssh_host', 'ansible_host') || host,
    port:
      wholeNumber('port', first(variable, 'ansible_ssh_port', 'ansible_port') ?? keywords.port, 65535) ??
      settings.remotePort,
    user:
      (setting('login user', 'ansible_ssh_user', 'ansible_user') ??
        text('remote_user', keywords.remoteUser) ??
        settings.remoteUser) ||
      undefined,
    password:
      setting('password', 'ansible_ssh_password', 'ansible_ssh_pass', 'ansible_password') ??
      passwords.connectionPassword,
    privateKeyFile:
      setting('private key file', 'ansible_ssh_private_key_file', 'ansible_private_key_file') ??
      settings.privateKeyFile,
    privateKey: setting('private key', 'ansible_ssh_private_key', 'ansible_private_key'),
    passphrase: setting('passphrase', 'ansible_ssh_private_key_passphrase', 'ansible_private_key_passphrase'),
    sshArguments: [
      ...leading,
      ...words('ansible_ssh_common_args', settings.sshCommonArgs),
      ...words('ansible_ssh_extra_args', settings.sshExtraArgs),
    ],
    leadingArguments: leading.length,
    hostKeyChecking: flag('ansible_host_key_checking', checking) ?? settings.hostKeyChecking,
    timeoutSeconds: wholeNumber('timeout', first(variable, 'ansible_ssh_timeout'), 2_000_000) ?? settings.timeout,
    retries: wholeNumber('ansible_ssh_retries', variable('ansible_ssh_retries'), 1000) ?? settings.sshRetries,
    identity: setting('host identity', 'drover_host_identity'),
  };
}

function resolveBecome(
  variable: Variable,
  keywords: ConnectionKeywords,
  settings: Settings,
  passwords: Passwords,
): BecomeSettings | undefined {
  if (!(flag('become', first(variable, 'ansible_become') ?? keywords.become) ?? settings.become)) return undefined;
  const named = text('become_method', first(variable, 'ansible_become_method') ?? keywords.becomeMethod);
  const method = shortPluginName(named || settings.becomeMethod).replace(/^community\.general\.(?=doas$)/, '');
  if (method !== 'sudo' && method !== 'su' && method !== 'doas') {
    throw new DroverError(`The become method "${method}" is not supported.`, { remedy: 'Use sudo, su or doas.' });
  }
  if (method === 'sudo' && first(variable, 'ansible_sudo_chdir') !== undefined) {
    throw new DroverError('ansible_sudo_chdir is not supported.', { remedy: 'Add --chdir=FOLDER to become_flags.' });
  }
  const option = (name: string, keyword: Value | undefined) =>
    text(`become_${name}`, first(variable, `ansible_${method}_${name}`, `ansible_become_${name}`) ?? keyword);
  const password = first(variable, `ansible_${method}_pass`, 'ansible_become_pass', 'ansible_become_password');
  return {
    method,
    user: option('user', keywords.becomeUser) || settings.becomeUser,
    password: (text('become password', password) ?? passwords.becomePassword) || undefined,
    executable: option('exe', keywords.becomeExe) || settings.becomeExe,
    flags: option('flags', keywords.becomeFlags) ?? settings.becomeFlags,
  };
}

/** See `TargetOptions.logFacility`. */
export function resolveLogFacility(variable: Variable, settings: Settings): string | undefined {
  if (flag('ansible_no_target_syslog', variable('ansible_no_target_syslog')) ?? settings.noTargetSyslog)
    return undefined;
  return facilityOf(text('ansible_syslog_facility', variable('ansible_syslog_facility')) ?? settings.syslogFacility);
}

const local: ConnectionSettings = {
  kind: 'local',
  host: 'localhost',
  sshArguments: [],
  hostKeyChecking: true,
  timeoutSeconds: 10,
};

/** Variables beat keywords, which beat settings. `variable` gives the final values of the machine to reach. */
export function resolveConnection(
  host: string,
  variable: Variable,
  keywords: ConnectionKeywords,
  settings: Settings,
  passwords: Passwords,
): ResolvedConnection {
  const plugin = text('connection', first(variable, 'ansible_connection') ?? keywords.connection);
  const isLocal = connectionKind(plugin || settings.connection) === 'local';
  const connection = isLocal ? local : resolveSsh(host, variable, keywords, settings, passwords);
  // Ansible's default lies in the home folder, which is a poor place for a journal: tasks often manage all of it.
  const isDefault = settings.remoteTmp.replace(/^\$(HOME|\{HOME\})/, '~') === defaultSettings.remoteTmp;
  const configured = isDefault ? undefined : settings.remoteTmp;
  const remoteTmp = text('ansible_remote_tmp', variable('ansible_remote_tmp')) ?? configured;
  return {
    connection: { ...connection, remoteTmp: remoteTmp || undefined },
    become: resolveBecome(variable, keywords, settings, passwords),
  };
}

/** Why a connection or become plugin of this name cannot be used, if it cannot. A template is not judged. */
export function accessRefusal(kind: 'connection' | 'become', name: string | undefined, settings: Settings) {
  if (name === undefined || trusted(name) !== name) return undefined;
  const keywords =
    kind === 'connection'
      ? { connection: name, become: false }
      : { connection: 'local', become: true, becomeMethod: name };
  try {
    resolveConnection('host', () => undefined, keywords, settings, {});
    return undefined;
  } catch (error) {
    if (error instanceof DroverError) return error;
    throw error;
  }
}
