import type { PlayNode } from '../engine/api.ts';
import { execOnStack } from '../transport/kinds.ts';
import { undefinedOnFault } from '../utilities/diagnostic.ts';
import { patternsAhead } from './not-reached.ts';
import { selectHosts } from './planning.ts';
import type { World } from './state/world.ts';

/** On a stack, refuses a run that would come to a host which only a program such as `docker` reaches. */
export async function refuseExecHosts(world: World): Promise<void> {
  const { plays } = world.open.program;
  const view = world.view();
  const execOf = (host: string, play?: PlayNode) => undefinedOnFault(() => world.connectionOf(host, view, play)?.exec);
  const hosts = selectHosts(world, ['all'], () => {});
  const [first = 'localhost'] = hosts;
  // Few runs have any, so the plays' patterns are worked out only then.
  if (!hosts.some((host) => execOf(host)) && !plays.some((play) => execOf(first, play))) return;
  for (const [index, play] of plays.entries()) {
    for (const host of selectHosts(world, await patternsAhead(world, play, index), () => {})) {
      const exec = execOf(host, play);
      if (exec) throw execOnStack(exec.plugin, host);
    }
  }
}
