import { cached } from '../utilities/cache.ts';
import { Interruption } from '../utilities/diagnostic.ts';
import { sleep } from '../utilities/waiting.ts';
import type { BecomeSettings, ConnectionSettings, Transport, TransportOptions } from './api.ts';
import type { Connection } from './connection.ts';
import { hostsOver } from './journal/hosts.ts';
import type { HostLink, LinkClock } from './journal/link.ts';
import { execOnStack } from './kinds.ts';
import { localConnection, localUser } from './local.ts';
import { Login } from './shell/login.ts';
import { Machine } from './shell/machine.ts';
import { ShellLink } from './shell/shell-link.ts';
import type { SshNetwork } from './ssh/network.ts';
import { Routes, settingsKey } from './ssh/routes.ts';

const clock: LinkClock = { now: Date.now, sleep };

/** As in Ansible, becoming the account that logged in runs neither sudo nor su. */
function isLoginAccount({ kind, user }: ConnectionSettings, become: BecomeSettings): boolean {
  return become.user === (kind === 'local' ? localUser() : user);
}

export function createTransport(options: TransportOptions): Transport {
  const logins = new Map<string, Login>();
  const machines = new Map<string, Machine>();
  const closing = new AbortController();
  const routes = new Routes(options);
  let network: SshNetwork | undefined;

  async function connect(settings: ConnectionSettings): Promise<Connection> {
    if (settings.kind === 'local') return localConnection(options);
    if (settings.exec && options.defaults) throw execOnStack(settings.exec.plugin);
    if (settings.exec)
      options.trace?.(settings.exec.name, `CONNECT by ${settings.exec.plugin}, with ${settings.exec.prefix[0]}`);
    if (settings.exec)
      return (await import('./exec/connection.ts')).execConnection(settings.exec, settings.timeoutSeconds, options);
    const { SshNetwork } = await import('./ssh/network.ts');
    network ??= new SshNetwork(routes, closing.signal);
    return network.connect(settings);
  }

  function linkTo(settings: ConnectionSettings, become: BecomeSettings | undefined): HostLink {
    const key = `${settings.reaches}${settingsKey(settings)}`;
    const login = cached(
      logins,
      key,
      () => new Login(() => connect(settings), settings.timeoutSeconds, closing.signal, options.waitUntil),
    );
    const machine = cached(machines, JSON.stringify([settings.kind, settings.host]), () => new Machine());
    machine.logins.add(login);
    return new ShellLink(
      login,
      machine,
      become && !isLoginAccount(settings, become) ? become : undefined,
      settings.remoteTmp,
    );
  }

  const hosts = hostsOver(linkTo, clock, closing.signal);
  return {
    ...hosts,
    session(access) {
      const { target, end } = hosts.session(access);
      return {
        target: (given) => target({ ...given, connection: routes.locate(given.connection, access.occurrence) }),
        end,
      };
    },
    hasCostlyLogins: () => network?.hasSessions ?? false,
    async close() {
      closing.abort(new Interruption('The transport is closed.'));
      for (const login of logins.values()) login.close();
      await network?.close();
    },
  };
}
