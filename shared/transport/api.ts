import { DroverError } from '../utilities/diagnostic.ts';
import type { RunIdentity } from './lock/marks.ts';
import type { Script } from './script.ts';
import type { AwsPlace, InstanceService } from './ssm/api.ts';

/** The host cannot be reached, or refused the login. */
export class UnreachableError extends DroverError {}

/** A change was, or may have been, started, and nobody can tell how it ended. */
export class OutcomeUnknownError extends DroverError {}

/** A request ran past its `timeoutSeconds`. Its processes were killed. */
export class TimeoutError extends DroverError {}

/** Plain data, as resolved from variables, keywords and settings. */
export interface ConnectionSettings {
  readonly kind: 'ssh' | 'local' | 'exec';
  /** For `exec`, a text that tells this host from all others. */
  readonly host: string;
  readonly port?: number | undefined;
  readonly user?: string | undefined;
  readonly password?: string | undefined;
  readonly privateKeyFile?: string | undefined;
  readonly privateKey?: string | undefined;
  readonly passphrase?: string | undefined;
  /** `ssh_args`, `ssh_common_args` and `ssh_extra_args`, split into words. */
  readonly sshArguments: readonly string[];
  /** How many of them come from `ssh_args`, whose options beat `user` and `port`. */
  readonly leadingArguments?: number | undefined;
  /** The folder that journals try first. It may start with `~` and name variables of the host. */
  readonly remoteTmp?: string | undefined;
  readonly hostKeyChecking: boolean;
  readonly timeoutSeconds: number;
  /** Further tries for a host that does not answer. */
  readonly retries?: number | undefined;
  /** A name for the machine that outlives its address (an EC2 instance id), for pinning its host key. */
  readonly identity?: string | undefined;
  /** A program that takes the place of the system's `ssh`. */
  readonly sshProgram?: string | undefined;
  /** For an EC2 instance: whether to go through Session Manager, and to log in by a key from EC2 Instance Connect. */
  readonly aws?: (AwsPlace & { readonly usesSession?: boolean; readonly pushesKey?: boolean | undefined }) | undefined;
  readonly exec?: ExecSettings | undefined;
  /** No process, journal or lock may stay on the host between two tasks. */
  readonly leavesAfterTask?: boolean | undefined;
  /** Set by the transport: stands for the machine and account that ssh_config made of the rest, which a task may change. */
  readonly reaches?: string | undefined;
}

/** How a program of the controller starts a command on the host. */
export interface ExecSettings {
  /** The short name of Ansible's connection plugin. */
  readonly plugin: string;
  /** The container, pod or folder. */
  readonly name: string;
  /** The words before the command, which is one more word. */
  readonly prefix: readonly string[];
  /** For the program itself. */
  readonly env: readonly (readonly [name: string, value: string])[];
}

export interface BecomeSettings {
  readonly method: 'sudo' | 'su' | 'doas';
  readonly user: string;
  readonly password?: string | undefined;
  readonly executable?: string | undefined;
  readonly flags?: string | undefined;
}

/** Bytes too many to hold in memory. `open` may be called again after a lost connection. */
export interface ByteSource {
  readonly length: number;
  /** The folder on the host that they are bound for. See `boundFor`. */
  readonly destination?: string | undefined;
  open(): AsyncIterable<Uint8Array>;
}

/** What of a request's output may be shown while it runs. By default all of it. */
export interface Liveness {
  /** Picks from all that has come so far. */
  readonly pick?: (output: Buffer, stream: 'stdout' | 'stderr') => Buffer;
  /** Takes off what the script itself has added at the end. */
  readonly trim?: (reply: Reply) => Reply;
}

