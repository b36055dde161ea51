// How Python plugins see a run: as the call of Ansible's that would have started it.
import { Sidecar } from '../python/sidecar.ts';
import type { ProgramOptions } from './api.ts';

export interface AnsibleCommand {
  /** As the user wrote them. */
  readonly playbooks: readonly string[];
  readonly module?: { readonly name: string; readonly args: string };
  /** Where its callback plugins may be, besides the configured folders. Undefined if it calls none. */
  readonly callbacks?: 'inProject' | 'onlyConfigured' | undefined;
}

/** Ansible has no command for a manifest or an upload. An ad hoc run has callbacks only with `bin_ansible_callbacks`. */
export function ansibleCommandOf({ source, settings }: ProgramOptions): AnsibleCommand {
  if ('playbooks' in source) return { playbooks: source.playbooks, callbacks: 'inProject' };
  if (!('adHoc' in source)) return { playbooks: [] };
  const { module: name, args, playbookDir } = source.adHoc;
  const callbacks = playbookDir ? 'inProject' : 'onlyConfigured';
  return { playbooks: [], module: { name, args }, callbacks: settings.loadCallbackPlugins ? callbacks : undefined };
}

export const sidecarOf = (options: ProgramOptions, folders: readonly string[]): Sidecar =>
  new Sidecar({ ...options, playbooks: ansibleCommandOf(options).playbooks, folders });
