import type { LayeredScope } from '../../engine/layers.ts';
import type { Destination } from '../../engine/module-context.ts';
import { withLines } from '../../engine/result.ts';
import { textOf } from '../../engine/written.ts';
import { operand } from '../../host/files/names.ts';
import type { ModuleContext } from '../../modules/api.ts';
import { hasTerminal, onTerminal } from '../../modules/commands/raw.ts';
import { download } from '../../modules/files/fetch.ts';
import { readContent } from '../../modules/files/support/content.ts';
import type { Scope } from '../../template/api.ts';
import type { TargetOptions } from '../../transport/api.ts';
import { sh } from '../../transport/script.ts';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { ModuleWork, Prepared } from '../actions/action.ts';
import type { TaskContext } from '../execute/context.ts';
import { loginsOf, moduleContext, withWarnings } from '../execute/module-call.ts';

// Answers the questions of drover_connection.py. Every change goes through the journal, as a module's does.

const withInterpreter = (scope: Scope, python: Value): Scope => ({
  get: (name) => (name === 'ansible_python_interpreter' ? python : scope.get(name)),
  names: () => scope.names(),
});

export class HostCalls {
  /** When the task's `timeout` ends. */
  private readonly deadline: number;

  constructor(
    private readonly context: TaskContext,
    private readonly scope: LayeredScope,
    private readonly prepared: Prepared,
    private readonly work: ModuleWork,
    private readonly destination: Destination,
  ) {
    this.deadline = Date.now() + prepared.timeout * 1000;
  }

  /** `account` is whom to become, or null for the login's. */
  private reach(
    account: Value | undefined,
    manner: Partial<Prepared> = {},
    access: Partial<TargetOptions> = {},
    warn?: ModuleContext['warn'],
    python: Value = null,
  ): ModuleContext {
    const { prepared, destination } = this;
    const { become: given } = destination.options;
    const become = typeof account === 'string' ? { method: 'sudo' as const, ...given, user: account } : undefined;
    const options = { ...destination.options, environment: new Map<string, string>(), become, ...access };
    const timeout = prepared.timeout && Math.max(0.001, (this.deadline - Date.now()) / 1000);
    // As in Ansible, it is for the plugin to keep its own commands harmless in check mode.
    const settled = { ...prepared, checkMode: false, asyncSeconds: 0, timeout, ...manner };
    const scope = python === null ? destination.scope : withInterpreter(destination.scope, python);
    const isOnSameHost = options.connection === destination.options.connection;
    const logins =
      warn && isOnSameHost
        ? loginsOf(this.context, this.scope, settled, this.work, { scope, options }, warn)
        : undefined;
    return moduleContext(this.context, this.scope, settled, { scope, options }, { warn, logins });
  }

  async module(name: string, args: Dict, how: Dict): Promise<Dict> {
    const { handling } = this.prepared;
    const manner = {
      checkMode: how.get('checkMode') === true,
      diffMode: how.get('diffMode') === true,
      asyncSeconds: Number(how.get('asyncSeconds')),
      handling: { ...handling, noLog: handling.noLog || how.get('noLog') === true },
      keepsInvocation: true,
    };
    const variables = how.get('environment');
    const environment = new Map(
      [...(isDict(variables) ? variables : [])].map(([key, text]) => [textOf(key), textOf(text)]),
    );
    const { connection } = this.destination.options;
    const access = {
      environment,
      connection: how.get('isLocal') ? { ...connection, kind: 'local' as const } : connection,
    };
    const run = (warn: ModuleContext['warn']) =>
      this.reach(how.get('account'), manner, access, warn, how.get('python')).runModule(name, args);
    return withLines(await withWarnings(this.context, run));
  }

  /** Gives the exit status and both streams. */
  async command(line: string, stdin: Value, how: Dict): Promise<Value[]> {
    const context = this.reach(how.get('account'));
    const terminal = how.get('hasTerminal') === true && (await hasTerminal(context));
    const script = onTerminal(sh`exec /bin/sh -c ${line}`, terminal);
    const options = { stdin: stdin instanceof Uint8Array ? stdin : undefined, hasUsersPath: true };
    const { rc, stdout, stderr } = await context.target[how.get('onlyReads') ? 'read' : 'change'](script, options);
    const shown = terminal ? Buffer.from(stdout.toString('latin1').replaceAll('\n', '\r\n'), 'latin1') : stdout;
    return [BigInt(rc), shown, stderr];
  }

  /** `source` is the content, or a path on the controller. As with sftp, only a new file takes the source's mode. */
  async put(source: Value, path: string, mode: number): Promise<null> {
    const { target, files } = this.reach(null);
    const stdin = source instanceof Uint8Array ? source : (await readContent(textOf(source), files, false)).data;
    const file = operand(path);
    const create = sh`(umask 77 && true >${file}) && chmod ${((mode & 0o755) | 0o200).toString(8)} ${file}`;
    const { rc, stderr } = await target.change(sh`{ [ -e ${file} ] || { ${create}; }; } && cat >${file}`, { stdin });
    if (rc !== 0) throw new DroverError(`failed to transfer file to ${path}: ${stderr.toString().trim()}`);
    return null;
  }

  async fetch(source: string, given: string, isScratch: boolean, account: Value): Promise<null> {
    const { target, files } = this.reach(account);
    const path = isScratch ? given : files.forWriting(given);
    try {
      return await download(target, { src: source, dest: path, mode: isScratch ? 0o600 : 0o666 }, async () => null);
    } catch (error) {
      if (error instanceof Error && 'syscall' in error)
        throw new DroverError(`failed to fetch ${source}: ${describeError(error)}`);
      throw error;
    }
  }

  async reset(): Promise<null> {
    await this.reach(null).target.reconnect();
    return null;
  }
}
