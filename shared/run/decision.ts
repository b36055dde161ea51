import type { HostState, TaskOutcome, TaskPlan } from '../engine/api.ts';
import type { InventoryChange } from '../inventory/api.ts';
import type { InventoryData } from '../inventory/data.ts';
import type { Dict } from '../values/value.ts';
import type { FileWrite, RunEnd, RunEvent, TaskInfo } from './api.ts';
import type { Course } from './flow/course.ts';
import type { Frame } from './flow/cursor.ts';
import type { LongLoop, Report } from './flow/flow.ts';
import type { Ranges } from './flow/ranges.ts';

/** A change to what the run knows of some hosts. The higher stamp wins, so changes may be taken in in any order. */
export interface StateChange {
  readonly hosts: readonly string[];
  readonly layer: keyof HostState;
  /** Null empties the layer. */
  readonly values: Dict | null;
  readonly stamp: number;
}

const stampsPerTurn = 2 ** 22;

/** A turn is one task on all its hosts, or one batch under a free strategy; `order` counts within it. */
export const stampOf = (turn: number, order = 0): number => turn * stampsPerTurn + order;

/** Something that every executor must learn of. Taking one in twice changes nothing. */
export type Effect =
  | { readonly kind: 'state'; readonly change: StateChange }
  | { readonly kind: 'inventory'; readonly change: InventoryChange }
  | { readonly kind: 'refresh'; readonly inventory: InventoryData }
  | { readonly kind: 'files'; readonly writes: readonly FileWrite[] }
  | { readonly kind: 'included'; readonly paths: readonly string[] }
  | { readonly kind: 'stats'; readonly hosts: readonly string[]; readonly data: Dict; readonly aggregate: boolean }
  | { readonly kind: 'secrets'; readonly secrets: string[] }
  | { readonly kind: 'loop'; readonly loop: LongLoop }
  | { readonly kind: 'joined'; readonly hosts: readonly string[] };

export type Abort = NonNullable<TaskOutcome['abort']>;

/** A coming task that a slice has run on its hosts without leave, and in which they have only read and computed. */
export interface ScoutedTurn {
  /** Of the task in the play. */
  readonly path: string;
  readonly reports: Summary['reports'];
  readonly time: number;
  /** From the slice of the task's first host, which names it. */
  readonly banner?: Extract<RunEvent, { kind: 'task' }> | undefined;
}

/** What a slice tells the next decision. */
export interface Summary {
  readonly reports: readonly (readonly [hosts: Ranges, report: Report])[];
  readonly effects: readonly (readonly [host: number, effect: Effect])[];
  readonly writes: readonly FileWrite[];
  readonly abort?: Abort | undefined;
  /** Its tasks have only read and computed. */
  readonly isCalm?: boolean | undefined;
  readonly scouted?: readonly ScoutedTurn[] | undefined;
  /** Those that only this slice may know of, though its hosts' variables can take them to any other. */
  readonly secrets?: string[] | undefined;
}

export interface TaskWork {
  readonly kind: 'task';
  readonly frames: readonly Frame[];
  readonly plan: TaskPlan;
  readonly info: TaskInfo;
  /** How many hosts each slice may work on at once. 0: all of them. */
  readonly quota: number;
  /** Under `throttle` or `forks` a task goes in waves, one step each. */
  readonly waiting: Ranges;
  readonly earlierWaves: readonly Summary[];
}

/** Removing the journals is the last step of a run. */
export interface CloseWork {
  readonly kind: 'close';
  readonly ending: Pick<RunEnd, 'verdict' | 'exitCode' | 'error'> & {
    /** The hosts for which there was still work. */
    readonly unfinished?: readonly string[] | undefined;
  };
}

/** The first so many turns that the slices scouted in the step before count, and their results are to be entered. */
export interface StretchWork {
  readonly kind: 'stretch';
  readonly turns: number;
}

export type Work = TaskWork | StretchWork | { readonly kind: 'free' } | CloseWork;

/** The part of a decision that holds no secret and outlives the run's key. */
export interface DecisionHead {
  readonly step: number;
  /** Those that take part, and how many the run has in all. */
  readonly slices: Ranges;
  readonly sliceCount: number;
  readonly events: readonly RunEvent[];
  /** The events announce several tasks, and each one's results belong before the next. */
  readonly isStretch?: true | undefined;
}

export interface Decision extends DecisionHead {
  /** What the history keeps of the events, if not all. */
  readonly keptEvents?: readonly RunEvent[] | undefined;
  readonly turn: number;
  readonly work: Work;
  /** The hosts that take part, in order. */
  readonly hosts: Ranges;
  readonly course: Course;
  readonly effects: readonly Effect[];
  /** The last earlier step whose decision has effects, or -1. A slice that slept reads only those. */
  readonly previousEffects: number;
  /** The last earlier step in which a slice was not calm. What was read ahead until then no longer counts. */
  readonly disturbedStep?: number | undefined;
  /** How many turns a slice may scout after this step's. */
  readonly reach?: number | undefined;
}

/** What the orchestrator settles once for all executors. */
export interface Preparation {
  readonly inventory: InventoryData;
  readonly fingerprint: string;
  readonly hostsPerSlice: number;
}
