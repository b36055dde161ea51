import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cached } from '../../utilities/cache.ts';
import { type ConnectionSettings, type TransportOptions, UnreachableError } from '../api.ts';
import { type Connection, LoginRefusedError, NoAnswerError } from '../connection.ts';
import { complaintOf, openProcess, readyCommand } from '../process.ts';
import { DroppedError, loginSeconds, maxSessions } from './client.ts';
import { foreignKeyType } from './identities.ts';
import { type Hop, hopsOf, inventoryOptions } from './route.ts';

const lostStatus = 255;
const asFlags = (options: Readonly<Record<string, string | number | undefined>>): string[] =>
  Object.entries(options).flatMap(([name, value]) => (value ? ['-o', `${name}=${JSON.stringify(value)}`] : []));

/** The first value of an option counts, so ours that must hold come before the user's, and our defaults after. */
export function systemSshWords(settings: ConnectionSettings, first: Parameters<typeof asFlags>[0] = {}): string[] {
  const { sshProgram = 'ssh', sshArguments, leadingArguments = 0 } = settings;
  return [
    sshProgram,
    ...asFlags({ ...first, BatchMode: 'yes', ControlPersist: 'no' }),
    ...sshArguments.slice(0, leadingArguments),
    ...asFlags(inventoryOptions(settings)),
    ...sshArguments.slice(leadingArguments),
  ];
}

function commandLine(settings: ConnectionSettings, hop: Hop, first: Record<string, string>, socket: string): string[] {
  const { timeoutSeconds, attempts, keepaliveSeconds } = hop;
  return [
    ...systemSshWords(settings, { ...first, ConnectionAttempts: attempts }),
    ...asFlags({ ConnectTimeout: timeoutSeconds, ServerAliveInterval: keepaliveSeconds }),
    ...['-S', socket, '-T', '--', settings.host.replace(/^\[(.*)\]$/, '$1')],
  ];
}

function loginFailure(host: string, complaint: string): UnreachableError {
  const message = `Failed to connect to ${host} via the system's ssh: ${complaint}`;
  if (/Permission denied|authentication failures/.test(complaint)) {
    const remedy = 'Check the user and the key. A key that needs a passphrase or PIN must be in an SSH agent.';
    return new LoginRefusedError(message, { remedy });
  }
  if (/timed out|Connection refused|resolve hostname|No route|unreachable|open failed/.test(complaint)) {
    return new NoAnswerError(message);
  }
  const isDropped = /kex_exchange_identification/.test(complaint) && !/verification failed/.test(complaint);
  return isDropped ? new DroppedError(message) : new UnreachableError(message);
}

/** OpenSSH's own client, for hosts that need what ours lacks. One process logs in, and one more carries each shell. */
export class SystemSsh {
  private readonly answers = new Map<string, Promise<string | undefined>>();

  constructor(private readonly transport: TransportOptions) {}

  async isInstalled(): Promise<boolean> {
    return (await this.ask('ssh', '-V')) !== undefined;
  }

  /** Whether it has something to offer that our client did not: other keys of the agent, or a Kerberos ticket. */
  async hasMoreToOffer(hop: Hop): Promise<boolean> {
    for (const { agent, allowsKerberos } of hopsOf(hop)) {
      if (agent && foreignKeyType.test((await this.ask('ssh-add', '-L', agent)) ?? '')) return true;
      if (allowsKerberos && (await this.ask('klist', '-s')) !== undefined) return true;
    }
    return false;
  }

  async connect(settings: ConnectionSettings, hop: Hop, reason: string): Promise<Connection> {
    if (settings.privateKey !== undefined || settings.password !== undefined) {
      throw new UnreachableError(
        `${reason} The system's ssh could go on, but takes no password or key from a variable.`,
        {
          remedy: 'Remove ansible_password and ansible_private_key for this host. Use a key file or an SSH agent.',
        },
      );
    }
    const folder = mkdtempSync(join(tmpdir(), 'drover-ssh-'));
    const start = (first: Record<string, string>, command: string) =>
      openProcess([...commandLine(settings, hop, first, join(folder, 's')), command], {
        ...this.transport,
        lostStatus,
      });
    const remove = () => rmSync(folder, { recursive: true, force: true });
    // It ends with its standard input, and so with this process.
    const master = await start({ ControlMaster: 'yes' }, `${readyCommand}; exec cat`).catch((error: Error) => {
      remove();
      throw new UnreachableError(`${reason} ${error.message}`, { remedy: "Install OpenSSH's client." });
    });
    const connection = {
      maxChannels: maxSessions - 1,
      isOpen: true,
      open: (command: string) =>
        start({ ControlMaster: 'no', ClearAllForwardings: 'yes', PermitLocalCommand: 'no' }, command),
      close() {
        connection.isOpen = false;
        master.kill();
        master.abandon();
        remove();
      },
    };
    master.ended.then(connection.close);
    const complaint = await complaintOf(master, loginSeconds);
    if (complaint === undefined) return connection;
    connection.close();
    throw loginFailure(settings.host, complaint);
  }

  /** Undefined if the program is missing or fails. */
  private ask(program: string, flag: string, agent?: string): Promise<string | undefined> {
    const env = { ...this.transport.env, SSH_AUTH_SOCK: agent };
    return cached(this.answers, `${program} ${agent}`, () =>
      promisify(execFile)(program, [flag], { env, timeout: 10_000 }).then(
        ({ stdout }) => stdout,
        () => undefined,
      ),
    );
  }
}
