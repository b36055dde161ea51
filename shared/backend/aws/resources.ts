// What the construct tells the CLI and the functions. It imports no code, so that the construct can share it.
import type { PinnedAssets } from '../../triggers/api.ts';

export const resourcesVersion = 1;

/** The description that marks the stack's output of `StackResources`. */
export const outputDescription = 'What the drover command needs to use this stack';

/** The variable that holds a function's `FunctionSettings`, as JSON. */
export const settingsVariable = 'DROVER_SETTINGS';

/** The variable that holds the executor's name, for the functions that probe it. */
export const executorVariable = 'DROVER_EXECUTOR';

export interface NetworkResources {
  readonly vpc: string;
  readonly subnets: readonly string[];
  /** The services by which executors get into hosts, as VPC endpoints name them. */
  readonly alsoCalls?: readonly string[];
}

export interface StorageResources {
  readonly runsTable: string;
  readonly factsTable: string;
  readonly bucket: string;
  readonly sliceQueue: string;
  readonly sweepQueue: string;
  /** The secret that encrypts what outlives a run's own key: written files and generated passwords. */
  readonly stackKey: string;
  readonly retentionDays: number;
}

export interface StackResources extends StorageResources {
  readonly version: number;
  readonly orchestrator: string;
  /** Where executors run. */
  readonly network?: NetworkResources | undefined;
  /** Plugins run under the Python of a layer, so they need no Pyodide. */
  readonly hasPythonLayer?: boolean | undefined;
}

/** Secrets are given by their ids. */
export interface FunctionSettings extends StorageResources {
  /** The stack's name, which its metrics and events carry. */
  readonly name: string;
  readonly hostsPerExecutor: number;
  readonly maxRunHours: number;
  readonly sshKeys: readonly string[];
  readonly knownHosts?: string | undefined;
  readonly sshUser?: string | undefined;
  readonly bastions: readonly string[];
  readonly trustNewHosts: boolean;
  readonly sessionManager?: boolean | undefined;
  readonly instanceConnect?: boolean | undefined;
  /** By vault id. */
  readonly vaultPasswords: Readonly<Record<string, string>>;
}

export type OrchestratorEvent =
  | { readonly kind: 'start'; readonly run: string }
  /** From a schedule or a rule. */
  | { readonly kind: 'fire'; readonly assets: PinnedAssets; readonly event: unknown }
  /** From `drover trigger`, which brings its own. */
  | { readonly kind: 'try'; readonly trigger: string; readonly event: unknown };

export type TryReply<Firing> = { readonly firing: Firing } | { readonly error: string };

/** Facts that are too large for an item and expire within so many days lie here. The bucket keeps all others for good. */
export const expiringFacts = { prefix: 'facts/expiring/', days: 31 };

export const eventSource = 'drover';
export const runFinishedType = 'Drover Run Finished';

export const metricNamespace = 'Drover';

export type MetricName =
  | 'Runs'
  | 'FailedRuns'
  | 'RunSeconds'
  | 'StalledSeconds'
  | 'ChangedHosts'
  | 'DriftedHosts'
  | 'FailedHosts'
  | 'SuppressedEvents'
  | 'CappedEvents';
