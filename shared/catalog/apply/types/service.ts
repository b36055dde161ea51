import { ModuleFailure } from '../../../host/failure.ts';
import { type Awaitable, type Plan, workOf } from '../../../host/plan.ts';
import { ask } from '../../../host/reading.ts';
import { systemdModule } from '../../../modules/system/systemd.ts';
import { parseProperties } from '../../../modules/system/systemd-plan.ts';
import type { Target } from '../../../transport/api.ts';
import { sh } from '../../../transport/script.ts';
import { linesOf } from '../../../utilities/lines.ts';
import { due, inSequence, planModule } from '../planning.ts';
import { gatheredFact, type Host, type ResourceType, telling } from '../resource.ts';
import { runCheck, runCommand } from './command.ts';
import { findProcess } from './process.ts';

type Verb = 'start' | 'stop' | 'restart';
type Enablement = 'true' | 'false' | 'mask';

interface Status {
  readonly isRunning: boolean;
  /** Undefined for a unit that can be neither enabled nor disabled. */
  readonly enablement: Enablement | undefined;
}

interface Manager {
  status(): Promise<Status>;
  control(verb: Verb): Awaitable<Plan>;
  enable(wanted: Enablement): Awaitable<Plan>;
}

function enablementIn(word: string, rc: number): Enablement | undefined {
  if (word.startsWith('masked')) return 'mask';
  if (word === 'static' || word === 'indirect') return undefined;
  return rc === 0 ? 'true' : 'false';
}

const nativeSystemd = systemdModule('ansible.legacy.systemd');

function systemd(host: Host, name: string): Manager {
  const change = (args: Record<string, string | boolean>) =>
    planModule(host, nativeSystemd, 'ansible.builtin.systemd_service', { name, ...args });
  const states = { start: 'started', stop: 'stopped', restart: 'restarted' };
  return {
    async status() {
      const { active, enabled } = await ask(host.target, {
        active: sh`systemctl is-active -- ${name}`,
        enabled: sh`systemctl is-enabled -- ${name}`,
      });
      if (active.stdout === '') throw new ModuleFailure(`Could not ask systemd: ${active.stderr.trim()}`);
      return { isRunning: active.rc === 0, enablement: enablementIn(linesOf(enabled.stdout).at(-1) ?? '', enabled.rc) };
    },
    async control(verb) {
      const control = () => change({ state: states[verb] });
      if (verb === 'stop') return control();
      const { unit } = await ask(host.target, { unit: sh`systemctl show -p NeedDaemonReload -p LoadState -- ${name}` });
      const { NeedDaemonReload, LoadState } = parseProperties(unit.stdout);
      return inSequence([
        LoadState === 'masked' && verb === 'start' && (() => change({ masked: false })),
        NeedDaemonReload === 'yes' &&
          (() => ({ work: workOf({ commands: [{ script: sh`systemctl daemon-reload` }] }) })),
        control,
      ]);
    },
    enable: (wanted) =>
      change(
        wanted === 'mask'
          ? { masked: true }
          : { enabled: wanted === 'true', ...(wanted === 'true' && { masked: false }) },
      ),
  };
}

/** Any other manager, through what the service module would do. */
function general(host: Host, name: string, asksEnablement: boolean): Manager {
  const change = (args: Record<string, string | boolean>) =>
    host.planToRun('ansible.builtin.service', { name, ...args });
  const holds = async (args: Record<string, string | boolean>) => !(await host.wouldChange(change(args)));
  return {
    status: async () => ({
      isRunning: await holds({ state: 'started' }),
      enablement: asksEnablement && (await holds({ enabled: true })) ? 'true' : 'false',
    }),
    control: (verb) => change({ state: verb === 'stop' ? 'stopped' : `${verb}ed` }),
    enable(wanted) {
      if (wanted === 'mask') throw new ModuleFailure('Only systemd can mask a service.');
      return change({ enabled: wanted === 'true' });
    },
  };
}

const started = telling('ensure', { message: "ensure changed 'stopped' to 'running'", absorbsRefresh: true });
const stopped = telling('ensure', { message: "ensure changed 'running' to 'stopped'" });

