import type { RunCommand } from '../shared/config/run-options.ts';
import type {
  Drift,
  DriftOptions,
  ExplainOptions,
  Explanation,
  ListOptions,
  ManifestOptions,
  ModuleOptions,
  Place,
  PlaybookOptions,
  RetryOptions,
  Run,
  RunSummary,
  StoredRun,
  UploadOptions,
} from './api.ts';
import { startRun } from './run.ts';

export { DroverError } from '../shared/utilities/diagnostic.ts';
export type * from './api.ts';

const start = (command: RunCommand, operand: unknown, options: unknown): Run =>
  startRun(async (control) => (await import('./drive.ts')).runCommand(control, command, operand, options));

/** Starts playbooks, as `drover playbook` does. */
export function runPlaybook(playbooks: string | readonly string[], options: PlaybookOptions = {}): Run {
  return start('playbook', playbooks, options);
}

/** Starts one module on the hosts that match a pattern, as `drover run` does. */
export function runModule(pattern: string, options: ModuleOptions = {}): Run {
  return start('run', pattern, options);
}

/** Compiles a Puppet manifest for each host and applies it, as `drover apply` does. */
export function applyManifest(manifest: string, options: ManifestOptions = {}): Run {
  return start('apply', manifest, options);
}

/** Sends a file, a folder or text to the hosts that match a pattern, as `drover upload` does. */
export function upload(pattern: string, options: UploadOptions): Run {
  return start('upload', pattern, options);
}

/** Repeats a run on the hosts that failed or were not reached, as `drover retry` does. */
export function retry(id: string, options: RetryOptions = {}): Run {
  return startRun(async (control) => (await import('./drive.ts')).retryRun(control, id, options));
}

/** Runs of all projects, newest first, as `drover runs` lists them. */
export async function listRuns(options: ListOptions = {}): Promise<RunSummary[]> {
  return (await import('./history.ts')).listRuns(options);
}

/** Where a host's variable is defined and what it comes to, as `drover explain` says. */
export async function explain(host: string, variable: string, options: ExplainOptions = {}): Promise<Explanation> {
  return (await import('./explain.ts')).explain(host, variable, options);
}

/** Which hosts of the project in `cwd` differ from the wanted state, as `drover drift` says. */
export async function drift(options: DriftOptions = {}): Promise<Drift> {
  return (await import('./history.ts')).drift(options);
}

/** A run as the history has it. Without an id, the latest of the project in `cwd`. */
export async function readRun(id?: string, options: Place = {}): Promise<StoredRun> {
  return (await import('./history.ts')).readRun(id, options);
}
