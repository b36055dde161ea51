import { DroverError, ExitCode } from '../../utilities/diagnostic.ts';
import type { Abort, Decision } from '../decision.ts';
import type { PlayCourse } from '../flow/course.ts';
import { advance, pathKey } from '../flow/cursor.ts';
import { type Flow, type LongLoop, nextTask, type Report, startFlow } from '../flow/flow.ts';
import { PlayTree } from '../flow/play-tree.ts';
import { countHosts, ungroupHosts } from '../flow/ranges.ts';
import { interruptOnFailure } from '../interruptions.ts';
import { includedEvents, planTask, playTreeOf } from '../planning.ts';
import { isStopSignal } from '../signals.ts';
import type { HostProgress } from '../state/checkpoint.ts';
import { runHostTask } from './host-task.ts';
import type { Shift } from './shift.ts';
import { Slots } from './slots.ts';

const loopNote = 'loop/';

function asAbort(error: unknown): Abort {
  if (error instanceof DroverError) return { message: error.describe(), exitCode: error.exitCode };
  throw error;
}

/** Under `free` and `host_pinned` each host goes through the play as a batch of its own. */
class FreeBatch {
  private readonly slots: Slots;
  private readonly play: PlayCourse;
  private readonly batchTree: PlayTree;
  private reading: Promise<ReadonlySet<string>> | undefined;

  constructor(
    private readonly shift: Shift,
    private readonly decision: Decision,
    private readonly recovering: boolean,
  ) {
    this.slots = new Slots(shift, countHosts(decision.hosts));
    ({ play: this.play, tree: this.batchTree } = playTreeOf(shift.world, decision.course));
  }

  async run(hosts: readonly number[]): Promise<void> {
    const { world, ledger } = this.shift;
    await world.apply([...ledger.progress.values()].flatMap(({ effects }) => effects));
    if (ledger.writes.length > 0) await world.apply([{ kind: 'files', writes: ledger.writes }]);
    for (const [name, note] of ledger.notes) if (name.startsWith(loopNote)) world.keepLoop(note as LongLoop);
    const cursors = ungroupHosts(this.play.flow.cohorts);
    const pinned = this.play.plan.strategy === 'host_pinned';
    const running = hosts.map(async (host) => {
      const cursor = cursors.get(host);
      if (!cursor || ledger.progress.get(host)?.report) return;
      const flow = { ...startFlow([[host, cursor]]), extensions: this.play.flow.extensions };
      const progress = ledger.progress.get(host) ?? { flow, effects: [], tasksRun: 0 };
      const last = await this.holdFork(pinned, host, () => this.runHost(host, progress, !pinned));
      ledger.finishTask(host, last, []);
    });
    await Promise.all(running);
  }

  private holdFork<T>(applies: boolean, host: number, work: () => Promise<T>): Promise<T> {
    const { forks = 0 } = this.shift.world.open.workspace.options.settings;
    return this.slots.hold(`${this.decision.step}-forks`, applies ? forks : 0, host, work);
  }

  private treeOf(flow: Flow): PlayTree {
    const { open, longLoops } = this.shift.world;
    return new PlayTree(open.program, longLoops, this.batchTree.play, this.batchTree.forceHandlers, flow);
  }

  private async runHost(host: number, from: HostProgress, forkPerTask: boolean): Promise<HostProgress> {
    let progress = from;
    for (let recovering = this.recovering; progress.flow; recovering = false) {
      // A task that may be running is seen through before the host stops.
      const stops = progress.abort !== undefined || (!recovering && (await this.isStopped()));
      const next = stops ? undefined : await this.runTask(host, progress, progress.flow, recovering, forkPerTask);
      if (!next)
        return { effects: progress.effects, abort: progress.abort, report: this.verdict(progress.flow, stops) };
      progress = next;
    }
    return progress;
  }

