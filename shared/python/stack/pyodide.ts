// Python in WebAssembly, each interpreter in a worker thread. Starting Python and importing Ansible takes seconds, so
// the first interpreter leaves a snapshot of its memory, from which further ones start.
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import type { Environment } from '../../config/option.ts';
import { describeError } from '../../utilities/diagnostic.ts';
import type { ChannelListener, PythonChannel } from '../api.ts';
import { hostSource } from '../host-source.ts';
import { onStackSource, pyodideSource, startSource, workerSource } from './source.ts';

export interface PyodideSetup {
  /** The files of the npm package. */
  readonly folder: string;
  /** It names the libraries in `PYTHONPATH`, and the current folder in `PWD`. */
  readonly env: Environment;
  /** The modules to import before the snapshot. */
  readonly preload: readonly string[];
  /** Whatever else those read as they are imported, such as the text of `ansible.cfg`. */
  readonly configuration: string;
}

type WorkerMessage = string | { readonly snapshot: Uint8Array } | { readonly cause: string };

const [toWorker, fromWorker] = [0, 1];

const sources = [
  ['drover_host', hostSource],
  ['drover_on_stack', onStackSource],
  ['drover_pyodide', pyodideSource],
];

/** Only the latest is kept. It is taken before any plugin is loaded, so it holds nothing of a run but its setup. */
let warmed: { readonly setup: string; readonly snapshot: Promise<Uint8Array | undefined> } | undefined;

/** Gives the snapshot to start from, or else the duty to make it and to say when that has failed. */
async function snapshotFor(setup: PyodideSetup) {
  const key = JSON.stringify(setup);
  while (warmed?.setup === key) {
    const awaited = warmed;
    const snapshot = await awaited.snapshot;
    if (snapshot) return { snapshot };
    if (warmed === awaited) warmed = undefined;
  }
  let leave!: (snapshot?: Uint8Array) => void;
  const snapshot = new Promise<Uint8Array | undefined>((resolve) => {
    leave = resolve;
  });
  warmed = { setup: key, snapshot };
  return { leave };
}

export function openPyodide(setup: PyodideSetup, listener: ChannelListener): PythonChannel {
  const { port1: ownPort, port2: port } = new MessageChannel();
  // Each side counts its messages, so that the other can block until the next.
  const counts = new Int32Array(new SharedArrayBuffer(8));
  let leave: ((snapshot?: Uint8Array) => void) | undefined;
  let worker: Worker | undefined;
  let isHeld = true;
  let isStopped = false;

  async function start(): Promise<void> {
    const { snapshot, ...duty } = await snapshotFor(setup);
    leave = duty.leave;
    if (isStopped) return leave?.();
    worker = new Worker(workerSource, {
      eval: true,
      // The function's own variables hold its credentials.
      env: {},
      execArgv: [],
      workerData: { ...setup, start: startSource, sources, snapshot, port, counts },
      transferList: [port],
      // Python must reach its own limit of recursion first.
      resourceLimits: { stackSizeMb: 16 },
    });
    ownPort.on('message', receive).unref();
    worker.on('error', (error) => end(describeError(error)));
    worker.on('exit', (code) => {
      while (receiveNow());
      end(`exit code ${code}`);
    });
    if (!isHeld) worker.unref();
  }

  function receive(message: WorkerMessage): void {
    if (typeof message === 'string') listener.line(message);
    else if ('snapshot' in message) leave?.(message.snapshot);
    else end(message.cause);
  }

  function receiveNow(): boolean {
    const received = receiveMessageOnPort(ownPort);
    if (received) receive(received.message);
    return received !== undefined;
  }

  function send(line: string): void {
    ownPort.postMessage(line);
    Atomics.add(counts, toWorker, 1);
    Atomics.notify(counts, toWorker);
  }

  function sendAndWait(lines: readonly string[]): void {
    for (const line of lines) send(line);
    while (!isStopped) {
      const count = Atomics.load(counts, fromWorker);
      if (receiveNow()) return;
      Atomics.wait(counts, fromWorker, count);
    }
  }

  function stop(): void {
    isStopped = true;
    leave?.();
    ownPort.close();
    void worker?.terminate();
  }

  function end(cause: string): void {
    stop();
    listener.closed(cause);
  }

  start().catch((error) => end(describeError(error)));
  return {
    send,
    sendAndWait,
    hold(isNeeded) {
      isHeld = isNeeded;
      worker?.[isNeeded ? 'ref' : 'unref']();
    },
    stop,
  };
}
