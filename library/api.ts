// The library's public types. They refer only to the tables of options, so a caller needs no other declarations.
import type { driftOptions, listOptions, RunStatus } from '../shared/config/history-options.ts';
import type { commandOptions, idleOptions, LibraryValues, runOptions } from '../shared/config/run-options.ts';

export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [name: string]: Json | undefined };

type Own<Command extends keyof typeof commandOptions> = LibraryValues<(typeof commandOptions)[Command]>;

export interface Place {
  /** Where relative paths start and `ansible.cfg` is found. Default: the current folder. */
  readonly cwd?: string;
  /** Replaces `process.env` for settings, lookups and local commands. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** The name of a deployed stack. Default: `DROVER_STACK`; without that, the run happens in this process. */
  readonly stack?: string;
}

/** The CLI's flags, in camel case. What is left out comes from `ansible.cfg` and `env`. Durations are seconds. */
export interface CommonOptions extends Place, Omit<LibraryValues<typeof runOptions>, 'stack' | 'inventory'> {
  /** Files, folders, scripts, or hosts with commas. */
  readonly inventory?: string | readonly string[];
  /** Values, never templates: `{{ }}` in them stays text. They override `extraVarsFiles`. */
  readonly extraVars?: JsonObject;
  readonly extraVarsFiles?: readonly string[];
  readonly verbosity?: number;
  readonly password?: string;
  readonly becomePassword?: string;
  /** Vault passwords, by vault id. Ansible's default id is `default`. */
  readonly vaultPasswords?: Readonly<Record<string, string>>;
}

type Common<Command extends keyof typeof idleOptions> = Omit<CommonOptions, (typeof idleOptions)[Command][number]>;

export interface PlaybookOptions extends CommonOptions, Own<'playbook'> {}

export interface ModuleOptions extends Common<'run'>, Omit<Own<'run'>, 'args'> {
  /** Default: `command`. */
  readonly module?: string;
  /** An object holds values. A string is read as `-a` reads it, templates included. */
  readonly args?: string | JsonObject;
}

export interface ManifestOptions extends Common<'apply'>, Own<'apply'> {}

/** Exactly one of `source` and `content` is needed. */
export interface UploadOptions extends Common<'upload'>, Own<'upload'> {
  readonly destination: string;
}

/** What the history does not keep, since it may be a secret. Give again what the run had. */
export type RetryOptions = Place &
  Pick<
    ModuleOptions,
    | 'extraVars'
    | 'extraVarsFiles'
    | 'args'
    | 'sshCommonArgs'
    | 'sshExtraArgs'
    | 'password'
    | 'becomePassword'
    | 'vaultPasswords'
  > &
  Pick<UploadOptions, 'content'>;

export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface Task {
  /** The same for all hosts that run this occurrence of the task. */
  readonly id: string;
  readonly name: string;
  readonly module: string;
  readonly handler: boolean;
  readonly at: Position | undefined;
}

export interface Outcome {
  readonly task: Task;
  readonly host: string;
  readonly status: 'ok' | 'changed' | 'skipped' | 'failed' | 'unreachable';
  /** Ansible's fields, such as `stdout` and `msg`, with `no_log` applied. Only a huge integer is a `bigint`. */
  readonly result: JsonObject;
}

/** Times are milliseconds since 1970. */
export type RunEvent =
  | { readonly kind: 'play'; readonly name: string; readonly time: number }
  | { readonly kind: 'task'; readonly task: Task; readonly time: number }
  | ({ readonly kind: 'item'; readonly label: Json } & Outcome)
  | { readonly kind: 'retry'; readonly task: Task; readonly host: string; readonly retriesLeft: number }
  | ({
      readonly kind: 'result';
      readonly ignored: boolean;
      readonly rescued: boolean;
      readonly startedAt: number;
      readonly time: number;
    } & Outcome)
  | {
      /** Lines of a running command under `live`, or a `trace` from a `verbosity` of 3. */
      readonly kind: 'output';
      /** Undefined in the trace of a login, whose `host` is an address. */
      readonly task: Task | undefined;
      readonly host: string;
      readonly stream: 'stdout' | 'stderr' | 'trace';
      readonly lines: readonly string[];
      /** Lines before these were left out, or not all hosts are followed. */
      readonly thinned: 'lines' | 'hosts' | undefined;
    }
  | { readonly kind: 'warning'; readonly message: string }
  | { readonly kind: 'end'; readonly result: RunResult };

export interface HostResult {
  /** The host's line of the recap. */
  readonly stats: Readonly<
    Record<'ok' | 'changed' | 'unreachable' | 'failures' | 'skipped' | 'rescued' | 'ignored', number>
  >;
  /** The fields of its last task's result. */
  readonly result: JsonObject;
}

