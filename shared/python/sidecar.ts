import { join } from 'node:path';
import type { Environment } from '../config/option.ts';
import type { PythonRuntime } from './api.ts';
import { type RunChoices, settledOptions } from './command-line.ts';
import { core, PythonHost } from './host.ts';
import { findRuntime } from './runtime.ts';

export interface SidecarOptions extends RunChoices {
  readonly env: Environment;
  /** Playbook and role folders, which may hold `collections`, `filter_plugins` and the like. More come as roles load. */
  readonly folders: readonly string[];
}

/** A process that makes many runs, as one that uses the library may, must not keep the interpreters of each. */
const abandoned = new FinalizationRegistry<PythonHost>((host) => host.stopWhenIdle());

/** The Python of one project. Nothing is looked for or started before a plugin needs it. */
export class Sidecar {
  private host: PythonHost | undefined;

  constructor(readonly options: SidecarOptions) {}

  /** Undefined if this controller has no Python. */
  get runtime(): PythonRuntime | undefined {
    return findRuntime(this.options.env);
  }

  /** The interpreter for calls that are soon over. If a plugin has ended it, another starts. */
  shared(runtime: PythonRuntime): PythonHost {
    if (!this.host?.isRunning) this.host = this.start(runtime);
    return this.host;
  }

  /** A new interpreter, which knows the project's configuration and collections. */
  start(runtime: PythonRuntime): PythonHost {
    const { settings, env, folders } = this.options;
    const collections = [...folders.map((folder) => join(folder, 'collections')), ...settings.collectionsPath];
    const configured = settings.configFile ? { ...env, ANSIBLE_CONFIG: settings.configFile } : env;
    const host = new PythonHost((listener) => runtime.open(configured, listener));
    // It fails only with the interpreter, which the next call reports.
    host.call(core, 'configure', [{ collections, commandLine: settledOptions(this.options) }]).catch(() => {});
    abandoned.register(this, host);
    return host;
  }
}
