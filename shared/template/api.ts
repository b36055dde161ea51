import type { Settings } from '../config/settings.ts';
import type { Position } from '../utilities/diagnostic.ts';
import type { Dict, Value } from '../values/value.ts';

/** Variables as stored: values may hold `Template` and `Vaulted` at any depth. `get` may throw a `Suspension`. */
export interface Scope {
  get(name: string): Value | undefined;
  names(): Iterable<string>;
}

export type PluginKind = 'filter' | 'test' | 'lookup';

/** The evaluation that waits for a Python plugin. */
export interface PluginCaller {
  readonly environment: TemplateEnvironment;
  /** Whether another plugin waits for this evaluation in turn. */
  readonly isNested: boolean;
  /** To the plugin's questions about variables. */
  readonly answers: Readonly<Record<string, (...args: Value[]) => Promise<Value>>>;
}

export interface ExternalPlugin {
  readonly acceptsUndefined: boolean;
  /** Whether it takes Jinja's context, which has the names that the template has set. */
  readonly readsContext: boolean;
  /** The values are those of `runtime/handover.ts`. */
  call(args: Value, keywords: Value, assigned: Value, caller: PluginCaller): Promise<Value>;
}

/** What lookups need from AWS. Undefined means that there is no such secret or parameter. */
export interface CloudSecrets {
  secret(id: string, options: Readonly<Record<string, string>>): Promise<string | undefined>;
  parameter(name: string, options: Readonly<Record<string, string>>): Promise<string | undefined>;
  parametersByPath(path: string, options: Readonly<Record<string, string>>): Promise<Map<string, string>>;
}

/** Everything outside the variables that a template can reach. */
export interface TemplateEnvironment {
  readonly settings: Settings;
  /** The controller's environment variables. */
  readonly env: Readonly<Record<string, string>>;
  /** Where relative files are looked for, nearest first (`ansible_search_path`). The last is the playbook's folder. */
  readonly searchPath: readonly string[];
  /** Stands for one task on one host. What a Python plugin keeps in its module lasts that long. */
  readonly task?: object | undefined;
  /** Milliseconds since 1970. A replayed task gets the same readings. */
  now(): number;
  /** Unpredictable, and the same in a replayed task. */
  randomBytes(length: number): Buffer;
  /** Runs `work` and keeps its answer (storable by `encode`), so that a replayed task gets the same one. */
  record<T>(work: () => Promise<T>): Promise<T>;
  /** Creates a controller file unless it exists, atomically for all executors, and gives the content that won. */
  createOnce(path: string, content: string): Promise<string>;
  decrypt(envelope: string, at?: Position): string;
  /** Has the history mask this value wherever it shows. */
  readonly noteSecret?: ((value: Value) => void) | undefined;
  /** Whether the project's author wrote exactly this text, so that it may be read as an expression. */
  isAuthored(text: string): boolean;
  matchHosts(pattern: string): string[];
  /** The user's own Python plugin of that name. May throw a `Suspension`. */
  findPlugin(kind: PluginKind, name: string): ExternalPlugin | undefined;
  readonly cloud: CloudSecrets;
  warn(message: string): void;
  /** Told of each round of a loop, and each variable or macro that is evaluated. It may throw to end the work. */
  readonly onStep?: (() => void) | undefined;
}

/** Jinja's options, under the names that the `template` module and the `#jinja2:` header use. */
export interface RenderOptions {
  readonly trim_blocks?: boolean;
  readonly lstrip_blocks?: boolean;
  readonly newline_sequence?: string;
  readonly block_start_string?: string;
  readonly block_end_string?: string;
  readonly variable_start_string?: string;
  readonly variable_end_string?: string;
  readonly comment_start_string?: string;
  readonly comment_end_string?: string;
}

/**
 * Evaluation for one scope. It is synchronous and may throw a `Suspension`, so it is only handed out by
 * `Templar.compute`. Results are final: storable, with no templates, lazy parts, undefined values or `omit` inside.
 * A result that is `omit` as a whole is `undefined`. Using an undefined variable throws `UndefinedError`.
 */
export interface Evaluation {
  /** Evaluates every template in a value. As in Ansible, dictionary keys stay as written. */
  resolve(value: Value): Value | undefined;
  /** Undefined if there is no such variable. */
  variable(name: string): Value | undefined;
  /** The caller vouches that the author wrote `source`. */
  expression(source: string, at?: Position): Value | undefined;
  /** One entry of `when`, `until`, `that` and the like, as it was loaded. */
  condition(condition: Value, at?: Position): boolean;
  /** Renders a template file to text, with `template_path`, `ansible_managed` and their kin. */
  renderFile(path: string, options?: RenderOptions, variables?: Dict): string;
  /** A `with_NAME` loop over terms as they were loaded. The task's `action` tells `first_found` where to look. */
  loopItems(lookup: string, terms: Value, at?: Position, action?: string): Value[];
}

export interface Templar {
  /** Runs `work`, again after each wait. Lookups, random numbers and clock readings are not repeated. */
  compute<T>(scope: Scope, work: (evaluation: Evaluation) => T): Promise<T>;
  /** Runs `work` once, at once. It throws a `Suspension` if it would have to wait. */
  computeNow<T>(scope: Scope, work: (evaluation: Evaluation) => T): T;
}
