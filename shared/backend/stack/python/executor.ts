// The Python of a run on a function: the stack's layer, or else the Pyodide that came with the project.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../../config/option.ts';
import { configuredPluginFolders } from '../../../config/plugin-files.ts';
import { carriedRuntimes } from '../../../config/runtimes.ts';
import type { Settings } from '../../../config/settings.ts';
import type { ChannelListener, PythonChannel, PythonRuntime } from '../../../python/api.ts';
import { findPython } from '../../../python/interpreter.ts';
import { installedPython } from '../../../python/process.ts';
import { openPyodide } from '../../../python/stack/pyodide.ts';
import { onStackSource } from '../../../python/stack/source.ts';
import { DroverError, describeError } from '../../../utilities/diagnostic.ts';
import { statIfPresent } from '../../../utilities/files.ts';
import { ansibleSourcesFolder, type Mirror } from '../mirror.ts';
import { pluginKinds } from './kinds.ts';
import { manifestFile, type PythonManifest, runtimeNames } from './manifest.ts';

interface Place {
  readonly mirror: Mirror;
  /** With their paths in the mirror. */
  readonly settings: Settings;
  /** For temporary files. It is emptied when the run's workspace closes. */
  readonly folder: string;
  readonly searchPath: string | undefined;
  readonly memoryMegabytes?: number | undefined;
  /** Called soon after a plugin has begun to sleep, and never while an earlier call lasts. */
  onSleep(): Promise<void>;
}

const megabytes = { reserved: 600, perInterpreter: 140 };
const sleepCheckMilliseconds = 300;

async function fetchRuntime(name: string): Promise<string> {
  const folder = await carriedRuntimes()?.get(name)?.();
  if (folder) return folder;
  throw new DroverError(`The runtime ${name} did not come with the project`);
}

const textIfPresent = (file = '') => (file && statIfPresent(file) ? readFileSync(file, 'utf8') : '');

/** Ansible reads its own configuration, in which an absolute path is one of the user's machine. */
const pluginPaths = (settings: Settings): Environment =>
  Object.fromEntries(
    pluginKinds.map((kind) => [
      `ANSIBLE_${kind.toUpperCase()}_PLUGINS`,
      configuredPluginFolders(kind, settings).join(':'),
    ]),
  );

export class StackPython implements PythonRuntime {
  readonly canFork = false;
  readonly mostInterpreters: number;
  private readonly channels = new Set<PythonChannel>();
  private watch: NodeJS.Timeout | undefined;

  constructor(private readonly place: Place) {
    const { memoryMegabytes = 1769 } = place;
    this.mostInterpreters = Math.max(2, Math.floor((memoryMegabytes - megabytes.reserved) / megabytes.perInterpreter));
    rmSync(place.folder, { recursive: true, force: true });
  }

  open(env: Environment, listener: ChannelListener): PythonChannel {
    this.watch ??= this.watchForSleep();
    const closed = (cause: string) => {
      channel.stop();
      listener.closed(cause);
    };
    const unsent: string[] = [];
    let [isStopped, isHeld] = [false, true];
    let opened: PythonChannel | undefined;
    this.prepare(env)
      .then((start) => {
        opened = isStopped ? undefined : start({ ...listener, closed });
        for (const line of unsent.splice(0)) opened?.send(line);
        opened?.hold(isHeld);
      })
      .catch((error) => closed(describeError(error)));
    const channel: PythonChannel = {
      send: (line) => void (opened ? opened.send(line) : unsent.push(line)),
      sendAndWait: (lines) => (opened?.sendAndWait ? opened.sendAndWait(lines) : closed('it was not ready')),
      hold(isNeeded) {
        isHeld = isNeeded;
        opened?.hold(isNeeded);
      },
      stop: () => {
        isStopped = true;
        this.channels.delete(channel);
        opened?.stop();
      },
    };
    this.channels.add(channel);
    return channel;
  }

  /** The function lives on, and nothing of this run may. */
  close(): void {
    clearInterval(this.watch);
    for (const channel of this.channels) channel.stop();
    rmSync(this.place.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** `time.sleep` touches this file. See `drover_on_stack.py`. */
  private watchForSleep(): NodeJS.Timeout {
    const mark = join(this.place.folder, '.slept');
    mkdirSync(this.place.folder, { recursive: true, mode: 0o700 });
    writeFileSync(mark, '');
    const touchedAt = () => statIfPresent(mark)?.mtimeMs;
    let seen = touchedAt();
    let isBusy = false;
    return setInterval(async () => {
      if (isBusy || touchedAt() === seen) return;
      [isBusy, seen] = [true, touchedAt()];
      await this.place.onSleep();
      isBusy = false;
    }, sleepCheckMilliseconds).unref();
  }

  private async prepare(given: Environment): Promise<(listener: ChannelListener) => PythonChannel> {
    const { mirror, folder, settings } = this.place;
    const hasPyodide = carriedRuntimes()?.has(runtimeNames.pyodide);
    const [libraries, pyodide] = await Promise.all([
      fetchRuntime(runtimeNames.libraries),
      hasPyodide ? fetchRuntime(runtimeNames.pyodide) : undefined,
    ]);
    const env = {
      // These describe the user's own Python.
      ...Object.fromEntries(Object.entries(given).filter(([name]) => !/^(PYTHON|LD_|DYLD_)/.test(name))),
      ...pluginPaths(settings),
      // The second has the collections that were installed with Ansible.
      PYTHONPATH: `${libraries}:${mirror.here(ansibleSourcesFolder)}`,
      TMPDIR: folder,
      ANSIBLE_LOCAL_TEMP: folder,
      DROVER_PYTHON_MANIFEST: mirror.here(manifestFile),
      TZ: process.env.TZ ?? 'UTC',
    };
    if (!pyodide) return this.prepareLayer(env);
    const { preload }: PythonManifest = JSON.parse(textIfPresent(env.DROVER_PYTHON_MANIFEST));
    const setup = { folder: pyodide, env, preload, configuration: textIfPresent(given.ANSIBLE_CONFIG) };
    return (listener) => openPyodide(setup, listener);
  }

  /** Lambda unpacks layers in /opt. By custom their programs are in `bin`, and their libraries in `python` and `lib`. */
  private prepareLayer(env: Environment) {
    const { folder, searchPath } = this.place;
    const python = findPython({ PATH: searchPath });
    if (!python) throw new DroverError("the stack's pythonLayer has no bin/python3");
    const start = join(folder, '.start');
    if (mkdirSync(start, { recursive: true }))
      writeFileSync(join(start, 'sitecustomize.py'), `${onStackSource}\nsettle_in()\n`);
    const places = { PYTHONPATH: `${env.PYTHONPATH}:${start}:/opt/python`, LD_LIBRARY_PATH: '/opt/lib' };
    return (listener: ChannelListener) => installedPython(python).open({ ...env, ...places }, listener);
  }
}
