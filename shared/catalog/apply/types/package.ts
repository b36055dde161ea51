import { ModuleFailure } from '../../../host/failure.ts';
import { act } from '../../../host/perform.ts';
import { readInstalled } from '../../../modules/packages/apt-state.ts';
import { sh } from '../../../transport/script.ts';
import type { PlainObject } from '../../../values/plain.ts';
import { type Change, gatheredFact, type Host, type ResourceType, useModule } from '../resource.ts';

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

async function ensurePackage(host: Host, manager: string, wish: Wish): Promise<Change[]> {
  const { name, ensure } = wish;
  if (manager === 'apt' && ensure !== 'latest') {
    // Puppet leaves a package alone that is as wanted, where the module would also mark it or look at its file.
    const entry = (await readInstalled(host.target, [name])).entries.get(name);
    if (entry?.status === 'installed' && (ensure === 'present' || ensure === entry.version)) return [];
    // An earlier resource of a real run may bring the package's source.
    if (host.checkMode && !entry && ensure === 'present') return [{ message: 'installed' }];
  }
  const args = manager === 'apt' ? aptArguments(wish) : otherArguments(manager, wish);
  const { changed } = await useModule(host, 'ansible.builtin.package', { ...args, use: manager });
  const told: Readonly<Record<string, string>> = { present: 'installed', absent: 'removed', purged: 'purged' };
  return changed ? [{ message: told[ensure] ?? `ensure changed to '${ensure}'` }] : [];
}

export const softwarePackage: ResourceType = {
  namevar: 'name',
  prepare(parameters) {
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

    async function sync(host: Host): Promise<Change[]> {
      const own = (await gatheredFact(host, 'pkg_mgr')) ?? 'auto';
      const manager = provider === 'dpkg' ? 'apt' : provider === 'yum' || provider === undefined ? own : provider;
      if (mark === undefined) return ensurePackage(host, manager, wish);
      if (manager !== 'apt') throw new ModuleFailure(`mark needs apt, but the host has ${manager}.`);
      const isHeld = (await host.target.read(sh`apt-mark showhold -- ${wish.name}`)).stdout.length > 0;
      const changes = await ensurePackage(host, manager, { ...wish, movesHeld: isHeld });
      const holds = mark === 'hold' && stateOf(ensure) !== 'absent';
      if (!host.checkMode && (holds !== isHeld || (holds && changes.length > 0))) {
        await act(host.target, [{ script: sh`apt-mark ${holds ? 'hold' : 'unhold'} -- ${wish.name}` }]);
      }
      return holds === isHeld ? changes : [...changes, { message: `mark changed to '${mark}'` }];
    }

    // As in Puppet, a package passes a refresh on.
    return { autorequires: [wish.source && `File[${wish.source}]`], sync, async refresh() {} };
  },
};
