// When what was read ahead of its task (early-reads.ts) still counts: only while no task of the run has done anything
// but read and compute. The slice's own tasks tell of that (task-watch.ts), and decisions tell of the other slices'.
import type { TaskNode, TaskOutline } from '../../engine/api.ts';
import { cached, once } from '../../utilities/cache.ts';
import type { Decision } from '../decision.ts';
import { advance, type Cursor, type Frame, isActive } from '../flow/cursor.ts';
import type { PlayTree } from '../flow/play-tree.ts';
import { ungroupHosts } from '../flow/ranges.ts';
import type { World } from '../state/world.ts';
import { EarlyReads, type Neighbours } from './early-reads.ts';
import type { Stage } from './rehearsal.ts';
import { TaskWatch, type Watched } from './task-watch.ts';

const mostTasks = 400;
const unknownTask: TaskOutline = { kind: 'acts', sets: [] };

/** The tasks from the cursor's on, if nothing fails and nothing is included. */
function* tasksFrom(tree: PlayTree, first: Cursor | undefined): Iterable<TaskNode> {
  for (let [cursor, count] = [first, 0]; cursor && isActive(cursor) && count < mostTasks; count += 1) {
    yield tree.taskAt(cursor.frames);
    cursor = advance(tree, cursor);
  }
}

/** The answers that one executor holds for its hosts. */
export class Lookahead implements Neighbours {
  disturbances = 0;
  readonly heavyTasks = new WeakSet<TaskNode>();
  private step = -1;
  private disturbedStep = -1;
  private readonly hosts = new Map<string, EarlyReads>();
  /** Those that may hold answers. */
  private readonly reading = new Set<EarlyReads>();
  private readonly outlines = new WeakMap<TaskNode, Promise<TaskOutline>>();

  constructor(private readonly world: World) {}

  /** Call it before each step. After a crash, nobody knows what the step has done so far. */
  begin({ step, disturbedStep = step, work }: Decision, recovering: boolean): void {
    if (disturbedStep >= this.step) this.forget();
    this.step = step;
    if (recovering || work.kind === 'free') this.disturb();
  }

  /** Whether the slice's tasks have only read and computed in this step. */
  get isCalm(): boolean {
    return this.disturbedStep < this.step;
  }

  outlineOf(task: TaskNode): Promise<TaskOutline> {
    return cached(this.outlines, task, () => this.world.open.program.outline?.(task) ?? Promise.resolve(unknownTask));
  }

  /** For the task at `frames`, where its hosts' cursors stand. `halt` is given while scouting. */
  async watching({ tree, view }: Pick<Stage, 'tree' | 'view'>, frames: readonly Frame[], halt?: () => never) {
    const { open, roster } = this.world;
    const outline = await this.outlineOf(tree.taskAt(frames));
    const watched: Watched = { outline, halt, disturb: () => this.disturb(), readsOf: (host) => this.readsOf(host) };
    const cursors = once(() => ungroupHosts(tree.flow.cohorts));
    return (host: number) =>
      new TaskWatch(watched, { open, tree, view, host: roster.name(host) }, () => tasksFrom(tree, cursors().get(host)));
  }

  /** Nothing that any slice has read ahead counts after this step. */
  disturb(): void {
    this.disturbances += 1;
    this.disturbedStep = this.step;
    this.forget();
  }

  private readsOf(host: string): EarlyReads {
    const reads = cached(this.hosts, host, () => new EarlyReads(this));
    this.reading.add(reads);
    return reads;
  }

  private forget(): void {
    for (const host of this.reading) host.forget();
    this.reading.clear();
  }
}
