import { isAbsolute } from 'node:path';
import ssh2, { type AnyAuthMethod, type BaseAgent, type ParsedKey } from 'ssh2';
import { once } from '../../utilities/cache.ts';
import { Semaphore } from '../../utilities/concurrency.ts';
import { describeError } from '../../utilities/diagnostic.ts';
import type { TransportOptions } from '../api.ts';
import type { Instance } from '../ssm/api.ts';
import { whyNotOffered } from './algorithms.ts';
import type { SshConfig } from './config.ts';
import { type KeyProblem, newKey, parseKey } from './private-key.ts';
import type { Hop } from './route.ts';

const defaultKeyFiles = ['id_ed25519', 'id_ecdsa', 'id_rsa'];
const defaultSecurityKeyFiles = ['id_ed25519_sk', 'id_ecdsa_sk'];

/** Keys that ssh2 cannot use: certificates, and those on a security key. */
export const foreignKeyType = /-cert-v01@openssh\.com|sk-[\w-]+@openssh\.com/;

const bodyOf = (pem: string): Buffer => Buffer.from(pem.replace(/-----.*-----/g, ''), 'base64');

const problems: Readonly<Record<KeyProblem, string>> = {
  locked: 'needs its passphrase (add it to an SSH agent)',
  unreadable: 'is not an RSA, ECDSA or Ed25519 private key',
};

/** An agent that offers only the keys that `choose` picks. */
function agentWith(socket: string, choose: (key: ParsedKey) => boolean): BaseAgent {
  const agent = new ssh2.OpenSSHAgent(socket);
  const listAll = agent.getIdentities.bind(agent);
  agent.getIdentities = (answer) =>
    listAll((error, keys) =>
      answer(
        error,
        keys?.filter((key) => typeof key === 'object' && 'type' in key && choose(key)),
      ),
    );
  return agent;
}

/** The ways to log in, as few as may work: servers count each failed one. */
export class Identities {
  private readonly parsed = new Map<string, ParsedKey | KeyProblem>();
  private readonly passphrases = new Map<string, Promise<string>>();
  private readonly terminal = new Semaphore(1);
  /** It is never stored. */
  private readonly passingKey = once(newKey);
  private supplied: Promise<readonly string[]> | undefined;

  constructor(
    private readonly config: SshConfig,
    private readonly transport: TransportOptions,
    private readonly closing: AbortSignal,
  ) {}

  /** Fetched before connecting, so that the server's clock for the login is not running. */
  suppliedKeys(): Promise<readonly string[]> {
    this.supplied ??= (this.transport.defaults?.privateKeys() ?? Promise.resolve([])).catch((error: unknown) => {
      this.supplied = undefined;
      throw error;
    });
    return this.supplied;
  }

  /** `notes` receives what was tried and what could not be, for the message if all fail. */
  async *attempts(hop: Hop, maySendPassword: () => boolean, notes: string[]): AsyncGenerator<AnyAuthMethod, void> {
    const { user: username, password } = hop;
    for (const method of hop.methods) {
      if (method === 'publickey') yield* this.keyAttempts(hop, notes);
      else if (password === undefined || !maySendPassword()) continue;
      else if (method === 'password') {
        notes.push('tried the password');
        yield { type: 'password', username, password };
      } else {
        yield {
          type: 'keyboard-interactive',
          username,
          prompt: (_name, _instructions, _language, prompts, finish) => finish(prompts.map(() => password)),
        };
      }
    }
    // Some servers, such as Tailscale's, know the user already.
    yield { type: 'none', username };
  }

  private async *keyAttempts(hop: Hop, notes: string[]): AsyncGenerator<AnyAuthMethod, void> {
    const { user: username, agent, identitiesOnly } = hop;
    const isNamed = hop.identityFiles.length > 0;
    const { pushesKeyTo, pushesKeyLate } = hop;
    if (pushesKeyTo && !pushesKeyLate) yield* this.pushedKeyAttempt(pushesKeyTo, username, notes);
    const keys = await this.keyTexts(hop, notes);
    const offer = function* (name: string, key: ParsedKey | KeyProblem): Generator<AnyAuthMethod> {
      if (typeof key === 'string') notes.push(`${name} ${problems[key]}`);
      else if (key.isPrivateKey()) {
        const objection = whyNotOffered(hop, key.getPublicSSH());
        notes.push(objection ? `${name} ${objection}` : `tried ${name}`);
        if (!objection) yield { type: 'publickey', username, key };
      }
    };
    const locked = [...keys].filter(([, text]) => this.parse(text, hop.passphrase) === 'locked');
    const open = [...keys].filter(([, text]) => this.parse(text, hop.passphrase) !== 'locked');
    const offerOpen = () => open.flatMap(([name, text]) => [...offer(name, this.parse(text, hop.passphrase))]);

    const agentFirst = !isNamed && !identitiesOnly && hop.privateKey === undefined;
    if (!agentFirst) yield* offerOpen();
    if (pushesKeyTo && pushesKeyLate) yield* this.pushedKeyAttempt(pushesKeyTo, username, notes);
    if (agent) {
      const named = [...keys].flatMap(([name, text]) => this.publicHalves(name, text));
      const isWanted = (key: ParsedKey) => named.some((half) => half.includes(key.getPublicSSH()));
      notes.push('tried the SSH agent');
      for (const wanted of identitiesOnly ? [true] : [true, false]) {
        const choose = (key: ParsedKey) => isWanted(key) === wanted && !whyNotOffered(hop, key.getPublicSSH());
        yield { type: 'agent', username, agent: agentWith(agent, choose) };
      }
    }
    if (agentFirst) yield* offerOpen();
    for (const [name, text] of locked) yield* offer(name, this.parse(text, await this.askPassphrase(name)));
  }

