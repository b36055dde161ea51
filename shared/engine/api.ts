import type { Settings } from '../config/settings.ts';
import type { Vault } from '../formats/vault.ts';
import type { Inventory, InventoryChange } from '../inventory/api.ts';
import type { CloudSecrets } from '../template/api.ts';
import type { ConnectionSettings, TaskSession } from '../transport/api.ts';
import type { Position } from '../utilities/diagnostic.ts';
import type { LoadListener } from '../utilities/files.ts';
import type { Dict, Value } from '../values/value.ts';

// The line between a front end and the run. The front end knows what a task means on one host.
// The run knows which task is next, on which hosts, and keeps all state.

export type Node = TaskNode | BlockNode;

export interface BlockNode {
  readonly kind: 'block';
  readonly block: readonly Node[];
  readonly rescue: readonly Node[];
  readonly always: readonly Node[];
}

export interface TaskNode {
  readonly kind: 'task';
  readonly at: Position | undefined;
  /** As written, such as `command` or `ansible.builtin.debug`. */
  readonly action: string;
  /** Steps that Ansible adds itself. The run handles them; they are never passed to `execute`. */
  readonly implicit?: 'flushHandlers' | 'roleComplete' | undefined;
  /** It is the play's own gathering of facts, which `smart` may make needless. */
  readonly gathersFacts?: boolean | undefined;
  /** Copies of a role's handler share it. When handlers run, the last copy stands in for any that was notified. */
  readonly handlerKey?: string | undefined;
  /** Instances of a role with the same parameters share a key. */
  readonly role?: { readonly key: string; readonly name: string; readonly allowDuplicates: boolean } | undefined;
}

export interface PlayNode {
  readonly at: Position | undefined;
  /** Which of the command line's playbooks it came from. The next one starts only if no host has failed. */
  readonly playbookIndex?: number | undefined;
  /** Fact gathering, pre_tasks, roles, tasks and post_tasks with their flushes, after tags and `--start-at-task`. */
  readonly body: readonly Node[];
  /** Flattened, in the order they run. */
  readonly handlers: readonly TaskNode[];
}

/** One file or role that a dynamic include chose, with its loop item. Plain data; equal ones run together. */
export interface Inclusion {
  /** The file's path or the role's name, as output shows it. */
  readonly target: string;
  readonly label?: Value | undefined;
  readonly details: Dict;
}

export interface Expansion {
  readonly nodes: readonly Node[];
  readonly handlers: readonly TaskNode[];
  /** It adds handlers or public variables to the play, so the run keeps it in `RunView.included`. */
  readonly extendsPlay: boolean;
  /** The first expansion with each of these roles is kept there too, so that the play can list its roles. */
  readonly roleNames?: readonly string[] | undefined;
}

/** What the run has learnt about a host. All of it is literal data, except that `includedVars` may hold templates. */
export interface HostState {
  /** As modules return them, such as `ansible_os_family`; cached facts included. */
  readonly facts: Dict;
  readonly includedVars: Dict;
  /** From `set_fact` and `register`. */
  readonly variables: Dict;
}

export interface HostChange {
  /** Left out: the task's own host, or under `run_once` every host of the batch. */
  readonly host?: string | undefined;
  readonly layer: keyof HostState;
  /** Replaces these top-level names. Null empties the layer (`meta: clear_facts`). */
  readonly values: Dict | null;
}

/** The run as of the last barrier. A new object for each step. */
export interface RunView {
  /** No host's variables change while it is in use, so what one host has read of them holds for the others. */
  readonly isFixed?: boolean | undefined;
  readonly inventory: Inventory;
  /** May throw a `Suspension`. */
  hostState(host: string): HostState;
  /** `ansible_play_hosts_all`, `ansible_play_hosts` and `ansible_play_batch`. Empty before a play has begun. */
  readonly playHostsAll: string[];
  readonly playHosts: string[];
  readonly batch: string[];
  readonly included: readonly Expansion[];
  /** The roles that includes have added to the play, in order and with repeats. */
  readonly includedRoles?: readonly (readonly [name: string, times: number])[] | undefined;
  /** The play's handlers, then those of `included`. */
  readonly handlers: readonly TaskNode[];
}

