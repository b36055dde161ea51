import { cached } from '../../utilities/cache.ts';
import { Semaphore } from '../../utilities/concurrency.ts';
import { describeError } from '../../utilities/diagnostic.ts';
import { backoff, bounded, sleep } from '../../utilities/waiting.ts';
import { type ConnectionSettings, type TransportOptions, UnreachableError } from '../api.ts';
import { type Connection, LoginRefusedError, NoAnswerError } from '../connection.ts';
import { ConnectionLost } from '../journal/link.ts';
import { Sessions } from '../ssm/sessions.ts';
import { chooseAlgorithms } from './algorithms.ts';
import { DroppedError, type LoginServices, SshClient } from './client.ts';
import { describeHop, describeRoute, dialByCommand, dialDirectly, noAnswer, type Wire } from './dial.ts';
import { HostKeys, OtherKeyTypeError } from './host-keys.ts';
import { Identities } from './identities.ts';
import { BeyondClientError } from './options.ts';
import { type Hop, hopsOf } from './route.ts';
import type { Routes } from './routes.ts';
import { SystemSsh } from './system-ssh.ts';

/** Longer than the shortest block that sshd's PerSourcePenalties imposes. */
const droppedRetrySeconds = 30;
/** Below the 10 pending logins from which sshd's MaxStartups drops connections. */
const loginsPerServer = 8;
/** Keeps this process, and a bastion, from being so busy that healthy hosts time out. */
const loginsAtOnce = 64;
/** A host that is silent this long no longer counts towards `loginsAtOnce`. */
const slowLoginMilliseconds = 1000;
/** How long a jump host's failure is given to other hosts without asking it again. */
const failureMilliseconds = { noAnswer: 1000, refusal: 60_000 };

const jumpHostLost = ({ host }: Hop) => new DroppedError(`The jump host of ${host} keeps disconnecting.`);

/** A jump host took none of the keys. Waiting for the host behind it does not help. */
class JumpRefusedError extends UnreachableError {}

interface JumpHost {
  readonly login: Promise<SshClient>;
  isStale(): boolean;
}

/** All SSH connections of one executor. Hosts behind the same jump host share the connection to it. */
export class SshNetwork {
  private readonly services: LoginServices;
  private readonly jumpHosts = new Map<string, JumpHost>();
  private readonly lastWorking = new Set<string>();
  /** When a jump host that had worked last stopped answering. */
  private lastOutage = 0;
  private readonly clients = new Set<SshClient>();
  private readonly logins = new Semaphore(loginsAtOnce);
  private readonly loginsByServer = new Map<string, Semaphore>();
  private readonly transport: TransportOptions;
  private readonly system: SystemSsh;
  private readonly sessions: Sessions;
  /** Why our client failed, by hop. Servers count failed logins, so it does not try there again. */
  private readonly beyondClient = new Map<string, string>();

  constructor(
    private readonly routes: Routes,
    private readonly closing: AbortSignal,
  ) {
    const { config, transport } = routes;
    this.transport = transport;
    this.system = new SystemSsh(transport);
    this.sessions = new Sessions(transport.instances, closing);
    this.services = {
      hostKeys: new HostKeys(config, transport),
      identities: new Identities(config, transport, closing),
      trace: transport.trace,
    };
  }

  async connect(settings: ConnectionSettings): Promise<Connection> {
    const hop = this.routes.hopFor(settings);
    await this.services.identities.suppliedKeys();
    // A stack has no ssh program, and that program knows nothing of our sessions and pushed keys.
    if (this.transport.defaults || hop.pushesKeyTo || (hop.session && !hop.proxyCommand)) return this.reach(hop);
    const key = JSON.stringify(hop);
    let reason = this.beyondClient.get(key) ?? (await this.foreseenNeed(settings, hop));
    try {
      if (!reason) return await this.reach(hop);
    } catch (error) {
      if (!(await this.mayDoBetter(error, hop))) throw error;
      reason = describeError(error);
      this.beyondClient.set(key, reason);
    }
    const why = reason;
    this.transport.trace?.(hop.host, `CONNECT to ${describeRoute(hop)}, with the system's ssh: ${why}`);
    // Each of these logs in to the jump host on its own.
    const gate = this.gateOf(hopsOf(hop).at(-1) ?? hop);
    return this.retried(1, () => gate.run(() => this.logins.run(() => this.system.connect(settings, hop, why))));
  }

  private async foreseenNeed({ sshProgram, password, privateKey }: ConnectionSettings, hop: Hop) {
    if (sshProgram) return `ansible_ssh_executable is ${sshProgram}.`;
    const hops = hopsOf(hop);
    const option = hops.find(({ foreignOption }) => foreignOption)?.foreignOption;
    if (option) return `Drover's SSH client lacks the option ${option}.`;
    // Only our client takes these, and they may well be enough.
    if (password !== undefined || privateKey !== undefined) return undefined;
    const file = hops.map((each) => this.services.identities.foreignKeyFile(each)).find(Boolean);
    return file && (await this.system.isInstalled()) ? `Drover's SSH client cannot use ${file}.` : undefined;
  }

  private async mayDoBetter(error: unknown, hop: Hop): Promise<boolean> {
    if (!(error instanceof UnreachableError)) return false;
    if (error instanceof BeyondClientError) return true;
    const isRefused = error instanceof LoginRefusedError || error instanceof JumpRefusedError;
    return isRefused && hop.password === undefined && hop.privateKey === undefined && this.system.hasMoreToOffer(hop);
  }

  get hasSessions(): boolean {
    return this.sessions.hasAny;
  }

  async close(): Promise<void> {
    for (const client of [...this.clients].reverse()) client.close();
    await this.sessions.close();
  }

