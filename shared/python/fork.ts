import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describeError } from '../utilities/diagnostic.ts';
import { core, PythonHost } from './host.ts';

/** The path of a Unix socket holds about 100 bytes. */
const longestFolder = 70;

async function connectFork(parent: PythonHost) {
  const folder = mkdtempSync(join(Buffer.byteLength(tmpdir()) > longestFolder ? '/tmp' : tmpdir(), 'drover-'));
  const address = join(folder, 'fork');
  const server = createServer().listen(address);
  try {
    await once(server, 'listening');
    const programs = parent.programs();
    const [[socket], pid] = await Promise.all([once(server, 'connection'), parent.call(core, 'fork', [address])]);
    return { socket: socket as Socket, pid, programs };
  } finally {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A copy of an interpreter whose runtime `canFork`, with all that it has imported. It ends with its parent. */
export async function forkOf(parent: PythonHost): Promise<PythonHost> {
  const { socket, pid, programs } = await connectFork(parent);
  return new PythonHost((listener) => {
    let ending: Promise<string> | undefined;
    const end = () => {
      ending ??= parent.call(core, 'end_fork', [pid]).then((code) => `exit code ${code}`, describeError);
      return ending;
    };
    // An error is followed by the close, which reports it.
    createInterface({ input: socket })
      .on('line', listener.line)
      .on('error', () => {});
    socket.on('error', () => {}).on('close', () => void end().then(listener.closed));
    return {
      send: (line) => void socket.write(`${line}\n`),
      hold: (isNeeded) => void (isNeeded ? socket.ref() : socket.unref()),
      stop() {
        socket.destroy();
        void end();
      },
    };
  }, programs);
}
