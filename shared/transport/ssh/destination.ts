import type { ConnectionSettings, TransportOptions } from '../api.ts';
import { SshConfig } from './config.ts';
import { type Hop, RoutePlanner } from './route.ts';

export const pathTo = ({ host, port, proxyCommand, identity, via, session }: Hop): unknown[] => [
  host,
  port,
  proxyCommand,
  identity,
  via.map(pathTo),
  ...(session ? [session.instance.id] : []),
];

/** They choose the machine or cluster that a container's program talks to. */
const daemonVariables = ['DOCKER_HOST', 'DOCKER_CONTEXT', 'CONTAINER_HOST', 'CONTAINER_CONNECTION', 'KUBECONFIG'];

/** Gives a text that says where a connection ends and by which way, with ssh_config applied. It connects to nothing. */
export function destinations(options: TransportOptions): (settings: ConnectionSettings) => string {
  // A stack's own bastions are the same for all its runs, and only its executors know them.
  const transport = { ...options, defaults: undefined };
  const config = new SshConfig(transport);
  return (settings) => {
    if (settings.kind === 'exec')
      return JSON.stringify([settings.host, daemonVariables.map((name) => options.env[name])]);
    config.lookAgain();
    return JSON.stringify(pathTo(new RoutePlanner(config, transport, settings).plan()));
  };
}
