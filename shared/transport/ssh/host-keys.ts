import { createHash } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { describeError } from '../../utilities/diagnostic.ts';
import { type TransportOptions, UnreachableError } from '../api.ts';
import { whyTooShort } from './algorithms.ts';
import type { SshConfig } from './config.ts';
import { KnownHosts, type KnownKey, knownHostsLine } from './known-hosts.ts';
import { BeyondClientError } from './options.ts';
import type { Hop } from './route.ts';

/** The host is known by keys of other types than the one it showed. It may have one of those too. */
export class OtherKeyTypeError extends UnreachableError {
  constructor(
    error: UnreachableError,
    readonly knownTypes: readonly string[],
  ) {
    super(error.message, { remedy: error.remedy });
  }
}

const nameWithPort = ({ host, port }: Hop): string => (port === 22 ? host : `[${host}]:${port}`);
const knownName = (hop: Hop): string => hop.hostKeyAlias ?? nameWithPort(hop);
const typesOf = (keys: readonly KnownKey[]): string[] => keys.filter((key) => !key.marker).map((key) => key.type);

export function describeKey(blob: Buffer): { type: string; key: string; shown: string } {
  const type = blob.toString('latin1', 4, 4 + blob.readUInt32BE(0));
  const fingerprint = createHash('sha256').update(blob).digest('base64').replace(/=+$/, '');
  return { type, key: blob.toString('base64'), shown: `${type} SHA256:${fingerprint}` };
}

const changedKey = (name: string, shown: string, place: string, remedy: string) =>
  new UnreachableError(`Host key verification failed: ${name} shows ${shown}, which is not the key in ${place}.`, {
    remedy: `Someone may be intercepting the connection. If the host was rebuilt, ${remedy}.`,
  });

interface KnownHostsFile {
  readonly content: Buffer | undefined;
  /** With the keys that were accepted since. */
  readonly known: KnownHosts;
  /** See `SshConfig.looks`. */
  readonly looks: number;
}

/** Decides whether a host's key is trusted. */
export class HostKeys {
  private readonly files = new Map<string, KnownHostsFile>();
  private readonly supplied: KnownHosts;

  constructor(
    private readonly config: SshConfig,
    private readonly transport: TransportOptions,
  ) {
    this.supplied = new KnownHosts(transport.defaults?.knownHosts ?? '', "the stack's known hosts");
  }

  /** The key types to ask the host for first. */
  likelyTypes(hop: Hop): string[] {
    return typesOf(this.sources(hop).flatMap((source) => source.keysOf(knownName(hop), false)));
  }

  /** Throws unless the login may go on. It is `suspect` if the key has changed and checking is off. */
  async verify(hop: Hop, blob: Buffer): Promise<'trusted' | 'suspect'> {
    const { type, key, shown } = describeKey(blob);
    const name = knownName(hop);
    const tooShort = whyTooShort(hop, blob);
    if (tooShort) throw new UnreachableError(`Host key verification failed: the key of ${name} ${tooShort}.`);
    if (this.isVouchedFor(hop, name, key, shown)) return 'trusted';
    // The host may have been added while this task waited for it.
    for (const file of hop.userKnownHosts) this.reload(file);
    if (this.isVouchedFor(hop, name, key, shown)) return 'trusted';

    const known = this.sources(hop).flatMap((source) => source.keysOf(name, true));
    const knownTypes = typesOf(known);
    const conflict =
      known.find((entry) => !entry.marker && entry.type === type) ?? known.find((entry) => !entry.marker);
    const authority = known.find((entry) => entry.marker === '@cert-authority');
    if (authority && hop.checking !== 'no') {
      throw new BeyondClientError(
        `Host key verification failed: ${name} needs a host certificate (${authority.place}).`,
        {
          remedy: `Add the key of ${name} itself to known_hosts.`,
        },
      );
    }
    if (conflict && hop.checking === 'no') {
      if (conflict.type !== type) return 'trusted';
      this.transport.warn(`The host key of ${name} has changed, so no password is sent and no agent is forwarded.`);
      return 'suspect';
    }
    if (conflict) {
      const error = changedKey(name, shown, conflict.place, `remove its old key: ssh-keygen -R '${name}'`);
      throw knownTypes.includes(type) ? error : new OtherKeyTypeError(error, knownTypes);
    }
    if (hop.checking === 'no') return 'trusted';
    if (!hop.hostKeyAlias && hop.port !== 22 && this.isVouchedFor(hop, hop.host, key, shown)) return 'trusted';
    await this.trustOnFirstUse(hop, type, key, shown);
    return 'trusted';
  }

  private isVouchedFor(hop: Hop, name: string, key: string, shown: string): boolean {
    const sources = this.sources(hop);
    const revoked = sources.map((source) => source.revocation(key)).find(Boolean);
    if (revoked) {
      throw new UnreachableError(`Host key verification failed: ${name} shows ${shown}, revoked in ${revoked.place}.`);
    }
    return sources.some((source) => source.vouchesFor(name, key));
  }

  private async trustOnFirstUse(hop: Hop, type: string, key: string, shown: string): Promise<void> {
    const name = knownName(hop);
    const { defaults } = this.transport;
    const pin = hop.session ? defaults?.pinInstanceKey : defaults?.pinHostKey;
    if (pin && hop.checking !== 'yes') {
      const identity = hop.identity ?? name;
      if ((await pin(identity, `${type} ${key}`)) === `${type} ${key}`) return;
      throw changedKey(
        name,
        shown,
        `the stack's pin for ${identity}`,
        'add its new key to knownHosts, or change its drover_host_identity',
      );
    }
    if (hop.checking !== 'accept-new') {
      throw new UnreachableError(`Host key verification failed: ${name} is not a known host. It shows ${shown}.`, {
        remedy: 'Check that fingerprint and add the key to known_hosts, or use -o StrictHostKeyChecking=accept-new.',
      });
    }
    const [file] = hop.userKnownHosts;
    if (file === undefined || file === '/dev/null') return;
    this.load(file).known.add(`${name} ${type} ${key}`, file);
    if (!defaults) this.record(file, knownHostsLine(name, type, key, hop.hashKnownHosts));
  }

  private record(file: string, line: string): void {
    const loaded = this.load(file);
    const { content } = loaded;
    const addition = `${content?.length && content.at(-1) !== 0x0a ? '\n' : ''}${line}\n`;
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      appendFileSync(file, addition);
      // Spares parsing the file again for each new host.
      this.files.set(file, { ...loaded, content: Buffer.concat([content ?? Buffer.alloc(0), Buffer.from(addition)]) });
    } catch (error) {
      this.transport.warn(`Cannot add a host key to ${file}: ${describeError(error)}`);
    }
  }

  private sources(hop: Hop): KnownHosts[] {
    const files = [...hop.userKnownHosts, ...hop.globalKnownHosts];
    return [...files.map((file) => this.load(file).known), this.supplied];
  }

  /** An earlier task may have added, removed or revoked a key. */
  private load(file: string): KnownHostsFile {
    const before = this.files.get(file);
    return before?.looks === this.config.looks ? before : this.reload(file);
  }

  private reload(file: string): KnownHostsFile {
    const [before, content] = [this.files.get(file), this.config.read(file)];
    const isSame = before !== undefined && isDeepStrictEqual(before.content, content);
    const known = isSame ? before.known : new KnownHosts(content?.toString() ?? '', file);
    const loaded = { content, known, looks: this.config.looks };
    this.files.set(file, loaded);
    return loaded;
  }
}
