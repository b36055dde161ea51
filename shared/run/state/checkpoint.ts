import type { JournalRecord } from '../../transport/api.ts';
import type { FileWrite } from '../api.ts';
import type { Abort, Effect, StateChange } from '../decision.ts';
import type { Flow, Report } from '../flow/flow.ts';

/** How far one host has come in the current step. */
export interface HostProgress {
  /** Set once the host has done its part of the step. */
  readonly report?: Report | undefined;
  readonly effects: readonly Effect[];
  readonly abort?: Abort | undefined;
  /** Under a free strategy: its own position, and how many tasks it has run. */
  readonly flow?: Flow | undefined;
  readonly tasksRun?: number | undefined;
}

/** What an entry of a slice's log adds to the state of its hosts' executors. */
export interface Checkpoint {
  readonly changes: StateChange[];
  readonly journals: [host: number, id: string, record: JournalRecord][];
  /** Those that the changes may hold, and that no decision has announced yet. */
  readonly secrets?: string[] | undefined;
  /** The rest holds for the entry's step only. Notes are the clock readings and answers that a replay needs. */
  readonly writes: FileWrite[];
  readonly progress: Map<number, HostProgress>;
  readonly notes: Map<string, unknown>;
}

export const emptyCheckpoint = (): Checkpoint => ({
  changes: [],
  journals: [],
  writes: [],
  progress: new Map(),
  notes: new Map(),
});
