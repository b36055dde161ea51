import type { LayeredScope } from '../../engine/layers.ts';
import type { ResolvedModule } from '../../modules/api.ts';
import type { Options } from '../../modules/arguments.ts';
import type { ConnectionKeywords } from '../../transport/resolve.ts';
import type { Dict } from '../../values/value.ts';
import type { Effects, Ending, TaskContext } from '../execute/context.ts';

/** What decides how any ending of the task is treated. */
export type Handling = Pick<
  Ending,
  'noLog' | 'diffMode' | 'ignoreErrors' | 'ignoreUnreachable' | 'delegate' | 'factsHost' | 'notify'
>;

export interface ModuleWork {
  readonly kind: 'module';
  readonly module: ResolvedModule;
  readonly connection: ConnectionKeywords;
  readonly environment: ReadonlyMap<string, string>;
}

/** A task or loop item with everything evaluated that is known before it runs. */
export interface Prepared {
  readonly work: ModuleWork | { readonly kind: 'controller'; readonly action: ControllerAction };
  readonly args: Dict;
  readonly handling: Handling;
  readonly checkMode: boolean;
  readonly diffMode: boolean;
  readonly timeout: number;
  readonly asyncSeconds: number;
  readonly pollSeconds: number;
  readonly attempts: number;
  readonly delay: number;
  /** Modules give their `invocation`, whether or not the playbook can read it. */
  readonly keepsInvocation?: boolean;
}

export interface ActionCall {
  readonly context: TaskContext;
  readonly scope: LayeredScope;
  readonly prepared: Prepared;
  readonly args: Dict;
}

/** An action that runs on the controller and needs no connection. */
export interface ControllerAction {
  /** Arguments that it gets as written, to evaluate them itself. */
  readonly keepsWritten?: readonly string[];
  /** All the arguments that it takes, unless it takes any. */
  readonly options?: Options;
  /** It runs for the first host only. */
  readonly firstHostOnly?: boolean;
  /** It gives a result and sets the host's own variables, and does nothing else. */
  readonly onlyComputes?: boolean;
  /** The keywords for reaching a host are not even evaluated for it. */
  readonly ignoresAccess?: boolean;
  /** The argument that holds conditions, which are expressions without braces. */
  readonly conditionsIn?: string;
  /** It adds hosts or groups. */
  readonly changesInventory?: boolean;
  /** It sets the variables that it finds in files. */
  readonly loadsVariables?: boolean;
  /** The variables that it sets. The arguments are as written. */
  sets?(args: Dict): string[];
  /** Whether it waits for the user's answer. The arguments are as written. */
  asksUser?(args: Dict): boolean;
  run(call: ActionCall): Effects | Promise<Effects>;
}
