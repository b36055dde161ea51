// The callback plugins of one run, in a Python of their own: they change Ansible's classes, and keep state.

import type { ProgramOptions } from '../../engine/api.ts';
import { modulesWith } from '../../modules/early-traits.ts';
import type { Answerer } from '../../python/api.ts';
import type { PythonHost } from '../../python/host.ts';
import { Sidecar } from '../../python/sidecar.ts';
import type { CallbackRequest, VariableChange } from '../../run/api.ts';
import { sidecarOptions } from '../../run/front-ends.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import { callbacksProgram } from './source.ts';

/** Where that goes which plugins print. */
export interface PluginOutput {
  readonly hasColours: boolean;
  readonly width: number;
  write(stream: 'stdout' | 'stderr', bytes: Uint8Array): void;
}

type Reply = [value: Value, stdout: Uint8Array, stderr: Uint8Array, stop: [message: string, exitCode: bigint] | null];

/** A change as Python sends it. */
type Sent =
  | ['host' | 'group', name: string, set: Map<Value, Value>, removed: Value[], priority: bigint | null]
  | ['facts' | 'includedVars' | 'variables', host: string, values: Map<Value, Value>];

export const changesOf = (sent: Value | undefined): VariableChange[] =>
  (sent as Sent[]).map((change) => {
    if (change.length === 3) return { kind: 'state', layer: change[0], host: change[1], values: change[2] };
    const [owner, name, set, removed, priority] = change;
    return { kind: 'variables', owner, name, set, removed, priority: priority === null ? undefined : Number(priority) };
  });

export class CallbackPlugins {
  /** Those that Ansible has loaded. */
  files: readonly string[] = [];
  /** Whether one of them is the stdout callback. */
  printsResults = false;

  private constructor(
    /** Its interpreters end once nothing refers to it. */
    readonly sidecar: Sidecar,
    private readonly host: PythonHost,
    private readonly output: PluginOutput,
    private readonly answerer: Answerer,
  ) {}

  /** Undefined if this machine has no Ansible. */
  static async load(options: ProgramOptions, request: CallbackRequest, output: PluginOutput, answerer: Answerer) {
    const { settings, cwd, extraVars } = options;
    const env = output.hasColours ? { ...options.env, ANSIBLE_FORCE_COLOR: '1' } : options.env;
    const sidecar = new Sidecar(sidecarOptions({ ...options, env }, request.folders));
    const { runtime } = sidecar;
    if (!runtime) return undefined;
    const host = sidecar.start(runtime);
    const plugins = new CallbackPlugins(sidecar, host, output, answerer);
    if (!(await host.call(callbacksProgram, 'prepare', [cwd, request.argv]))) {
      host.stop();
      return undefined;
    }
    try {
      const given = {
        ...request,
        cwd,
        extraVars,
        sources: settings.inventory,
        width: BigInt(output.width),
        factModules: modulesWith('gathersFacts'),
      };
      [plugins.files, plugins.printsResults] = (await plugins.call('load', [given])) as [string[], boolean];
      return plugins;
    } catch (error) {
      await plugins.close();
      throw error;
    }
  }

  /** Throws a `DroverError` if a plugin stops the run, or attempts what Drover cannot honour. */
  async call(name: string, args: readonly unknown[]): Promise<Value> {
    const [value, stdout, stderr, stop] = (await this.host.call(
      callbacksProgram,
      'serve',
      [name, ...args],
      this.answerer,
    )) as Reply;
    if (stdout.length > 0) this.output.write('stdout', stdout);
    if (stderr.length > 0) this.output.write('stderr', stderr);
    if (stop) throw new DroverError(stop[0], { exitCode: Number(stop[1]) });
    return value;
  }

  /** Lets the plugins finish as they would when Ansible exits. */
  async close(): Promise<void> {
    try {
      if (this.host.isRunning) await this.call('finish', []);
    } finally {
      this.host.stop();
    }
  }
}
