import type { FileView } from '../api.ts';
import { compileLimits } from '../limits.ts';
import { adapted } from './binary.ts';
import { Instance } from './instance.ts';
import { readInterpreter } from './runtime.ts';
import { pageBytes, Snapshot } from './snapshot.ts';
import { rubySources } from './source.ts';

export interface Tenant {
  readonly files: FileView;
  receive(message: Buffer): void;
}

const nobody: Tenant = { files: { stat: () => undefined, read: () => Buffer.of(), list: () => [] }, receive() {} };

/** Memory that has grown cannot be given back, nor used again after a restore. */
const mostWastedBytes = 64 * 2 ** 20;

/** The interpreter of this process. One compilation has it at a time, and none finds a trace of an earlier one. */
export class Machine {
  private tenant = nobody;
  private instance: Instance | undefined;
  private snapshot: Snapshot;
  /** The standard libraries that compilations have loaded, and how many of them the snapshot holds. */
  private readonly libraries = new Set<string>();
  private preloaded = 0;

  static async load(): Promise<Machine> {
    const bytes = adapted(await readInterpreter(), (compileLimits.rubyMegabytes * 2 ** 20) / pageBytes);
    return new Machine(await WebAssembly.compile(bytes));
  }

  private constructor(private readonly module: WebAssembly.Module) {
    const instance = this.newInstance();
    instance.boot();
    for (const [name, text] of Object.entries(rubySources)) instance.load(name, text);
    this.snapshot = this.save(instance);
    this.instance = instance;
  }

  private newInstance(): Instance {
    return new Instance(this.module, {
      files: () => this.tenant.files,
      receive: (bytes) => this.tenant.receive(bytes),
    });
  }

  private save(instance: Instance): Snapshot {
    instance.evaluate(`Drover.prepare(%w[${[...this.libraries].join(' ')}])`);
    this.preloaded = this.libraries.size;
    return new Snapshot(instance.memory);
  }

  /** Has later compilations start with this library, one of those that Ruby code can always count on. */
  preload(library: string): void {
    if (/^\w+$/.test(library)) this.libraries.add(library);
  }

  /** Gives an instance in its saved state. */
  lease(tenant: Tenant): Instance {
    const isStale = this.preloaded < this.libraries.size;
    const wasted = (this.instance?.memory.buffer.byteLength ?? 0) - this.snapshot.bytes;
    const isFresh = this.tenant === nobody && this.instance !== undefined;
    if (wasted > (isStale ? 0 : mostWastedBytes)) this.discard();
    this.tenant = nobody;
    this.instance ??= this.newInstance();
    if (!isFresh) this.snapshot.restore(this.instance.memory);
    this.instance.tidy();
    if (isStale) this.snapshot = this.save(this.instance);
    this.tenant = tenant;
    return this.instance;
  }

  /** For an instance that was stopped in the middle of a job. */
  discard(): void {
    this.instance = undefined;
  }
}

let loading: Promise<Machine> | undefined;

export function sharedMachine(): Promise<Machine> {
  loading ??= Machine.load().catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}
