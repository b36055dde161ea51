import type { HostState, Program, ProgramOptions, Progress, ShownResult, Surroundings } from '../engine/api.ts';
import type { KnownSecrets } from '../formats/secrets.ts';
import type { Vault } from '../formats/vault.ts';
import type { Inventory, VariablesEdit } from '../inventory/api.ts';
import type { InventoryData } from '../inventory/data.ts';
import type { ConnectionSettings, Transport, TransportOptions } from '../transport/api.ts';
import type { Position } from '../utilities/diagnostic.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Ports } from './ports.ts';
import type { RunKey } from './storage/seal.ts';

/** The command that started a run, without anything that may be a secret. `retry` repeats it. */
export interface Invocation {
  readonly command: string;
  /** By the names in `config/run-options.ts`. Release 0.1.0 stored flags in `options` instead. */
  readonly values?: Readonly<Record<string, unknown>> | undefined;
  readonly options?: readonly string[] | undefined;
  readonly operands: readonly string[];
  /** The options whose values were left out, and how many values each had. */
  readonly withheld: Readonly<Record<string, number>>;
  readonly cwd: string;
  /** The settings that choose hosts, tasks and accounts, wherever they came from. */
  readonly settings: Readonly<Record<string, string>>;
}

/** All that loading a run's callback plugins needs, so that `resume` can load them again. Paths are the watcher's. */
export interface CallbackRequest {
  /** Those of the playbooks and their roles. */
  readonly folders: readonly string[];
  /** The plugins in such folders and in `callback_plugins` that Ansible would call. */
  readonly files: readonly string[];
  /** The names in `callbacks_enabled` that are not native. */
  readonly enabled: readonly string[];
  /** The stdout callback, if it is not native. */
  readonly stdout: string | undefined;
  readonly playbooks: readonly string[];
  /** `sys.argv` and `context.CLIARGS`. */
  readonly argv: readonly string[];
  readonly commandLine: Dict;
}

/** The project's git commit. Without `modified`, git took too long to tell. */
export interface Revision {
  readonly commit: string;
  readonly modified?: boolean | undefined;
  readonly untracked?: boolean;
}

/** What a run holds against which hosts. Runs that agree in it can be compared. */
export interface Subject {
  /** The playbooks or the manifest. */
  readonly source: string;
  readonly inventory: string;
  /** Empty unless tags or the like leave tasks out. */
  readonly selection: string;
}

/** All that a run needs besides the project's files. Plain data, stored only under the run's key. */
export interface RunRequest {
  readonly program: ProgramOptions;
  /** The bundle's blob, for a run on a stack. */
  readonly bundle?: string | undefined;
  /** Exact hosts, in addition to `program.limit`: from an event, or from `retry`. */
  readonly onlyHosts?: readonly string[] | undefined;
  readonly flushCache?: boolean | undefined;
  readonly live?: LiveMode | undefined;
  /** The caller's, for a run on a stack. */
  readonly timeZone?: string | undefined;
  /** The user is at a terminal that the run cannot reach. A prompt then fails, rather than pass unanswered. */
  readonly refusesPrompts?: boolean | undefined;
  /** The command line prints each whole result, so the history keeps them too. */
  readonly hasMinimalOutput?: boolean | undefined;
  /** Set if the watcher has callback plugins. Plays and tasks are then announced with their details. */
  readonly callbacks?: CallbackRequest | undefined;
  /** Kept in the history. None of these may hold a secret. */
  readonly invocation?: Invocation | undefined;
  readonly revision?: Revision | undefined;
  /** Where the caller was, if that is not `program.cwd`. */
  readonly calledFrom?: string | undefined;
  readonly title: string;
  readonly startedBy: { readonly kind: 'user' | 'schedule' | 'event'; readonly name: string };
}

