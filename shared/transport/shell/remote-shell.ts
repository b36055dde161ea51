import { randomBytes } from 'node:crypto';
import { ByteCollector } from '../../utilities/byte-collector.ts';
import { cached } from '../../utilities/cache.ts';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';
import { bounded } from '../../utilities/waiting.ts';
import type { BecomeSettings, ByteSource } from '../api.ts';
import type { Channel, Connection } from '../connection.ts';
import { ConnectionLost } from '../journal/link.ts';
import { type Launch, launch, launchError, loginFiles, passwordError, runsProfile } from './become.ts';
import { frameSource, lineWord, ReplySplitter, trailer } from './frames.ts';
import { PhraseBook } from './phrase-book.ts';
import { type Library, librarySource, serveProgram } from './source.ts';

const largestReply = 500 * 2 ** 20;

export interface ShellRequest {
  /** One line of calls to the functions of the program. */
  readonly source: string;
  readonly needs?: readonly Library[];
  /** Bytes that the source takes from the stream. */
  readonly input?: Uint8Array | ByteSource | undefined;
  readonly sink?: NodeJS.WritableStream | undefined;
}

export interface ShellReply {
  readonly status: string;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

interface Pending {
  stdout: ByteCollector;
  readonly sink: NodeJS.WritableStream | undefined;
  stderr: Buffer[] | undefined;
  size: number;
  /** A sink takes nothing until the shell says that the reply begins. */
  hasBegun: boolean;
  resolve(reply: ShellReply): void;
  reject(error: unknown): void;
}

const longestGreeting = 64 * 1024;
const exitWaitMilliseconds = 2000;

export const isUnprivileged = (become: BecomeSettings | undefined): boolean =>
  become !== undefined && become.user !== 'root';

/** By the login files that they watch. */
const programs = new Map<string, string>();

/** A line that takes in the program, and then the program: `dd` reads it far quicker than the shell would. */
function programFrame(id: string, marker: string, become: BecomeSettings | undefined, watched: string): string {
  const program = cached(programs, watched, (files) => serveProgram(files));
  const size = Buffer.byteLength(program);
  const ways = [`bs=${size} count=1 iflag=fullblock`, `ibs=1 obs=65536 count=${size}`];
  const take = ways.map((operands) => `_d_l=$(exec dd ${operands} 2>/dev/null)`).join(' || ');
  // The pause saves processes but delays the exit, which matters for shells that often make way for others.
  const pause = isUnprivileged(become) ? 0.02 : 0.5;
  const variables = `_d_id=${id} _d_a=${marker.slice(0, 8)} _d_b=${marker.slice(8)} _d_pause=${pause}`;
  const login = `_d_become=${become ? 1 : ''} _d_scripted=${runsProfile(become) ? 1 : ''}`;
  return `_d_nl=\${IFS#??} ${variables} ${login}; ${take}; eval "$_d_l"\n${program}`;
}

/** One long-lived `sh` on a host, which serves one request at a time. */
export class RemoteShell {
  lastUsed = Date.now();
  /** The machine's count of changes when it last had a request. */
  changesSeen: number | undefined;
  /** It may have processes and open files in a journal. */
  holdsFiles = false;
  /** Its login may have left a job that prints at any time. */
  private isScripted = false;
  readonly phrases = new PhraseBook();
  private failure: Error | undefined;
  private pending: Pending | undefined;
  private readonly loaded = new Set<Library>();
  private readonly marker = randomBytes(12).toString('hex');
  private readonly splitter: ReplySplitter;
  /** What came before the ready line: login noise, prompts and errors. Undefined once it has come. */
  private greeting: { stdout: string; stderr: string; prompts: number } | undefined;
  private readonly startTimer: NodeJS.Timeout;
  private readonly acceptsInput: Promise<void>;
  private allowInput = (): void => {};
  private resumeUpload = (): void => {};

  /** Undefined if the host grants no further channel. */
  static async start(
    connection: Connection,
    become: BecomeSettings | undefined,
    timeoutSeconds: number,
  ): Promise<RemoteShell | undefined> {
    const id = randomBytes(6).toString('hex');
    const how = launch(become, `drover-${id}`, connection.isLocal);
    const channel = await connection.open(how.command);
    const watched = loginFiles(become, connection.readsAccounts);
    return channel && new RemoteShell(channel, become, how, id, watched, timeoutSeconds);
  }

  private constructor(
    private readonly channel: Channel,
    readonly become: BecomeSettings | undefined,
    private readonly how: Launch,
    private readonly id: string,
    private readonly watched: string,
    timeoutSeconds: number,
  ) {
    this.greeting = { stdout: '', stderr: '', prompts: 0 };
    this.splitter = new ReplySplitter(Buffer.from(this.marker), {
      payload: (bytes) => this.onPayload(bytes),
      status: (line) => this.onStatus(line),
    });
    this.acceptsInput = new Promise((resolve) => {
      this.allowInput = resolve;
    });
    this.startTimer = setTimeout(() => this.abandon(this.startFailure('(timed out)')), timeoutSeconds * 1000);
    channel.stdout.on('data', (chunk: Buffer) => (this.greeting ? this.onGreeting(chunk) : this.splitter.push(chunk)));
    channel.stderr.on('data', (chunk: Buffer) => this.onDiagnostics(chunk));
    channel.stdin.on('drain', () => this.resumeUpload());
    // A broken stream also ends the channel, and only then is the cause known.
    for (const stream of [channel.stdin, channel.stdout, channel.stderr]) stream.on('error', () => {});
    channel.ended.then(({ exited }) => this.abandon(exited && this.greeting ? this.startFailure() : undefined));
    if (!how.countPrompts) this.sendProgram();
  }

