import type { MetaAction, PlayPlan } from '../../engine/api.ts';
import { ExitCode } from '../../utilities/diagnostic.ts';
import { batchSize } from './batches.ts';
import { type Cursor, forgive, startCursor } from './cursor.ts';
import { type Flow, hostsWhere, mapCursors, type Report, startFlow } from './flow.ts';
import { countHosts, fromRanges, type Ranges, splitRanges, toRanges, ungroupHosts, union, without } from './ranges.ts';

/** How far a run has come. Hosts are numbered in the order in which they joined it. Changed by pure functions only. */
export interface Course {
  readonly playIndex: number;
  readonly play?: PlayCourse | undefined;
  /** As of the last finished batch. */
  readonly failed: Ranges;
  readonly unreachable: Ranges;
  /** Those of `failed` that the last batch swept along and then rescued. They do not count for the exit code. */
  readonly rescued?: Ranges | undefined;
  /** Those that another host's failure stopped only after their last task, and that no play has named since. */
  readonly done?: Ranges | undefined;
  /** No further batch or play starts. */
  readonly halted?: 'allFailed' | 'tooManyFailed' | undefined;
}

export interface PlayCourse {
  readonly plan: PlayPlan;
  /** In the inventory's order, and in the play's. */
  readonly hosts: Ranges;
  readonly waiting: Ranges;
  /** Hosts that were lost before this batch began. */
  readonly removed: Ranges;
  readonly batchNumber: number;
  readonly batch: Ranges;
  readonly flow: Flow;
}

export const startCourse: Course = { playIndex: -1, failed: '', unreachable: '' };

const hasLeft = (cursor: Cursor): boolean | undefined =>
  cursor.failed || cursor.swept || cursor.unreachable || cursor.ended;

export const removedHosts = (play: PlayCourse): Ranges => union(play.removed, hostsWhere(play.flow, hasLeft));

export function startPlay(course: Course, plan: PlayPlan, hosts: Ranges, ordered: Ranges): Course {
  const play = { plan, hosts, waiting: ordered, removed: '', batchNumber: -1, batch: '', flow: startFlow([]) };
  return { ...course, play, done: course.done && without(course.done, hosts) };
}

/** Hosts lost in earlier plays take their place in a batch, as in Ansible, but run nothing. */
export function startBatch(course: Course, play: PlayCourse): PlayCourse {
  const batchNumber = play.batchNumber + 1;
  const [batch, waiting] = splitRanges(play.waiting, batchSize(play.plan.serial, batchNumber, countHosts(play.hosts)));
  const cursors = new Map(batch.map((host) => [host, startCursor]));
  const mark = (hosts: Ranges, cursor: Cursor): void => {
    for (const host of fromRanges(hosts)) if (cursors.has(host)) cursors.set(host, cursor);
  };
  mark(course.failed, { ...startCursor, failed: true, ended: true });
  mark(course.unreachable, { ...startCursor, unreachable: true });
  const flow = { ...play.flow, ...startFlow(cursors), extensions: play.flow.extensions };
  const removed = union(course.failed, course.unreachable);
  return { ...play, removed, batchNumber, batch: toRanges(batch), waiting, flow };
}

export function finishBatch(course: Course, play: PlayCourse): Course {
  const failedNow = hostsWhere(play.flow, (cursor) => cursor.failed || cursor.swept);
  const unreachableNow = hostsWhere(play.flow, (cursor) => cursor.unreachable);
  const newlyLost = without(union(failedNow, unreachableNow), union(course.failed, course.unreachable));
  const allFailed = play.batch !== '' && countHosts(newlyLost) === countHosts(play.batch);
  return {
    ...course,
    failed: union(without(course.failed, play.batch), failedNow),
    unreachable: union(without(course.unreachable, play.batch), unreachableNow),
    rescued: hostsWhere(play.flow, (cursor) => cursor.swept && !cursor.failed),
    halted: course.halted ?? (allFailed ? 'allFailed' : undefined),
    play: { ...play, batch: '', flow: { ...play.flow, cohorts: [] } },
  };
}

/** Under a free strategy each host reports once, at the end of the play. */
export function finishFreeBatch(play: PlayCourse, reports: ReadonlyMap<number, Report>, endsPlay: boolean): PlayCourse {
  const cursors = ungroupHosts(play.flow.cohorts);
  for (const [host, { status, swept }] of reports) {
    cursors.set(host, {
      ...startCursor,
      swept,
      finished: true,
      failed: status === 'failed',
      unreachable: status === 'unreachable',
    });
  }
  return { ...play, flow: startFlow(cursors), waiting: endsPlay ? '' : play.waiting };
}

/** After `meta: refresh_inventory`: hosts that the inventory no longer lists leave the play. */
export function dropUnlisted(play: PlayCourse, isListed: (host: number) => boolean): PlayCourse {
  const cursors = ungroupHosts(play.flow.cohorts);
  for (const [host, cursor] of cursors) if (!isListed(host)) cursors.set(host, { ...cursor, ended: true });
  const waiting = toRanges(fromRanges(play.waiting).filter(isListed));
  return { ...play, waiting, flow: { ...play.flow, cohorts: startFlow(cursors).cohorts } };
}

/** The meta actions that reach beyond the host that runs them. */
export function applyBatchMeta(play: PlayCourse, meta: MetaAction | undefined): PlayCourse {
  if (meta === 'clear_host_errors') return { ...play, flow: mapCursors(play.flow, forgive) };
  if (meta !== 'end_batch' && meta !== 'end_play') return play;
  const flow = mapCursors(play.flow, (cursor) => ({ ...cursor, ended: true }));
  return { ...play, flow, waiting: meta === 'end_play' ? '' : play.waiting };
}

export function exceedsFailureLimit(course: Course, play: PlayCourse): boolean {
  const limit = play.plan.maxFailPercentage;
  if (limit === undefined) return false;
  const failed = hostsWhere(play.flow, (cursor) => cursor.swept || (cursor.failed && cursor.ended));
  return countHosts(without(failed, course.failed)) / countHosts(play.batch) > limit / 100;
}

export function failBatch(course: Course, play: PlayCourse): Course {
  const flow = mapCursors(play.flow, (cursor) => ({ ...cursor, failed: !cursor.unreachable, ended: true }));
  return { ...course, halted: 'tooManyFailed', play: { ...play, flow } };
}

export function exitCodeOf({ halted, failed, rescued = '', unreachable }: Course): number {
  if (halted === 'tooManyFailed') return ExitCode.failed;
  if (unreachable !== '') return ExitCode.unreachable;
  return without(failed, rescued) === '' ? ExitCode.ok : ExitCode.failed;
}
