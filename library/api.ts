// The library's public types. They refer to nothing else, so a caller needs no other declarations.

export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [name: string]: Json | undefined };

/** The flags that `drover playbook` and `drover run` share. What is left out comes from `ansible.cfg` and `env`. */
export interface CommonOptions {
  /** Where relative paths start and `ansible.cfg` is found. Default: the current folder. */
  readonly cwd?: string;
  /** Replaces `process.env` for settings, lookups and local commands. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** The name of a deployed stack. Default: `DROVER_STACK`; without that, the run happens in this process. */
  readonly stack?: string;
  /** Files, folders, scripts, or hosts with commas. */
  readonly inventory?: string | readonly string[];
  readonly limit?: string;
  /** Values, never templates: `{{ }}` in them stays text. They override `extraVarsFiles`. */
  readonly extraVars?: JsonObject;
  readonly extraVarsFiles?: readonly string[];
  readonly check?: boolean;
  readonly diff?: boolean;
  /** Default: all hosts at once. */
  readonly forks?: number;
  readonly flushCache?: boolean;
  readonly verbosity?: number;
  readonly modulePath?: readonly string[];
  readonly connection?: string;
  readonly user?: string;
  /** The path of a key file. */
  readonly privateKey?: string;
  readonly password?: string;
  /** Seconds to wait for a connection. */
  readonly timeout?: number;
  /** Seconds for which to keep trying hosts that are still booting. */
  readonly wait?: number;
  /** False: neither take nor heed the locks that keep two runs off one host. */
  readonly lock?: boolean;
  /** Seconds to wait for a host that another run holds. Default: 300. */
  readonly lockTimeout?: number;
  readonly sshCommonArgs?: string;
  readonly sshExtraArgs?: string;
  readonly become?: boolean;
  readonly becomeUser?: string;
  readonly becomeMethod?: string;
  readonly becomePassword?: string;
  /** Files or scripts that give vault passwords, each as `[ID@]PATH`. */
  readonly vaultId?: readonly string[];
  /** Vault passwords, by vault id. Ansible's default id is `default`. */
  readonly vaultPasswords?: Readonly<Record<string, string>>;
}

export interface PlaybookOptions extends CommonOptions {
  readonly tags?: readonly string[];
  readonly skipTags?: readonly string[];
  readonly startAtTask?: string;
  readonly forceHandlers?: boolean;
}

export interface ModuleOptions extends CommonOptions {
  /** Default: `command`. */
  readonly module?: string;
  /** An object holds values. A string is read as `-a` reads it, templates included. */
  readonly args?: string | JsonObject;
  /** Seconds after which the task fails. */
  readonly taskTimeout?: number;
  /** Where to find `library/` and `group_vars`. */
  readonly playbookDir?: string;
}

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
