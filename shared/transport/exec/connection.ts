import { descriptorShare } from '../../utilities/descriptors.ts';
import type { ExecSettings, TransportOptions } from '../api.ts';
import { type Channel, type Connection, NoAnswerError } from '../connection.ts';
import { complaintOf, openProcess, readyCommand } from '../process.ts';

/** A container's program talks to a daemon or a cluster first, which is slower than a TCP connection. */
const graceSeconds = 20;

/** A host that a program of the controller starts commands in, such as `docker exec` or `chroot`. */
export async function execConnection(
  { plugin, name, prefix, env }: ExecSettings,
  timeoutSeconds: number,
  transport: TransportOptions,
): Promise<Connection> {
  const start = (command: string) =>
    openProcess([...prefix, command], { env: { ...transport.env, ...Object.fromEntries(env) } });
  // Without this trial, a container that is not there would pass for a fault of sudo.
  const complaint = await complaintOf(await start(readyCommand), timeoutSeconds + graceSeconds);
  if (complaint) throw new NoAnswerError(`Failed to connect to ${name} via ${plugin}: ${complaint}`);

  const connection = {
    maxChannels: descriptorShare(64, 8),
    isOpen: true,
    readsAccounts: true,
    async open(command: string): Promise<Channel> {
      const channel = await start(`exec ${command}`);
      let isWanted = true;
      channel.ended.then(() => {
        // The program does not say whether its command ended or the container did, so the next request tries anew.
        if (isWanted && !channel.stdin.writableEnded) connection.isOpen = false;
      });
      function abandon(): void {
        isWanted = false;
        channel.abandon();
      }
      return { ...channel, abandon };
    },
    close() {},
  };
  return connection;
}
