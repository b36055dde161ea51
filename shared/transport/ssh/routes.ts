import { createHash } from 'node:crypto';
import { type ConnectionSettings, type TransportOptions, UnreachableError } from '../api.ts';
import { SshConfig } from './config.ts';
import { pathTo } from './destination.ts';
import { type Hop, RoutePlanner } from './route.ts';

/** The same for settings that went through a checkpoint, which may reorder and drop fields. */
export function settingsKey(settings: ConnectionSettings): string {
  const { kind, host, port, user, password, privateKeyFile, privateKey, passphrase, identity } = settings;
  const { sshArguments, leadingArguments, hostKeyChecking, timeoutSeconds, retries, sshProgram, exec, aws } = settings;
  const account = [kind, host, port, user, password, privateKeyFile, privateKey, passphrase, identity];
  const way = [
    sshProgram,
    exec?.prefix,
    exec?.env,
    aws && [aws.usesSession, aws.pushesKey, aws.region, aws.profile, aws.credentials?.accessKeyId],
  ];
  return JSON.stringify([account, way, sshArguments, leadingArguments, hostKeyChecking, timeoutSeconds, retries]);
}

interface KnownRoute {
  readonly hop: Hop;
  readonly reaches: string;
  /** That of the configuration. */
  readonly edition: number;
}

/** Where connection settings lead. Ansible starts `ssh` for each task, so each task looks at ssh_config again. */
export class Routes {
  readonly config: SshConfig;
  readonly transport: TransportOptions;
  private readonly known = new Map<string, KnownRoute>();
  /** Where settings led before the configuration changed. The run has yet to tidy up there. */
  private readonly former = new Map<string, Hop>();
  private occurrence: string | undefined;

  constructor(transport: TransportOptions) {
    const warned = new Set<string>();
    const warn = (message: string) => {
      if (!warned.has(message)) transport.warn(message);
      warned.add(message);
    };
    this.transport = { ...transport, warn };
    this.config = new SshConfig(this.transport);
  }

  /** The settings, with what they reach at this occurrence of a task. */
  locate(settings: ConnectionSettings, occurrence: string): ConnectionSettings {
    if (settings.kind !== 'ssh') return settings;
    if (occurrence !== this.occurrence) this.config.lookAgain();
    this.occurrence = occurrence;
    const key = settingsKey(settings);
    const known = this.known.get(key);
    try {
      const route = known?.edition === this.config.edition ? known : this.findRoute(settings);
      if (known && known.reaches !== route.reaches) this.former.set(known.reaches + key, known.hop);
      this.known.set(key, route);
      return { ...settings, reaches: route.reaches };
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw error;
      // No open connection has this name, so the task logs in and meets the same fault.
      return { ...settings, reaches: 'nothing' };
    }
  }

  /** The way for a new login. */
  hopFor(settings: ConnectionSettings): Hop {
    const key = settingsKey(settings);
    const known = this.known.get(key);
    if (known && known.reaches !== settings.reaches) {
      return this.former.get(settings.reaches + key) ?? this.findRoute(settings).hop;
    }
    return known && !this.config.asksTheSystem ? known.hop : this.findRoute(settings).hop;
  }

  private findRoute(settings: ConnectionSettings): KnownRoute {
    const hop = new RoutePlanner(this.config, this.transport, settings).plan();
    const end = JSON.stringify([hop.user, pathTo(hop)]);
    return {
      hop,
      reaches: createHash('sha256').update(end).digest('base64url').slice(0, 16),
      edition: this.config.edition,
    };
  }
}