  private async reach(hop: Hop): Promise<SshClient> {
    const logIn = (knownTypes?: readonly string[]) =>
      this.retried(hop.attempts, () => this.logIn(hop, knownTypes ?? this.services.hostKeys.likelyTypes(hop)));
    return logIn().catch((error: unknown) => {
      if (error instanceof OtherKeyTypeError) return logIn(error.knownTypes);
      throw error;
    });
  }

  private async retried<T>(attempts: number, logIn: () => Promise<T>): Promise<T> {
    const giveUp = Date.now() + droppedRetrySeconds * 1000;
    for (let tries = 1; ; tries += 1) {
      try {
        return await logIn();
      } catch (error) {
        if (error instanceof DroppedError && Date.now() < giveUp) await sleep(backoff(tries), this.closing);
        else if (error instanceof NoAnswerError && tries < attempts) await sleep(1000, this.closing);
        else throw error;
      }
    }
  }

  private gateOf(server: Hop): Semaphore {
    return cached(this.loginsByServer, describeHop(server), () => new Semaphore(loginsPerServer));
  }

  private async logIn(hop: Hop, knownTypes: readonly string[]): Promise<SshClient> {
    const algorithms = chooseAlgorithms(hop, knownTypes);
    const jump = await this.firstJumpHost(hop.via);
    return this.gateOf(hop).run(async () => {
      const leave = await this.logins.enter();
      const slow = setTimeout(leave, slowLoginMilliseconds);
      try {
        this.transport.trace?.(hop.host, `CONNECT to ${describeRoute(hop)}`);
        const client = new SshClient(hop, await this.dial(hop, jump));
        this.clients.add(client);
        await client.logIn(algorithms, this.services).catch((error: unknown) => {
          this.clients.delete(client);
          throw error instanceof NoAnswerError && jump?.isOpen === false ? jumpHostLost(hop) : error;
        });
        return client;
      } catch (error) {
        this.transport.trace?.(hop.host, `FAILED ${describeError(error)}`);
        throw error;
      } finally {
        clearTimeout(slow);
        leave();
      }
    });
  }

  private async dial(hop: Hop, jump: SshClient | undefined): Promise<Wire> {
    this.closing.throwIfAborted();
    if (hop.session) return this.sessions.dial(hop.session.instance, hop.session.port, hop.timeoutSeconds);
    if (!jump) return hop.proxyCommand ? dialByCommand(hop.proxyCommand, this.transport) : dialDirectly(hop);
    const limit = { milliseconds: hop.timeoutSeconds * 1000, error: () => noAnswer(hop, 'Connection timed out') };
    const opening = jump.tunnel(hop);
    const wire = await bounded(opening, { limit }).catch((error: unknown) => {
      opening.then((late) => late instanceof Error || late.cut()).catch(() => {});
      throw error instanceof ConnectionLost ? jumpHostLost(hop) : error;
    });
    if (!(wire instanceof Error)) return wire;
    const reason = wire.message.replace(/^\(SSH\) Channel open failure: /, '');
    if ('reason' in wire && wire.reason === 1) {
      throw new UnreachableError(`The jump host may not open a tunnel to ${describeHop(hop)}.`, {
        remedy: 'Check AllowTcpForwarding and PermitOpen in its sshd_config.',
      });
    }
    throw noAnswer(hop, `${reason}, says the jump host`);
  }

  /** Stays with the jump host that worked last, so that one that is down costs its timeout once. */
  private async firstJumpHost(hops: readonly Hop[]): Promise<SshClient | undefined> {
    const candidates = hops.map((hop) => ({ hop, key: JSON.stringify(hop) }));
    candidates.sort((a, b) => Number(this.lastWorking.has(b.key)) - Number(this.lastWorking.has(a.key)));
    const failures: UnreachableError[] = [];
    for (const { hop, key } of candidates) {
      try {
        const client = await this.jumpHost(hop, key);
        this.lastWorking.add(key);
        return client;
      } catch (error) {
        if (!(error instanceof UnreachableError) || error instanceof BeyondClientError) throw error;
        if (this.lastWorking.delete(key)) this.lastOutage = Date.now();
        failures.push(error);
      }
    }
    if (failures.length === 0) return undefined;
    const Silence = Date.now() - this.lastOutage < droppedRetrySeconds * 1000 ? DroppedError : NoAnswerError;
    const isRefused = failures.some((error) => error instanceof LoginRefusedError || error instanceof JumpRefusedError);
    const Refusal = isRefused ? JumpRefusedError : UnreachableError;
    const Failure = failures.some((error) => error instanceof NoAnswerError) ? Silence : Refusal;
    const message = failures.map((error) => `Jump host: ${error.message}`).join(' ');
    throw new Failure(message, { remedy: failures[0]?.remedy });
  }

  private jumpHost(hop: Hop, key: string): Promise<SshClient> {
    const known = this.jumpHosts.get(key);
    if (known && !known.isStale()) return known.login;
    let isStale = () => false;
    const login = this.reach(hop);
    login.then(
      (client) => {
        isStale = () => !client.isOpen;
        client.turnOffNagle();
      },
      (error: unknown) => {
        const until = Date.now() + failureMilliseconds[error instanceof NoAnswerError ? 'noAnswer' : 'refusal'];
        const { config } = this.routes;
        const { looks } = config;
        // A later task may have made the key known. A refused login is not repeated so soon: sshd counts those.
        const mayBeMended = !(error instanceof LoginRefusedError || error instanceof NoAnswerError);
        isStale = () => Date.now() > until || (mayBeMended && config.looks !== looks);
      },
    );
    this.jumpHosts.set(key, { login, isStale: () => isStale() });
    return login;
  }
}
