// Which hosts a run that stopped early still had work for.
import { DroverError } from '../utilities/diagnostic.ts';
import type { Course } from './flow/course.ts';
import { hostsWhere } from './flow/flow.ts';
import { type Ranges, union, without } from './flow/ranges.ts';
import { planPlay, selectHosts } from './planning.ts';
import type { World } from './state/world.ts';

const quietly = (): void => {};

/** The hosts that have joined the run and not come to its end. Those that failed themselves are among them. */
export function unfinishedHosts({ play, failed }: Course): Ranges {
  if (!play) return failed;
  const leftOnPurpose = hostsWhere(play.flow, (cursor) => cursor.ended && !cursor.failed && !cursor.swept);
  return union(failed, without(play.batch, leftOnPurpose), play.waiting);
}

export async function hostsOfLaterPlays(world: World, { playIndex }: Course): Promise<string[]> {
  const hosts: string[][] = [];
  for (const [index, node] of world.open.program.plays.entries()) {
    if (index <= playIndex) continue;
    try {
      hosts.push(selectHosts(world, (await planPlay(world, node, index, quietly)).patterns, quietly));
    } catch (error) {
      // Its pattern needs what the run did not get to, so it has no hosts yet.
      if (!(error instanceof DroverError)) throw error;
    }
  }
  return [...new Set(hosts.flat())];
}
