import type { Settings } from '../config/settings.ts';
import type { HostTarget, Reader } from '../host/api.ts';
import type { Harness } from '../host/converge.ts';
import type { Plan } from '../host/plan.ts';
import type { RenderOptions } from '../template/api.ts';
import type { Dict, Value } from '../values/value.ts';

import type { Options } from './arguments.ts';
import type { EarlyTraits } from './early-traits.ts';
import type { Logins } from './logins.ts';

/** The controller's files. */
export interface ControllerFiles {
  /** Ansible's search for a relative `src` in `files` or `templates`. Throws an error that lists the places tried. */
  find(folder: string, name: string): string;
  /** The content, decrypted, if the file is vaulted. */
  decrypted(path: string): Buffer | undefined;
  /** With `~` and variables expanded. A relative path counts from the playbook's folder. */
  expand(path: string): string;
  /** The absolute path to write for a path as the user gave it. Throws where the back end could not keep the file. */
  forWriting(path: string): string;
}

/** What a state module has to plan with. It can look at the host, but not change it. */
export interface PlanContext {
  readonly host: string;
  readonly target: Reader;
  /** Only for choosing what to read: the harness decides whether a plan's diff is shown. */
  readonly diffMode: boolean;
  readonly noLog: boolean;
  /** The task runs as an account that is neither root nor the login. */
  readonly becomesUnprivileged?: boolean | undefined;
  readonly settings: Settings;
  readonly files: ControllerFiles;
  /** A variable of the machine that the task runs on: the delegate's, under `delegate_to`. */
  variable(name: string): Promise<Value | undefined>;
  renderFile(path: string, options?: RenderOptions, variables?: Dict): Promise<string>;
  /** Use these, not `Date`, timers or `crypto`: a replayed task must get the same answers. */
  now(): number;
  sleep(seconds: number): Promise<void>;
  randomBytes(length: number): Buffer;
  warn(message: string): void;
}

/** What the harness and the actions have. In check mode the target refuses every change. */
export interface ModuleContext extends PlanContext, Harness {
  readonly target: HostTarget;
  /** The result must hold `invocation`, which a playbook can read in the items of a registered loop. */
  readonly keepsInvocation?: boolean;
  /** The task's `async` seconds: start the work as a job, and return its `ansible_job_id` at once. */
  readonly asyncSeconds: number | undefined;
  /** Only a task's own module has them. */
  readonly logins?: Logins;
  /** Runs another module, native or bridged, on the same target. */
  runModule(name: string, args: Dict): Promise<Dict>;
  /** For a look at the controller. The answer is stored before the task's next change or download. */
  record<T>(look: () => Promise<T>): Promise<T>;
}

/** What the engine must know of a module, besides its `EarlyTraits`. */
export interface Traits {
  /**
   * A loop's items may start ahead of their turn, and share round trips. The module must then give no facts and write
   * nothing on the controller. State modules have this unless they say otherwise.
   */
  readonly readsAhead?: boolean | undefined;
  /** It does not read ahead, but does no more than read what the host has, so other tasks' answers outlast it. */
  readonly onlyLooks?: boolean | undefined;
  /** It changes the file that its `dest` or `path` names. On a stack's controller only some places last. */
  readonly writesFile?: boolean | undefined;
  /** Whether it writes its `dest` on the controller, with what it takes from the host. The arguments are as written. */
  readonly downloads?: ((args: Dict, isDelegated: boolean) => boolean) | undefined;
  /** The path of the controller's file that it sends, if any. The arguments are as written. */
  readonly sends?: ((args: Dict) => Value | undefined) | undefined;
  /** It hands the task to another module, usually one of these, whose `module_defaults` then apply. */
  readonly standsFor?: readonly string[] | undefined;
  /** Ansible does part of such a task on the controller, so the bridge, which runs only the host's half, cannot. */
  readonly needsController?: true | ((args: Dict) => boolean) | undefined;
  /** Its `async` job prints for people, so `--live` follows it. A bridged module's job prints its result. */
  readonly hasLiveJob?: boolean | undefined;
}

/** Arguments are final values. Free text, as in `command: ls -l`, is the argument `_raw_params`. */
export interface Module {
  readonly traits?: Traits | undefined;
  /** The arguments that it takes, unless it hands them to another module. */
  readonly declaration?: { readonly options: Options; readonly bridged?: readonly string[] };
  /** Gives Ansible's result fields. A `ModuleFailure` is returned as a failed result; other errors pass through. */
  run(args: Dict, context: ModuleContext): Promise<Dict>;
  /** A state module's planner, for Puppet's types. Paths are taken as they are, and a failure is thrown. */
  plan?(args: Dict, context: PlanContext): Promise<Plan>;
}

/** Where a task looks for modules, besides the configured paths. */
export interface ModuleSearch {
  /** Playbook and role folders, which may hold `library/`, `module_utils/` and `collections/`. */
  readonly folders: readonly string[];
  /** The `collections` keyword. */
  readonly collections: readonly string[];
  /** For an action plugin's own calls, in which a name means the module and never a plugin. */
  readonly skipsPlugins?: boolean;
}

export interface ActionPlugin {
  /** Short for one in an `action_plugins` folder, else in full. It may differ from the name of the task's module. */
  readonly name: string;
  readonly file: string;
}

export interface ResolvedModule {
  /** The full name after redirects, such as `ansible.posix.sysctl`. */
  readonly name: string;
  readonly how: 'native' | 'bridge' | 'plugin' | 'unsupported';
  /** Set if `how` is `plugin`. A playbook's task then runs this, and not `module`. */
  readonly plugin?: ActionPlugin | undefined;
  /** Why it is unsupported. Running it fails with this message. */
  readonly reason?: string;
  /** Whether it belongs to an action group of `module_defaults`. */
  isInGroup(group: string): boolean;
  readonly module: Pick<Module, 'run'>;
  /** It loads a native module's code. Other modules have no traits. */
  traits(): Promise<Traits & EarlyTraits>;
}

export interface ModuleResolver {
  /** Undefined if no such module is known to exist. The answer is kept for as long as `search` lives. */
  resolve(name: string, search: ModuleSearch): ResolvedModule | undefined;
  /** Whether an `action_plugins` folder has a plugin of this name. Unlike `resolve`, it reads no installation. */
  hasOwnAction(name: string, search: ModuleSearch): boolean;
  /** For `module_defaults`. Undefined where the group's collection may only be out of sight: on a stack, or without Ansible. */
  hasActionGroup(group: string, search: ModuleSearch): boolean | undefined;
  /** The folder of a collection: beside one of `folders`, on the collections path, or in Ansible's installation. */
  findCollection(collection: string, folders: readonly string[]): string | undefined;
}
