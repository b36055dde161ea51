// A runtime is a set of large files, such as an interpreter in WebAssembly, that only some projects need. On a stack it
// is no part of the functions: it travels beside the bundles that name it.

export interface Runtime {
  readonly name: string;
  /** By relative path. The same files are uploaded once, whichever projects need them. */
  readonly files: ReadonlyMap<string, Buffer>;
}

/** Downloads a runtime unless that has been done, and gives the folder of its files. */
export type FetchRuntime = () => Promise<string>;

let carried: ReadonlyMap<string, FetchRuntime> | undefined;

/** A process on a stack serves one run at a time. */
export function setCarriedRuntimes(runtimes?: ReadonlyMap<string, FetchRuntime>): void {
  carried = runtimes;
}

/** By name, those that came with the current run on a stack. Undefined anywhere else. */
export const carriedRuntimes = (): ReadonlyMap<string, FetchRuntime> | undefined => carried;
