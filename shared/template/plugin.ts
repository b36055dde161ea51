import type { Dict, Value } from '../values/value.ts';
import type { RenderOptions, Scope, TemplateEnvironment } from './api.ts';

/** How a plugin reaches what lies outside the template. */
export interface WorldContext {
  readonly environment: TemplateEnvironment;
  /** Looks at the controller's files. Each attempt gets the answer that the first got: never change it. */
  observe<T>(question: string, look: () => T): T;
}

/** What a filter or test can ask of the evaluator. */
export interface CallContext extends WorldContext {
  /** What a filter or test gives for each of the inputs. */
  callEach(kind: 'filter' | 'test', name: string, inputs: Value[], args: Value[], keywords: Keywords): Value[];
  hasPlugin(kind: 'filter' | 'test', name: string): boolean;
  /** Jinja's `target[key]`, falling back to the attribute. A miss gives an `Undefined`. */
  getItem(target: Value, key: Value): Value;
  /** Whether the text was read from a `!vault` value in this evaluation. */
  wasEncrypted(text: string): boolean;
}

export type Keywords = ReadonlyMap<string, Value>;

/**
 * A filter or a test. Arguments hold no templates. A container may hold `Undefined` entries, and a dict may be a
 * lazy subclass of `Map` (`hostvars`). Arguments are shared, so a plugin never changes them.
 */
export interface Plugin<Result extends Value> {
  /** Without it, an undefined argument makes the call's result undefined and `call` is not reached. */
  readonly acceptsUndefined?: boolean;
  call(input: Value, args: Value[], keywords: Keywords, context: CallContext): Result;
  /** For a plugin that must be waited for: one wait serves all the inputs. */
  callEach?(inputs: Value[], args: Value[], keywords: Keywords): Result[];
}

export type Filter = Plugin<Value>;
export type Test = Plugin<boolean>;

export interface LookupContext extends WorldContext {
  readonly scope: Scope;
  /** The module of the task whose `with_NAME` loop this is, or an empty string if unknown. Undefined in `lookup()`. */
  readonly loopAction: string | undefined;
  /** Waits for `work` by suspending the evaluation. The work runs once. */
  wait<T>(work: () => Promise<T>): T;
  /** A variable whose entries are evaluated when they are read. */
  readVariable(name: string): Value | undefined;
  /** Renders a template file, keeping the type of a lone value. */
  renderFile(path: string, options: RenderOptions, variables: Dict): Value;
}

export type Lookup = (terms: Value[], options: Dict, context: LookupContext) => Value[];
