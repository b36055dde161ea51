import { ConsoleStdout, File, OpenFile, WASI } from '@bjorn3/browser_wasi_shim';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { FileView } from '../api.ts';
import { stackPointerExport } from './binary.ts';
import { RootFolder } from './files.ts';

export interface Surroundings {
  files(): FileView;
  /** Ruby has sent a message. */
  receive(message: Buffer): void;
}

/** Fewer collections while it starts. */
const variables = ['RUBY_GC_HEAP_INIT_SLOTS=200000', 'RUBY_GC_MALLOC_LIMIT=16000000'];
const reportLength = 100_000;

function refuseJavaScript(): never {
  throw new DroverError('Ruby code cannot call JavaScript');
}

/** CRuby with its memory. It gets WASI over a view of files and a mailbox, and none of the package's JavaScript bridge. */
export class Instance {
  readonly memory: WebAssembly.Memory;
  private readonly exports: WebAssembly.Exports;
  private readonly stackPointer: WebAssembly.Global;
  private readonly emptyStack: number;
  private readonly wasi: WASI;
  private readonly inbox = new OpenFile(new File([]));
  private outbox: Uint8Array[] = [];
  private errorOutput = '';

  constructor(module: WebAssembly.Module, surroundings: Surroundings) {
    const stdout = new ConsoleStdout((bytes) => this.outbox.push(bytes));
    const stderr = new ConsoleStdout((bytes) => {
      if (this.errorOutput.length < reportLength) this.errorOutput += Buffer.from(bytes).toString();
    });
    const descriptors = [this.inbox, stdout, stderr, new RootFolder(surroundings.files)];
    this.wasi = new WASI([], variables, descriptors, { debug: false });
    const { wasiImport } = this.wasi;
    const doorbell = (...args: unknown[]) => {
      const message = Buffer.concat(this.outbox.splice(0));
      if (message.length > 0) surroundings.receive(message);
      return wasiImport.clock_res_get?.(...args);
    };
    const imports: Record<string, WebAssembly.ModuleImports> = {
      wasi_snapshot_preview1: { ...wasiImport, clock_res_get: doorbell },
    };
    for (const { module: group, name } of WebAssembly.Module.imports(module)) {
      imports[group] ??= {};
      imports[group][name] ??= name.endsWith('rb-abi-value') ? (handle: number) => handle : refuseJavaScript;
    }
    this.exports = new WebAssembly.Instance(module, imports).exports;
    this.memory = this.exports.memory as WebAssembly.Memory;
    this.stackPointer = this.exports[stackPointerExport] as WebAssembly.Global;
    this.emptyStack = this.stackPointer.value;
    this.wasi.inst = { exports: { memory: this.memory } };
  }

  /** An export's name goes on with its signature. */
  private call(name: string, ...args: number[]): number {
    const [, run] = Object.entries(this.exports).find(([full]) => full.split(':')[0] === name) ?? [];
    return (run as (...args: number[]) => number)(...args);
  }

  /** Copies bytes into its memory, and gives their address and length. */
  private place(bytes: Uint8Array): [number, number] {
    const address = this.call('cabi_realloc', 0, 0, 4, bytes.length) >>> 0;
    new Uint8Array(this.memory.buffer).set(bytes, address);
    return [address, bytes.length];
  }

  boot(): void {
    this.call('_initialize');
    const words = ['ruby', '--disable-gems', '-W0', '-EUTF-8', '-e_=0'];
    const table = Uint32Array.from(words.flatMap((word) => this.place(Buffer.from(`${word}\0`))));
    this.call('ruby-init', this.place(new Uint8Array(table.buffer))[0], words.length);
  }

  evaluate(code: string): void {
    const result = this.call('rb-eval-string-protect', ...this.place(Buffer.from(`${code}\0`))) >>> 0;
    if (new DataView(this.memory.buffer).getInt32(result + 4, true) === 0) return;
    this.errorOutput = '';
    this.call('rb-eval-string-protect', ...this.place(Buffer.from('STDERR.puts $!&.full_message\0')));
    throw new WebAssembly.RuntimeError(this.errorOutput.trim() || 'it jumped out of its job');
  }

  /** Runs a file of ours, which `embed` has given without its first line. */
  load(name: string, text: string): void {
    const code = `'${Buffer.from(text).toString('base64')}'.unpack1('m').force_encoding('UTF-8')`;
    this.evaluate(`eval(${code}, nil, 'drover/${name}.rb', 2)`);
  }

  send(message: Uint8Array): void {
    const length = Buffer.alloc(4);
    length.writeUInt32LE(message.length);
    this.inbox.file.data = Buffer.concat([length, message]);
    this.inbox.file_pos = 0n;
  }

  /** Forgets the files that were left open, and what was printed. */
  tidy(): void {
    this.wasi.fds.length = 4;
    this.errorOutput = '';
  }

  /** Where Ruby was when it was stopped, the innermost frame first. The instance is of no use afterwards. */
  lastFrames(): { file: string; line: number }[] {
    this.errorOutput = '';
    // A trap leaves the C stack as full as it was, and the report needs room there. Ruby's frames are on the heap.
    this.stackPointer.value = this.emptyStack;
    try {
      this.call('rb-vm-bugreport');
    } catch {
      // The frames come first, so a report that breaks off will do.
    }
    const frames = this.errorOutput.matchAll(/^c:\d+ .* (?:METHOD|BLOCK|EVAL|TOP|CLASS|LAMBDA) +(.+?):(\d+)/gm);
    return Array.from(frames, ([, file = '', line]) => ({ file, line: Number(line) }));
  }
}
