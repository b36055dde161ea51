import type { Transport } from '../../transport/api.ts';
import type { Ledger } from '../state/ledger.ts';
import type { World } from '../state/world.ts';
import type { Lease } from '../storage/lease.ts';
import type { LiveOutput } from './live.ts';
import type { SliceLocks } from './locks.ts';
import type { Lookahead } from './lookahead.ts';

/** One executor's hold on one slice, from taking the lease to giving it up. */
export interface Shift {
  readonly world: World;
  readonly slice: number;
  readonly ledger: Ledger;
  readonly lease: Lease;
  readonly transport: Transport;
  readonly live: LiveOutput;
  /** Aborts with an `Interruption` when the shift must end. */
  readonly signal: AbortSignal;
  /** From then on the shift ends between two tasks, rather than in the middle of one at the deadline. */
  readonly restAt: number;
  /** Hosts whose current task uses the `local` connection. On a stack no successor could see it through. */
  readonly busyLocally: Set<number>;
  /** A task may have begun whose result is not stored. Only then need a successor look for it in the journals. */
  isMidStep: boolean;
  /** Undefined in a run that takes none. */
  locks?: SliceLocks | undefined;
  /** Undefined in the plain mode. */
  readonly lookahead: Lookahead | undefined;
  handOver(): void;
}

/** What one task on one host needs of a shift. */
export interface TaskShift extends Omit<Shift, 'ledger' | 'transport'> {
  readonly transport: Pick<Shift['transport'], 'session'>;
  readonly ledger: Pick<Ledger, 'notes' | 'note' | 'journals' | 'rememberJournal' | 'emit' | 'finishTask' | 'flush'>;
}
