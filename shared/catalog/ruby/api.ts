import type { Value } from '../../values/value.ts';
import type { Call } from '../evaluate/scope.ts';

// The compiler runs modules' Ruby in CRuby for WebAssembly. A `Machine` is that interpreter, one for the process.
// A `Session` is its use by one compilation, and starts from the same saved memory as every other.

export interface RubySession {
  /** Calls the function that this file defines. */
  callFunction(file: string, args: Value[], call: Call): Value;
  /** Renders ERB. An inline template has no file. */
  render(text: string, file: string | undefined, call: Call): string;
}