  private async isStopped(): Promise<boolean> {
    const { run } = this.shift.world.open;
    this.reading ??= interruptOnFailure(run.signals()).finally(() => {
      this.reading = undefined;
    });
    return [...(await this.reading)].some((word) => isStopSignal(word) || word.endsWith(`@${this.decision.step}`));
  }

  private async abort(progress: HostProgress, abort: Abort): Promise<HostProgress> {
    await interruptOnFailure(this.shift.world.open.run.signal(`abort@${this.decision.step}`));
    return { ...progress, abort };
  }

  private verdict(flow: Flow, stopped: boolean): Report {
    const [[, cursor] = []] = flow.cohorts;
    if (cursor?.unreachable) return { status: 'unreachable' };
    const last = cursor && !stopped ? advance(this.treeOf(flow), cursor) : cursor;
    return { status: last?.failed ? 'failed' : 'ran' };
  }

  private async runTask(
    host: number,
    before: HostProgress,
    flow: Flow,
    recovering: boolean,
    holdsFork: boolean,
  ): Promise<HostProgress | undefined> {
    const { world, ledger } = this.shift;
    const { step, turn } = this.decision;
    const next = nextTask(this.treeOf(flow), flow);
    if (!next) return undefined;
    const { frames } = next;
    const order = (before.tasksRun ?? 0) + 1;
    const tree = this.treeOf(next.flow);
    const view = world.view(this.play, tree);
    const warn = (message: string): void => ledger.emit({ kind: 'warning', message });
    const place = { tree, view, frames, host, id: `${turn}-${host}-${order}` };
    const planning = await planTask(world, place, warn).catch(asAbort);
    if ('exitCode' in planning) return this.abort(before, planning);
    const { plan: planned, info } = planning;
    if (planned.firstHostOnly && !/(^|\.)meta$/.test(info.action)) {
      const message = `"${info.action}" runs once for all hosts, which the ${this.play.plan.strategy} strategy cannot do. Move it to a play with the linear strategy.`;
      return this.abort(before, { message, exitCode: ExitCode.error });
    }
    if (planned.runOnce) warn('run_once has no effect under a free strategy: the task runs on every host.');
    if (planned.anyErrorsFatal) warn('any_errors_fatal has no effect under a free strategy.');
    const occurrence = { info, plan: { ...planned, runOnce: false }, tree, frames, view, turn, order, recovering };
    const details =
      world.open.request.callbacks &&
      (await (await import('../callbacks.ts')).describeTask(world, tree.taskAt(frames), [host]));
    const finished = await this.slots.hold(step + pathKey(frames), planned.throttle, host, () =>
      this.holdFork(holdsFork, host, () => {
        if (!ledger.notes.has(info.id))
          ledger.emit({
            kind: 'task',
            time: world.open.platform.clock.now(),
            task: info,
            hosts: 1,
            ...(details && { details }),
          });
        ledger.note(info.id, true);
        return runHostTask(this.shift, occurrence, host);
      }),
    );
    const { report, effects, abort } = finished;
    if (abort || report.meta === 'end_play' || report.meta === 'end_batch') {
      await interruptOnFailure(world.open.run.signal(`${report.meta ?? 'abort'}@${step}`));
    }
    await world.apply(effects);
    const moved = tree.finishTask(frames, new Map([[host, report]]), 'none');
    const progress = { flow: moved.flow, tasksRun: order, effects: [...before.effects, ...effects], abort };
    if (moved.longLoop && !ledger.notes.has(loopNote + moved.longLoop.name)) {
      ledger.note(loopNote + moved.longLoop.name, moved.longLoop);
      world.keepLoop(moved.longLoop);
    }
    finished.commit(progress);
    for (const event of includedEvents(world, moved.included)) ledger.emit(event);
    // A failed write reaches the shift through its signal.
    ledger.flush(host).catch(() => {});
    await finished.tidy();
    return progress;
  }
}

export const runFreely = (
  shift: Shift,
  decision: Decision,
  hosts: readonly number[],
  recovering: boolean,
): Promise<void> => new FreeBatch(shift, decision, recovering).run(hosts);
