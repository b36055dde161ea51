import { ModuleFailure } from '../../../host/failure.ts';
import type { Plan } from '../../../host/plan.ts';
import { dnf, dnf5 } from '../../../modules/packages/dnf.ts';
import type { PlainObject } from '../../../values/plain.ts';
import { isDict } from '../../../values/value.ts';
import { flattened, type Parameters } from '../parameters.ts';
import { planModule, retold } from '../planning.ts';
import { gatheredFact, type Host, type ResourceType, telling } from '../resource.ts';
import { isRange, moduleState, type PackageWish, packageStates, planAptPackage } from './apt.ts';

const isYum = (manager: string) => /^(dnf5?|yum)$/.test(manager);

/** The options of dnf that its module has arguments for. */
function repositoryArguments(options: readonly string[]): PlainObject | undefined {
  const pairs = options.map((option) => /^--(enablerepo|disablerepo|exclude|disableexcludes)=(.+)$/.exec(option));
  const valuesOf = (name: string) =>
    pairs.flatMap((pair) => (pair?.[1] === name ? pair[2] : [])).join(',') || undefined;
  if (pairs.includes(null)) return undefined;
  const [enablerepo, disablerepo, exclude] = ['enablerepo', 'disablerepo', 'exclude'].map(valuesOf);
  return { enablerepo, disablerepo, exclude, disable_excludes: valuesOf('disableexcludes') };
}

function otherArguments(manager: string, wish: PackageWish): PlainObject {
  const { name, ensure, installOptions } = wish;
  const options = installOptions.length === 0 ? {} : isYum(manager) ? repositoryArguments(installOptions) : undefined;
  const needs = {
    source: wish.source,
    'these install_options': !options,
    configfiles: wish.replacesConfiguration,
    mark: wish.mark,
    'a range of versions': isRange(ensure),
  };
  const [unmet] = Object.entries(needs).find(([, isGiven]) => isGiven) ?? [];
  if (unmet) throw new ModuleFailure(`Only apt supports ${unmet}, but the host has ${manager}.`);
  if (packageStates.has(ensure)) return { ...options, name, state: moduleState(ensure) };
  if (!isYum(manager)) return { name: `${name}=${ensure}`, state: 'present' };
  return { ...options, name: `${name}-${ensure}`, state: 'present', allow_downgrade: true };
}

const nativeManagers = new Map(Object.entries({ dnf, dnf5 }));
const messages: Readonly<Record<string, string>> = { present: 'installed', absent: 'removed', purged: 'purged' };

async function planOtherPackage(host: Host, manager: string, wish: PackageWish): Promise<Plan> {
  const args = otherArguments(manager, wish);
  const native = nativeManagers.get(manager);
  if (native) return planModule(host, native, `ansible.builtin.${manager}`, args);
  return host.planToRun('ansible.builtin.package', { ...args, use: manager });
}

/** Each is one word. A hash gives `KEY=VALUE`. */
function readOptions(parameters: Parameters, name: string): string[] {
  return flattened(parameters.value(name)).flatMap((option) => {
    if (!isDict(option)) return parameters.scalar(name, option);
    return [...option].map((pair) => pair.map((part) => parameters.scalar(name, part)).join('=')).sort();
  });
}

export const softwarePackage: ResourceType = (parameters) => {
  const written = parameters.text('ensure') ?? 'present';
  const ensure = { installed: 'present', true: 'present', false: 'absent' }[written] ?? written;
  if (!packageStates.has(ensure) && !/^\d/.test(ensure) && !isRange(ensure)) {
    throw parameters.invalid('ensure', "installed, latest, absent, purged, one version or a range such as '>=1.2 <2'");
  }
  if (/^-|[\s,*?=]/.test(parameters.name)) throw parameters.fault('this is not the name of one package.');
  const provider = parameters.choice('provider', ['apt', 'dpkg', 'dnf', 'yum', 'apk', 'zypper']);
  if (/^\w+:\/\//.test(parameters.text('source') ?? '')) throw parameters.invalid('source', 'a path on the host');
  const wish: PackageWish = {
    name: parameters.name,
    ensure,
    source: parameters.path('source'),
    installOptions: readOptions(parameters, 'install_options'),
    replacesConfiguration: parameters.choice('configfiles', ['keep', 'replace']) === 'replace',
    responseFile: parameters.path('responsefile'),
    mark: parameters.choice('mark', ['hold', 'none']),
  };
  const hasRemovalOptions = readOptions(parameters, 'uninstall_options').length > 0;
  // A virtual package counts as installed if what provides it is. With false, Puppet would install it in every run.
  parameters.flag('allow_virtual');
  parameters.choice('install_only', ['false']);
  parameters.passOver('adminfile', 'allowcdrom', 'category', 'description', 'flavor', 'instance', 'package_settings');
  parameters.passOver('platform', 'reinstall_on_refresh', 'root', 'status', 'vendor');

  async function plan(host: Host): Promise<Plan> {
    const own = (await gatheredFact(host, 'pkg_mgr')) ?? 'auto';
    // Where a manifest says yum, the host may well have dnf.
    const usesOwn = provider === undefined || provider === 'yum';
    const manager = usesOwn ? own : provider.replace('dpkg', 'apt');
    const told = telling('ensure', { message: messages[ensure] ?? `ensure changed to '${ensure}'` });
    // Puppet gives apt no uninstall_options either.
    if (manager === 'apt') return planAptPackage(host, wish, told);
    if (hasRemovalOptions && moduleState(ensure) === 'absent') {
      throw new ModuleFailure(`uninstall_options is not supported with ${manager}.`);
    }
    return retold(await planOtherPackage(host, manager, wish), told);
  }

  const autorequires = [wish.source, wish.responseFile].map((path) => path && `File[${path}]`);
  // As in Puppet, a package passes a refresh on.
  return { autorequires, plan, planRefresh: () => ({}) };
};
