// What a trigger is. It imports only the table of options, so that the construct can share it.
import type { allOptions, commandOptions, OptionValues, TriggerValues } from '../config/run-options.ts';

export type JobOptions = TriggerValues<typeof allOptions>;

/** What a trigger runs: one of `playbook`, `manifest` and `upload`. The rest are the flags of those commands. */
export interface Job extends Omit<JobOptions, 'inventory'> {
  /** A playbook, or several to run in order. */
  readonly playbook?: string | readonly string[] | undefined;
  /** A Puppet manifest: a `.pp` file or a folder of them. */
  readonly manifest?: string | undefined;
  readonly upload?: Upload | undefined;
  /** @default that of the project's `ansible.cfg` */
  readonly inventory?: string | readonly string[] | undefined;
  /** Whether the run sees and renews the facts of earlier runs. @default as `fact_caching` in `ansible.cfg` says */
  readonly factCaching?: boolean | undefined;
  /** Extra variables. They are stored with the project, so keep secrets in the vault. */
  readonly vars?: Readonly<Record<string, unknown>> | undefined;
  /** The run's environment, such as `ANSIBLE_CONFIG`. It is stored with the project too. */
  readonly env?: Readonly<Record<string, string>> | undefined;
}

/** A file or folder (`source`), or text (`content`). */
export interface Upload extends OptionValues<typeof commandOptions.upload> {
  readonly destination: string;
}

export type Overlap = 'skip' | 'allow';

export interface ScheduleGuards {
  readonly kind: 'schedule';
  readonly overlap: Overlap;
}

export interface RemediationGuards {
  readonly kind: 'remediation';
  /** Where in an event its hosts are named. */
  readonly hostPaths: readonly string[];
  readonly cooldownSeconds: number;
  readonly maxHosts: number;
}

export type Guards = ScheduleGuards | RemediationGuards;

/** A trigger with every default filled in. */
export interface TriggerDefinition {
  readonly name: string;
  /** The folder that the job's paths are relative to. */
  readonly project: string;
  readonly job: Job;
  readonly waitSeconds?: number | undefined;
  readonly guards: Guards;
}

/**
 * The files that pin a trigger at deployment. Any other file beside them is a runtime, named by its hash.
 * The orchestrator may read only assets with their extension.
 */
export const pinnedExtension = '.drover';
export const pinnedFiles = { trigger: `trigger${pinnedExtension}`, bundle: `bundle${pinnedExtension}` };

/** Where those files are once deployed. */
export interface PinnedAssets {
  readonly bucket: string;
  readonly trigger: string;
  readonly bundle: string;
  /** The runtimes that the bundle names, by their hashes. */
  readonly runtimes?: Readonly<Record<string, string>> | undefined;
}

/** What the construct asks of `drover trigger --pin`. */
export interface PinRequest {
  readonly name: string;
  readonly kind: Guards['kind'];
  /** As the configuration file has them, without those that say when it fires. */
  readonly settings: object;
  readonly stackHasVaultPasswords: boolean;
  readonly stackHasPythonLayer: boolean;
}
