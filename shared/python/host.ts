import { decode, encode } from '../formats/codec.ts';
import { unicodeEscape } from '../formats/json.ts';
import { DroverError, describeError } from '../utilities/diagnostic.ts';
import type { Value } from '../values/value.ts';
import type { Answerer, ChannelListener, PythonChannel, PythonProgram } from './api.ts';

interface Pending {
  readonly answerer: Answerer | undefined;
  resolve(value: Value): void;
  reject(error: Error): void;
}

type Reply = ['done', bigint, Value] | ['failed', bigint, string] | ['ask', bigint, bigint, string, Value[]];

/** The program that every interpreter starts with. */
export const core: PythonProgram = { name: 'drover_host', source: '' };

/** One interpreter, by the protocol in host.py. It holds the process open only while a request is pending. */
export class PythonHost {
  private readonly channel: PythonChannel;
  private readonly pending = new Map<bigint, Pending>();
  private readonly loaded: Set<string>;
  private nextId = 0n;
  /** Set during `callNow`. */
  private unsent: string[] | undefined;
  private failure: Error | undefined;
  private isAbandoned = false;

  /** `programs` are those that the interpreter already has. */
  constructor(open: (listener: ChannelListener) => PythonChannel, programs: readonly string[] = [core.name]) {
    this.loaded = new Set(programs);
    this.channel = open({ line: (text) => this.receive(decode<Reply>(text)), closed: (cause) => this.end(cause) });
    this.channel.hold(false);
  }

  get isRunning(): boolean {
    return this.failure === undefined;
  }

  programs(): string[] {
    return [...this.loaded];
  }

  /** Calls `name(request, *args)` in the program. Plain objects among the arguments arrive as dicts. */
  call(program: PythonProgram, name: string, args: readonly unknown[], answerer?: Answerer): Promise<Value> {
    return new Promise((resolve, reject) => this.begin(program, name, args, { resolve, reject, answerer }));
  }

  /** Like `call`, for code that cannot wait otherwise. It blocks this process, and no other call may be pending. */
  callNow(
    program: PythonProgram,
    name: string,
    args: readonly unknown[],
    answer: (question: string, args: Value[]) => Value,
  ): Value {
    const { sendAndWait } = this.channel;
    if (!sendAndWait) throw new DroverError('The Python of this controller cannot run this kind of plugin.');
    const unsent: string[] = [];
    const outcome: { value?: Value; error?: Error } = {};
    this.unsent = unsent;
    try {
      this.begin(program, name, args, {
        answerer: answer,
        resolve: (value) => Object.assign(outcome, { value }),
        reject: (error) => Object.assign(outcome, { error }),
      });
      while (outcome.value === undefined && !outcome.error) sendAndWait(unsent.splice(0));
    } finally {
      this.unsent = undefined;
    }
    if (outcome.error) throw outcome.error;
    return outcome.value ?? null;
  }

  /** Pending requests fail. */
  stop(): void {
    this.end('it was no longer needed');
    this.channel.stop();
  }

  stopWhenIdle(): void {
    this.isAbandoned = true;
    if (this.pending.size === 0) this.stop();
  }

  private begin(program: PythonProgram, name: string, args: readonly unknown[], pending: Pending): void {
    if (this.failure) throw this.failure;
    const id = this.nextId++;
    this.load(program);
    this.send(['call', id, program.name, name, args]);
    this.pending.set(id, pending);
    this.channel.hold(true);
  }

  private load({ name, source, imports = [] }: PythonProgram): void {
    if (this.loaded.has(name)) return;
    this.loaded.add(name);
    for (const program of imports) this.load(program);
    this.send(['load', name, source]);
  }

  private send(message: unknown[]): void {
    const line = encode(message).replace(/[^\0-\x7f]/g, unicodeEscape);
    if (this.unsent) this.unsent.push(line);
    else if (this.isRunning) this.channel.send(line);
  }

  private receive(reply: Reply): void {
    const pending = this.pending.get(reply[1]);
    if (reply[0] === 'ask') {
      void this.answer(pending?.answerer, reply[2], reply[3], reply[4]);
      return;
    }
    this.pending.delete(reply[1]);
    if (this.pending.size === 0) this.channel.hold(false);
    if (reply[0] === 'done') pending?.resolve(reply[2]);
    else pending?.reject(new DroverError(reply[2]));
    if (this.isAbandoned) this.stopWhenIdle();
  }

  private async answer(answerer: Answerer | undefined, id: bigint, question: string, args: Value[]): Promise<void> {
    try {
      if (!answerer) throw new DroverError(`The plugin asked for "${question}" after its call had ended.`);
      const answer = answerer(question, args);
      this.send(['answer', id, true, answer instanceof Promise ? await answer : answer]);
    } catch (error) {
      this.send(['answer', id, false, describeError(error)]);
    }
  }

  private end(cause: string): void {
    this.failure ??= new DroverError(`The Python that runs plugins stopped: ${cause}`);
    for (const { reject } of this.pending.values()) reject(this.failure);
    this.pending.clear();
  }
}