  get isAlive(): boolean {
    return this.failure === undefined;
  }

  request(request: ShellRequest): Promise<ShellReply> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      this.pending = {
        stdout: new ByteCollector(),
        stderr: undefined,
        size: 0,
        hasBegun: false,
        sink: request.sink,
        resolve,
        reject,
      };
      request.sink?.on('drain', () => this.channel.stdout.resume());
      request.sink?.on('error', () => this.abandon(new DroverError('The download could not be saved.')));
      this.send(request).catch((error: unknown) => {
        this.abandon(error instanceof DroverError ? error : new DroverError(`Cannot upload: ${describeError(error)}`));
      });
    });
  }

  /** Ends an idle shell, and waits until its processes are gone. */
  async stop(): Promise<void> {
    this.channel.stdin.end();
    const limit = { milliseconds: exitWaitMilliseconds, error: () => new ConnectionLost() };
    await bounded(this.channel.ended, { limit }).catch(() => {});
    this.abandon();
  }

  /** A command that is running goes on, and records its reply in the journal. */
  abandon(failure: Error = new ConnectionLost()): void {
    if (this.failure) return;
    this.failure = failure;
    clearTimeout(this.startTimer);
    this.channel.abandon();
    this.pending?.reject(failure);
    this.pending = undefined;
    this.allowInput();
    this.resumeUpload();
  }

  private startFailure(note = ''): DroverError {
    return launchError(this.become, `${this.greeting?.stdout ?? ''}${this.greeting?.stderr ?? ''}${note}`);
  }

  private sendProgram(): void {
    this.channel.stdin.write(programFrame(this.id, this.marker, this.become, this.watched));
    this.allowInput();
  }

  private async send({ source, needs = [], input }: ShellRequest): Promise<void> {
    await this.acceptsInput;
    if (this.failure) return;
    this.holdsFiles ||= needs.includes('capture');
    const missing = needs.filter((name) => !this.loaded.has(name));
    for (const name of missing) this.loaded.add(name);
    const libraries = missing.map((name) => `eval ${lineWord(librarySource(name))}; `);
    const frame = frameSource(libraries.join('') + source, input !== undefined);
    if (input instanceof Uint8Array) this.channel.stdin.write(Buffer.concat([frame, input, trailer]));
    else this.channel.stdin.write(frame);
    if (input && !(input instanceof Uint8Array)) await this.upload(input);
  }

  private async upload(source: ByteSource): Promise<void> {
    let sent = 0;
    for await (const chunk of source.open()) {
      sent += chunk.length;
      if (this.failure || sent > source.length) break;
      if (this.channel.stdin.write(chunk)) continue;
      await new Promise<void>((resolve) => {
        this.resumeUpload = resolve;
      });
    }
    if (this.failure) return;
    if (sent !== source.length) throw new DroverError('The file changed its size during the upload.');
    this.channel.stdin.write(trailer);
  }

  private onGreeting(chunk: Buffer): void {
    if (!this.greeting || this.failure) return;
    const readyLine = `drover-${this.id}\n`;
    const text = this.greeting.stdout + chunk.toString('latin1');
    const start = text.indexOf(readyLine);
    this.greeting.stdout = text.slice(-longestGreeting);
    if (start < 0) return;
    this.greeting = undefined;
    clearTimeout(this.startTimer);
    if (this.how.countPrompts) this.sendProgram();
    this.splitter.push(Buffer.from(text.slice(start + readyLine.length), 'latin1'));
  }

  private onDiagnostics(chunk: Buffer): void {
    const { greeting, become } = this;
    if (!greeting || this.failure) return;
    greeting.stderr = (greeting.stderr + chunk.toString()).slice(-longestGreeting);
    const prompts = this.how.countPrompts?.(greeting.stderr) ?? 0;
    if (!become || prompts <= greeting.prompts) return;
    greeting.prompts = prompts;
    if (prompts > 1 || become.password === undefined) this.abandon(passwordError(become));
    else this.channel.stdin.write(`${become.password}\n`);
  }

  private onPayload(bytes: Buffer): void {
    const { pending } = this;
    if (!pending) {
      // A child of an earlier read still writes here, and would spoil the next reply.
      if (!this.isScripted) this.abandon();
    } else if (pending.sink && !pending.stderr) {
      if (pending.hasBegun && !pending.sink.write(bytes)) this.channel.stdout.pause();
    } else {
      (pending.stderr ?? pending.stdout).push(bytes);
      pending.size += bytes.length;
      if (pending.size <= largestReply) return;
      this.abandon(new DroverError('The command printed more than 500 MiB.', { remedy: 'Send its output to a file.' }));
    }
  }

  private onStatus(status: string): void {
    const { pending } = this;
    if (!pending) return;
    if (status === 'begin') {
      this.isScripted ||= !pending.sink;
      pending.hasBegun = true;
      pending.stdout = new ByteCollector();
      pending.size = 0;
      return;
    }
    if (status === 'stderr') {
      pending.stderr = [];
      return;
    }
    this.pending = undefined;
    this.lastUsed = Date.now();
    if (pending.sink) this.channel.stdout.resume();
    pending.resolve({ status, stdout: pending.stdout.bytes(), stderr: Buffer.concat(pending.stderr ?? []) });
  }
}
