import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { readSync, writeSync } from 'node:fs';
import type { Stream } from 'node:stream';
import type { ChannelListener } from './api.ts';

const nap = new Int32Array(new SharedArrayBuffer(4));

/** Blocks this thread between two looks for an answer, the longer the more of them have been in vain. */
export const pause = (tries: number): void => void Atomics.wait(nap, 0, 0, Math.min(0.05 * (tries + 1), 5));

/** Node has no public name for it. It is undefined once the stream has closed. */
const descriptorOf = (stream: Stream) => (stream as { _handle?: { fd: number } | null })._handle?.fd;

/** The count of bytes, which is 0 at the end. Undefined if the stream is not ready. */
function attempt(stream: Stream, transfer: (descriptor: number) => number): number | undefined {
  const descriptor = descriptorOf(stream);
  try {
    return descriptor === undefined ? 0 : transfer(descriptor);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EAGAIN' ? undefined : 0;
  }
}

const chunk = Buffer.allocUnsafeSlow(65536);
const readFrom = (stream: Stream) => attempt(stream, (descriptor) => readSync(descriptor, chunk));

/** `PythonChannel.sendAndWait` for a child process. */
export function exchangeBlocking(
  child: ChildProcessWithoutNullStreams,
  lines: readonly string[],
  listener: ChannelListener,
  onErrorOutput: (bytes: Buffer) => void,
): void {
  let unsent = Buffer.from(lines.map((line) => `${line}\n`).join(''));
  let received = '';
  for (let tries = 0; unsent.length > 0 || !received.endsWith('\n'); ) {
    const written = unsent.length > 0 ? attempt(child.stdin, (descriptor) => writeSync(descriptor, unsent)) : undefined;
    unsent = unsent.subarray(written ?? 0);
    // A plugin that prints much would wait for ever on a full pipe.
    const printed = readFrom(child.stderr);
    if (printed) onErrorOutput(chunk.subarray(0, printed));
    const count = readFrom(child.stdout);
    if (count === 0) {
      listener.closed('it has exited');
      return;
    }
    received += chunk.toString('latin1', 0, count ?? 0);
    if (written || printed || count) tries = 0;
    else pause(tries++);
  }
  for (const line of received.slice(0, -1).split('\n')) listener.line(line);
}
