import { ModuleFailure } from '../../../host/failure.ts';
import { act } from '../../../host/perform.ts';
import { ask } from '../../../host/reading.ts';
import { parseProperties } from '../../../modules/system/systemd-plan.ts';
import { sh } from '../../../transport/script.ts';
import { linesOf } from '../../../utilities/lines.ts';
import { type Change, gatheredFact, type Host, type ResourceType, useModule } from '../resource.ts';
import { runCheck, runCommand } from './command.ts';

type Verb = 'start' | 'stop' | 'restart';
type Enablement = 'true' | 'false' | 'mask';

interface Status {
  readonly isRunning: boolean;
  /** Undefined for a unit that can be neither enabled nor disabled. */
  readonly enablement: Enablement | undefined;
}

interface Manager {
  status(): Promise<Status>;
  control(verb: Verb): Promise<unknown>;
  enable(wanted: Enablement): Promise<unknown>;
}

function enablementIn(word: string, rc: number): Enablement | undefined {
  if (word.startsWith('masked')) return 'mask';
  if (word === 'static' || word === 'indirect') return undefined;
  return rc === 0 ? 'true' : 'false';
}

function systemd(host: Host, name: string): Manager {
  const change = (args: Record<string, string | boolean>) =>
    useModule(host, 'ansible.builtin.systemd_service', { name, ...args });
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
      if (verb !== 'stop') {
        const { unit } = await ask(host.target, {
          unit: sh`systemctl show -p NeedDaemonReload -p LoadState -- ${name}`,
        });
        const { NeedDaemonReload, LoadState } = parseProperties(unit.stdout);
        if (LoadState === 'masked' && verb === 'start') await change({ masked: false });
        if (NeedDaemonReload === 'yes') await act(host.target, [{ script: sh`systemctl daemon-reload` }]);
      }
      await change({ state: states[verb] });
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
  const module = 'ansible.builtin.service';
  const holds = async (args: Record<string, string | boolean>) =>
    !(await useModule(host.preview, module, { name, ...args })).changed;
  return {
    status: async () => ({
      isRunning: await holds({ state: 'started' }),
      enablement: asksEnablement && (await holds({ enabled: true })) ? 'true' : 'false',
    }),
    control: (verb) => useModule(host, module, { name, state: verb === 'stop' ? 'stopped' : `${verb}ed` }),
    async enable(wanted) {
      if (wanted === 'mask') throw new ModuleFailure('Only systemd can mask a service.');
      await useModule(host, module, { name, enabled: wanted === 'true' });
    },
  };
}

const started = "ensure changed 'stopped' to 'running'";

export const service: ResourceType = {
  namevar: 'name',
  prepare(parameters) {
    const { name } = parameters;
    const ensure = parameters.choice('ensure', ['running', 'stopped', 'true', 'false']);
    const runs = ensure && (ensure === 'running' || ensure === 'true');
    const enable = parameters.choice('enable', ['true', 'false', 'mask']);
    const provider = parameters.choice('provider', ['systemd']);
    const [start, stop, restart, status] = ['start', 'stop', 'restart', 'status'].map((verb) => parameters.text(verb));
    const commands = { start, stop, restart };
    const [hasStatus, hasRestart] = [parameters.flag('hasstatus'), parameters.flag('hasrestart')];

    async function managerOn(host: Host): Promise<Manager> {
      const isSystemd = (provider ?? (await gatheredFact(host, 'service_mgr'))) === 'systemd';
      // Puppet asks systemd whatever these two say.
      if (!isSystemd && ((hasStatus === false && !status) || (hasRestart === false && !restart))) {
        throw new ModuleFailure(
          'Without systemd, hasstatus => false needs "status", and hasrestart => false "restart".',
        );
      }
      const usual = isSystemd ? systemd(host, name) : general(host, name, enable !== undefined);
      return {
        enable: usual.enable,
        async status() {
          if (status === undefined) return usual.status();
          const isRunning = (await runCheck(host, status, {})).rc === 0;
          return { isRunning, enablement: enable && (await usual.status()).enablement };
        },
        async control(verb) {
          const command = commands[verb];
          if (command === undefined) return usual.control(verb);
          const { rc, output } = await runCommand(host, command, {});
          if (rc !== 0)
            throw new ModuleFailure(`Could not ${verb} ${name}: exit status ${rc}\n${host.noLog ? '' : output}`);
        },
      };
    }

    return {
      async sync(host) {
        if (runs === undefined && enable === undefined) return [];
        const manager = await managerOn(host);
        const { isRunning, enablement } = await manager.status();
        const changes: Change[] = [];
        if (runs !== undefined && runs !== isRunning) {
          if (!host.checkMode) await manager.control(runs ? 'start' : 'stop');
          changes.push({ message: runs ? started : "ensure changed 'running' to 'stopped'" });
        }
        if (enable !== undefined && enable !== enablement && (enablement !== undefined || enable === 'mask')) {
          if (enable === 'false' && enablement === 'mask') return changes;
          if (!host.checkMode) await manager.enable(enable);
          changes.push({ message: `enable changed '${enablement ?? 'static'}' to '${enable}'` });
        }
        return changes;
      },
      absorbsRefresh: (changes) => changes.some(({ message }) => message === started),
      async refresh(host) {
        const manager = await managerOn(host);
        if ((await manager.status()).isRunning) await manager.control('restart');
      },
    };
  },
};