/** A project's files, where this process can read them. */
export interface Workspace {
  /** The request with its paths pointing at those files. */
  readonly options: ProgramOptions;
  /** Grows as the project's files are decrypted and its lookups answer. */
  readonly secrets: KnownSecrets;
  loadProgram(warn: (message: string) => void): Promise<Program>;
  /** Reads `group_vars` and `host_vars` from the project's files. */
  openInventory(data: InventoryData): Inventory;
  /** Runs inventory scripts and plugins. Paths in the result mean the same to every executor. `isRefresh` passes over the plugins' caches. */
  resolveInventory(warn: (message: string) => void, isRefresh?: boolean): Promise<InventoryData>;
  /** `waitSeconds` counts from `startedAt`, so that a new executor does not begin the wait anew. */
  openTransport(warn: (message: string) => void, startedAt?: number, trace?: TransportOptions['trace']): Transport;
  /** True on a stack, which has no `docker` or the like to reach a host with. */
  readonly lacksPrograms?: boolean;
  /** Gives where an SSH connection ends and by which way, as a text. */
  openRoutes(): Promise<(connection: ConnectionSettings) => string>;
  /** See `TemplateEnvironment.createOnce` and `ControllerFiles.forWriting`. */
  createOnce(path: string, content: string): Promise<string>;
  forWriting(path: string): string;
  /** The text with paths as they are on the user's machine. */
  userPaths(text: string): string;
  /** Stores what has been written in the project folder since the last call. Empty where the disk is shared. */
  collectWrites(): Promise<FileWrite[]>;
  applyWrites(writes: readonly FileWrite[]): Promise<void>;
  /** Where each executor has its own copy of the files, and a plugin may wait for one that is written in the same step. */
  readonly earlyWrites?: {
    /** `share` never rejects. */
    whenWanted(share: () => Promise<void>): void;
    /** Puts other slices' writes on this disk, ahead of `applyWrites` and for as long as their step is open. */
    show(writes: readonly FileWrite[], isOpen: () => boolean): Promise<void>;
  };
  close(): Promise<void>;
}

/** A change to the project folder on a stack. `replaces` is the blob that the writer's copy of the file held before. */
export type FileWrite = { readonly path: string } & (
  | { readonly kind: 'file'; readonly mode: number; readonly blob: string; readonly replaces?: string | undefined }
  | { readonly kind: 'folder'; readonly mode: number }
  | { readonly kind: 'link'; readonly target: string }
  | { readonly kind: 'removed' }
  /** What `synchronize` has set on a file that is there. `modified` is in seconds. */
  | ({ readonly kind: 'attributes' } & { readonly [name in 'mode' | 'uid' | 'gid' | 'modified']?: number | undefined })
);

export type VariableChange =
  | VariablesEdit
  | { readonly kind: 'state'; readonly host: string; readonly layer: keyof HostState; readonly values: Dict };

/** A run's variables as of its last barrier, for callback plugins. */
export interface RunAccess {
  readonly vault: Pick<Vault, 'decrypt'>;
  /** As they are written. Without a task, those of the play. */
  variables(host: string | undefined, task: TaskDetails | undefined): Promise<Dict>;
  hostVariableNames(host: string): Promise<string[]>;
  /** Evaluated, as in `hostvars`. */
  hostVariable(host: string, name: string): Promise<Value>;
  /** Makes changes visible at once. Only a decision stores them. */
  apply(changes: readonly VariableChange[]): Promise<void>;
}

/** The callback plugins of a run that waits for them. They get its events through `onEvent`. */
export interface CallbackGate {
  /** Serves the events that follow. */
  attach(access: RunAccess): void;
  /** Resolves when the plugins have dealt with all events so far. */
  idle(): Promise<void>;
  /** As `idle`, and gives what they have changed since the last call. Throws if one has stopped the run. */
  catchUp(): Promise<VariableChange[]>;
}

/** What the orchestrator, executors and sweeper run on. */
/** Why executors do no work: they must wait their turn, they cannot work, or they lack a permission. */
export interface Trouble {
  readonly kind: 'delayed' | 'broken' | 'denied';
  readonly cause: string;
}

export interface Platform extends Ports {
  readonly hostsPerExecutor: number;
  readonly retentionDays: number;
  /** A run that is not over by then is ended. */
  readonly maxRunHours: number;
  /** How long a silent executor keeps its slice. The sweeper comes by twice in that time. Default: 20. */
  readonly leaseSeconds?: number | undefined;
  /** Seals what must outlive a run's key. */
  lastingKey(): Promise<RunKey>;
  openWorkspace(run: string, request: RunRequest): Promise<Workspace>;
  /** Starts an executor that only tries the services which a run needs. */
  probeExecutor?(): Promise<Trouble | undefined>;
  /** Called at least once for each run that ends. */
  onFinished?(run: RunRecord): Promise<void>;
  /** Sees each event as it happens, before it is stored. */
  onEvent?(event: RunEvent): void;
  readonly callbacks?: CallbackGate | undefined;
  readonly prompt?: Surroundings['prompt'] | undefined;
}

export interface HostStats {
  ok: number;
  changed: number;
  unreachable: number;
  failures: number;
  skipped: number;
  rescued: number;
  ignored: number;
}