  /** The instance keeps the key for a minute, so it is pushed for each login. */
  private async *pushedKeyAttempt(
    instance: Instance,
    username: string,
    notes: string[],
  ): AsyncGenerator<AnyAuthMethod> {
    const key = this.passingKey();
    try {
      if (!this.transport.instances) throw new Error('EC2 Instance Connect cannot be used here');
      await this.transport.instances.pushKey(
        instance,
        username,
        `${key.type} ${key.getPublicSSH().toString('base64')}`,
        this.closing,
      );
    } catch (error) {
      notes.push(describeError(error));
      return;
    }
    notes.push('tried a key from EC2 Instance Connect');
    yield { type: 'publickey', username, key };
  }

  /** By name. Files are read for each login, as an earlier task may have made them. */
  private async keyTexts(hop: Hop, notes: string[]): Promise<Map<string, string>> {
    const keys = new Map<string, string>();
    if (hop.privateKey !== undefined) keys.set('the key in ansible_private_key', hop.privateKey);
    const isNamed = hop.identityFiles.length > 0;
    for (const file of this.keyFiles(hop, defaultKeyFiles)) {
      const content = this.config.read(file) ?? this.config.read(`${file}.pub`);
      if (content) keys.set(file, content.toString());
      else if (isNamed) notes.push(`${file} does not exist`);
      if (content && this.config.read(`${file}-cert.pub`)) notes.push("a certificate needs the system's ssh");
    }
    // A public half only picks a key of the agent, and a project may hold one for its tasks.
    if ([...keys.values()].some((text) => text.includes('PRIVATE KEY'))) return keys;
    for (const [index, text] of (await this.suppliedKeys()).entries()) keys.set(`the stack's key ${index + 1}`, text);
    return keys;
  }

  private keyFiles({ identityFiles }: Hop, usualNames: readonly string[]): readonly string[] {
    return identityFiles.length > 0 ? identityFiles : usualNames.map((name) => this.config.path(`~/.ssh/${name}`));
  }

  /** A certificate or security key that `ssh` would offer. */
  foreignKeyFile(hop: Hop): string | undefined {
    const typeIn = (file: string) => {
      const text = this.config.read(file)?.toString() ?? '';
      return text.includes('PRIVATE KEY') ? bodyOf(text).toString('latin1') : text;
    };
    return this.keyFiles(hop, [...defaultKeyFiles, ...defaultSecurityKeyFiles])
      .flatMap((file) => [file, `${file}-cert.pub`])
      .find((file) => foreignKeyType.test(typeIn(file)));
  }

  /** Bytes that hold the key's public half. OpenSSH's format keeps it readable in a locked key. */
  private publicHalves(name: string, text: string): Buffer[] {
    const companion = isAbsolute(name) ? this.config.read(`${name}.pub`)?.toString() : undefined;
    const parsed = [text, companion ?? ''].map((written) => this.parse(written, undefined));
    return [bodyOf(text), ...parsed.flatMap((key) => (typeof key === 'string' ? [] : [key.getPublicSSH()]))];
  }

  /** Cached, as unlocking a key is slow by design. */
  private parse(text: string, passphrase: string | undefined): ParsedKey | KeyProblem {
    const id = `${text}\0${passphrase ?? ''}`;
    const key = this.parsed.get(id) ?? parseKey(text, passphrase);
    this.parsed.set(id, key);
    return key;
  }

  private askPassphrase(name: string): Promise<string | undefined> {
    const ask = this.transport.askPassphrase;
    if (!ask) return Promise.resolve(undefined);
    const answer = this.passphrases.get(name) ?? this.terminal.run(() => ask(name));
    this.passphrases.set(name, answer);
    return answer;
  }
}
