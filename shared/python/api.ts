import type { Environment } from '../config/option.ts';
import type { Value } from '../values/value.ts';

export interface ChannelListener {
  /** One line from Python, without its end. */
  line(text: string): void;
  /** Python has ended, or never started. The cause reads like "exit code 3". */
  closed(cause: string): void;
}

/** The way to one interpreter, which has run `hostSource` and called its `serve(read_line, write_line)`. */
export interface PythonChannel {
  /** One line of ASCII, without its end. Lines sent before the interpreter is up wait for it. */
  send(line: string): void;
  /** Sends the lines, and blocks this thread until the listener has been given a line or the end. */
  sendAndWait?(lines: readonly string[]): void;
  /** Whether the interpreter keeps this process from exiting. It must end when this process does. */
  hold(isNeeded: boolean): void;
  /** Ends the interpreter, whatever it is doing. */
  stop(): void;
}

/** A kind of Python: an installed one, or one that travels with the project. */
export interface PythonRuntime {
  /** Starts an interpreter with these environment variables. */
  open(env: Environment, listener: ChannelListener): PythonChannel;
  /** Whether an interpreter can copy itself with `os.fork`, which makes further ones cheap. */
  readonly canFork: boolean;
  /** How many interpreters may run action plugins at once. Each runs one task on one host at a time. */
  readonly mostInterpreters: number;
}

/** A Python module of ours. An interpreter gets it with the first request for it, after the modules that it imports. */
export interface PythonProgram {
  /** The name to import it by, which starts with `drover_`. */
  readonly name: string;
  readonly source: string;
  readonly imports?: readonly PythonProgram[];
}

/** Answers the `request.ask(question, *args)` of a running request. What it throws is raised there as `Refused`. */
export type Answerer = (question: string, args: Value[]) => Value | Promise<Value>;
