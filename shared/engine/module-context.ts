import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { expandPath } from '../config/option.ts';
import { isVaulted } from '../formats/vault.ts';
import type { Turn } from '../host/read-ahead/item.ts';
import { readOnly } from '../host/targets.ts';
import type { ControllerFiles, ModuleContext } from '../modules/api.ts';
import type { Scope, Templar } from '../template/api.ts';
import { findInSearchPath, searchCandidates } from '../template/search.ts';
import { type TargetOptions, TimeoutError } from '../transport/api.ts';
import { type ConnectionKeywords, resolveConnection, resolveLogFacility } from '../transport/resolve.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import type { Dict } from '../values/value.ts';
import type { Surroundings, TaskRun } from './api.ts';
import type { LayeredScope } from './layers.ts';
import type { Standpoint } from './standpoint.ts';

/** One task on one host, as far as its modules need to know it. */
export interface Caller {
  readonly point: Standpoint;
  readonly run: TaskRun;
  readonly surroundings: Surroundings;
  readonly templar: Templar;
}

/** How a task runs its modules. */
export interface Manner extends Pick<ModuleContext, 'checkMode' | 'diffMode' | 'noLog' | 'keepsInvocation'> {
  /** In seconds. 0: none. */
  readonly timeout: number;
  readonly asyncSeconds: number;
  runModule(name: string, args: Dict, context: ModuleContext): Promise<Dict>;
}

export function controllerFiles({ point, surroundings }: Caller): ControllerFiles {
  return {
    find(folder, name) {
      const searchPath = point.searchPath();
      const found = findInSearchPath(searchPath, folder, name);
      if (found !== undefined) return found;
      const tried = searchCandidates(searchPath, folder, name).join('\n\t');
      throw new DroverError(`Could not find or access '${name}'\nSearched in:\n\t${tried} on the Ansible Controller.`);
    },
    decrypted(path) {
      if (!isVaulted(readStart(path))) return undefined;
      return point.project.vault.decrypt(readFileSync(path, 'utf8'), { file: path, line: 1, column: 1 });
    },
    expand: (path) => expandPath(path, point.folder, point.project.options.env),
    forWriting: (path) => surroundings.forWriting(path),
  };
}

/** A file to copy may be too large to read just to see whether it is vaulted. */
function readStart(path: string): Buffer {
  const start = Buffer.alloc(64);
  const file = openSync(path, 'r');
  try {
    return start.subarray(0, readSync(file, start));
  } finally {
    closeSync(file);
  }
}

export interface Destination {
  readonly scope: Scope;
  readonly options: TargetOptions;
}

/** How to log in to a machine, by its variables and these keywords. */
export function loginTo({ point, templar }: Caller, host: string, scope: LayeredScope, keywords: ConnectionKeywords) {
  const { options } = point.project;
  return templar.compute(scope, (evaluation) => {
    const variable = (name: string) => (scope.defines(name) ? evaluation.variable(name) : undefined);
    const logFacility = resolveLogFacility(variable, options.settings);
    return { ...resolveConnection(host, variable, keywords, options.settings, options), logFacility };
  });
}

export interface ContextChoices {
  readonly warn?: ModuleContext['warn'];
  /** For an item of a loop or a catalog that starts ahead of its turn. */
  readonly turn?: Turn | undefined;
}

export function createModuleContext(
  caller: Caller,
  scope: Scope,
  manner: Manner,
  destination: Destination,
  { warn = caller.surroundings.warn, turn }: ContextChoices = {},
): ModuleContext {
  const { point, run, surroundings, templar } = caller;
  const deadline = manner.timeout > 0 ? surroundings.now() + manner.timeout * 1000 : undefined;
  const queued = { milliseconds: 0 };
  const own = run.session.target({ ...destination.options, deadline, queued, isSecret: manner.noLog });
  const shared = turn?.share(own) ?? own;
  const { become, connection } = destination.options;
  const self: ModuleContext = {
    becomesUnprivileged: become && become.user !== 'root' && become.user !== connection.user,
    host: run.host,
    target: manner.checkMode ? readOnly(shared) : shared,
    checkMode: manner.checkMode,
    diffMode: manner.diffMode,
    noLog: manner.noLog,
    keepsInvocation: manner.keepsInvocation,
    asyncSeconds: manner.asyncSeconds > 0 ? manner.asyncSeconds : undefined,
    settings: point.project.options.settings,
    files: controllerFiles(caller),
    variable: (name) => templar.compute(destination.scope, (evaluation) => evaluation.variable(name)),
    renderFile: (path, options, variables) =>
      templar.compute(scope, (evaluation) => evaluation.renderFile(path, options, variables)),
    runModule: (name, args) => manner.runModule(name, args, self),
    now: surroundings.now,
    async sleep(seconds) {
      await turn?.wait();
      const left =
        deadline === undefined ? seconds : Math.max(0, deadline + queued.milliseconds - surroundings.now()) / 1000;
      await surroundings.sleep(Math.min(seconds, left));
      if (left < seconds) throw new TimeoutError('The task ran past its timeout.');
    },
    randomBytes: surroundings.randomBytes,
    record: turn ? (look) => turn.wait().then(() => surroundings.record(look)) : surroundings.record,
    warn,
  };
  return self;
}
