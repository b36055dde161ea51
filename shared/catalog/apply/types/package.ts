import { ModuleFailure } from '../../../host/failure.ts';
import type { Plan } from '../../../host/plan.ts';
import { apt } from '../../../modules/packages/apt.ts';
import { readInstalled } from '../../../modules/packages/apt-state.ts';
import { dnf, dnf5 } from '../../../modules/packages/dnf.ts';
import { sh } from '../../../transport/script.ts';
import type { PlainObject } from '../../../values/plain.ts';
import { inSequence, planModule, retold } from '../planning.ts';
import { gatheredFact, type Host, type ResourceType, telling } from '../resource.ts';

interface Wish {
  readonly name: string;
  /** `present`, `latest`, `absent`, `purged` or a version. */
  readonly ensure: string;
  readonly source: string | undefined;
  readonly withoutRecommends: boolean;
  readonly replacesConfiguration: boolean;
  readonly movesHeld?: boolean;
}

const states = new Set(['present', 'latest', 'absent', 'purged']);
const stateOf = (ensure: string) => (ensure === 'purged' ? 'absent' : states.has(ensure) ? ensure : 'present');

function aptArguments(wish: Wish): PlainObject {
  const { name, ensure, source, withoutRecommends, replacesConfiguration } = wish;
  const state = stateOf(ensure);
  const isVersion = !states.has(ensure);
  return {
    ...(source && state !== 'absent' ? { deb: source } : { name: isVersion ? `${name}=${ensure}` : name, state }),
    purge: ensure === 'purged',
    allow_downgrade: isVersion,
    allow_change_held_packages: wish.movesHeld,
    install_recommends: withoutRecommends ? false : undefined,
    dpkg_options: replacesConfiguration ? 'force-confnew' : 'force-confold',
  };
}

function otherArguments(manager: string, wish: Wish): PlainObject {
  const { name, ensure, source } = wish;
  if (source || wish.withoutRecommends || wish.replacesConfiguration) {
    throw new ModuleFailure(`source, install_options and configfiles need apt, but the host has ${manager}.`);
  }
  if (states.has(ensure)) return { name, state: stateOf(ensure) };
  if (!/^(dnf5?|yum)$/.test(manager)) return { name: `${name}=${ensure}`, state: 'present' };
  return { name: `${name}-${ensure}`, state: 'present', allow_downgrade: true };
}

const nativeManagers = new Map(Object.entries({ apt, dnf, dnf5 }));
const messages: Readonly<Record<string, string>> = { present: 'installed', absent: 'removed', purged: 'purged' };

async function planByManager(host: Host, manager: string, wish: Wish): Promise<Plan> {
  const args = manager === 'apt' ? aptArguments(wish) : otherArguments(manager, wish);
  const native = nativeManagers.get(manager);
  if (native) return planModule(host, native, `ansible.builtin.${manager}`, args);
  return host.planToRun('ansible.builtin.package', { ...args, use: manager });
}

/** Undefined if the package is known to be as wanted. */
async function planPackage(host: Host, manager: string, wish: Wish): Promise<Plan | undefined> {
  const { name, ensure } = wish;
  const told = telling('ensure', { message: messages[ensure] ?? `ensure changed to '${ensure}'` });
  const planner = async () => retold(await planByManager(host, manager, wish), told);
  if (manager !== 'apt' || ensure === 'latest') return planner();
  // Puppet leaves a package alone that is as wanted, where the module would also mark it or look at its file.
  const entry = (await readInstalled(host.target, [name])).entries.get(name);
  if (entry?.status === 'installed' && (ensure === 'present' || ensure === entry.version)) return undefined;
  // A preview does not look for the package, since an earlier resource of a real run may bring its source.
  return !entry && ensure === 'present' ? { preview: () => told, done: () => ({ next: planner }) } : planner();
}

export const softwarePackage: ResourceType = (parameters) => {
  const written = parameters.text('ensure') ?? 'present';
  const ensure = { installed: 'present', true: 'present', false: 'absent' }[written] ?? written;
  if (!states.has(ensure) && !/^\d/.test(ensure)) {
    throw parameters.invalid('ensure', 'installed, latest, absent, purged or one version');
  }
  if (/^-|[\s,*?=]/.test(parameters.name)) throw parameters.fault('this is not the name of one package.');
  const provider = parameters.choice('provider', ['apt', 'dpkg', 'dnf', 'yum', 'apk', 'zypper']);
  const options = parameters.texts('install_options') ?? [];
  if (options.some((option) => option !== '--no-install-recommends')) {
    throw parameters.invalid('install_options', "only '--no-install-recommends'");
  }
  const wish = {
    name: parameters.name,
    ensure,
    source: parameters.path('source'),
    withoutRecommends: options.length > 0,
    replacesConfiguration: parameters.choice('configfiles', ['keep', 'replace']) === 'replace',
  };
  const mark = parameters.choice('mark', ['hold', 'none']);
  // A virtual package counts as installed if what provides it is.
  parameters.choice('allow_virtual', ['true']);

  async function plan(host: Host): Promise<Plan> {
    const own = (await gatheredFact(host, 'pkg_mgr')) ?? 'auto';
    // Where a manifest says yum, the host may well have dnf.
    const usesOwn = provider === undefined || provider === 'yum';
    const manager = usesOwn ? own : provider.replace('dpkg', 'apt');
    if (mark === undefined) return (await planPackage(host, manager, wish)) ?? {};
    if (manager !== 'apt') throw new ModuleFailure(`mark needs apt, but the host has ${manager}.`);
    const isHeld = (await host.target.read(sh`apt-mark showhold -- ${wish.name}`)).stdout.length > 0;
    const installing = await planPackage(host, manager, { ...wish, movesHeld: isHeld });
    const holds = mark === 'hold' && stateOf(ensure) !== 'absent';
    const told = holds === isHeld ? {} : telling('mark', { message: `mark changed to '${mark}'` });
    // apt takes the hold off a package that it moves.
    const marks = holds !== isHeld || (holds && installing !== undefined);
    const work = () => ({ commands: [{ script: sh`apt-mark ${holds ? 'hold' : 'unhold'} -- ${wish.name}` }] });
    return inSequence([installing && (() => installing), marks && (() => ({ ...told, work }))]);
  }

  // As in Puppet, a package passes a refresh on.
  return { autorequires: [wish.source && `File[${wish.source}]`], plan, planRefresh: () => ({}) };
};
