import { shortPluginName } from '../config/option.ts';
import type { Settings } from '../config/settings.ts';
import { BoundedCache } from '../utilities/cache.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { splitWords } from '../utilities/words.ts';
import type { Value } from '../values/value.ts';
import type { ConnectionSettings } from './api.ts';
import { execPlugins, execSettings } from './exec/plugins.ts';
import { first, flag, type OptionReader, text, type Variable, wholeNumber } from './option-reader.ts';
import { isInstanceId } from './ssm/api.ts';

/** All that a connection's settings are made from. */
export interface Given {
  readonly host: string;
  readonly variable: Variable;
  readonly read: OptionReader;
  readonly port: Value | undefined;
  /** From the keyword or the settings. */
  readonly remoteUser: string | undefined;
  readonly password: string | undefined;
  readonly settings: Settings;
}

/** A fleet repeats the same few lines for every task and host. */
const wordsByLine = new BoundedCache<readonly string[]>(1000);

function awsSettings({ variable, read }: Given, identity: string | undefined): ConnectionSettings['aws'] {
  const pushesKey = flag('drover_instance_connect', variable('drover_instance_connect'));
  // aws_ec2 sets this, and an inventory may span regions.
  const placement = isInstanceId(identity) ? variable('placement') : undefined;
  const ownRegion = placement instanceof Map ? text('region', placement.get('region')) : undefined;
  if (pushesKey === undefined && ownRegion === undefined) return undefined;
  return { pushesKey, region: read.text('ansible_aws_ssm_region') || ownRegion };
}

function ssh(given: Given): ConnectionSettings {
  const { host, variable, settings } = given;
  const setting = (what: string, ...names: string[]) => text(what, first(variable, ...names));
  const words = (name: string, fallback: string | undefined) =>
    wordsByLine.get(setting(name, name) ?? fallback ?? '', splitWords);
  const program = setting('SSH program', 'ansible_ssh_executable') ?? settings.sshExecutable;
  const provider = setting('PKCS#11 provider', 'ansible_ssh_pkcs11_provider') ?? settings.pkcs11Provider;
  const checking = first(variable, 'ansible_ssh_host_key_checking', 'ansible_host_key_checking');
  const leading = words('ansible_ssh_args', settings.sshArgs);
  const identity = setting('host identity', 'drover_host_identity');
  return {
    kind: 'ssh',
    host: setting('host address', 'ansible_ssh_host', 'ansible_host') || host,
    port:
      wholeNumber('port', first(variable, 'ansible_ssh_port', 'ansible_port') ?? given.port, 65535) ??
      settings.remotePort,
    user: (setting('login user', 'ansible_ssh_user', 'ansible_user') ?? given.remoteUser) || undefined,
    password: setting('password', 'ansible_ssh_password', 'ansible_ssh_pass', 'ansible_password') ?? given.password,
    privateKeyFile:
      setting('private key file', 'ansible_ssh_private_key_file', 'ansible_private_key_file') ??
      settings.privateKeyFile,
    privateKey: setting('private key', 'ansible_ssh_private_key', 'ansible_private_key'),
    passphrase: setting('passphrase', 'ansible_ssh_private_key_passphrase', 'ansible_private_key_passphrase'),
    sshArguments: [
      ...leading,
      ...(provider ? ['-o', `PKCS11Provider=${JSON.stringify(provider)}`] : []),
      ...words('ansible_ssh_common_args', settings.sshCommonArgs),
      ...words('ansible_ssh_extra_args', settings.sshExtraArgs),
    ],
    leadingArguments: leading.length,
    sshProgram: program && !/(^|\/)ssh$/.test(program) ? program : undefined,
    hostKeyChecking: flag('ansible_host_key_checking', checking) ?? settings.hostKeyChecking,
    timeoutSeconds: wholeNumber('timeout', first(variable, 'ansible_ssh_timeout'), 2_000_000) ?? settings.timeout,
    retries: wholeNumber('ansible_ssh_retries', variable('ansible_ssh_retries'), 1000) ?? settings.sshRetries,
    identity,
    aws: awsSettings(given, identity),
  };
}