export interface RequestOptions {
  /** For a `change` that runs a user's command or a package manager. */
  readonly live?: Liveness | undefined;
  /** The script starts only once all of it has arrived. Without it, standard input is empty. */
  readonly stdin?: Uint8Array | ByteSource | undefined;
  readonly timeoutSeconds?: number | undefined;
  /**
   * For a `read` that runs a user's command, which may reopen `/dev/stdout` or leave a child behind: give it pipes
   * of its own. A `change` always has them.
   */
  readonly ownPipes?: boolean | undefined;
  /** For a `change` that ends in `exec`: if a signal kills the program, `rc` is the signal's number, negated. */
  readonly tellsSignals?: boolean | undefined;
  /**
   * The script runs nothing of the user's and leaves no process behind. Root's shell then need not log in again after a
   * change to other accounts, to groups or to limits. Its programs come from the login's PATH before the task's.
   */
  readonly ignoresAccounts?: boolean | undefined;
  /**
   * The script gets the task's PATH as it is, for a command of the user's. Other scripts also search the login's, and
   * find the task's own in `$drover_users_path`, if it has one.
   */
  readonly hasUsersPath?: boolean | undefined;
  /** The script is long, but most of its lines come again and again. */
  readonly isRepetitive?: boolean | undefined;
  /**
   * For a `read` whose output holds no NUL, does not end in a newline that matters, and fits the shell's memory. It then
   * comes in one piece, where each of the script's writes would be a packet of its own. It is only a hint, and has
   * no effect under a time limit or in ksh.
   */
  readonly printsText?: boolean | undefined;
}