export type Verdict = 'ok' | 'failed' | 'unreachable' | 'cancelled' | 'error';

export interface RunEnd {
  readonly time: number;
  readonly verdict: Verdict;
  readonly exitCode: number;
  /** Why the run could not go on. */
  readonly error?: string | undefined;
  readonly hosts: {
    readonly total: number;
    readonly changed: number;
    readonly failed: number;
    readonly unreachable: number;
  };
}

export interface RunRecord {
  readonly id: string;
  readonly title: string;
  readonly startedBy: RunRequest['startedBy'];
  readonly invocation?: Invocation | undefined;
  /** Those in which it counts as a run of "this project". Release 0.1.0 stored only `invocation.cwd`. */
  readonly folders?: readonly string[] | undefined;
  /** Release 0.1.0 stored none of these three. */
  readonly subject?: Subject | undefined;
  readonly revision?: Revision | undefined;
  /** Their names. */
  readonly extraVariables?: readonly string[] | undefined;
  readonly startedAt: number;
  readonly checkMode: boolean;
  readonly end?: RunEnd | undefined;
}

export interface TaskInfo {
  /** The same for all hosts that run this occurrence of the task. */
  readonly id: string;
  readonly name: string;
  readonly action: string;
  readonly at?: Position | undefined;
  readonly handler?: boolean | undefined;
  /** Fact gathering under `smart`: it is shown only if some host has a result. */
  readonly optional?: boolean | undefined;
  /** See `TaskPlan`. */
  readonly onlyChecks?: true | undefined;
}

export interface TaskDetails {
  /** See `taskDetails` in playbook/details.ts. */
  readonly written: Dict;
  readonly hosts: readonly string[];
}

export interface PlayDetails {
  readonly written: Dict;
  readonly index: number;
  readonly playbookIndex: number;
  readonly batch: readonly string[];
  readonly inventory: Pick<InventoryData, 'hosts' | 'groups'>;
}

/** Whose output is passed on while commands run: that of all, or the last line of each slice's slowest. */
export type LiveMode = 'lines' | 'last';

/** Lines of a command that is still running, or of `-vvv`. The history keeps nothing of them. */
export interface OutputEvent {
  readonly kind: 'output';
  /** Empty in the trace of a login, whose `host` is an address. */
  readonly task: string;
  readonly host: string;
  readonly stream: 'stdout' | 'stderr' | 'trace';
  readonly lines: readonly string[];
  /** Lines before these were left out, or not all hosts are followed. */
  readonly thinned?: 'lines' | 'hosts' | undefined;
}

/** What a run shows; `Keeper` says how much of it is kept. Times are milliseconds since 1970. */
export type RunEvent =
  | {
      readonly kind: 'play';
      readonly time: number;
      readonly name: string;
      readonly at?: Position | undefined;
      readonly hosts: number;
      readonly free: boolean;
      readonly details?: PlayDetails | undefined;
    }
  | {
      readonly kind: 'task';
      readonly time: number;
      readonly task: TaskInfo;
      readonly hosts: number;
      readonly details?: TaskDetails | undefined;
    }
  | { readonly kind: 'progress'; readonly task: string; readonly host: string; readonly progress: Progress }
  | ({
      readonly kind: 'result';
      readonly task: string;
      readonly host: string;
      readonly startedAt: number;
      readonly time: number;
      readonly ignored?: boolean | undefined;
      readonly rescued?: boolean | undefined;
      /** How often the recap counts it, if not once: never for `meta`, once per inclusion for an include. */
      readonly weight?: number | undefined;
      /** A dynamic include, which is shown by its `included` events. */
      readonly includes?: boolean | undefined;
    } & ShownResult)
  | {
      readonly kind: 'included';
      readonly target: string;
      readonly hosts: readonly string[];
      readonly label?: Value | undefined;
    }
  | OutputEvent
  | { readonly kind: 'noHostsLeft' }
  | { readonly kind: 'warning'; readonly message: string }
  | {
      readonly kind: 'end';
      readonly end: RunEnd;
      readonly stats: ReadonlyMap<string, HostStats>;
      /** Hosts that did not fail, but that the run stopped short of. Release 0.1.0 did not store them. */
      readonly notReached?: readonly string[] | undefined;
      /** From `set_stats`, by host; `_run` for the whole run. */
      readonly customStats: ReadonlyMap<string, Dict>;
      /** What the run wrote in the project folder on a stack. */
      readonly writes: readonly FileWrite[];
    };
