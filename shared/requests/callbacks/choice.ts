// Which callbacks a run has. It reads names and text, and starts no Python.

import { basename } from 'node:path';
import { pluginFiles } from '../../config/plugin-files.ts';
import type { Settings } from '../../config/settings.ts';
import type { Program, ProgramOptions } from '../../engine/api.ts';
import type { CallbackRequest } from '../../run/api.ts';
import { frontEndOf, playbookFolders } from '../../run/front-ends.ts';
import { readSourceFile } from '../../utilities/files.ts';

const nativeAggregates = ['profile_tasks', 'timer'] as const;
const nativeOutputs = ['default', 'json', 'minimal', 'oneline', 'yaml'];

export type PluginChoice = Pick<CallbackRequest, 'folders' | 'files' | 'enabled' | 'stdout'>;

export interface CallbackChoice {
  readonly aggregates: readonly (typeof nativeAggregates)[number][];
  /** Undefined if the run needs no Python for its callbacks. */
  readonly plugins: PluginChoice | undefined;
}

const nameOf = (file: string): string => basename(file, '.py');
const shortName = (name: string): string => name.replace(/^(ansible\.(builtin|legacy|posix)|community\.general)\./, '');
const sourceOf = (file: string): string => readSourceFile(file).toString();

function isCalled(file: string, { callbacksEnabled }: Settings, stdout: string | undefined): boolean {
  if (nameOf(file) === stdout) return true;
  const source = sourceOf(file);
  if (/^\s+CALLBACK_TYPE\s*=\s*['"]stdout['"]/m.test(source)) return false;
  const needsEnabling = /^\s+CALLBACK_NEEDS_(ENABLED|WHITELIST)\s*=\s*True/m.test(source);
  return !needsEnabling || callbacksEnabled.map(shortName).includes(nameOf(file));
}

function pluginFolders(options: ProgramOptions, program: Program | undefined): string[] | undefined {
  const { callbacks } = frontEndOf(options).ansibleCommand;
  if (callbacks !== 'inProject') return callbacks && [];
  // The program is empty if only a stack has the vault password to load it.
  return [...new Set([...(program?.pluginFolders?.() ?? []), ...playbookFolders(options)])];
}

/** As in Ansible, a role that is included during the run brings no callbacks. `stdout` is undefined where nothing is printed. */
export function chooseCallbacks(
  options: ProgramOptions,
  program: Program | undefined,
  stdout: string | undefined,
): CallbackChoice {
  const { settings } = options;
  const folders = pluginFolders(options, program);
  if (!folders) return { aggregates: [], plugins: undefined };
  const found = pluginFiles('callback', folders, settings);
  const isOneOf = (natives: readonly string[], name: string) =>
    natives.includes(shortName(name)) && !found.some((file) => nameOf(file) === name);
  const native = settings.callbacksEnabled.filter((name) => isOneOf(nativeAggregates, name));
  const plugins = {
    folders,
    files: found.filter((file) => isCalled(file, settings, stdout)),
    // Ansible passes over a stdout callback in this list.
    enabled: settings.callbacksEnabled.filter((name) => !native.includes(name) && !isOneOf(nativeOutputs, name)),
    stdout: stdout === undefined || isOneOf(nativeOutputs, stdout) ? undefined : stdout,
  };
  const needsPython = plugins.files.length + plugins.enabled.length > 0 || plugins.stdout !== undefined;
  return {
    aggregates: [...new Set(native.flatMap((name) => nativeAggregates.filter((each) => each === shortName(name))))],
    plugins: needsPython ? plugins : undefined,
  };
}
