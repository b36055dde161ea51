import { ModuleFailure } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { linesOf } from '../../utilities/lines.ts';
import type { ArgumentsOf } from '../arguments.ts';

export const systemdOptions = {
  name: { aliases: ['service', 'unit'] },
  state: { choices: ['reloaded', 'restarted', 'started', 'stopped'] },
  enabled: { type: 'bool' },
  force: { type: 'bool' },
  masked: { type: 'bool' },
  daemon_reload: { type: 'bool', default: false, aliases: ['daemon-reload'] },
  daemon_reexec: { type: 'bool', default: false, aliases: ['daemon-reexec'] },
  scope: { default: 'system', choices: ['system', 'user', 'global'] },
  no_block: { type: 'bool', default: false },
} as const;

export type SystemdArguments = ArgumentsOf<typeof systemdOptions>;

export interface Unit {
  /** What `systemctl show` tells. */
  readonly status: Readonly<Record<string, string>>;
  /** The answer of `systemctl is-enabled`. */
  readonly enablement: Pick<Outcome, 'rc' | 'stdout'>;
  /** Whether systemd or /etc/init.d knows it. */
  readonly exists: boolean;
  /** Whether it has an init script that some runlevel starts. */
  readonly hasStartLink: boolean;
}

/** The `Exec` properties are in braces, and may run over several lines. */
export function parseProperties(text: string): Record<string, string> {
  const properties: Record<string, string> = {};
  let open: string | undefined;
  for (const line of linesOf(text)) {
    const isClosed = line.trimEnd().endsWith('}');
    if (open !== undefined) {
      properties[open] += `\n${isClosed ? line.trimEnd() : line}`;
      if (isClosed) open = undefined;
      continue;
    }
    const [, key, value = ''] = /^([^=]*)=(.*)$/s.exec(line) ?? [];
    if (key === undefined) continue;
    if (key.startsWith('Exec') && value.trimStart().startsWith('{') && !isClosed) open = key;
    properties[key] = open === undefined ? value.trim() : value.trimStart();
  }
  return properties;
}

export const missingUnit = (name: string | undefined): ModuleFailure =>
  new ModuleFailure(`Could not find the requested service ${name}: host`);

export function maskVerb({ masked }: SystemdArguments, { enablement }: Unit): string | undefined {
  if (masked === undefined || masked === (enablement.stdout.trim() === 'masked')) return undefined;
  return masked ? 'mask' : 'unmask';
}

function isEnabled({ scope }: SystemdArguments, { enablement: { rc, stdout }, hasStartLink }: Unit): boolean {
  const word = stdout.trim();
  if (rc === 0) return !['enabled-runtime', 'indirect', 'alias'].includes(word);
  return rc === 1 && scope === 'system' && hasStartLink && !word.endsWith('disabled');
}

function stateVerb({ state }: SystemdArguments, { status: { ActiveState: activity } }: Unit): string | undefined {
  if (state === undefined) return undefined;
  const isRunning = activity === 'active' || activity === 'activating';
  if (state === 'stopped') return isRunning || activity === 'deactivating' ? 'stop' : undefined;
  if (!isRunning) return 'start';
  return { started: undefined, restarted: 'restart', reloaded: 'reload' }[state];
}

/** The verbs of systemctl that bring the unit to the wanted state, in order. */
export function unitVerbs(args: SystemdArguments, unit: Unit): string[] {
  const { enabled, state } = args;
  if (!unit.exists && (enabled !== undefined || state !== undefined)) throw missingUnit(args.name);
  const toggles = enabled !== undefined && enabled !== isEnabled(args, unit);
  return [toggles ? (enabled ? 'enable' : 'disable') : undefined, stateVerb(args, unit)].flatMap((verb) => verb ?? []);
}