/** Ansible's plugin types into a terminal as `ssm-user`. Drover logs in over SSH, inside the session. */
function sessionManager(given: Given): ConnectionSettings {
  const { read } = given;
  const overSsh = ssh(given);
  const option = (name: string) => read.text(`ansible_aws_ssm_${name}`) || undefined;
  const instanceId = option('instance_id') ?? [overSsh.host, overSsh.identity].find(isInstanceId);
  if (!isInstanceId(instanceId)) {
    throw new DroverError(`aws_ssm needs an instance id, and "${instanceId ?? overSsh.host}" is none.`, {
      remedy: 'Set ansible_aws_ssm_instance_id.',
    });
  }
  if (option('document')) {
    throw new DroverError('ansible_aws_ssm_document is not supported: Drover uses AWS-StartSSHSession.', {
      remedy: 'Remove it. To choose the account that logs in, set ansible_user.',
    });
  }
  const [accessKeyId, secretAccessKey] = [option('access_key_id'), option('secret_access_key')];
  const credentials =
    accessKeyId && secretAccessKey
      ? { accessKeyId, secretAccessKey, sessionToken: option('session_token') }
      : undefined;
  const region = option('region') ?? overSsh.aws?.region;
  return {
    ...overSsh,
    host: instanceId,
    timeoutSeconds: read.seconds('ansible_aws_ssm_timeout') ?? 60,
    retries: wholeNumber('ansible_aws_ssm_retries', given.variable('ansible_aws_ssm_retries'), 1000) ?? 3,
    identity: instanceId,
    aws: { ...overSsh.aws, usesSession: true, region, profile: option('profile'), credentials },
  };
}

export const localConnection = (): ConnectionSettings => ({
  kind: 'local',
  host: 'localhost',
  sshArguments: [],
  hostKeyChecking: true,
  timeoutSeconds: 10,
});

type Kind = (given: Given) => ConnectionSettings;

const execKinds = Object.entries(execPlugins).flatMap(([fullName, plugin]): [string, Kind][] => {
  const name = fullName.replace(/.*\./, '');
  const kind: Kind = ({ read, host, remoteUser, settings }) => {
    const seconds = read.seconds(`ansible_${name}_timeout`) || settings.timeout;
    return execSettings(name, plugin(read, host, remoteUser), seconds);
  };
  return [
    [name, kind],
    [fullName, kind],
    ...(name === 'docker' ? [['community.general.docker', kind] satisfies [string, Kind]] : []),
  ];
});

/** By the name of Ansible's connection plugin. */
export const connectionKinds = new Map<string, Kind>([
  ['local', localConnection],
  ...['ssh', 'smart', 'paramiko', 'paramiko_ssh'].map((name): [string, Kind] => [name, ssh]),
  ...['', 'amazon.aws.', 'community.aws.'].map((collection): [string, Kind] => [
    `${collection}aws_ssm`,
    sessionManager,
  ]),
  ...execKinds,
]);

export function connectionKind(plugin: string): Kind {
  const kind = connectionKinds.get(shortPluginName(plugin));
  if (kind) return kind;
  const names = [...connectionKinds.keys()].filter((name) => !/\.|smart|paramiko/.test(name));
  throw new DroverError(`The connection plugin "${plugin}" is not supported.`, {
    remedy: `Use one of ${names.join(', ')}.`,
  });
}

export const execOnStack = (plugin: string, host?: string): DroverError =>
  new DroverError(
    `The connection plugin "${plugin}"${host ? ` of ${host}` : ''} cannot be used on a stack, which has no such program.`,
    {
      remedy: 'Run this without --stack, or reach the host over SSH.',
    },
  );
