import { defaultSettings } from '../config/load.ts';
import { type Environment, shortPluginName } from '../config/option.ts';
import type { Settings } from '../config/settings.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { trusted, type Value } from '../values/value.ts';
import type { BecomeSettings, ConnectionSettings } from './api.ts';
import { facilityOf } from './host-log.ts';
import { connectionKind, execOnStack } from './kinds.ts';
import { first, flag, optionReader, text, type Variable } from './option-reader.ts';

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

/** What whoever started the run brought: the environment, and what `-k` and `-K` asked for. */
export interface CallerInput {
  readonly env?: Environment;
  readonly connectionPassword?: string | undefined;
  readonly becomePassword?: string | undefined;
}

export interface ResolvedConnection {
  readonly connection: ConnectionSettings;
  readonly become: BecomeSettings | undefined;
}

function resolveBecome(
  variable: Variable,
  keywords: ConnectionKeywords,
  settings: Settings,
  caller: CallerInput,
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
    password: (text('become password', password) ?? caller.becomePassword) || undefined,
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

/** Variables beat keywords, which beat settings. `variable` gives the final values of the machine to reach. */
export function resolveConnection(
  host: string,
  variable: Variable,
  keywords: ConnectionKeywords,
  settings: Settings,
  caller: CallerInput,
): ResolvedConnection {
  const plugin = text('connection', first(variable, 'ansible_connection') ?? keywords.connection);
  const connection = connectionKind(plugin || settings.connection)({
    host,
    variable,
    read: optionReader(variable, settings, caller.env ?? {}),
    port: keywords.port,
    remoteUser: text('remote_user', keywords.remoteUser) ?? settings.remoteUser,
    password: caller.connectionPassword,
    settings,
  });
  // Ansible's default lies in the home folder, which is a poor place for a journal: tasks often manage all of it.
  const isDefault = settings.remoteTmp.replace(/^\$(HOME|\{HOME\})/, '~') === defaultSettings.remoteTmp;
  const configured = isDefault ? undefined : settings.remoteTmp;
  const remoteTmp = text('ansible_remote_tmp', variable('ansible_remote_tmp')) ?? configured;
  return {
    connection: { ...connection, remoteTmp: remoteTmp || connection.remoteTmp },
    become: resolveBecome(variable, keywords, settings, caller),
  };
}

/** Why a connection or become plugin of this name cannot be used, if it cannot. A template is not judged. */
export function accessRefusal(
  kind: 'connection' | 'become',
  name: string | undefined,
  settings: Settings,
  isOnStack = false,
) {
  if (name === undefined || trusted(name) !== name) return undefined;
  const keywords =
    kind === 'connection'
      ? { connection: name, become: false }
      : { connection: 'local', become: true, becomeMethod: name };
  try {
    // Every kind of connection takes an instance id for a host's name.
    const { connection } = resolveConnection('i-0123456789abcdef0', () => undefined, keywords, settings, {});
    return isOnStack && connection.exec ? execOnStack(name) : undefined;
  } catch (error) {
    if (error instanceof DroverError) return error;
    throw error;
  }
}
