import { splitWords } from '../../utilities/words.ts';
import { type ConnectionSettings, type TransportOptions, UnreachableError } from '../api.ts';
import { type Instance, isInstanceId } from '../ssm/api.ts';
import { sessionOfCommand } from '../ssm/command.ts';
import { optionsFrom, parseDestination, parseSshArguments } from './arguments.ts';
import type { Endpoint, SshConfig } from './config.ts';
import { matchesPatterns, OptionSet, type SshOption, UnsupportedOptionError } from './options.ts';

type Credentials = Pick<ConnectionSettings, 'password' | 'privateKey' | 'passphrase'>;

/** One SSH login on the way to a host. Plain data: equal jump hosts share a connection. */
export interface Hop extends Endpoint, Credentials {
  /** Jump hosts to try in turn. With none and no `proxyCommand`, the hop is dialled directly. */
  readonly via: readonly Hop[];
  readonly proxyCommand: string | undefined;
  /** It is reached through Session Manager. A `proxyCommand` is then the line that asked for that. */
  readonly session?: { readonly instance: Instance; readonly port: number } | undefined;
  /** The login uses a key that EC2 Instance Connect puts there. */
  readonly pushesKeyTo?: Instance | undefined;
  /** That key is pushed only after the named ones have been refused. */
  readonly pushesKeyLate?: boolean;
  readonly family: 4 | 6 | undefined;
  readonly bindAddress: string | undefined;
  readonly timeoutSeconds: number;
  readonly attempts: number;
  readonly keepaliveSeconds: number;
  readonly keepaliveCount: number;
  readonly algorithms: Readonly<Record<'kex' | 'cipher' | 'hmac' | 'serverHostKey' | 'publicKey', string | undefined>>;
  /** `RequiredRSASize`: for the host's key and for the user's. */
  readonly leastRsaBits: number;

  readonly checking: 'yes' | 'ask' | 'accept-new' | 'no';
  readonly hostKeyAlias: string | undefined;
  readonly identity?: string | undefined;
  readonly userKnownHosts: readonly string[];
  readonly globalKnownHosts: readonly string[];
  readonly hashKnownHosts: boolean;

  readonly methods: readonly string[];
  /** Empty if the user names none. */
  readonly identityFiles: readonly string[];
  readonly identitiesOnly: boolean;
  readonly agent: string | undefined;
  readonly forwardAgent: boolean;
  /** `SendEnv` and `SetEnv`. The server takes those that its `AcceptEnv` lists. */
  readonly environment: Readonly<Record<string, string>>;
  readonly allowsKerberos: boolean;
  /** An option that only the system's ssh honours, with the place where it is set. */
  readonly foreignOption: string | undefined;
}

/** The hop and all that may lie before it. */
export const hopsOf = (hop: Hop): Hop[] => [hop, ...hop.via.flatMap(hopsOf)];

/** What Ansible puts on the command line of `ssh`, between `ssh_args` and the other arguments. */
export const inventoryOptions = ({ hostKeyChecking, port, user, privateKeyFile }: ConnectionSettings) => ({
  StrictHostKeyChecking: hostKeyChecking ? undefined : 'no',
  Port: port,
  User: user,
  IdentityFile: privateKeyFile,
});

interface Wish {
  readonly alias: string;
  readonly given: readonly SshOption[];
  readonly configFile: string | undefined;
  /** The jump host that the command line puts in front of this one. */
  readonly after?: Hop | undefined;
  readonly depth: number;
}

const maxHops = 10;
const checkingLevels = {
  yes: 'yes',
  true: 'yes',
  ask: 'ask',
  'accept-new': 'accept-new',
  no: 'no',
  off: 'no',
  false: 'no',
} as const;

function authenticationMethods(options: OptionSet): string[] {
  const allowed = new Map([
    ['publickey', options.word('pubkeyauthentication')?.toLowerCase() !== 'no'],
    ['password', options.flag('passwordauthentication') ?? true],
    ['keyboard-interactive', options.flag('kbdinteractiveauthentication') ?? true],
  ]);
  const preferred = options.word('preferredauthentications')?.split(',') ?? [...allowed.keys()];
  return preferred.filter((method) => allowed.get(method));
}

/** Turns connection settings into hops, as `ssh` would with the command line that Ansible gives it. */
export class RoutePlanner {
  constructor(
    private readonly config: SshConfig,
    private readonly transport: TransportOptions,
    private readonly settings: ConnectionSettings,
  ) {}

  plan(): Hop {
    const { host, sshArguments, leadingArguments = 0 } = this.settings;
    const { password, privateKey, passphrase, identity, retries = 0 } = this.settings;
    const leading = parseSshArguments(sshArguments.slice(0, leadingArguments));
    const trailing = parseSshArguments(sshArguments.slice(leadingArguments));
    for (const { operands, tunnelTo } of [leading, trailing]) {
      if (tunnelTo !== undefined || operands.length > 0)
        throw new UnsupportedOptionError(`${operands[0] ?? '-W'} (SSH arguments)`);
    }
    const own = optionsFrom(inventoryOptions(this.settings), 'inventory');
    const configFile = trailing.configFile ?? leading.configFile;
    const alias = host.replace(/^\[(.*)\]$/, '$1');
    const hop = this.hop({ alias, given: [...leading.options, ...own, ...trailing.options], configFile, depth: 0 });
    const attempts = hop.attempts + retries;
    return {
      ...hop,
      attempts,
      password,
      privateKey,
      passphrase,
      identity: hop.identity ?? identity,
      ...this.pushedKey(hop),
    };
  }

