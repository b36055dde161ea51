import type { ConnectionSettings, TransportOptions } from '../api.ts';
import { SshConfig } from './config.ts';
import { type Hop, RoutePlanner } from './route.ts';

export const pathTo = ({ host, port, proxyCommand, identity, via }: Hop): unknown[] => [
  host,
  port,
  proxyCommand,
  identity,
  via.map(pathTo),
];

/** Gives a text that says where a connection ends and by which way, with ssh_config applied. It connects to nothing. */
export function destinations(options: TransportOptions): (settings: ConnectionSettings) => string {
  // A stack's own bastions are the same for all its runs, and only its executors know them.
  const transport = { ...options, defaults: undefined };
  const config = new SshConfig(transport);
  return (settings) => {
    config.lookAgain();
    return JSON.stringify(pathTo(new RoutePlanner(config, transport, settings).plan()));
  };
}
