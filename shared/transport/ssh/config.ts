import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { cached } from '../../utilities/cache.ts';
import { describeError } from '../../utilities/diagnostic.ts';
import { globFiles } from '../../utilities/glob.ts';
import { type TransportOptions, UnreachableError } from '../api.ts';
import { localUser } from '../local.ts';
import { parseDestination } from './arguments.ts';
import { matchesPatterns, type OptionSet, parseOption, type SshOption, UnsupportedOptionError } from './options.ts';

const systemFolder = '/etc/ssh';
const maxIncludeDepth = 16;

/** The lines from one `Host` or `Match` to the next. */
interface Block {
  readonly condition: SshOption | undefined;
  readonly options: SshOption[];
}

/** One reading of the files for one host. */
interface Pass {
  readonly alias: string;
  readonly options: OptionSet;
  readonly isFinal: boolean;
  wantsFinal: boolean;
}

export interface Endpoint {
  readonly alias: string;
  readonly host: string;
  readonly port: number;
  readonly user: string;
}

/** Names that may reach a shell through `%h` or `%r` must be inert there. */
export function inertName(what: string, name: string): string {
  if (/^[^\s'"`$;&<>|(){}*?!#\0-][^\s'"`$;&<>|(){}*?\0]*$/.test(name) && !name.endsWith('\\')) return name;
  throw new UnreachableError(`"${name}" cannot be the name of a ${what}.`);
}

/** Whether an interface of this machine has an address in one of the networks, such as `192.0.2.0/24`. */
function isOnNetwork(networks: readonly string[]): boolean {
  const list = new BlockList();
  for (const network of networks) {
    const [, address = '', prefix] = /^([^/]*)(?:\/(\d+))?$/.exec(network) ?? [];
    const [family, longest] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
    if (!isIP(address) || Number(prefix) > longest) {
      throw new UnreachableError(`"${network}" in Match localnetwork is not a network.`, {
        remedy: 'Write it as 192.0.2.0/24.',
      });
    }
    list.addSubnet(address, Number(prefix ?? longest), family);
  }
  return Object.values(networkInterfaces()).some((own = []) =>
    own.some(({ address, family }) => list.check(address, family === 'IPv6' ? 'ipv6' : 'ipv4')),
  );
}

/** `%j`: of a chain of jump hosts, OpenSSH gives the last one's bare name. */
function lastJumpHost(options: OptionSet): string {
  const last = options.word('proxyjump')?.split(',').at(-1) ?? 'none';
  return last.toLowerCase() === 'none' ? '' : inertName('host', parseDestination(last).alias);
}

/** The user's and the system's ssh_config. What it has read holds until `lookAgain`. */
export class SshConfig {
  /** Goes up when the configuration may say something else than before. */
  edition = 0;
  /** How often it has looked again. Readers of other SSH files do so too. */
  looks = 0;
  /** A `Match` has run a command or looked at the network, so the files alone do not settle the answer. */
  asksTheSystem = false;
  private readonly contents = new Map<string, Buffer | undefined>();
  private readonly files = new Map<string, readonly Block[] | undefined>();
  private readonly globs = new Map<string, readonly string[]>();
  private readonly localUser = localUser();

  constructor(private readonly transport: TransportOptions) {}

  /** Forgets what it has read, if any of it has changed. */
  lookAgain(): void {
    this.looks += 1;
    const isSame = this.areFilesSame();
    if (!isSame || this.asksTheSystem) this.edition += 1;
    if (!isSame) for (const known of [this.contents, this.files, this.globs]) known.clear();
  }

  private areFilesSame(): boolean {
    try {
      return (
        [...this.contents].every(([path, content]) => isDeepStrictEqual(this.read(path), content)) &&
        [...this.globs].every(([pattern, files]) => isDeepStrictEqual(this.matching(pattern), files))
      );
    } catch {
      // Reading it again reports the fault, to the hosts that need the file.
      return false;
    }
  }

  /** Adds what the files say about a host. `file` is the argument of `-F`. */
  apply(alias: string, options: OptionSet, file: string | undefined): void {
    if (file === 'none') return;
    const userFile = this.path(file ?? '~/.ssh/config');
    if (file !== undefined && file !== '/dev/null' && !this.blocks(userFile)) {
      throw new UnreachableError(`The SSH configuration file ${userFile} does not exist.`);
    }
    const readAll = (pass: Pass) => {
      this.applyFile(userFile, this.path('~/.ssh'), pass, 0);
      if (file === undefined) this.applyFile(`${systemFolder}/ssh_config`, systemFolder, pass, 0);
      return pass.wantsFinal;
    };
    if (!readAll({ alias, options, isFinal: false, wantsFinal: false })) return;
    readAll({ alias, options, isFinal: true, wantsFinal: false });
  }

  endpoint(alias: string, options: OptionSet, defaultUser?: string): Endpoint {
    const named = options.word('hostname')?.replace(/%[h%]/g, (token) => (token === '%h' ? alias : '%'));
    return {
      alias,
      host: inertName('host', named ?? alias).toLowerCase(),
      port: options.integer('port') || 22,
      user: options.word('user') ?? defaultUser ?? this.transport.defaults?.user ?? this.localUser ?? 'root',
    };
  }

  /** Replaces `%h` and the like. */
  expand(text: string, { alias, host, port, user }: Endpoint, options: OptionSet): string {
    if (!text.includes('%')) return text;
    const tokens: Record<string, () => string> = {
      '%': () => '%',
      C: () =>
        createHash('sha1')
          .update(`${hostname()}${host}${port}${user}${lastJumpHost(options)}`)
          .digest('hex'),
      d: () => this.path('~'),
      h: () => host,
      i: () => String(process.getuid?.()),
      j: () => lastJumpHost(options),
      k: () => inertName('host', options.word('hostkeyalias')?.toLowerCase() ?? alias),
      L: () => hostname().replace(/\..*/, ''),
      l: hostname,
      n: () => inertName('host', alias),
      p: () => String(port),
      r: () => inertName('user', user),
      u: () => this.localUser ?? '',
    };
    return text.replace(/%(.)/g, (token, letter: string) => {
      const value = tokens[letter];
      if (!value) throw new UnreachableError(`The token ${token} in the SSH option "${text}" is not supported.`);
      return value();
    });
  }

  /** Makes a path absolute, with `~` and `${NAME}` replaced. */
  path(written: string, folder = '.'): string {
    const { env } = this.transport;
    const expanded = written
      .replace(/^~(?=\/|$)/, () => env.HOME ?? '/nonexistent')
      .replace(/\$\{(\w+)\}/g, (whole, name: string) => env[name] ?? whole);
    return resolve(folder, expanded);
  }

  /** Undefined if there is no such file. */
  read(path: string): Buffer | undefined {
    try {
      return this.transport.readFile(path);
    } catch (error) {
      throw new UnreachableError(`Cannot read ${path}: ${describeError(error)}`);
    }
  }

  private blocks(path: string): readonly Block[] | undefined {
    if (this.files.has(path)) return this.files.get(path);
    const lines = cached(this.contents, path, () => this.read(path))
      ?.toString()
      .split('\n');
    const blocks: Block[] = [{ condition: undefined, options: [] }];
    for (const [index, line] of lines?.entries() ?? []) {
      const option = parseOption(line, `${path}:${index + 1}`);
      if (option?.keyword === 'host' || option?.keyword === 'match') blocks.push({ condition: option, options: [] });
      else if (option) blocks.at(-1)?.options.push(option);
    }
    this.files.set(path, lines && blocks);
    return lines && blocks;
  }

  private applyFile(path: string, folder: string, pass: Pass, depth: number): void {
    if (depth > maxIncludeDepth) throw new UnreachableError(`${path} includes itself.`);
    for (const { condition, options } of this.blocks(path) ?? []) {
      if (condition && !this.holds(condition, pass)) continue;
      for (const option of options) {
        if (option.keyword !== 'include') pass.options.add(option);
        else for (const file of this.included(option, folder)) this.applyFile(file, folder, pass, depth + 1);
      }
    }
  }

  private included({ words }: SshOption, folder: string): string[] {
    return words.flatMap((word) => {
      const pattern = this.path(word, folder);
      return /[*?[]/.test(pattern) ? cached(this.globs, pattern, () => this.matching(pattern)) : [pattern];
    });
  }

  private matching(pattern: string): string[] {
    return (this.transport.globFiles ?? globFiles)(pattern).sort();
  }

  private holds(condition: SshOption, pass: Pass): boolean {
    if (condition.keyword === 'host') {
      return matchesPatterns(condition.words, pass.isFinal ? this.endpoint(pass.alias, pass.options).host : pass.alias);
    }
    const words = [...condition.words];
    if (words.some((word) => word.toLowerCase() === 'final')) pass.wantsFinal = true;
    for (let word = words.shift(); word !== undefined; word = words.shift()) {
      const [, negation, name = '', attached] = /^(!?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
      const met = this.meets(name.toLowerCase(), () => attached ?? words.shift() ?? '', pass);
      if (met === undefined) throw new UnsupportedOptionError(`${name} in ${condition.origin}`);
      if (met === Boolean(negation)) return false;
    }
    return true;
  }

  private meets(criterion: string, argument: () => string, pass: Pass): boolean | undefined {
    if (criterion === 'all') return true;
    if (criterion === 'final' || criterion === 'canonical') return pass.isFinal;
    if (criterion === 'tagged') return matchesPatterns(argument().split(','), pass.options.word('tag') ?? '');
    this.asksTheSystem ||= criterion === 'exec' || criterion === 'localnetwork';
    if (criterion === 'localnetwork') return isOnNetwork(argument().split(','));
    const endpoint = this.endpoint(pass.alias, pass.options);
    if (criterion === 'exec') {
      const command = this.expand(argument(), endpoint, pass.options);
      return spawnSync('/bin/sh', ['-c', command], { env: this.transport.env, stdio: 'ignore' }).status === 0;
    }
    if (criterion === 'host') return matchesPatterns(argument().toLowerCase().split(','), endpoint.host);
    if (criterion === 'originalhost') return matchesPatterns(argument().split(','), pass.alias);
    if (criterion === 'user') return matchesPatterns(argument().split(','), endpoint.user);
    return criterion === 'localuser' ? matchesPatterns(argument().split(','), this.localUser ?? '') : undefined;
  }
}
