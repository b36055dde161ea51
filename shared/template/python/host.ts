import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Environment } from '../../config/option.ts';
import { decode, encode } from '../../formats/codec.ts';
import { unicodeEscape } from '../../formats/json.ts';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';
import { settle } from '../../utilities/suspend.ts';
import type { Dict, Value } from '../../values/value.ts';
import { hostSource } from './host-source.ts';

interface Pending {
  readonly variables: (() => Dict) | undefined;
  resolve(value: Value): void;
  reject(error: Error): void;
}

type Reply = ['done', bigint, Value] | ['failed', bigint, string] | ['ask', bigint, bigint, string | null];

/** One long-lived Python. It holds the process open only while a request is pending, and ends with it. */
export class PythonHost {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly pending = new Map<bigint, Pending>();
  private nextId = 0n;
  private lastWords = '';
  private failure: Error | undefined;

  constructor(python: string, env: Environment, collectionsPath: readonly string[]) {
    this.child = spawn(python, ['-c', hostSource, JSON.stringify(collectionsPath)], { env });
    createInterface({ input: this.child.stdout }).on('line', (line) => this.receive(decode<Reply>(line)));
    this.child.stderr.on('data', (chunk: Buffer) => {
      this.lastWords = (this.lastWords + chunk.toString()).slice(-300);
    });
    this.child.stdin.on('error', (error) => this.stop(error.message));
    this.child.on('error', (error) => this.stop(error.message));
    this.child.on('close', (code, signal) => this.stop(`${signal ?? `exit code ${code}`} ${this.lastWords.trim()}`));
  }

  get isRunning(): boolean {
    return this.failure === undefined;
  }

  request(verb: 'find' | 'call', args: Value[], variables?: () => Dict): Promise<Value> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      const id = this.nextId++;
      this.send([verb, id, ...args]);
      this.pending.set(id, { resolve, reject, variables });
      this.holdProcess('ref');
    });
  }

  private send(message: Value[]): void {
    this.child.stdin.write(`${encode(message).replace(/[^\0-\x7f]/g, unicodeEscape)}\n`);
  }

  private holdProcess(how: 'ref' | 'unref'): void {
    this.child[how]();
    for (const stream of this.child.stdio) if (stream instanceof Socket) stream[how]();
  }

  private receive(reply: Reply): void {
    const pending = this.pending.get(reply[1]);
    if (reply[0] === 'ask') {
      void this.answer(pending?.variables?.() ?? new Map(), reply[2], reply[3]);
      return;
    }
    this.pending.delete(reply[1]);
    if (this.pending.size === 0) this.holdProcess('unref');
    if (reply[0] === 'done') pending?.resolve(reply[2]);
    else pending?.reject(new DroverError(reply[2]));
  }

  /** A null name asks for all the names. */
  private async answer(variables: Dict, question: bigint, name: string | null): Promise<void> {
    try {
      const value = await settle(() => (name === null ? [...variables.keys()] : variables.get(name)));
      this.send(['answer', question, value === undefined ? 'missing' : 'found', value ?? null]);
    } catch (error) {
      this.send(['answer', question, 'failed', describeError(error)]);
    }
  }

  private stop(cause: string): void {
    this.failure ??= new DroverError(`The Python that runs plugins stopped: ${cause}`);
    for (const { reject } of this.pending.values()) reject(this.failure);
    this.pending.clear();
  }
}