/** A masked unit counts as disabled, and a static one can only be masked. */
function differs(wanted: Enablement, found: Enablement | undefined): boolean {
  if (found === undefined) return wanted === 'mask';
  return wanted !== found && !(wanted === 'false' && found === 'mask');
}

export const service: ResourceType = (parameters) => {
  const { name } = parameters;
  const ensure = parameters.choice('ensure', ['running', 'stopped', 'true', 'false']);
  const runs = ensure && (ensure === 'running' || ensure === 'true');
  const enable = parameters.choice('enable', ['true', 'false', 'mask']);
  const provider = parameters.choice('provider', ['systemd', 'base']);
  const [start, stop, restart, status] = ['start', 'stop', 'restart', 'status'].map((verb) => parameters.text(verb));
  const commands = { start, stop, restart };
  const [hasStatus, hasRestart] = [parameters.flag('hasstatus'), parameters.flag('hasrestart')];

  const binary = parameters.text('binary');
  const pattern = parameters.pattern('pattern') ?? binary ?? name;
  const hasOwnPath = parameters.value('path') !== undefined;
  parameters.passOver('control', 'flags', 'logonaccount', 'logonpassword', 'manifest', 'timeout');
  if (provider === 'base' && enable !== undefined) throw parameters.fault('the base provider cannot enable a service.');

  const running = (host: Host, verb: Verb, command: string): Plan => ({
    async action(target: Target) {
      const { rc, output } = await runCommand(target, host, command, {});
      if (rc === 0) return {};
      throw new ModuleFailure(`Could not ${verb} ${name}: exit status ${rc}\n${host.noLog ? '' : output}`);
    },
  });

  /** No manager at all: the service is a process. */
  function bare(host: Host): Manager {
    return {
      status: async () => ({ isRunning: (await findProcess(host, pattern)) !== undefined, enablement: undefined }),
      enable: () => ({}),
      async control(verb) {
        const id = verb === 'stop' ? await findProcess(host, pattern) : undefined;
        if (verb === 'stop') return id === undefined ? {} : running(host, verb, `kill ${Number(id)}`);
        if (binary === undefined) throw new ModuleFailure('The base provider needs "start" or "binary".');
        return running(host, verb, binary);
      },
    };
  }

  async function managerOn(host: Host): Promise<Manager> {
    // Puppet asks systemd whatever hasstatus, hasrestart, pattern and path say.
    const isSystemd = (provider ?? (await gatheredFact(host, 'service_mgr'))) === 'systemd';
    const isBare = provider === 'base';
    if (hasOwnPath && !isSystemd && !isBare) throw new ModuleFailure('path is not supported for init scripts.');
    const usual = isSystemd ? systemd(host, name) : isBare ? bare(host) : general(host, name, enable !== undefined);
    const canRestart = isSystemd || (!isBare && hasRestart !== false);
    function control(verb: Verb): Awaitable<Plan> {
      const command = commands[verb];
      if (command !== undefined) return running(host, verb, command);
      if (verb !== 'restart' || canRestart) return usual.control(verb);
      return inSequence([() => control('stop'), () => control('start')]);
    }
    return {
      enable: usual.enable,
      control,
      async status() {
        if (status === undefined && (isSystemd || hasStatus !== false)) return usual.status();
        const isRunning =
          status === undefined ? (await bare(host).status()).isRunning : (await runCheck(host, status, {})).rc === 0;
        return { isRunning, enablement: enable && (await usual.status()).enablement };
      },
    };
  }

  return {
    async plan(host) {
      if (runs === undefined && enable === undefined) return {};
      const manager = await managerOn(host);
      const { isRunning, enablement } = await manager.status();
      const told = telling('enable', { message: `enable changed '${enablement ?? 'static'}' to '${enable}'` });
      const mustStartOrStop = runs !== undefined && runs !== isRunning;
      return inSequence([
        mustStartOrStop && (() => due(runs ? started : stopped, () => manager.control(runs ? 'start' : 'stop'))),
        enable && differs(enable, enablement) && (() => due(told, () => manager.enable(enable))),
      ]);
    },
    async planRefresh(host) {
      const manager = await managerOn(host);
      return (await manager.status()).isRunning ? manager.control('restart') : {};
    },
  };
};