export interface Reply {
  readonly rc: number;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

/** Sends a read that a replay knows nothing of. */
export type SendRead = (script: Script, options?: RequestOptions) => Promise<Reply>;

/**
 * One account on one host, as a module sees it. Each call is one round trip and runs in a subshell of a POSIX `sh`,
 * in the login folder, with the task's environment. `$DROVER_TMP` is a small private folder that lasts for the run.
 * `$drover_login_path` and `$drover_login_home` are PATH and HOME without the task's environment. A script that leaves a
 * helper process behind writes the commands that end it into `$DROVER_TMP/release-$$-NAME`. They run in that folder.
 *
 * A task that is replayed after a crash gets the answers it got before, up to its last change. So a module needs no
 * recovery code, but it must make the same calls in the same order when it is given the same answers.
 */
export interface Target {
  readonly isLocal: boolean;
  /**
   * Runs a script that changes nothing outside `$DROVER_TMP`. It may run more than once.
   * `obtain` gets its reply in another way, with or without asking the host. A replay cannot tell the difference.
   */
  read(script: Script, options?: RequestOptions, obtain?: (send: SendRead) => Promise<Reply>): Promise<Reply>;
  /** Runs a script at most once, whatever crashes. */
  change(script: Script, options?: RequestOptions): Promise<Reply>;
  /**
   * Like `read`, but streams standard output. `openSink` is called anew for each try, and the sink is ended.
   * A replayed task downloads again, so do not decide on a change from what was downloaded.
   */
  download(script: Script, openSink: () => NodeJS.WritableStream): Promise<Omit<Reply, 'stdout'>>;
  /** Lets this executor's edits of one text on this machine go one at a time. The wait is not counted in `timeout`. */
  queueEdit<T>(subject: string, edit: () => Promise<T>): Promise<T>;
  /** Says what this target is used for. The first description goes to the host's own log, with the first change. */
  describe?(activity: () => string): void;
  /** Has the description logged with the task's next change, for work that another target does on this one's behalf. */
  announce?(): void;
  /** Shows what a job prints into two files, as that of a `live` change. Call what it gives when the job has ended. */
  follow?(stdout: string, stderr: string): (reply: Reply | undefined) => Promise<void>;
  /** Logs in, becomes the account and hears from its shell. It writes nothing on the host. */
  ping(): Promise<void>;
  /**
   * Drops the connection, so that the next call logs in again. That login may be refused, so a task that sends no
   * request of its own has the journals removed first.
   */
  reconnect(options?: { readonly removesJournals: boolean }): Promise<void>;
  /** Runs a script that restarts the host, at most once, and waits until it answers with another boot id. */
  reboot(script: Script, options: { readonly timeoutSeconds: number }): Promise<Reply>;
}

/** A journal on a host, as the checkpoint remembers it. */
export interface JournalRecord {
  readonly connection: ConnectionSettings;
  readonly become: BecomeSettings | undefined;
  /** Its name holds a nonce. */
  readonly folder: string;
  readonly bootId: string;
  /** What one task occurrence was told before its host rebooted or lost the previous journal, sealed. */
  readonly carried?: { readonly occurrence: string; readonly transcript: string } | undefined;
  /** It holds nothing that a replay needs, and may be gone. The account's next request makes a new one. */
  readonly isDiscarded?: boolean | undefined;
  /** Set on the record of the host's lock, which has no folder. */
  readonly lock?: { readonly isChanged: boolean; readonly hasServed?: boolean } | undefined;
}

/** The executor's side of the journal, for one inventory host. */
export interface JournalBook {
  find(id: string): JournalRecord | undefined;
  /** It is durable after the next `flush`. */
  remember(id: string, record: JournalRecord): void;
  /** Makes durable all that a replay needs. Called before every claim; free when there is nothing new. */
  flush(): Promise<void>;
  /** Encryption under the run's key, for what a claim leaves on the host. */
  seal(bytes: Uint8Array): Buffer;
  unseal(bytes: Uint8Array): Buffer;
}

/** How many bytes of standard output and of standard error. */
export type Seen = readonly [number, number];

export interface Excerpt {
  readonly start: number;
  readonly bytes: Buffer;
}

export type Excerpts = readonly [stdout: Excerpt, stderr: Excerpt];

export interface RunningCommand {
  /** The same for a successor, and different for each command of the task on that host. */
  readonly name: string;
  /** What it has printed beyond `seen`, or the last `most` bytes of that. It takes a second shell on the host. */
  peek(seen: Seen, most: number): Promise<Excerpts | undefined>;
  /** The same, once it has ended. */
  rest(reply: Reply, seen: Seen, most: number): Excerpts;
}

export interface TaskAccess {
  /** Told of each `live` change but those under `no_log`. What it gives is called when that has ended. */
  readonly watch?: ((command: RunningCommand) => (reply: Reply | undefined) => void) | undefined;
  /** Told of each request. */
  readonly trace?: ((text: string) => void) | undefined;
  readonly inventoryHost: string;
  /** Without it, nothing goes to the host's own log. */
  readonly run?: RunIdentity | undefined;
  /** Names this occurrence of the task within the run: letters, digits and dashes. */
  readonly occurrence: string;
  /** An earlier executor may have begun this occurrence. */
  readonly recovering: boolean;
  /** The lease's fencing number. Once a host has seen a higher one, it refuses claims with an `Interruption`. */
  readonly epoch: number;
  readonly journals: JournalBook;
  /** Pending calls reject with its reason. Commands keep running on the host. */
  readonly signal: AbortSignal;
}

export interface TargetOptions {
  readonly connection: ConnectionSettings;
  readonly become: BecomeSettings | undefined;
  readonly environment: ReadonlyMap<string, string>;
  /** The task's `timeout`, as a time in milliseconds since 1970. It bounds every request. */
  readonly deadline?: number | undefined;
  /** Requests add the time that they wait for a shell or the lock. The deadline is later by that much. */
  readonly queued?: { milliseconds: number } | undefined;
  /** The task works on another host than its own, and takes no lock there. */
  readonly isDelegated?: boolean | undefined;
  /** Under `no_log`: what commands print leaves the host as soon as the result is stored. */
  readonly isSecret?: boolean | undefined;
  /** Where changes are noted in the host's own log, as `logger` names it. Without it they are not. */
  readonly logFacility?: string | undefined;
}

/** One task on one inventory host, with all its loop items and attempts. Connects at the first request. */
export interface TaskSession {
  target(options: TargetOptions): Target;
}

export interface OwnedSession extends TaskSession {
  /** The task's result has been entered, and is durable after the journal book's next `flush`. */
  end(): Promise<void>;
}

/** How a run locks its hosts. */
export interface LockPolicy {
  readonly run: RunIdentity;
  readonly slice: number;
  /** How long a lock lasts unless it is renewed. */
  readonly lastsSeconds: number;
  readonly waitSeconds: number;
  /** Whether hosts wait for each other after the current task. */
  isInStep(): boolean;
  /** Whether the host is in the midst of a play, so that no other run may come between its tasks. */
  isInPlay(inventoryHost: string): boolean;
  /** When this task first waited for its host, under any executor. */
  waitBegan(task: TaskAccess): number;
  warn(message: string): void;
}

/** Since when, and for which runs, a run has been waiting. */
export interface RunWait {
  readonly since: number;
  readonly rivals: readonly string[];
}

export interface LockKeeper {
  /** The runs that this executor's tasks wait for. */
  readonly rivals: readonly string[];
  readonly holdsAny: boolean;
  /** Takes over a lock from an earlier executor. */
  inherit(inventoryHost: string, record: JournalRecord): void;
  /** Renews all locks. A run that waits also yields those that it should. True if it must give way instead. */
  renew(wait: RunWait | undefined, signal: AbortSignal): Promise<boolean>;
  /** Fails the tasks that wait. */
  giveWay(): void;
  /** Ends the renewals. */
  stop(): Promise<void>;
}

/** The connections of one executor. */
export interface Transport {
  session(access: TaskAccess): OwnedSession;
  /** From now on, sessions work on their own hosts only under those hosts' locks. */
  takeLocks(policy: LockPolicy): LockKeeper;
  /** With `run`, its lock goes too. Best effort: a host that cannot be reached keeps its folder until a later run clears it. */
  removeJournals(records: readonly JournalRecord[], run?: RunIdentity): Promise<void>;
  /** Whether logging in again would take so long that an idle executor should rather stay. */
  hasCostlyLogins?(): boolean;
  close(): Promise<void>;
}

export interface TransportOptions {
  /** The controller's environment: `HOME`, `SSH_AUTH_SOCK`, and what local commands inherit. */
  readonly env: Readonly<Record<string, string>>;
  /** Reads SSH configuration and known_hosts files, and keys. Undefined if there is no such file. */
  readFile(path: string): Buffer | undefined;
  /** Expands the patterns of `Include`, where `readFile` does not read this machine's disk. */
  readonly globFiles?: ((pattern: string) => string[]) | undefined;
  /** What a stack supplies in place of the user's files. */
  readonly defaults?: SshDefaults | undefined;
  readonly instances?: InstanceService | undefined;
  /** Where the `local` connection starts: the playbook's folder. By default the working folder. */
  readonly localFolder?: string | undefined;
  /** Until then, in milliseconds since 1970, a host that has not let us in yet is taken to be booting. */
  readonly waitUntil?: number | undefined;
  /** Asks the person at the terminal, if there is one. */
  readonly askPassphrase?: ((keyFile: string) => Promise<string>) | undefined;
  /** Told of each step of a login to this address. */
  readonly trace?: ((address: string, text: string) => void) | undefined;
  warn(message: string): void;
}

export interface SshDefaults {
  /** Offered on every hop for which no key file can be read. */
  privateKeys(): Promise<readonly string[]>;
  readonly knownHosts: string;
  readonly user?: string | undefined;
  /** `[user@]host[:port]`, tried in turn, for hosts whose own settings name no jump host. */
  readonly bastions: readonly string[];
  /** EC2 instances whose settings name no other way are reached through Session Manager. */
  readonly sessionManager?: boolean | undefined;
  /** Logins to EC2 instances use a key from EC2 Instance Connect. */
  readonly instanceConnect?: boolean | undefined;
  /** Trust on first use: stores the key unless one is stored, and gives the one that is. */
  readonly pinHostKey?: ((identity: string, key: string) => Promise<string>) | undefined;
  /** The same, for an instance that is reached through Session Manager. */
  readonly pinInstanceKey?: SshDefaults['pinHostKey'];
}
