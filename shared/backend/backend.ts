import type { CatalogStore } from '../catalog/apply/stored.ts';
import type { Program, ProgramOptions } from '../engine/api.ts';
import type { Platform, RunEvent, RunRecord, RunRequest } from '../run/api.ts';
import type { Ports } from '../run/ports.ts';
import type { Trigger } from '../triggers/fire.ts';
import type { Firing } from '../triggers/firings.ts';
import type { Account } from './aws/account.ts';

export type RunDraft = Omit<RunRequest, 'startedBy'> & Partial<Pick<RunRequest, 'startedBy'>>;

/** Whoever started a run and watches it. */
export interface Watcher {
  onEvent(event: RunEvent): void;
  /** Embedded, it sets the run aside until it is resumed. On a stack it only stops the watching. */
  readonly signal?: AbortSignal | undefined;
  readonly prompt?: Platform['prompt'];
  /** It shows running commands' lines. */
  readonly isLive?: boolean | undefined;
  /** An embedded run waits for these. */
  readonly callbacks?: Platform['callbacks'];
  readonly askPassphrase?: ((keyFile: string) => Promise<string>) | undefined;
}

/** Where runs happen and are kept: in this process, or on a stack. */
export interface Backend {
  readonly stack: string | undefined;
  /** The AWS account that the stack is in. */
  readonly account?: Account;
  readonly ports: Omit<Ports, 'queue'>;
  readonly catalogs: CatalogStore;
  readonly retentionDays: number;
  /** Loads a project from this machine's files. An embedded run of the same options does not load it again. */
  load(options: ProgramOptions, warn: (message: string) => void): Promise<Program>;
  /** Resolves after the run's `end` event, or once the watcher's signal has aborted. */
  run(id: string, draft: RunDraft, watcher: Watcher): Promise<void>;
  /** Gives an event to a trigger. If that makes a run, the caller must `resume` it. */
  fire(trigger: Trigger, event: unknown): Promise<Firing>;
  /** Goes on with a run that was begun. The watcher sees it from its start. */
  resume(id: string, watcher: Watcher): Promise<void>;
  /** Whether a run that is not over waits to be resumed. */
  isInterrupted(run: RunRecord): Promise<boolean>;
  /** Stops a run at its next task. */
  cancel(id: string): Promise<void>;
  close(): Promise<void>;
}

export interface BackendChoice {
  /** Default: `DROVER_STACK`; without that, the embedded back end. */
  readonly stack?: string | undefined;
  readonly env: Readonly<Record<string, string>>;
}
