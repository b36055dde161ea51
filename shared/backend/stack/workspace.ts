import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { setCarriedRuntimes } from '../../config/runtimes.ts';
import type { Program, ProgramOptions, TaskOutcome } from '../../engine/api.ts';
import { withInstanceIdentities } from '../../inventory/instance-id.ts';
import { replaceControllerDisk } from '../../modules/synchronize/disk-in-use.ts';
import { setStackPython } from '../../python/runtime.ts';
import type { RunRequest, Workspace } from '../../run/api.ts';
import type { Ports } from '../../run/ports.ts';
import { localWorkspace, type WorkspaceServices } from '../../run/workspace.ts';
import { relocateControllerFiles } from '../../template/search.ts';
import type { SshDefaults } from '../../transport/api.ts';
import { once } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isWithin, withFile } from '../../utilities/files.ts';
import { globFiles } from '../../utilities/glob.ts';
import { setLeftOutFiles } from '../../utilities/left-out.ts';
import { catalogStore } from '../catalogs.ts';
import { executorEnvironment, setTimeZone } from './environment.ts';
import { keepFirst } from './kept.ts';
import { realPath } from './paths.ts';
import { runtimeNames } from './python/manifest.ts';
import type { StackKey } from './stack-key.ts';
import type { Scratch, WorkingCopy } from './working-copy.ts';
import { WriteExchange } from './writes.ts';

/** What a stack adds to a request. */
interface StackServices extends Pick<Ports, 'store' | 'blobs' | 'secrets'> {
  readonly ec2: WorkspaceServices['ec2'];
  readonly scratch: Scratch;
  readonly stackKey: StackKey;
  readonly vaultSecrets: ProgramOptions['vaultSecrets'];
  readonly sshDefaults: SshDefaults | undefined;
  readonly pinsHostKeys?: boolean | undefined;
  /** The function's own `PATH`. */
  readonly searchPath: string | undefined;
  readonly memoryMegabytes?: number | undefined;
}

