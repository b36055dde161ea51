import { flag, has, runsSystemd } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { type Command, type Plan, workOf } from '../../host/plan.ts';
import { ask, requireProgram } from '../../host/reading.ts';
import { spareStartLimit } from '../../host/start-limit.ts';
import { Script, sh } from '../../transport/script.ts';
import type { Module, PlanContext } from '../api.ts';
import { defineModule } from '../define.ts';
import {
  maskVerb,
  missingUnit,
  parseProperties,
  type SystemdArguments,
  systemdOptions,
  type Unit,
  unitVerbs,
} from './systemd-plan.ts';

const withoutSystemd = () => new NotNative('The native systemd module needs a host that runs systemd.');

function systemctl({ scope, no_block, force }: SystemdArguments, ...words: string[]): Script {
  const flags = [...flag(`--${scope}`, scope !== 'system'), ...flag('--no-block', no_block), ...flag('--force', force)];
  const session = scope === 'user' ? sh`XDG_RUNTIME_DIR=\${XDG_RUNTIME_DIR-/run/user/$(id -u)}` : [];
  return sh`${session} systemctl ${flags} ${words}`;
}

const enablementOf = (args: SystemdArguments, name: string) => systemctl(args, 'is-enabled', '-l', '--', name);

async function readUnit(args: SystemdArguments, name: string, context: PlanContext): Promise<Unit> {
  const asksEnablement = args.enabled !== undefined || args.masked !== undefined;
  const found = await ask(context.target, {
    booted: runsSystemd,
    program: has('systemctl'),
    show: sh`${runsSystemd} && ${systemctl(args, 'show', '--', name)}`,
    // A template such as getty@.service cannot be shown, so only this tells whether it exists.
    enablement: (asksEnablement || name.includes('@')) && enablementOf(args, name),
    script: sh`[ -e ${name.startsWith('/') ? name : `/etc/init.d/${name}`} ]`,
    link: sh`(for link in /etc/rc?.d/S??${name} /etc/init.d/rc?.d/S??${name}; do [ -L "$link" ] && exit; done)`,
  });
  if (found.booted.rc !== 0) throw withoutSystemd();
  requireProgram(found.program, 'systemctl');
  const { show, enablement } = found;
  const status = show.rc === 0 ? parseProperties(show.stdout) : {};
  const isKnown = show.rc === 0 ? (status.LoadState ?? 'not-found') !== 'not-found' : enablement.stdout !== '';
  if (status.ActiveState === undefined && (!isKnown || args.state !== undefined)) {
    throw new NotNative(`systemctl cannot show the unit ${name}: ${show.stderr.trim()}`);
  }
  if (isKnown && status.LoadState !== 'masked' && status.LoadError) {
    throw new ModuleFailure(`Error loading unit file '${name}': ${status.LoadError}`);
  }
  const hasScript = found.script.rc === 0;
  if (hasScript && !isKnown) {
    context.warn(`The service (${name}) is actually an init script but the system is managed by systemd`);
  }
  return { status, enablement, exists: isKnown || hasScript, hasStartLink: hasScript && found.link.rc === 0 };
}

function planVerbs(args: SystemdArguments, name: string, unit: Unit): Plan {
  const commands = unitVerbs(args, unit).map(
    (verb): Command => ({
      script: Script.lines([
        ...(verb.endsWith('start') ? [spareStartLimit(systemctl(args), [name])] : []),
        systemctl(args, verb, '--', name),
      ]),
      failure: ({ stdout, stderr }) => new ModuleFailure(`Unable to ${verb} service ${name}: ${stdout}${stderr}`),
    }),
  );
  const state = args.state && (args.state === 'stopped' ? 'stopped' : 'started');
  return { work: workOf({ commands }), result: { name, status: unit.status, enabled: args.enabled, state } };
}

async function planUnit(args: SystemdArguments, context: PlanContext): Promise<Plan> {
  const { name } = args;
  if (!name) return { result: { name: name ?? null, status: {} } };
  const unit = await readUnit(args, name, context);
  const mask = maskVerb(args, unit);
  if (!mask) return planVerbs(args, name, unit);
  const failure = ({ stderr }: Outcome) =>
    unit.exists ? new ModuleFailure(`Failed to ${mask} the service (${name}): ${stderr.trim()}`) : missingUnit(name);
  return {
    work: () => ({ commands: [{ script: systemctl(args, mask, '--', name), failure }] }),
    async done() {
      // A mask hides whether the unit is enabled.
      const fresh = args.enabled !== undefined && (await ask(context.target, { enablement: enablementOf(args, name) }));
      return { next: () => planVerbs(args, name, { ...unit, ...fresh }) };
    },
    preview: () => ({ next: () => planVerbs(args, name, unit) }),
  };
}

async function planSystemd(args: SystemdArguments, context: PlanContext): Promise<Plan> {
  const wildcard = ['*', '?', '['].find((character) => args.name?.includes(character));
  if (wildcard) {
    throw new ModuleFailure(
      `This module does not currently support using glob patterns, found '${wildcard}' in service name: ${args.name}`,
    );
  }
  const reloads = [...flag('daemon-reload', args.daemon_reload), ...flag('daemon-reexec', args.daemon_reexec)].map(
    (verb): Command => ({
      script: systemctl(args, verb),
      failure: ({ rc, stderr }) => new ModuleFailure(`failure ${rc} during ${verb}: ${stderr}`),
    }),
  );
  if (reloads.length === 0) return planUnit(args, context);
  return {
    work: () => ({ commands: [{ script: runsSystemd, failure: withoutSystemd }, ...reloads] }),
    changed: false,
    next: () => planUnit(args, context),
  };
}

export const systemdModule = (moduleName: string): Module =>
  defineModule({
    name: moduleName,
    options: systemdOptions,
    requiredBy: { state: ['name'], enabled: ['name'], masked: ['name'] },
    plan: planSystemd,
  });