  /** The EC2 instance that the host is, if its variables or its address say so. */
  private instanceAt(host: string): Instance | undefined {
    const id = [host, this.settings.identity].find(isInstanceId);
    const { region, profile, credentials } = this.settings.aws ?? {};
    return id === undefined ? undefined : this.asCalledHere({ id, region, profile, credentials });
  }

  /** The caller's profiles stay at home: a stack calls with its own role. */
  private asCalledHere(instance: Instance): Instance {
    return this.transport.defaults ? { ...instance, profile: undefined } : instance;
  }

  /** Our own calls to AWS would not go through the web proxy that the `aws` program uses. */
  private sessionOf(command: string): Hop['session'] {
    const { env, defaults } = this.transport;
    const session = !defaults && (env.https_proxy || env.HTTPS_PROXY) ? undefined : sessionOfCommand(command);
    return session && { ...session, instance: this.asCalledHere(session.instance) };
  }

  private pushedKey(hop: Hop): Pick<Hop, 'pushesKeyTo' | 'pushesKeyLate'> {
    const { aws, privateKeyFile, privateKey } = this.settings;
    const { defaults } = this.transport;
    const instance = hop.session?.instance ?? this.instanceAt(hop.host);
    if (aws?.pushesKey && !instance) {
      throw new UnreachableError(`EC2 Instance Connect needs the instance id of ${hop.host}.`, {
        remedy: 'Set drover_host_identity to it.',
      });
    }
    if (!(aws?.pushesKey ?? (defaults ? defaults.instanceConnect : aws?.usesSession))) return {};
    // Ansible's aws_ssm uses no key, so one that is named may well be meant for other hosts.
    return {
      pushesKeyTo: instance,
      pushesKeyLate: !defaults && !aws?.pushesKey && Boolean(privateKeyFile || privateKey),
    };
  }

  private hop(wish: Wish): Hop {
    if (wish.depth > maxHops) {
      throw new UnreachableError(`The jump hosts in front of ${wish.alias} form a loop.`, {
        remedy: `Give the jump host itself "ProxyJump none".`,
      });
    }
    const options = new OptionSet();
    for (const option of wish.given) options.add(option);
    this.config.apply(wish.alias, options, wish.configFile);
    const foreignOption = options.findForeign((message) => this.transport.warn(message));
    if (foreignOption && this.transport.defaults) throw new UnsupportedOptionError(foreignOption);
    // Ansible's aws_ssm works as the account that the agent makes for itself.
    const agentsUser = wish.depth === 0 && this.settings.aws?.usesSession ? 'ssm-user' : undefined;
    const endpoint = this.config.endpoint(wish.alias, options, this.transport.defaults?.user ?? agentsUser);
    const paths = (words: readonly string[]) =>
      words
        .filter((word) => word !== 'none')
        .map((word) => this.config.path(this.config.expand(word, endpoint, options)));
    const isTrustedLoopback =
      options.flag('nohostauthenticationforlocalhost') && /^(localhost|127\.[\d.]+|::1)$/.test(endpoint.host);
    const approach = this.approach(wish, options, endpoint);
    // A session ends at the instance that IAM has checked, so the first key that is seen through it is that instance's.
    const instanceId = approach.session?.instance.id;
    const checking = options.choice('stricthostkeychecking', checkingLevels) ?? 'ask';
    return {
      identity: instanceId,
      family: options.choice('addressfamily', { any: undefined, inet: 4, inet6: 6 } as const),
      bindAddress: options.word('bindaddress'),
      timeoutSeconds: options.seconds('connecttimeout') || this.settings.timeoutSeconds || 120,
      attempts: options.integer('connectionattempts') ?? 1,
      keepaliveSeconds: options.seconds('serveraliveinterval') || 15,
      keepaliveCount: options.integer('serveralivecountmax') || 3,
      algorithms: {
        kex: options.word('kexalgorithms'),
        cipher: options.word('ciphers'),
        hmac: options.word('macs'),
        serverHostKey: options.word('hostkeyalgorithms'),
        publicKey: options.word('pubkeyacceptedalgorithms'),
      },
      leastRsaBits: Math.max(options.integer('requiredrsasize') ?? 0, 1024),
      checking: isTrustedLoopback ? 'no' : instanceId && checking === 'ask' ? 'accept-new' : checking,
      hostKeyAlias: options.word('hostkeyalias')?.toLowerCase() ?? instanceId,
      userKnownHosts: paths(options.get('userknownhostsfile')?.words ?? ['~/.ssh/known_hosts', '~/.ssh/known_hosts2']),
      globalKnownHosts: paths(options.get('globalknownhostsfile')?.words ?? ['/etc/ssh/ssh_known_hosts']),
      hashKnownHosts: options.flag('hashknownhosts') ?? false,
      methods: authenticationMethods(options),
      identityFiles: [...new Set(paths(options.identityFiles))],
      identitiesOnly: options.flag('identitiesonly') ?? false,
      agent: this.agentSocket(options.word('identityagent') ?? 'SSH_AUTH_SOCK', paths),
      forwardAgent: options.flag('forwardagent') ?? false,
      environment: this.environment(options),
      allowsKerberos: options.flag('gssapiauthentication') ?? false,
      foreignOption,
      // Last, because V8 copies the object for each field that follows a spread.
      ...endpoint,
      ...approach,
    };
  }

