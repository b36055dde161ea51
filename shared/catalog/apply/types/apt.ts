import { ModuleFailure } from '../../../host/failure.ts';
import type { Plan, Report } from '../../../host/plan.ts';
import { ask } from '../../../host/reading.ts';
import { apt } from '../../../modules/packages/apt.ts';
import { toolFailure, unattended } from '../../../modules/packages/apt-get.ts';
import { readInstalled, readOffers } from '../../../modules/packages/apt-state.ts';
import { compareDebianVersions } from '../../../modules/packages/versions.ts';
import { type Script, sh } from '../../../transport/script.ts';
import { due, inSequence, planModule, retold } from '../planning.ts';
import { type Host, telling } from '../resource.ts';

// A package resource on a host with apt.

export interface PackageWish {
  readonly name: string;
  /** `present`, `latest`, `absent`, `purged`, a version or a range. */
  readonly ensure: string;
  readonly source: string | undefined;
  readonly installOptions: readonly string[];
  readonly replacesConfiguration: boolean;
  /** A file on the host with answers for debconf. */
  readonly responseFile: string | undefined;
  readonly mark: 'hold' | 'none' | undefined;
}

export const packageStates: ReadonlySet<string> = new Set(['present', 'latest', 'absent', 'purged']);
export const moduleState = (ensure: string): string =>
  ensure === 'purged' ? 'absent' : packageStates.has(ensure) ? ensure : 'present';

export const isRange = (ensure: string): boolean => /^[<>]=?\d\S*( +[<>]=?\d\S*)?$/.test(ensure);

function isInRange(version: string, range: string): boolean {
  return [...range.matchAll(/([<>])(=?)(\S+)/g)].every(([, side, orEqual, bound = '']) => {
    const order = compareDebianVersions(version, bound);
    return order === 0 ? orEqual === '=' : order < 0 === (side === '<');
  });
}

const running = (script: Script, name: string): Plan => ({
  work: () => ({ commands: [{ script: unattended(script), failure: (outcome) => toolFailure(name, outcome) }] }),
});

const noRecommends = '--no-install-recommends';
const configurationOption = (wish: PackageWish) => (wish.replacesConfiguration ? 'force-confnew' : 'force-confold');

function planByModule(host: Host, wish: PackageWish, isHeld: boolean): Promise<Plan> {
  const { name, ensure, source } = wish;
  const [state, isVersion] = [moduleState(ensure), !packageStates.has(ensure)];
  return planModule(host, apt, 'ansible.builtin.apt', {
    ...(source && state !== 'absent' ? { deb: source } : { name: isVersion ? `${name}=${ensure}` : name, state }),
    purge: ensure === 'purged',
    allow_downgrade: isVersion,
    allow_change_held_packages: isHeld,
    install_recommends: wish.installOptions.includes(noRecommends) ? false : undefined,
    dpkg_options: configurationOption(wish),
  });
}

/** The module would choose the version itself, but options such as `-t` have a say in that. */
function planWithOptions(wish: PackageWish, isHeld: boolean): Plan {
  const { name, ensure, source, installOptions } = wish;
  const isVersion = !packageStates.has(ensure);
  const words = [
    ...['-q', '-y', '-o', `DPkg::Options::=--${configurationOption(wish)}`, '-o', 'DPkg::Lock::Timeout=60'],
    ...(isVersion ? ['--allow-downgrades'] : []),
    ...(isHeld ? ['--allow-change-held-packages'] : []),
    ...[...installOptions, 'install', source ?? (isVersion ? `${name}=${ensure}` : name)],
  ];
  return running(sh`apt-get ${words}`, `apt-get install ${name}`);
}

async function planChange(host: Host, given: PackageWish, isHeld: boolean): Promise<Plan> {
  const { name, ensure, installOptions, responseFile } = given;
  const offered = isRange(ensure) ? (await readOffers(host.target, [name], undefined)).get(name)?.versions : undefined;
  const chosen = isRange(ensure) ? offered?.find((version) => isInRange(version, ensure)) : ensure;
  if (chosen === undefined) throw new ModuleFailure(`No version of ${name} is available in the range ${ensure}.`);
  const wish = { ...given, ensure: chosen };
  const hasOptions = moduleState(ensure) !== 'absent' && installOptions.some((option) => option !== noRecommends);
  const change = () => (hasOptions ? planWithOptions(wish, isHeld) : planByModule(host, wish, isHeld));
  if (responseFile === undefined) return change();
  const answers = sh`[ ! -e ${responseFile} ] || debconf-set-selections ${responseFile}`;
  return { ...running(answers, 'debconf-set-selections'), changed: false, next: change };
}

/** Puppet leaves a package alone that is as wanted, where the module would also mark it or look at its file.
 * Undefined if only the module can tell. */
async function isAsWanted({ target }: Host, { name, ensure, source }: PackageWish): Promise<boolean | undefined> {
  const entry = (await readInstalled(target, [name])).entries.get(name);
  if (ensure === 'purged') return entry === undefined;
  if (entry?.status !== 'installed') return ensure === 'absent';
  if (ensure === 'absent') return false;
  if (ensure === 'latest') {
    const candidate = source ? undefined : (await readOffers(target, [name], undefined)).get(name)?.candidate;
    return candidate === entry.version || undefined;
  }
  return isRange(ensure)
    ? isInRange(entry.version, ensure)
    : ensure === 'present' || ensure === entry.version || undefined;
}

export async function planAptPackage(host: Host, wish: PackageWish, told: Report): Promise<Plan> {
  const { name, ensure, mark } = wish;
  const verdict = await isAsWanted(host, wish);
  if (verdict && mark === undefined) return {};
  const { selection } = await ask(host.target, { selection: sh`dpkg --get-selections -- ${name}` });
  const isHeld = /\shold$/m.test(selection.stdout);
  const change = async () => retold(await planChange(host, wish, isHeld), told);
  // A preview does not look for a missing package, since an earlier resource of a real run may bring its source.
  const isMissing = verdict === false && moduleState(ensure) !== 'absent';
  const moving = isMissing ? () => ({ preview: () => told, done: () => ({ next: change }) }) : change;
  if (mark === undefined) return moving();
  const holds = mark === 'hold' && moduleState(ensure) !== 'absent';
  const marking = () => running(sh`apt-mark ${holds ? 'hold' : 'unhold'} -- ${name}`, 'apt-mark');
  const marked = holds === isHeld ? {} : telling('mark', { message: `mark changed to '${mark}'` });
  // apt takes the hold off a package that it moves.
  return inSequence([!verdict && moving, (holds !== isHeld || (holds && !verdict)) && (() => due(marked, marking))]);
}