/** Time, chance and the outside world, such that a replayed task meets them as it did the first time. */
export interface Surroundings {
  now(): number;
  randomBytes(length: number): Buffer;
  sleep(seconds: number): Promise<void>;
  record<T>(work: () => Promise<T>): Promise<T>;
  /** For work with effects that no journal covers. Call it where a replay is sure to come by. */
  deed(): Deed;
  /** Aborted when the executor gives the task up. */
  readonly signal?: AbortSignal | undefined;
  createOnce(path: string, content: string): Promise<string>;
  /** See `ControllerFiles.forWriting`. */
  forWriting(path: string): string;
  /** Asks the person at the terminal. Undefined if there is none. */
  prompt(question: string, options: { echo: boolean; timeoutSeconds?: number }): Promise<string | undefined>;
  warn(message: string): void;
  /** See `TemplateEnvironment.onStep`. */
  readonly onStep?: (() => void) | undefined;
}

export interface Deed {
  /** By an earlier executor. */
  readonly wasBegun: boolean;
  /** Once it has resolved, any successor knows. */
  begin(): Promise<void>;
}

export interface PlayPlan {
  readonly name: string;
  readonly patterns: readonly string[];
  /** Batch sizes as numbers or percentages. Empty: one batch. */
  readonly serial: readonly string[];
  readonly order: 'inventory' | 'reverse_inventory' | 'sorted' | 'reverse_sorted' | 'shuffle';
  readonly strategy: 'linear' | 'free' | 'host_pinned';
  readonly maxFailPercentage: number | undefined;
  readonly forceHandlers: boolean;
}

/** What holds for all hosts of a task. Templates in it see the first host's variables. */
export interface TaskPlan {
  /** With the role's prefix, as the banner shows it. */
  readonly name: string;
  readonly runOnce: boolean;
  /** Only the first host runs it, but its variables are not shared (`add_host`, `pause`, `meta: end_play`). */
  readonly firstHostOnly: boolean;
  readonly anyErrorsFatal: boolean;
  /** It is written to be in check mode in every run. */
  readonly onlyChecks?: true | undefined;
  /** 0: no limit. */
  readonly throttle: number;
  /** The loop's items, where they need no host's state and hold no secret. */
  readonly items?: Value[] | undefined;
}

export type Status = 'ok' | 'changed' | 'skipped' | 'failed' | 'unreachable';

/** A result as it may be shown and stored: `no_log` is already applied. */
export interface ShownResult {
  readonly status: Status;
  /** Ansible's fields. A loop's has `results`. */
  readonly result: Dict;
  /** Shown at any verbosity, as `debug` is. */
  readonly verbose?: boolean | undefined;
  /** It has a `diff` that nobody asked for, as some modules give one in any mode. */
  readonly hidesDiff?: true | undefined;
  readonly delegate?: string | undefined;
  /** A loop item's label. */
  readonly label?: Value | undefined;
}

export type Progress =
  ({ readonly kind: 'item' } & ShownResult) | { readonly kind: 'retry'; readonly retriesLeft: number };

export type MetaAction =
  | 'noop'
  | 'flush_handlers'
  | 'refresh_inventory'
  | 'clear_facts'
  | 'clear_host_errors'
  | 'reset_connection'
  | 'end_host'
  | 'end_role'
  | 'end_batch'
  | 'end_play';

export interface TaskOutcome extends ShownResult {
  /** Also true for a failed task that changed something. */
  readonly changed: boolean;
  /** By `ignore_errors` or `ignore_unreachable`. */
  readonly ignored?: boolean | undefined;
  /** Neither shown nor counted: fact gathering that `smart` or a missing condition makes needless. */
  readonly silent?: boolean | undefined;
  readonly changes?: readonly HostChange[] | undefined;
  /** The facts among the changes come from a module with the trait `gathersFacts`. */
  readonly hasGathered?: boolean | undefined;
  /** `ansible_failed_task` and `ansible_failed_result`, which the run sets if a rescue takes the failure. */
  readonly rescueVariables?: Dict | undefined;
  /** It is an include that could not be loaded. As in Ansible, a rescue keeps the host only for this play. */
  readonly isUnloadable?: boolean | undefined;
  /** See `IncludedFiles`: vaulted `vars_files` that no earlier task in this process had read. */
  readonly keptFiles?: readonly string[] | undefined;
  /** Indexes into `RunView.handlers`. */
  readonly notified?: readonly number[] | undefined;
  readonly inclusions?: readonly Inclusion[] | undefined;
  readonly inventoryChanges?: readonly InventoryChange[] | undefined;
  /** Set for every `meta` task; `status` says whether its condition held. */
  readonly meta?: MetaAction | undefined;
  /** Ends the whole run after this task, as a missing handler or a syntax error in an included file does. */
  readonly abort?: { readonly message: string; readonly exitCode: number } | undefined;
  /** From `set_stats`. */
  readonly stats?: { readonly data: Dict; readonly perHost: boolean; readonly aggregate: boolean } | undefined;
}

