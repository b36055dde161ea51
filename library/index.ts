import type { ModuleOptions, PlaybookOptions, Run } from './api.ts';
import { startRun } from './run.ts';

export { DroverError } from '../shared/utilities/diagnostic.ts';
export type * from './api.ts';

/** Starts playbooks, as `drover playbook` does. */
export function runPlaybook(playbooks: string | readonly string[], options: PlaybookOptions = {}): Run {
  return startRun(async (warn) => (await import('./requests.ts')).playbookRequest(playbooks, options, warn));
}

/** Starts one module on the hosts that match a pattern, as `drover run` does. */
export function runModule(pattern: string, options: ModuleOptions = {}): Run {
  return startRun(async (warn) => (await import('./requests.ts')).moduleRequest(pattern, options, warn));
}
