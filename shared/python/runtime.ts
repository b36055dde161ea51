import type { Environment } from '../config/option.ts';
import type { PythonRuntime } from './api.ts';
import { findPython } from './interpreter.ts';
import { installedPython } from './process.ts';

let ofStack: { readonly runtime: PythonRuntime | undefined } | undefined;

/** A function has only the Python that came with the run, if any did. It serves one run at a time. */
export function setStackPython(given?: typeof ofStack): void {
  ofStack = given;
}

/** The Python that runs plugins on this controller, if there is one. */
export function findRuntime(env: Environment): PythonRuntime | undefined {
  if (ofStack) return ofStack.runtime;
  const python = findPython(env);
  return python === undefined ? undefined : installedPython(python);
}

/** Ends a sentence that begins with a plugin. */
export const lacksPython = (): string =>
  ofStack
    ? 'is written in Python, and none came to the stack, as no file of the project spells out its name'
    : 'is written in Python, and this controller has no python3';