export interface TaskPlace {
  readonly play: PlayNode;
  readonly task: TaskNode;
  readonly host: string;
  readonly view: RunView;
  readonly surroundings: Surroundings;
}

export interface TaskRun extends TaskPlace {
  readonly plan: TaskPlan;
  readonly session: TaskSession;
  /** Given while the task runs ahead of other slices, and so must leave no trace. `halt` gives it up until its turn. */
  readonly scouting?: { readonly mustBeSkipped: boolean; halt(): never } | undefined;
  progress(progress: Progress): void;
}

/** What is known of a task without evaluating anything. */
export interface TaskOutline {
  /**
   * What it does, unless it is skipped. A task that reads may go on to change what it finds. One that steers, such as
   * an include, bears on which tasks follow or on their variables. One that acts may do anything.
   */
  readonly kind: 'computes' | 'reads' | 'reads ahead' | 'steers' | 'acts';
  /** The variables that it names in order to set them. */
  readonly sets: readonly string[];
}

export interface Rehearsal extends Pick<TaskOutline, 'kind'> {
  /** Told of each variable that the task looks up. */
  onVariable(name: string): void;
}

/**
 * The files and role folders that dynamic includes have read, and vaulted `vars_files`. A task may rewrite a file, but
 * all executors must stay with its first reading, and know the modules and plugins that the roles brought.
 */
export interface IncludedFiles {
  list(): string[];
  /** Reads them now, for when they are needed. */
  keep(paths: readonly string[]): void;
}

/** A loaded project. Loading the same files gives the same tree, so a position in it can be stored. */
export interface Program {
  readonly plays: readonly PlayNode[];
  /** Hashes of what the tree was loaded from, joined by dots. Two trees are the same if they have one in common. */
  readonly fingerprint: string;
  planPlay(play: PlayNode, view: RunView, surroundings: Surroundings): Promise<PlayPlan>;
  planTask(place: TaskPlace): Promise<TaskPlan>;
  /** About the tasks that cannot run, for the user to hear before the first one. */
  readonly forewarnings?: (() => Promise<string[]>) | undefined;
  /** What to ask the user before the run. */
  questions?(): Promise<PromptQuestion[]>;
  /** Throws for a fault that a run would meet only later, unless files were unreadable. Warns of what cannot run. */
  checkTasks?(isWhole: boolean, warn: (message: string) => void): Promise<void>;
  /** Present if its front end's `AnsibleCommand` has callbacks. */
  readonly details?: (() => Promise<ProgramDetails>) | undefined;
  /** The folders of the playbooks and roles loaded so far, which may hold plugins. */
  pluginFolders?(): readonly string[];
  findCollection?(name: string): string | undefined;
  /** How the play, or else any play, would reach the host. Undefined if that is not known yet. May throw a `Suspension`. */
  connectionOf(host: string, view: RunView, play?: PlayNode): ConnectionSettings | undefined;
  /** Every failure of the task is an outcome. Only an `Interruption` is thrown. */
  execute(run: TaskRun): Promise<TaskOutcome>;
  outline?(task: TaskNode): Promise<TaskOutline>;
  /** Runs a task that `reads ahead`, and keeps nothing of it. Of any other, tells whether its condition holds. */
  rehearse?(run: TaskRun, rehearsal: Rehearsal): Promise<boolean>;
  /** Loads what `execute` chose. It was loadable then, so this throws only if files have changed since. */
  expand(task: TaskNode, inclusion: Inclusion): Expansion;
  readonly includedFiles?: IncludedFiles | undefined;
}

