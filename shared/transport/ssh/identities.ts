import { isAbsolute } from 'node:path';
import ssh2, { type AnyAuthMethod, type BaseAgent, type ParsedKey } from 'ssh2';
import { Semaphore } from '../../utilities/concurrency.ts';
import type { TransportOptions } from '../api.ts';
import { whyNotOffered } from './algorithms.ts';
import type { SshConfig } from './config.ts';
import { type KeyProblem, parseKey } from './private-key.ts';
import type { Hop } from './route.ts';

const defaultKeyFiles = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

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
  private supplied: Promise<readonly string[]> | undefined;

  constructor(
    private readonly config: SshConfig,
    private readonly transport: TransportOptions,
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

  /** By name. Files are read for each login, as an earlier task may have made them. */
  private async keyTexts(hop: Hop, notes: string[]): Promise<Map<string, string>> {
    const keys = new Map<string, string>();
    if (hop.privateKey !== undefined) keys.set('the key in ansible_private_key', hop.privateKey);
    const isNamed = hop.identityFiles.length > 0;
    for (const file of isNamed
      ? hop.identityFiles
      : defaultKeyFiles.map((name) => this.config.path(`~/.ssh/${name}`))) {
      const content = this.config.read(file) ?? this.config.read(`${file}.pub`);
      if (content) keys.set(file, content.toString());
      else if (isNamed) notes.push(`${file} does not exist`);
      if (content && this.config.read(`${file}-cert.pub`)) notes.push('SSH certificates are not supported');
    }
    if (keys.size > 0) return keys;
    return new Map((await this.suppliedKeys()).map((text, index) => [`the stack's key ${index + 1}`, text]));
  }

  /** Bytes that hold the key's public half. OpenSSH's format keeps it readable in a locked key. */
  private publicHalves(name: string, text: string): Buffer[] {
    const companion = isAbsolute(name) ? this.config.read(`${name}.pub`)?.toString() : undefined;
    const parsed = [text, companion ?? ''].map((written) => this.parse(written, undefined));
    const body = Buffer.from(text.replace(/-----.*-----/g, ''), 'base64');
    return [body, ...parsed.flatMap((key) => (typeof key === 'string' ? [] : [key.getPublicSSH()]))];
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
