import { Suspension } from './suspend.ts';

/** Gives synchronous code a library that is loaded on first use. Until then, the getter throws a `Suspension`. */
export function lazyLibrary<T>(load: () => Promise<T>): () => T {
  let library: T | undefined;
  return () => {
    if (library !== undefined) return library;
    throw new Suspension(
      load().then((loaded) => {
        library = loaded;
      }),
    );
  };
}