export interface RunResult {
  readonly id: string;
  readonly verdict: 'ok' | 'failed' | 'unreachable' | 'cancelled' | 'error';
  /** What the CLI would exit with. */
  readonly exitCode: number;
  /** Why the run could not go on, when the verdict is `error`. */
  readonly error: string | undefined;
  /** By inventory name, including the hosts on which a task failed. */
  readonly contacted: Readonly<Record<string, HostResult>>;
  readonly unreachable: Readonly<Record<string, HostResult>>;
  /** Hosts that did not fail, but that the run stopped short of. */
  readonly notReached: readonly string[];
  /** From `set_stats`, by host; `_run` for the whole run. */
  readonly customStats: Readonly<Record<string, JsonObject>>;
}

/** Iterating gives every event from the start, however late it begins. Leaving the loop does not stop the run. */
export interface Run extends AsyncIterable<RunEvent> {
  /** For `drover show` and the other commands. */
  readonly id: string;
  /** Failed hosts are a result. It rejects when the run cannot start, as for a playbook that does not load. */
  readonly result: Promise<RunResult>;
  /** Stops the run at its next task, and resolves when it has ended. */
  cancel(): Promise<RunResult>;
}

export type { RunStatus };

/** The flags of `drover runs`. `count` is 20 by default, and 0 for all. */
export interface ListOptions extends Place, LibraryValues<typeof listOptions> {}

export interface ExplainOptions
  extends Pick<
      PlaybookOptions,
      keyof Place | 'inventory' | 'extraVars' | 'extraVarsFiles' | 'vaultId' | 'vaultPasswords' | 'tags' | 'skipTags'
    >,
    Pick<ModuleOptions, 'playbookDir'> {
  /** Without one, only the inventory and the extra variables count. */
  readonly playbook?: string | readonly string[];
}

export interface Definition {
  readonly file: string | null;
  readonly line: number | null;
  /** Its level of precedence, in words. */
  readonly level: string;
  readonly verdict: 'wins' | 'may win' | 'merges' | 'loses';
  /** It is vaulted, or set under `no_log`. */
  readonly hidden: boolean;
  readonly written?: Json;
}

export interface Variable {
  readonly name: string;
  readonly host: string;
  /** The weakest first. */
  readonly definitions: readonly Definition[];
}

/** A variable as some of the tasks see it. */
export interface Sight extends Variable {
  /** `unknown`: only a run can tell. That and `error` come with a `reason`. */
  readonly state: 'value' | 'hidden' | 'undefined' | 'unknown' | 'error';
  readonly value?: Json;
  readonly reason?: string;
  readonly references: readonly Variable[];
  readonly tasks: readonly { readonly name: string; readonly file: string | null; readonly line: number | null }[];
}

export interface Explanation extends Sight {
  /** For the tasks that see it otherwise. */
  readonly elsewhere: readonly Sight[];
  /** Warnings, and what was not followed. */
  readonly notes: readonly string[];
}

export interface DriftOptions extends Place, LibraryValues<typeof driftOptions> {}

interface OfRun {
  readonly run: string;
  readonly startedAt: number;
}

type HostsOfRun = OfRun & { readonly hosts: readonly string[] };

interface OfTask {
  readonly inventory: string;
  readonly task: string;
  readonly action: string;
  readonly file: string | null;
  readonly line: number | null;
}

/** Hosts that differ in one task in the same way. */
export interface Difference extends OfTask {
  readonly hosts: readonly string[];
  /** The hosts again, by the check that first found it. */
  readonly since: readonly HostsOfRun[];
  readonly items: readonly string[];
  readonly diff: string;
}

export interface Drift {
  /** `unknown`: nothing is known to differ, but the latest check did not come to its end on every host. */
  readonly verdict: 'equal' | 'differs' | 'unknown';
  readonly hosts: Readonly<Record<'checked' | 'differing' | 'unchecked', number>>;
  readonly checks: number;
  readonly latestCheck: OfRun & { readonly error: string | null };
  readonly differences: readonly Difference[];
  readonly mended: readonly (OfTask & HostsOfRun)[];
  readonly unchecked: readonly (HostsOfRun & { readonly inventory: string })[];
}

export interface RunSummary {
  readonly id: string;
  readonly title: string;
  readonly status: RunStatus;
  readonly startedBy: { readonly kind: 'user' | 'schedule' | 'event'; readonly name: string };
  readonly startedAt: number;
  readonly checkMode: boolean;
  /** The project's git commit, and whether tracked files were modified or others lay beside them. */
  readonly revision:
    | { readonly commit: string; readonly modified?: boolean | undefined; readonly untracked?: boolean }
    | undefined;
  /** Their names. */
  readonly extraVariables: readonly string[];
  /** These two are undefined until the run is over. */
  readonly endedAt: number | undefined;
  readonly hosts: Readonly<Record<'total' | 'changed' | 'failed' | 'unreachable', number>> | undefined;
}

export interface StoredRun extends RunSummary {
  /** So far. Their results hold only what the run's verbosity showed. */
  readonly events: readonly RunEvent[];
  /** Undefined until the run is over. */
  readonly result: RunResult | undefined;
}
