// What a `synchronize` task will ask of the controller, as far as that can be told before the run.

import { readFileSync } from 'node:fs';
import { expandPath } from '../config/option.ts';
import { localhostNames } from '../inventory/graph.ts';
import { acceptArguments, validateArguments } from '../modules/arguments.ts';
import { earlyTraitsOf } from '../modules/early-traits.ts';
import { synchronizeOptions, transferWords, usersWords } from '../modules/synchronize/command-line.ts';
import { remoteProgram } from '../modules/synchronize/host-end.ts';
import { findLocalPath } from '../modules/synchronize/local-path.ts';
import { parseOptions, type RsyncOptions } from '../modules/synchronize/options.ts';
import { type DroverError, faultAsValue, undefinedOnFault } from '../utilities/diagnostic.ts';
import { isFile } from '../utilities/files.ts';
import { isDict } from '../values/value.ts';
import type { TaskDescription } from './describe.ts';
import { resolveArguments } from './execute/arguments.ts';
import type { Foresight } from './foresight.ts';

export interface ForeseenTransfer {
  /** Undefined for a pull. */
  readonly source: string | undefined;
  readonly options: RsyncOptions;
  /** Those that the options name. */
  readonly ruleFiles: readonly string[];
}

/** These often come from earlier tasks, and have no say in which files are sent. */
const aboutTheHost = ['dest', 'dest_port', 'private_key'];

/** An error tells why the task is refused. A task that is delegated to a host uses that one's rsync, and gives nothing. */
export function foreseeTransfers({ module, delegate, uses }: TaskDescription, foresight: Foresight) {
  const isOnController = delegate === undefined || localhostNames.includes(delegate);
  if (module?.how !== 'native' || !earlyTraitsOf(module.name).mirrorsFiles || !isOnController) return [];
  const { project } = foresight;
  return uses.flatMap((use) => {
    const { task } = use;
    const { roles, play } = task.lineage;
    const expand = (path: string) => expandPath(path, play.folder, project.options.env);
    const { guesses } = foresight.guess(use, (evaluation) =>
      resolveArguments(project, task, task.action, evaluation, aboutTheHost),
    );
    return guesses.flatMap(({ value }): (ForeseenTransfer | DroverError)[] => {
      const given = new Map([...(isDict(value) ? value : [])].filter(([name]) => !aboutTheHost.includes(String(name))));
      const validation = validateArguments({ options: synchronizeOptions }, given);
      const args = undefinedOnFault(() => acceptArguments(module.name, synchronizeOptions, validation));
      if (!args?.src) return [];
      const ruleFiles: string[] = [];
      const readRules = (path: string) => {
        ruleFiles.push(expand(path));
        return isFile(expand(path)) ? readFileSync(expand(path), 'utf8') : '';
      };
      try {
        const options = parseOptions([...transferWords(args, false), ...usersWords(args)], readRules);
        remoteProgram(options.rsyncPath ?? args.rsync_path, undefined);
        const source =
          args.mode === 'pull'
            ? undefined
            : findLocalPath(args.src, { role: roles.at(-1)?.path, playbook: play.folder, expand });
        return [{ source, options, ruleFiles }];
      } catch (error) {
        return [faultAsValue(error)];
      }
    });
  });
}
