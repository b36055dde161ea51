import { ExitCode } from '../utilities/diagnostic.ts';
import type { LiveMode } from './api.ts';
import type { CloseWork } from './decision.ts';

/** The signals that stop a run at its next task, and how it then ends. */
const stops = new Map<string, CloseWork['ending']>([
  ['cancel', { verdict: 'cancelled', exitCode: ExitCode.interrupted }],
  [
    'deadline',
    { verdict: 'error', exitCode: ExitCode.error, error: 'The run was stopped because it passed its time limit.' },
  ],
]);

/** Asks for running commands' output, for the rest of the run. */
export const liveSignal = (mode: LiveMode): string => `live ${mode}`;

export const isStopSignal = (word: string): boolean => stops.has(word);

export const endingSignalled = (signals: ReadonlySet<string>): CloseWork['ending'] | undefined =>
  [...stops].find(([word]) => signals.has(word))?.[1];
