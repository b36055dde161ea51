import { ModuleFailure } from '../../../host/failure.ts';
import { ask } from '../../../host/reading.ts';
import { sh } from '../../../transport/script.ts';
import { linesOf } from '../../../utilities/lines.ts';
import { Regexp } from '../../values/regexp.ts';
import type { Host } from '../resource.ts';

/** The id of the first process whose line in `ps -ef` matches. */
export async function findProcess({ target }: Host, source: string): Promise<string | undefined> {
  const { table } = await ask(target, { table: sh`ps -ef` });
  if (table.rc !== 0) throw new ModuleFailure(`Could not list the host's processes: ${table.stderr.trim()}`);
  const { pattern } = new Regexp(source);
  // Our own shells carry their programs as arguments, in which a short pattern could find anything.
  const others = linesOf(table.stdout).filter((line) => !/drover-[\da-f]{12}|logger -t drover/.test(line));
  return others
    .find((line) => pattern.search(line) !== undefined)
    ?.trim()
    .split(/\s+/)[1];
}
