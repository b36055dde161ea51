import { UnreachableError } from '../api.ts';

/** One line of ssh_config, or one flag. */
export interface SshOption {
  /** In lower case. */
  readonly keyword: string;
  readonly words: readonly string[];
  /** What follows the keyword, as written. */
  readonly text: string;
  /** The keyword as written, and where. */
  readonly origin: string;
}

const lowerCaseSet = (words: string) => new Set(words.toLowerCase().trim().split(/\s+/));

const honoured = lowerCaseSet(`
  AddressFamily BindAddress Ciphers ConnectionAttempts ConnectTimeout ForwardAgent GlobalKnownHostsFile
  HashKnownHosts HostKeyAlgorithms HostKeyAlias Hostname IdentitiesOnly IdentityAgent IdentityFile IgnoreUnknown
  KbdInteractiveAuthentication KexAlgorithms MACs NoHostAuthenticationForLocalhost PasswordAuthentication Port
  PreferredAuthentications ProxyCommand ProxyJump PubkeyAcceptedAlgorithms PubkeyAuthentication RequiredRSASize
  ServerAliveCountMax ServerAliveInterval SendEnv SetEnv StrictHostKeyChecking Tag User UserKnownHostsFile`);

/** These tune OpenSSH itself, or serve people at a terminal. Tasks end the same without them. */
const harmless = lowerCaseSet(`
  AddKeysToAgent BatchMode CanonicalDomains CanonicalizeFallbackLocal CanonicalizeMaxDots CanonicalizePermittedCNAMEs
  CASignatureAlgorithms ChannelTimeout CheckHostIP Cipher ClearAllForwardings Compression CompressionLevel
  ControlMaster ControlPath
  ControlPersist EnableEscapeCommandline EnableSSHKeysign EscapeChar ExitOnForwardFailure FingerprintHash ForwardX11
  ForwardX11Timeout ForwardX11Trusted GatewayPorts GSSAPIAuthentication GSSAPIClientIdentity GSSAPIDelegateCredentials
  GSSAPIKexAlgorithms GSSAPIKeyExchange GSSAPIRenewalForcesRekey GSSAPIServerIdentity GSSAPITrustDNS
  HostbasedAcceptedAlgorithms HostbasedAuthentication HostbasedKeyTypes IPQoS KbdInteractiveDevices KeepAlive
  LocalCommand LogLevel LogVerbose NumberOfPasswordPrompts ObscureKeystrokeTiming PermitRemoteOpen Protocol
  RekeyLimit RequestTTY RhostsRSAAuthentication
  RSAAuthentication SecurityKeyProvider StreamLocalBindMask StreamLocalBindUnlink SyslogFacility
  TCPKeepAlive TunnelDevice UpdateHostKeys UseKeychain UsePrivilegedPort UseRoaming VerifyHostKeyDNS VersionAddendum
  VisualHostKey WarnWeakCrypto XAuthLocation`);

/** These leave no way to run a command, unless they have this value. */
const mustBe: Readonly<Record<string, string>> = {
  forkafterauthentication: 'no',
  remotecommand: 'none',
  sessiontype: 'default',
  stdinnull: 'no',
};

/** Only the system's ssh honours these. Each has the value that turns it off. */
const switchedOffBy: Readonly<Record<string, string>> = {
  canonicalizehostname: 'no',
  certificatefile: 'none',
  knownhostscommand: 'none',
  permitlocalcommand: 'no',
  pkcs11provider: 'none',
  proxyusefdpass: 'no',
  revokedhostkeys: 'none',
  tunnel: 'no',
};

const forwardings = lowerCaseSet('DynamicForward LocalForward RemoteForward');
const synonyms: Readonly<Record<string, string>> = {
  challengeresponseauthentication: 'kbdinteractiveauthentication',
  pubkeyacceptedkeytypes: 'pubkeyacceptedalgorithms',
  rsaminsize: 'requiredrsasize',
};

/** The host needs something that our SSH client lacks, and OpenSSH's has. */
export class BeyondClientError extends UnreachableError {}

export class UnsupportedOptionError extends UnreachableError {
  constructor(origin: string) {
    super(`The SSH option ${origin} is not supported.`, {
      remedy: 'Remove it for this host, or give Drover a configuration file of its own with -F.',
    });
  }
}