/** One entry of a play's `vars_prompt`. */
export interface PromptQuestion {
  /** The key for `ProgramOptions.promptAnswers`. */
  readonly playIndex: number;
  readonly name: string;
  /** As it is shown, such as `Release [1.0]: `. */
  readonly question: string;
  readonly echo: boolean;
  /** Ask twice, the second time with `confirm ` in front, until both answers agree. */
  readonly confirm: boolean;
  /** The variable's value for what was typed, or for undefined if there is no terminal. */
  valueFor(answer: string | undefined): Value;
}

/** The variables of a run at one moment, as a callback plugin asks for them. */
export interface RunVariables {
  readonly vault: Vault;
  /** Templates among them stay as they are written. */
  all(host: string | undefined, task: TaskNode | undefined): Promise<Dict>;
  /** The names in `hostvars[host]`. */
  namesOf(host: string): Promise<string[]>;
  /** `hostvars[host][name]`, evaluated. */
  valueOf(host: string, name: string): Promise<Value>;
}

/** What callback plugins may know of plays and tasks, beyond what a run's events say. */
export interface ProgramDetails {
  task(task: TaskNode, userPaths: (path: string) => string): Dict;
  play(play: PlayNode): Dict;
  variables(play: PlayNode, view: () => RunView, surroundings: Surroundings): RunVariables;
}

export interface AdHocTask {
  readonly pattern: string;
  readonly module: string;
  readonly args: string;
  readonly asyncSeconds?: number | undefined;
  readonly pollSeconds?: number | undefined;
  readonly playbookDir?: string | undefined;
}

/** What `drover apply` compiles. Paths may be relative to `cwd`, or start with `~`. */
export interface ManifestSource {
  readonly path: string;
  readonly modulepath?: readonly string[] | undefined;
  readonly enc?: string | undefined;
  readonly hieraConfig?: string | undefined;
  readonly environment?: string | undefined;
  /** Names the hosts that share exports. By default the inventory's place does. */
  readonly scope?: string | undefined;
}

/** Exactly one of `source` and `content` is set. */
export interface UploadSource {
  readonly pattern: string;
  /** A folder with a slash at its end stands for what it holds. */
  readonly source?: string | undefined;
  readonly content?: string | undefined;
  readonly destination: string;
  readonly mode?: string | undefined;
}

/** The one extra variable that the project's author did not write: the event that started the run. */
export const eventVariable = 'drover_event';

/** Plain data. */
export interface ProgramOptions {
  readonly source:
    | { readonly playbooks: readonly string[] }
    | { readonly adHoc: AdHocTask }
    | { readonly manifest: ManifestSource }
    | { readonly upload: UploadSource };
  /** For so long after the run's start, a host that is still booting is tried again. */
  readonly waitSeconds?: number | undefined;
  /** False: take no locks on the hosts, and heed none. */
  readonly lock?: boolean | undefined;
  readonly lockTimeoutSeconds?: number | undefined;
  readonly cwd: string;
  readonly settings: Settings;
  readonly env: Readonly<Record<string, string>>;
  readonly extraVars: Dict;
  readonly limit?: string | undefined;
  readonly startAtTask?: string | undefined;
  /** Answers to `vars_prompt`, by the play's index. */
  readonly promptAnswers?: ReadonlyMap<number, Dict> | undefined;
  readonly vaultSecrets: readonly { readonly id: string; readonly password: Uint8Array }[];
  /** The vaulted files that `extraVars` were read from, so that the history can mask their values. */
  readonly decrypted?: readonly Uint8Array[] | undefined;
  readonly connectionPassword?: string | undefined;
  readonly becomePassword?: string | undefined;
}

export interface ProgramServices {
  /** In place of one that holds `vaultSecrets`. */
  readonly vault?: Vault | undefined;
  /** Told what a lookup gave, if that may be a secret. */
  readonly noteSecret?: ((value: Value) => void) | undefined;
  readonly cloud: CloudSecrets;
  readonly onLoad?: LoadListener | undefined;
  /** Told of each playbook's and role's folder, which may hold vars plugins. */
  readonly onPluginFolder?: ((folder: string) => void) | undefined;
  /** Loading goes on past a module that does not exist, so that all such can be listed. */
  readonly keepsUnknownModules?: boolean | undefined;
  warn(message: string): void;
}
