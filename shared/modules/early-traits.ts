// The traits that are needed where no module can be loaded: while parsing, templating or printing.
import { shortPluginName } from '../config/option.ts';

export interface EarlyTraits {
  /** Its free text is a command line, which it needs, and in which `a=b` is no argument. */
  readonly runsCommand?: true;
  /** The first word of that line is a file of the controller's, which it sends. */
  readonly sendsProgram?: true;
  /** Ansible does not give it the task's `environment`. */
  readonly ignoresEnvironment?: true;
  /** Its `src` is on the host. */
  readonly hasRemoteSource?: true;
  /** Its `src` is a template. */
  readonly rendersSource?: true;
  /** It compares the controller's files with the host's by owner, mode and time, so a stack must be told those. */
  readonly mirrorsFiles?: true;
  /** Its facts describe the machine, and so are cached even if the user has set no cache plugin. */
  readonly gathersFacts?: true;
  /** The `module_defaults` of this other module apply to it too, below its own. */
  readonly sharesDefaultsOf?: string;
  /** Its result is a message for the user, and is shown without the usual fields. */
  readonly isMessage?: true;
  /** It brings in further tasks while the run goes on. */
  readonly includesTasks?: true;
  /** Ansible's own classes call it for any action plugin. */
  readonly servesPlugins?: true;
}

/** By full name, less `ansible.builtin`. `nativeModules` adds them to each module's other traits. */
export const earlyTraits: ReadonlyMap<string, EarlyTraits> = new Map<string, EarlyTraits>([
  ['async_status', { servesPlugins: true }],
  ['command', { runsCommand: true, servesPlugins: true }],
  ['copy', { servesPlugins: true }],
  ['debug', { isMessage: true }],
  ['fetch', { hasRemoteSource: true }],
  ['file', { servesPlugins: true }],
  ['gather_facts', { gathersFacts: true, sharesDefaultsOf: 'setup' }],
  ['include_role', { includesTasks: true }],
  ['include_tasks', { includesTasks: true }],
  ['ping', { servesPlugins: true }],
  ['raw', { runsCommand: true, ignoresEnvironment: true }],
  ['script', { runsCommand: true, sendsProgram: true }],
  ['setup', { gathersFacts: true }],
  ['shell', { runsCommand: true }],
  ['slurp', { hasRemoteSource: true, servesPlugins: true }],
  ['stat', { servesPlugins: true }],
  ['template', { rendersSource: true }],
  ['ansible.posix.synchronize', { mirrorsFiles: true }],
]);

const none: EarlyTraits = {};

/** It follows no redirect. */
export const earlyTraitsOf = (name: string): EarlyTraits => earlyTraits.get(shortPluginName(name)) ?? none;

export const isDynamicInclude = (name: string): boolean => earlyTraitsOf(name).includesTasks ?? false;

/** Whether the module's free text is a command of the host's own. */
export function runsHostCommand(name: string): boolean {
  const { runsCommand = false, sendsProgram } = earlyTraitsOf(name);
  return runsCommand && !sendsProgram;
}
