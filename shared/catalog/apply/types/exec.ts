import { ModuleFailure } from '../../../host/failure.ts';
import type { Report } from '../../../host/plan.ts';
import { type Target, TimeoutError } from '../../../transport/api.ts';
import { sh } from '../../../transport/script.ts';
import { isList, type Value } from '../../../values/value.ts';
import { flattened, type Parameters, referenceTo } from '../parameters.ts';
import { accountReference, type Host, type ResourceType, telling } from '../resource.ts';
import { type Circumstances, type Command, programOf, runCheck, runCommand } from './command.ts';

const usualTimeoutSeconds = 300;

function readEnvironment(parameters: Parameters) {
  return (parameters.texts('environment') ?? []).map((setting) => {
    const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(setting) ?? [];
    if (name === undefined) throw parameters.invalid('environment', 'entries such as NAME=value');
    return [name, value] as const;
  });
}

function readCircumstances(parameters: Parameters): Circumstances {
  const umask = parameters.text('umask');
  if (umask !== undefined && !/^0?[0-7]{1,4}$/.test(umask))
    throw parameters.invalid('umask', "octal text, such as '022'");
  return {
    cwd: parameters.path('cwd'),
    path: parameters.texts('path')?.join(':'),
    environment: readEnvironment(parameters),
    user: parameters.text('user'),
    group: parameters.text('group'),
    umask,
    timeoutSeconds: Math.max(0, parameters.number('timeout') ?? usualTimeoutSeconds) || undefined,
    needsProgram: parameters.choice('provider', ['posix', 'shell']) !== 'shell',
  };
}

function readCommands(parameters: Parameters, { needsProgram, path }: Circumstances) {
  function commandIn(name: string, value: Value): Command {
    const scalar = (entry: Value) => parameters.scalar(name, entry);
    const command = isList(value) ? flattened(value).map(scalar) : scalar(value);
    if (!needsProgram || path !== undefined || programOf(command).startsWith('/')) return command;
    const shown = parameters.resource.sensitive.includes(name) ? name : `'${programOf(command)}'`;
    throw parameters.fault(`${shown} is not qualified and no path was specified.`, 'Give its whole path, or "path".');
  }
  function guards(name: string): Command[] {
    const value = parameters.value(name) ?? [];
    return (isList(value) ? value : [value]).map((entry) => commandIn(name, entry));
  }
  const refresh = parameters.value('refresh');
  return {
    command: commandIn('command', parameters.value('command') ?? parameters.name),
    refresh: refresh === undefined ? undefined : commandIn('refresh', refresh),
    onlyif: guards('onlyif'),
    unless: guards('unless'),
  };
}

/** The programs that a command names by their whole path at the start of a line. */
function programFiles(command: Command): string[] {
  const lines = typeof command === 'string' ? command.split('\n') : [command];
  return lines.map(programOf).flatMap((program) => (program.startsWith('/') ? `File[${program}]` : []));
}

/** To Puppet, the shell's status for a missing command is no answer, whatever `returns` says. */
function found({ rc, output }: { rc: number; output: string }, { noLog }: Host) {
  if (rc !== 127) return { rc, output };
  throw new ModuleFailure(`A command was not found (status 127)${noLog || !output ? '.' : `: ${output}`}`);
}

export const exec: ResourceType = (parameters, neighbours) => {
  const logging = parameters.choice('logoutput', ['true', 'false', 'on_failure']) ?? 'on_failure';
  const circumstances = { ...readCircumstances(parameters), isUnlogged: logging === 'false' };
  const { command, refresh, onlyif, unless } = readCommands(parameters, circumstances);
  const creates = parameters.texts('creates') ?? [];
  const refreshOnly = parameters.flag('refreshonly');
  const returns = parameters.texts('returns') ?? ['0'];
  const [tries = 1, pause = 0] = [parameters.number('tries'), parameters.number('try_sleep')];
  if (tries < 1) throw parameters.invalid('tries', 'a number from 1 up');
  if (creates.some((path) => !path.startsWith('/'))) throw parameters.invalid('creates', 'an absolute path');

  /** Whether a guard succeeds. One that runs out of time gives no answer, and so keeps the command from running. */
  async function answerOf(guard: Command, host: Host): Promise<boolean | undefined> {
    try {
      return found(await runCheck(host, guard, circumstances), host).rc === 0;
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
      host.warn(`${referenceTo(parameters.resource)} is not run, since its onlyif or unless exceeded the timeout.`);
      return undefined;
    }
  }

  async function isDue(host: Host): Promise<boolean> {
    const anyExists = sh`for path in ${creates}; do [ -e "$path" ] && exit; done`;
    if (creates.length > 0 && (await host.target.read(anyExists)).rc === 0) return false;
    for (const guard of unless) if ((await answerOf(guard, host)) !== false) return false;
    for (const guard of onlyif) if ((await answerOf(guard, host)) !== true) return false;
    return true;
  }

  async function execute(target: Target, host: Host): Promise<Report> {
    for (let tried = 1; ; tried += 1) {
      const { rc, output } = found(await runCommand(target, host, command, circumstances), host);
      const said = output === '' || logging === 'false' ? '' : `\n${host.noLog ? '[output redacted]' : output}`;
      if (returns.includes(String(rc))) {
        return telling('returns', { message: `executed successfully${logging === 'true' ? said : ''}` });
      }
      if (tried >= tries) {
        const shown = host.noLog ? '[command redacted]' : `'${[command].flat().join(' ')}'`;
        throw new ModuleFailure(`${shown} returned ${rc} instead of one of [${returns.join(',')}]${said}`);
      }
      await host.sleep(pause);
    }
  }

  async function executeRefresh(target: Target, host: Host, own: Command): Promise<Report> {
    const { rc } = found(await runCommand(target, host, own, circumstances), host);
    if (rc !== 0) host.warn(`${referenceTo(parameters.resource)}: refresh returned ${rc}, which Puppet lets pass.`);
    return {};
  }

  return {
    autorequires: [
      circumstances.cwd && `File[${circumstances.cwd}]`,
      ...[command, ...onlyif, ...unless].flatMap(programFiles),
      accountReference('User', circumstances.user, neighbours),
    ],
    async plan(host) {
      if (refreshOnly || !(await isDue(host))) return {};
      return {
        action: (target) => execute(target, host),
        preview: () => telling('returns', { message: 'would be executed' }),
      };
    },
    async planRefresh(host) {
      if (!(await isDue(host))) return {};
      return {
        action: (target) => (refresh === undefined ? execute(target, host) : executeRefresh(target, host, refresh)),
      };
    },
  };
};
