import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { DroverError, ExitCode } from '../shared/utilities/diagnostic.ts';

interface PromptOptions {
  readonly echo?: boolean | undefined;
  readonly timeoutSeconds?: number | undefined;
}

let pipedLines: AsyncIterator<string> | undefined;
let nextPipedLine: Promise<IteratorResult<string>> | undefined;

/** One reader serves every question, because it may have read ahead. */
async function readPipedLine(signal: AbortSignal | undefined): Promise<string | undefined> {
  const { stdin } = process;
  pipedLines ??= createInterface({ input: stdin, crlfDelay: Infinity })[Symbol.asyncIterator]();
  nextPipedLine ??= pipedLines.next();
  stdin.ref?.();
  const timedOut = new Promise<undefined>((resolve) => signal?.addEventListener('abort', () => resolve(undefined)));
  const line = await Promise.race([nextPipedLine, timedOut]);
  stdin.unref?.();
  if (line) nextPipedLine = undefined;
  return line?.value;
}

function readTypedLine(question: string, echo: boolean, signal: AbortSignal | undefined): Promise<string | undefined> {
  const output = echo ? process.stderr : new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output, terminal: true, historySize: 0, signal });
  if (!echo) process.stderr.write(question);
  return new Promise<string | undefined>((resolve, reject) => {
    terminal.on('SIGINT', () => reject(new DroverError('Interrupted', { exitCode: ExitCode.interrupted })));
    terminal.on('close', () => resolve(undefined));
    terminal.question(question, resolve);
  }).finally(() => {
    terminal.close();
    if (!echo) process.stderr.write('\n');
  });
}

/** Asks on standard error and reads a line. Undefined at the end of the input, or when the time is up. */
export async function prompt(
  question: string,
  { echo = true, timeoutSeconds }: PromptOptions = {},
): Promise<string | undefined> {
  const signal = timeoutSeconds === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  if (process.stdin.isTTY) return readTypedLine(question, echo, signal);
  process.stderr.write(`${question}\n`);
  return readPipedLine(signal);
}
