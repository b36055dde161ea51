import type { PluginType } from '../../../config/plugin-files.ts';
import type { Position } from '../../../utilities/diagnostic.ts';

/** The kinds of plugin that run on a function. Callbacks run where a run is watched. */
export type PythonKind = Exclude<PluginType, 'callback'>;

export const pluginKinds: readonly PythonKind[] = ['filter', 'test', 'lookup', 'action', 'vars', 'inventory'];

/**
 * `certain`: in the tasks that the run loads. `possible`: in a variable, which may be overridden or never
 * evaluated, or in a file that a variable names. `remote`: in some other file of the project.
 */
export type Likelihood = 'certain' | 'possible' | 'remote';

export interface PythonUse {
  readonly kind: PythonKind;
  readonly name: string;
  /** The plugin's source, where that is known. */
  readonly file?: string | undefined;
  /** Drover has it built in. Ansible's is needed only if a plugin renders templates itself. */
  readonly isNative?: boolean;
  readonly likelihood: Likelihood;
  readonly at?: Position | undefined;
}
