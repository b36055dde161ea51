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
  /** It sends its `src` from the controller, unless `remote_src` is set. Ansible's module leaves that to an action. */
  readonly sendsSource?: true;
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
  /** It stands in when a plugin calls Ansible's action of this name: in fewer round trips, with no Python on the host. */
  readonly replacesAction?: true;
}

/** By full name, less `ansible.builtin`. `nativeModules` adds them to each module's other traits. */
export const earlyTraits: ReadonlyMap<string, EarlyTraits> = new Map<string, EarlyTraits>([
  ['assemble', { sendsSource: true, replacesAction: true }],
  ['async_status', { servesPlugins: true, replacesAction: true }],
  ['command', { runsCommand: true, servesPlugins: true, replacesAction: true }],
  ['copy', { servesPlugins: true, sendsSource: true, replacesAction: true }],
  ['debug', { isMessage: true }],
  ['fetch', { hasRemoteSource: true, replacesAction: true }],
  ['file', { servesPlugins: true }],
  ['gather_facts', { gathersFacts: true, sharesDefaultsOf: 'setup' }],
  ['include_role', { includesTasks: true }],
  ['include_tasks', { includesTasks: true }],
  ['package', { replacesAction: true }],
  ['ping', { servesPlugins: true }],
  ['raw', { runsCommand: true, ignoresEnvironment: true }],
  ['reboot', { replacesAction: true }],
  ['script', { runsCommand: true, sendsProgram: true, replacesAction: true }],
  ['service', { replacesAction: true }],
  ['setup', { gathersFacts: true }],
  ['shell', { runsCommand: true, replacesAction: true }],
  ['slurp', { hasRemoteSource: true, servesPlugins: true }],
  ['stat', { servesPlugins: true }],
  ['template', { rendersSource: true }],
  ['unarchive', { sendsSource: true, replacesAction: true }],
  ['uri', { sendsSource: true, replacesAction: true }],
  ['wait_for_connection', { replacesAction: true }],
  ['ansible.posix.synchronize', { mirrorsFiles: true, replacesAction: true }],
]);

export const modulesWith = (trait: keyof EarlyTraits): string[] =>
  [...earlyTraits].flatMap(([name, traits]) => (traits[trait] ? name : []));

const none: EarlyTraits = {};

/** It follows no redirect. */
export const earlyTraitsOf = (name: string): EarlyTraits => earlyTraits.get(shortPluginName(name)) ?? none;

export const isDynamicInclude = (name: string): boolean => earlyTraitsOf(name).includesTasks ?? false;

/** Whether the module's free text is a command of the host's own. */
export function runsHostCommand(name: string): boolean {
  const { runsCommand = false, sendsProgram } = earlyTraitsOf(name);
  return runsCommand && !sendsProgram;
}
