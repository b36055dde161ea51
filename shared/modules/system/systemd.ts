import { flag, has, runsSystemd } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { act } from '../../host/perform.ts';
import type { Command } from '../../host/plan.ts';
import { ask, requireProgram } from '../../host/reading.ts';
import { type Script, sh } from '../../transport/script.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { Module, ModuleContext } from '../api.ts';
import { defineAction } from '../define.ts';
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

async function reloadManager(args: SystemdArguments, context: ModuleContext): Promise<void> {
  const verbs = [...flag('daemon-reload', args.daemon_reload), ...flag('daemon-reexec', args.daemon_reexec)];
  if (context.checkMode || verbs.length === 0) return;
  const reloads = verbs.map(
    (verb): Command => ({
      script: systemctl(args, verb),
      failure: ({ rc, stderr }) => new ModuleFailure(`failure ${rc} during ${verb}: ${stderr}`),
    }),
  );
  await act(context.target, [{ script: runsSystemd, failure: withoutSystemd }, ...reloads]);
}

async function readUnit(args: SystemdArguments, name: string, context: ModuleContext): Promise<Unit> {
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

async function convergeUnit(args: SystemdArguments, name: string, context: ModuleContext): Promise<PlainObject> {
  const { target, checkMode } = context;
  let unit = await readUnit(args, name, context);
  const mask = maskVerb(args, unit);
  if (mask && !checkMode) {
    const { exists } = unit;
    const failure = ({ stderr }: Outcome) =>
      exists ? new ModuleFailure(`Failed to ${mask} the service (${name}): ${stderr.trim()}`) : missingUnit(name);
    await act(target, [{ script: systemctl(args, mask, '--', name), failure }]);
    if (args.enabled !== undefined)
      unit = { ...unit, ...(await ask(target, { enablement: enablementOf(args, name) })) };
  }
  const verbs = unitVerbs(args, unit);
  const commands = verbs.map(
    (verb): Command => ({
      script: systemctl(args, verb, '--', name),
      failure: ({ stdout, stderr }) => new ModuleFailure(`Unable to ${verb} service ${name}: ${stdout}${stderr}`),
    }),
  );
  if (!checkMode) await act(target, commands);
  return {
    changed: mask !== undefined || verbs.length > 0,
    name,
    status: unit.status,
    enabled: args.enabled,
    state: args.state && (args.state === 'stopped' ? 'stopped' : 'started'),
  };
}

export const systemdModule = (moduleName: string): Module =>
  defineAction({
    name: moduleName,
    options: systemdOptions,
    requiredBy: { state: ['name'], enabled: ['name'], masked: ['name'] },
    supportsCheckMode: true,
    readsAhead: true,
    async run(args, context) {
      const { name } = args;
      const wildcard = ['*', '?', '['].find((character) => name?.includes(character));
      if (wildcard) {
        throw new ModuleFailure(
          `This module does not currently support using glob patterns, found '${wildcard}' in service name: ${name}`,
        );
      }
      await reloadManager(args, context);
      return name ? convergeUnit(args, name, context) : { name: name ?? null, status: {} };
    },
  });