/** Gives positions by the user's paths, and says why a file that the message names was left out. */
function explain(message: string, { leftOut, mirror }: WorkingCopy, output = ''): string {
  const words = `${message} ${output}`.split(/[\s"'`:,()]+/);
  const isNamed = (path: string) =>
    words.some((word) => isWithin(path, word) || word.replace(/^\.\//, '').split('/')[0] === basename(path));
  const notes = [...leftOut].filter(([path, note]) => isNamed(path) && !message.includes(note)).map(([, note]) => note);
  return [message.replace(/\/\S+:\d+:\d+/g, mirror.atHome), ...notes].join('\n');
}

function explainOutcome(outcome: TaskOutcome, copy: WorkingCopy): TaskOutcome {
  const message = outcome.result.get('msg');
  if (outcome.status !== 'failed' || typeof message !== 'string') return outcome;
  // A local command names the stand-in that it could not read.
  const complaints = String(outcome.result.get('stderr') ?? '').match(
    /^.*(Permission denied|Not a directory|symbolic links).*$/gm,
  );
  return { ...outcome, result: new Map(outcome.result).set('msg', explain(message, copy, complaints?.join(' '))) };
}

function explaining(program: Program, copy: WorkingCopy): Program {
  return {
    plays: program.plays,
    fingerprint: program.fingerprint,
    includedFiles: program.includedFiles,
    forewarnings: program.forewarnings,
    details: program.details,
    planPlay: (...args) => program.planPlay(...args),
    planTask: (place) => program.planTask(place),
    connectionOf: (...args) => program.connectionOf(...args),
    expand: (...args) => program.expand(...args),
    outline: program.outline?.bind(program),
    rehearse: program.rehearse?.bind(program),
    execute: async (run) => explainOutcome(await program.execute(run), copy),
  };
}

function refuseUnforeseen(): never {
  throw new DroverError(
    "The project was sent to the stack without its files' times and owners, which synchronize needs",
    {
      remedy: 'Name the module in the task, without a template.',
    },
  );
}

/** A run's files on an executor: a working copy of its bundle, whose changes travel through the blobs. */
export async function openStackWorkspace(
  run: string,
  request: RunRequest,
  services: StackServices,
): Promise<Workspace> {
  const { store, blobs, scratch, stackKey } = services;
  if (request.bundle === undefined) throw new DroverError('The run was started without a bundle');
  const copy = await scratch.checkOut(request.bundle);
  const { mirror, projects } = copy;
  const disk = copy.originals && new (await import('./synchronize/stack-disk.ts')).StackDisk(copy, copy.originals);
  const exchange = new WriteExchange(run, copy, blobs, stackKey, disk);
  replaceControllerDisk(() => disk ?? refuseUnforeseen());
  const options = mirror.mapOptions({
    ...request.program,
    env: executorEnvironment(request.program.env, services.searchPath),
    vaultSecrets: [...request.program.vaultSecrets, ...services.vaultSecrets],
  });

  setTimeZone(request.timeZone);
  // Local commands keep their scratch files in /tmp. Anything else of the executor's is not what the user means.
  const places = (path: string) => (isWithin('/tmp', path) ? [mirror.here(path), path] : [mirror.here(path)]);
  relocateControllerFiles({ home: () => options.env.HOME ?? mirror.root, places });
  setLeftOutFiles({ whyMissing: copy.whyMissing, whyUnknown: (path) => copy.whyUnknown(path, options.env.HOME) });

  const fetcher = (blob: string) => once(() => scratch.runtimes.fetch(blob));
  setCarriedRuntimes(new Map(Object.entries(copy.runtimes).map(([name, blob]) => [name, fetcher(blob)])));

  let shareFiles = async () => {};
  const place = {
    ...services,
    mirror,
    settings: options.settings,
    folder: scratch.temporary,
    onSleep: () => shareFiles(),
  };
  const python = copy.runtimes[runtimeNames.libraries]
    ? new (await import('./python/executor.ts')).StackPython(place)
    : undefined;
  setStackPython({ runtime: python });

  function readFile(path: string): Buffer | undefined {
    const file = mirror.here(resolve(options.cwd, path));
    if (!existsSync(file)) return undefined;
    // A link that another executor made names its target by the user's path.
    const real = realPath(file);
    return copy.leftOut.has(real) || copy.leftOut.has(mirror.here(real)) ? undefined : readFileSync(file);
  }

  function forWriting(path: string): string {
    const file = mirror.here(local.forWriting(path));
    if (projects.some((project) => isWithin(project, realPath(file)))) return file;
    throw new DroverError(`A run on a stack cannot keep ${mirror.atHome(file)}, which is outside the project folder`, {
      remedy: 'Use a path below playbook_dir, or run without --stack.',
    });
  }

  async function createOnce(path: string, content: string): Promise<string> {
    const file = forWriting(path);
    const kept = await keepFirst(store, stackKey, mirror.atHome(file), content);
    return withFile('write', file, () => {
      if (existsSync(file)) return readFileSync(file, 'utf8');
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, kept, { mode: 0o600 });
      return kept;
    });
  }

  const userPaths = (text: string) => text.replaceAll(`${mirror.root}/`, '/');

  function explainError(error: unknown): never {
    if (error instanceof DroverError) {
      error.message = userPaths(explain(error.message, copy));
      error.at &&= { ...error.at, file: mirror.atHome(error.at.file) };
    }
    throw error;
  }

  const local = localWorkspace(options, {
    cloud: services.secrets,
    catalogs: catalogStore(services, stackKey, true),
    ec2: services.ec2,
    transport: {
      env: { TZ: request.timeZone ?? 'UTC', ...options.env },
      readFile,
      globFiles: (pattern) => globFiles(mirror.here(pattern)),
      defaults: services.sshDefaults,
    },
  });
  return {
    ...local,
    createOnce,
    forWriting,
    userPaths,
    lacksPrograms: true,
    loadProgram: async (warn) => explaining(await local.loadProgram(warn).catch(explainError), copy),
    async resolveInventory(warn, isRefresh) {
      const data = await local.resolveInventory(warn, isRefresh).catch(explainError);
      return services.pinsHostKeys ? withInstanceIdentities(data) : data;
    },
    collectWrites: () => exchange.collect(),
    applyWrites: (writes) => exchange.apply(writes),
    earlyWrites: {
      whenWanted(share) {
        shareFiles = share;
      },
      show: (...args) => exchange.show(...args),
    },
    async close() {
      python?.close();
      setStackPython();
      relocateControllerFiles();
      setLeftOutFiles();
      replaceControllerDisk();
      setCarriedRuntimes();
      setTimeZone();
      await local.close();
      scratch.discardIfChanged();
    },
  };
}
