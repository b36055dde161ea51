// A stretch is a row of turns in which no host changes anything, fails or reads another slice's hosts. Slices scout
// such turns by themselves (work/scout.ts). The next decision lets those count that all of them got through.
import { reachAfter } from '../host/read-ahead/reach.ts';
import type { RunEvent } from './api.ts';
import type { Summary } from './decision.ts';
import type { Course } from './flow/course.ts';
import { pathKey } from './flow/cursor.ts';
import { type Flow, nextTask } from './flow/flow.ts';
import { type Ranges, ungroupHosts, union } from './flow/ranges.ts';
import { playTreeOf } from './planning.ts';
import type { World } from './state/world.ts';

/** Entering a stretch takes a step, as running one task does. */
export const shortestStretch = 2;
export const reaches = { first: 32, least: 4, most: 256 };

export const treeWith = (world: World, course: Course, flow: Flow) =>
  playTreeOf(world, { ...course, play: course.play && { ...course.play, flow } }).tree;

/** The scouted turns that are the run's next ones, and the flow after them. `course` is past the slices' step. */
export function agreedStretch(world: World, course: Course, hosts: Ranges, summaries: readonly Summary[]) {
  const banners: RunEvent[] = [];
  let { flow } = playTreeOf(world, course).play;
  for (;;) {
    const next = nextTask(treeWith(world, course, flow), flow);
    if (!next || union(next.hosts) !== union(hosts)) break;
    const path = pathKey(next.frames);
    const turns = summaries.map(({ scouted }) => scouted?.[banners.length]);
    const banner = turns.find((turn) => turn?.banner)?.banner;
    if (!banner || turns.some((turn) => turn?.path !== path)) break;
    const reports = ungroupHosts(turns.flatMap((turn) => turn?.reports ?? []));
    flow = treeWith(world, course, next.flow).finishTask(next.frames, reports, 'none').flow;
    // No result may be older than its task.
    banners.push({ ...banner, time: Math.min(...turns.map((turn) => turn?.time ?? banner.time)) });
  }
  return { flow, banners };
}

/** A slice that scouts further than another gets keeps all waiting, and in vain. */
export function nextReach(reach = reaches.first, agreed: number, summaries: readonly Summary[]): number {
  if (agreed === reach) return reachAfter(agreed, reaches);
  const wasInVain = summaries.some(({ scouted = [] }) => scouted.length > 2 * agreed);
  return wasInVain ? Math.max(2 * agreed, reaches.least) : reach;
}

/** A stretch's events in the order that one step for each task gives. A warning goes with the result after it. */
export function interleave(banners: readonly RunEvent[], bySlice: readonly (readonly RunEvent[])[]): RunEvent[] {
  const byTask = new Map(
    banners.flatMap((event) => (event.kind === 'task' ? [[event.task.id, [event]]] : [])) as [string, RunEvent[]][],
  );
  const rest = banners.filter(({ kind }) => kind !== 'task');
  for (const events of bySlice) {
    const waiting: RunEvent[] = [];
    for (const event of events) {
      waiting.push(event);
      const own = event.kind === 'result' || event.kind === 'progress' ? byTask.get(event.task) : undefined;
      own?.push(...waiting.splice(0));
    }
    rest.push(...waiting);
  }
  return [...byTask.values(), rest].flat();
}
