import type { Environment } from '../config/option.ts';
import type { PythonRuntime } from './api.ts';
import { findPython } from './interpreter.ts';
import { installedPython } from './process.ts';

/** The Python that runs plugins on this controller, if there is one. */
export function findRuntime(env: Environment): PythonRuntime | undefined {
  const python = findPython(env);
  return python === undefined ? undefined : installedPython(python);
}
