import { sh } from '../../transport/script.ts';
import { ModuleFailure } from '../failure.ts';
import type { Command } from '../plan.ts';
import { systemError } from '../system-errors.ts';
import { baseName, folderOf, operand, withoutTrailingSlash } from './names.ts';
import { stagingCommand } from './staging.ts';
import type { FileStatus } from './status.ts';

/** Makes a link at `path`, and atomically so if something is there. A folder in the way must be empty. */
export function linkCommand(
  kind: 'link' | 'hard',
  source: string,
  path: string,
  replaces: FileStatus | undefined,
): Command {
  const link = kind === 'link' ? sh`ln -sn -- ${source}` : sh`ln -n -- ${source}`;
  const failure =
    (verb: string): Command['failure'] =>
    ({ reason }) =>
      new ModuleFailure(`Error while ${verb}: ${systemError(reason, source, path)}`, { path });
  // A batch that fails repeats its commands.
  const orIsThere = kind === 'link' ? sh`|| [ "$(readlink ${operand(path)})" = ${source} ]` : [];
  if (!replaces) return { script: sh`${link} ${operand(path)} ${orIsThere}`, failure: failure('linking') };
  const entry = withoutTrailingSlash(path);
  const staged = sh`"$stage"/${baseName(entry)}`;
  const clear = replaces.kind === 'directory' ? sh`rmdir ${operand(entry)} &&` : [];
  const move = sh`mv -f ${staged} ${`${operand(folderOf(entry))}/`}`;
  return {
    script: sh`( ${stagingCommand(folderOf(entry)).script} && ${link} ${staged} && ${clear} ${move} )`,
    failure: failure('replacing'),
  };
}