/** Undefined for a blank line or a comment. */
export function parseOption(line: string, place: string): SshOption | undefined {
  const [, name, text = ''] = /^([^\s=#]+)\s*=?\s*(.*)$/s.exec(line.trim()) ?? [];
  if (name === undefined) return undefined;
  const origin = `${name} (${place})`;
  const words: string[] = [];
  for (const [word] of text.matchAll(/(?:\\["' \\]|"[^"]*"|'[^']*'|\S)+/g)) {
    if (word.startsWith('#')) break;
    words.push(word.replace(/\\(["' \\])|"([^"]*)"|'([^']*)'/g, '$1$2$3'));
  }
  if (words.length === 0) throw new UnreachableError(`The SSH option ${origin} has no value.`);
  const keyword = name.toLowerCase();
  return { keyword: Object.hasOwn(synonyms, keyword) ? (synonyms[keyword] ?? keyword) : keyword, words, text, origin };
}

/** `*` and `?` only. It backtracks to the last star alone, so no pattern is slow. */
function matchesWildcards(pattern: string, name: string): boolean {
  if (pattern === '*') return true;
  if (!pattern.includes('*') && !pattern.includes('?')) return pattern === name;
  let at = 0;
  let star = -1;
  let resume = 0;
  for (let index = 0; index < name.length; ) {
    if (pattern[at] === '*') [star, resume] = [at++, index];
    else if (pattern[at] === '?' || pattern[at] === name[index]) [at, index] = [at + 1, index + 1];
    else if (star >= 0) [at, index] = [star + 1, ++resume];
    else return false;
  }
  while (pattern[at] === '*') at += 1;
  return at === pattern.length;
}

/** OpenSSH's pattern lists: one must match, and none of those that start with `!`. */
export function matchesPatterns(patterns: readonly string[], name: string): boolean {
  let found = false;
  for (const pattern of patterns) {
    if (!pattern.startsWith('!')) found ||= matchesWildcards(pattern, name);
    else if (matchesWildcards(pattern.slice(1), name)) return false;
  }
  return found;
}

/** The options for one host. As in OpenSSH, the first value of each counts. */
export class OptionSet {
  readonly identityFiles: string[] = [];
  sendEnv: string[] = [];
  private readonly options = new Map<string, SshOption>();

  add(option: SshOption): void {
    const { keyword, words } = option;
    const isProxy = keyword === 'proxyjump' || keyword === 'proxycommand';
    if (isProxy && (this.options.has('proxyjump') || this.options.has('proxycommand'))) return;
    if (keyword === 'identityfile') this.identityFiles.push(...words.slice(0, 1));
    else if (keyword === 'sendenv') for (const word of words) this.addSendEnv(word);
    else if (!this.options.has(keyword)) this.options.set(keyword, option);
  }

  private addSendEnv(pattern: string): void {
    if (!pattern.startsWith('-')) this.sendEnv.push(pattern);
    else this.sendEnv = this.sendEnv.filter((earlier) => !matchesWildcards(pattern.slice(1), earlier));
  }

  get(keyword: string): SshOption | undefined {
    return this.options.get(keyword);
  }

  word(keyword: string): string | undefined {
    return this.get(keyword)?.words[0];
  }

  choice<T>(keyword: string, choices: Readonly<Record<string, T>>): T | undefined {
    const word = this.word(keyword)?.toLowerCase();
    if (word === undefined) return undefined;
    return Object.hasOwn(choices, word) ? choices[word] : this.refuseValue(keyword, Object.keys(choices).join(', '));
  }

  flag(keyword: string): boolean | undefined {
    return this.choice(keyword, { yes: true, no: false, true: true, false: false });
  }

  integer(keyword: string, largest = 65535): number | undefined {
    const word = this.word(keyword);
    if (word === undefined) return undefined;
    return /^\d+$/.test(word) && Number(word) <= largest ? Number(word) : this.refuseValue(keyword, `0 to ${largest}`);
  }

  seconds(keyword: string): number | undefined {
    const word = this.word(keyword)?.toLowerCase();
    if (word === undefined || word === 'none') return undefined;
    if (!/^(\d+[smhdw])*(\d+)?$/.test(word)) this.refuseValue(keyword, 'a time such as 30 or 2m');
    const units: Record<string, number> = { m: 60, h: 3600, d: 86_400, w: 604_800 };
    let total = 0;
    for (const [, count, unit = ''] of word.matchAll(/(\d+)(\D?)/g)) total += Number(count) * (units[unit] ?? 1);
    return total;
  }

  /** Gives the origin of an option that takes the system's ssh. Throws for one that no client can honour here. */
  findForeign(warn: (message: string) => void): string | undefined {
    const ignored = this.word('ignoreunknown')?.toLowerCase().split(',') ?? [];
    let foreign: string | undefined;
    for (const [keyword, { words, origin }] of this.options) {
      const value = words[0]?.toLowerCase();
      if (honoured.has(keyword) || harmless.has(keyword)) continue;
      if (forwardings.has(keyword)) {
        if (this.flag('clearallforwardings')) continue;
        // Commands on the host may depend on a remote forwarding. The others serve people.
        if (keyword === 'remoteforward') foreign ??= origin;
        else warn(`The SSH option ${origin} opens no port: Drover does not forward ports.`);
      } else if (Object.hasOwn(switchedOffBy, keyword)) {
        if (value !== switchedOffBy[keyword]) foreign ??= origin;
      } else if (Object.hasOwn(mustBe, keyword) ? value !== mustBe[keyword] : !matchesPatterns(ignored, keyword)) {
        throw new UnsupportedOptionError(origin);
      }
    }
    return foreign;
  }

  private refuseValue(keyword: string, expected: string): never {
    throw new UnreachableError(`The SSH option ${this.get(keyword)?.origin} cannot be "${this.word(keyword)}".`, {
      remedy: `Use ${expected}.`,
    });
  }
}
