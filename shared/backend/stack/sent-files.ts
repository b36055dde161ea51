import type { ProgramOptions } from '../../engine/api.ts';
import { frontEndOf } from '../../run/front-ends.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { LeftOut } from './archive.ts';
import type { Collector } from './collector.ts';

/** A folder that reached a host with files missing would look like a success, and a purge would delete them there. */
function refuseGaps(files: Collector, isSent: (entry: LeftOut) => boolean): void {
  for (const entry of files.finish()) {
    if (entry.kind !== 'leftOut' || !isSent(entry)) continue;
    throw new DroverError(`${entry.path} cannot be sent through a stack, because ${entry.reason}.`, {
      remedy: 'Move it out of the files to send, or run without --stack.',
    });
  }
}

/** Adds what goes on to the hosts, to a collector that is still empty. */
export async function addSentFiles(files: Collector, program: ProgramOptions): Promise<void> {
  const isSent = await frontEndOf(program).packSentFiles?.(files);
  if (isSent) refuseGaps(files, isSent);
}