  private environment(options: OptionSet): Hop['environment'] {
    const { env } = this.transport;
    const names = options.sendEnv.length > 0 ? Object.keys(env) : [];
    const sent = names.filter((name) => matchesPatterns(options.sendEnv, name)).map((name) => [name, env[name]]);
    const set = options.get('setenv')?.words.map((word) => word.split(/=(.*)/s)) ?? [];
    return Object.fromEntries([...sent, ...set.map(([name, value = '']) => [name, value])]);
  }

  private agentSocket(named: string, paths: (words: string[]) => string[]): string | undefined {
    const variable = named === 'SSH_AUTH_SOCK' ? named : /^\$(\w+)$/.exec(named)?.[1];
    return variable ? this.transport.env[variable] || undefined : paths([named])[0];
  }

  private approach(wish: Wish, options: OptionSet, endpoint: Endpoint): Pick<Hop, 'via' | 'proxyCommand' | 'session'> {
    const through = (...via: Hop[]) => ({ via, proxyCommand: undefined });
    if (wish.after) return through(wish.after);
    const jumps = options.word('proxyjump');
    const command = options.get('proxycommand')?.text;
    const hasOwnWay = jumps !== undefined || command !== undefined;
    const wantsSession = this.settings.aws?.usesSession || (this.transport.defaults?.sessionManager && !hasOwnWay);
    const instance = wish.depth === 0 && wantsSession ? this.instanceAt(endpoint.host) : undefined;
    if (instance) return { ...through(), session: { instance, port: endpoint.port } };
    if (!hasOwnWay) return through(...(wish.depth === 0 ? this.bastions(wish) : []));
    if ((jumps ?? command)?.toLowerCase() === 'none') return through();
    if (command === undefined) return through(...this.chain(this.config.expand(jumps ?? '', endpoint, options), wish));
    // `-o ProxyCommand="..."` may still have its quotes.
    const proxyCommand = this.config.expand(command.replace(/^"([^"]*)"$/, '$1'), endpoint, options);
    const jump = this.jumpOfCommand(proxyCommand, endpoint, wish.depth + 1);
    return jump ? through(jump) : { via: [], proxyCommand, session: this.sessionOf(proxyCommand) };
  }

  /** The last of `a,b,c`, reached through the others. The target's command line does not apply to them. */
  private chain(jumps: string, { configFile, depth }: Wish, inherited: readonly SshOption[] = []): Hop[] {
    let after: Hop | undefined;
    for (const jump of jumps.split(',')) {
      const { alias, given } = parseDestination(jump);
      after = this.hop({ alias, given: [...given, ...inherited], configFile, after, depth: depth + 1 });
    }
    return after ? [after] : [];
  }

  /** A stack's bastions, unless the host is one of them. */
  private bastions(wish: Wish): Hop[] {
    const { bastions = [], user } = this.transport.defaults ?? {};
    if (bastions.some((bastion) => parseDestination(bastion).alias === wish.alias)) return [];
    const inherited = optionsFrom({ User: user ?? this.settings.user }, 'stack');
    return bastions.flatMap((bastion) => this.chain(bastion, wish, inherited));
  }

  /** The jump host of `ssh -W %h:%p JUMP`. Any other command has to be run. */
  private jumpOfCommand(command: string, { host, port }: Endpoint, depth: number): Hop | undefined {
    if (!/^(exec\s+)?(\S*\/)?ssh\s/.test(command) || /[$`|&;<>()]/.test(command)) return undefined;
    try {
      const words = splitWords(command.replace(/^exec\s+/, '')).slice(1);
      const { options, configFile, tunnelTo, operands } = parseSshArguments(words);
      const [destination] = operands;
      if (!destination || operands.length > 1 || tunnelTo?.replace(/[[\]]/g, '') !== `${host}:${port}`)
        return undefined;
      const { alias, given } = parseDestination(destination);
      return this.hop({ alias, given: [...options, ...given], configFile, depth });
    } catch (error) {
      // The real ssh may know an option that we do not. A stack has none to run.
      if (this.transport.defaults || !(error instanceof UnsupportedOptionError)) throw error;
      return undefined;
    }
  }
}
