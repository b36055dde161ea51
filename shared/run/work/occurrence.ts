import type { RunView, TaskPlan } from '../../engine/api.ts';
import type { TaskInfo } from '../api.ts';
import type { Frame } from '../flow/cursor.ts';
import type { PlayTree } from '../flow/play-tree.ts';
import type { TaskWatch } from './task-watch.ts';

/** One occurrence of a task, the same for all its hosts. */
export interface Occurrence {
  readonly info: TaskInfo;
  readonly plan: TaskPlan;
  readonly tree: PlayTree;
  readonly frames: readonly Frame[];
  readonly view: RunView;
  readonly turn: number;
  /** Its place within the turn, under a free strategy. */
  readonly order: number;
  readonly recovering: boolean;
  /** Left out where nothing is read ahead. */
  readonly watch?: ((host: number) => TaskWatch) | undefined;
}
