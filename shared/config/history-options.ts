// The options of `runs` and `drift`, for the CLI and the library.
import type { OptionTable } from './run-options.ts';

const runStatuses = ['ok', 'failed', 'unreachable', 'error', 'cancelled', 'running', 'interrupted'] as const;
export type RunStatus = (typeof runStatuses)[number];

export const usualCount = 20;

export const listOptions = {
  host: { kind: 'name', flag: '--host <name>', help: 'only runs in which this host took part' },
  status: { kind: 'name', choices: runStatuses, flag: '--status <status>', help: 'only runs with this status' },
  trigger: {
    kind: 'name',
    flag: '--trigger <name>',
    help: 'only runs started by "user", "schedule" or "event", or by the one of this name',
  },
  count: { kind: 'count', flag: '-n, --count <count>', help: `at most this many; 0 for all (default: ${usualCount})` },
} as const satisfies OptionTable;

export const driftOptions = {
  host: { kind: 'name', flag: '--host <name>', help: 'only this host' },
} as const satisfies OptionTable;
