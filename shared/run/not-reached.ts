// Which hosts a run that stopped early still had work for.
import type { PlayNode } from '../engine/api.ts';
import { DroverError, undefinedOnFault } from '../utilities/diagnostic.ts';
import type { Course } from './flow/course.ts';
import { advance, isActive } from './flow/cursor.ts';
import { type Flow, hostsWhere } from './flow/flow.ts';
import { type Ranges, union, without } from './flow/ranges.ts';
import { planPlay, playTreeOf, selectHosts } from './planning.ts';
import type { World } from './state/world.ts';

const quietly = (): void => {};

/** The hosts that have joined the run and not come to its end. Those that failed themselves are among them. */
export function unfinishedHosts({ play, failed, done = '' }: Course): Ranges {
  if (!play) return without(failed, done);
  const leftOnPurpose = hostsWhere(play.flow, (cursor) => cursor.ended && !cursor.failed && !cursor.swept);
  return without(union(failed, without(play.batch, leftOnPurpose), play.waiting), done);
}

/**
 * The hosts that a failure elsewhere has stopped with no work left. `undisturbed` is where they would be without it.
 * One that it sends into a `rescue` is not done, as that may undo its work.
 */
export function hostsDone(world: World, course: Course, undisturbed: Flow): Ranges {
  const { play, tree } = playTreeOf(world, course);
  const own = playTreeOf(world, { ...course, play: { ...play, flow: undisturbed } }).tree;
  const atEnd = hostsWhere(undisturbed, (cursor) => {
    const next = advance(own, cursor);
    return !isActive(next) && !next.failed && !next.swept && !next.unreachable;
  });
  const stopped = hostsWhere(
    play.flow,
    (cursor) => (cursor.swept || cursor.failed) && !isActive(advance(tree, cursor)),
  );
  return without(stopped, without(stopped, atEnd));
}

/** The patterns of a play that has not begun. None if they need what the run has not come to. */
export async function patternsAhead(world: World, node: PlayNode, index: number): Promise<readonly string[]> {
  try {
    return (await planPlay(world, node, index, quietly)).patterns;
  } catch (error) {
    if (error instanceof DroverError) return [];
    throw error;
  }
}

export async function hostsOfLaterPlays(world: World, { playIndex }: Course): Promise<string[]> {
  const hosts: string[][] = [];
  for (const [index, node] of world.open.program.plays.entries()) {
    if (index <= playIndex) continue;
    const patterns = await patternsAhead(world, node, index);
    hosts.push(undefinedOnFault(() => selectHosts(world, patterns, quietly)) ?? []);
  }
  return [...new Set(hosts.flat())];
}
