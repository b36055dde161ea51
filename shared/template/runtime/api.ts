import type { Value } from '../../values/value.ts';
import type { Evaluation, Scope } from '../api.ts';
import type { CallContext } from '../plugin.ts';
import type { ParsedSource } from '../syntax/parse.ts';
import type { Expression } from '../syntax/tree.ts';
import type { Session } from './session.ts';

export type LoadedTemplate = ParsedSource & { readonly file?: string };

/** Evaluation in one scope, during one attempt. */
export interface Evaluator extends Evaluation, CallContext {
  readonly session: Session;
  readonly scope: Scope;
  /** Where `include`, `import` and `extends` look. */
  readonly includePath: string[];
  inScope(scope: Scope, templateFolders?: readonly string[]): Evaluator;
  /** A stored value as a template sees it: evaluated, and safe to change. */
  open(stored: Value): Value;
  readVariable(name: string): Value | undefined;
  finalize(value: Value): Value;
  wait<T>(work: () => Promise<T>): T;
  evaluate(expression: Expression): Value;
  render(template: LoadedTemplate): Value;
  /** Evaluates apart from this evaluation, for a Python plugin that it is waiting for. */
  aside<T>(scope: Scope, work: (evaluator: Evaluator) => T): Promise<T>;
}
