import { ModuleFailure, NotNative } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import {
  type Awaitable,
  lastOutcome,
  type Plan,
  type Planner,
  type Report,
  rewordingFailure,
} from '../../host/plan.ts';
import { sh } from '../../transport/script.ts';
import { hasGlob } from '../../utilities/glob.ts';
import type { PlanContext } from '../api.ts';
import { defineModule } from '../define.ts';
import { outputFields } from '../output.ts';
import { planDeb } from './apt-deb.ts';
import { type AptVerb, outputReport, planAptGet, planRefresh, toolFailure, unattended } from './apt-get.ts';
import { type AptArguments, aptOptions } from './apt-options.ts';
import { expandWish, NoCandidate, needsOffer, operandFor, parseWish, type Wish } from './apt-plan.ts';
import { type Installed, type Offer, readAllNames, readInstalled, readOffers } from './apt-state.ts';

const nothingDone = '\n0 upgraded, 0 newly installed, 0 to remove';

const verbFor = ({ state }: AptArguments): AptVerb =>
  state === 'absent' ? 'remove' : state === 'build-dep' ? state : 'install';
const namesOf = (wishes: readonly Wish[]) => wishes.map(({ name }) => name);
const wantsRefresh = (args: AptArguments) => Boolean(args.update_cache || args.cache_valid_time);
const isStale = (args: AptArguments, { cacheTime, now }: Installed) =>
  wantsRefresh(args) && (args.cache_valid_time === 0 || cacheTime + args.cache_valid_time < now);

/** Gives a function that decides each wish. */
async function decider(wishes: readonly Wish[], installed: Installed, args: AptArguments, { target }: PlanContext) {
  let { entries } = installed;
  const open = namesOf(wishes.filter((wish) => needsOffer(wish, args, entries)));
  let offers = open.length > 0 ? await readOffers(target, open, args.default_release) : new Map<string, Offer>();
  const providers = [...offers.values()].flatMap((offer) => (offer.providers.length === 1 ? offer.providers : []));
  if (providers.length > 0) {
    entries = new Map([...entries, ...(await readInstalled(target, providers)).entries]);
    if (args.state === 'latest') {
      offers = new Map([...offers, ...(await readOffers(target, providers, args.default_release))]);
    }
  }
  return (wish: Wish) => operandFor(wish, args, entries, offers);
}

/** A package that was asked for by name must survive `autoremove`, also if it first came as a dependency. */
function planMarking(wishes: readonly Wish[], installed: Installed, args: AptArguments): Plan {
  const names = namesOf(wishes).filter((name) => installed.entries.get(name)?.automatic);
  if (names.length === 0 || verbFor(args) !== 'install') return {};
  const failure = (outcome: Outcome) => toolFailure(`apt-mark manual ${names.join(' ')}`, outcome);
  return {
    work: () => ({ commands: [{ script: unattended(sh`apt-mark manual -- ${names}`), failure }] }),
    changed: false,
  };
}

async function planWishes(
  given: readonly Wish[],
  known: Installed,
  args: AptArguments,
  context: PlanContext,
): Promise<Plan> {
  const allNames = namesOf(given).some(hasGlob) ? await readAllNames(context.target) : undefined;
  const wishes = allNames ? given.flatMap((wish) => expandWish(wish, allNames)) : given;
  const installed = allNames ? await readInstalled(context.target, namesOf(wishes)) : known;
  const decide = await decider(wishes, installed, args, context);
  const operands = wishes.flatMap((wish) => decide(wish) ?? []);
  const next = () => planMarking(wishes, installed, args);
  if (operands.length === 0) return next();
  return planAptGet(verbFor(args), operands, args, context.target, (outcome) => ({
    ...outputReport(outcome),
    changed: args.state !== 'build-dep' || !outcome.stdout.includes(nothingDone),
    next,
  }));
}

function planUpgrade(args: AptArguments, { target }: PlanContext): Plan {
  const verb = args.upgrade === 'dist' || args.upgrade === 'full' ? 'dist-upgrade' : 'upgrade';
  return planAptGet(verb, [], args, target, (outcome) => {
    const { stdout, stderr } = outcome;
    if (!stdout.includes(nothingDone)) return withMessage(outcome);
    return { changed: false, result: { msg: stdout, ...outputFields(stdout, stderr) } };
  });
}

function withMessage(outcome: Pick<Outcome, 'stdout' | 'stderr'>): Report {
  const { result, diff } = outputReport(outcome);
  return { result: { msg: outcome.stdout, ...result }, diff };
}

const planTidying = (verb: 'autoclean' | 'autoremove', args: AptArguments, { target }: PlanContext): Plan =>
  planAptGet(verb, [], args, target, (outcome) => ({
    ...outputReport(outcome),
    changed: outcome.stdout.includes(verb === 'autoclean' ? 'Del ' : 'packages will be REMOVED'),
  }));

/** Only a task that does nothing else reports the cleaning. */
function planCleaning(next: Planner | undefined): Plan {
  const failure = ({ rc, stdout, stderr }: Outcome) =>
    new ModuleFailure('apt-get clean failed', { ...outputFields(stdout, stderr), rc });
  const work = () => ({ commands: [{ script: unattended(sh`apt-get clean`), failure }] });
  if (next) return { work, changed: false, next };
  return {
    work,
    done: (applied) => withMessage(lastOutcome(applied)),
    preview: () => withMessage({ stdout: '', stderr: '' }),
  };
}

async function planApt(args: AptArguments, context: PlanContext): Promise<Plan> {
  const texts = (args.package ?? []).map((text) => text.trim());
  const wishes = texts.filter((text) => text !== '*').map(parseWish);
  const allToLatest = args.state === 'latest' && texts.includes('*');
  const upgrades = allToLatest || (args.upgrade !== undefined && args.upgrade !== 'no');
  const hasWork = texts.length > 0 || upgrades || Boolean(args.deb);
  if (allToLatest && wishes.length > 0) {
    throw new ModuleFailure('unable to install additional packages when upgrading all installed packages');
  }
  const installed = await readInstalled(context.target, namesOf(wishes), args.cache_valid_time > 0);
  if (upgrades && args.upgrade !== 'dist' && installed.hasAptitude && !args.force_apt_get) {
    throw new NotNative('The native apt module does not upgrade with aptitude: set "force_apt_get: true".');
  }

  function planPackages(cache_updated: boolean, cache_update_time: number): Awaitable<Plan> {
    const cache = { cache_updated, cache_update_time };
    if (wantsRefresh(args) && !hasWork) return { changed: cache_updated, result: cache };
    if (upgrades) return planUpgrade(args, context);
    if (args.deb) return planDeb(args.deb, args, context);
    if (wishes.length === 0 && args.autoclean) return planTidying('autoclean', args, context);
    if (wishes.length === 0 && args.autoremove) return planTidying('autoremove', args, context);
    if (args.state === 'absent') return planWishes(wishes, installed, args, context);
    const next = async () => ({
      ...(await planWishes(wishes, installed, args, context)),
      next: () => ({ result: cache }),
    });
    const withCache = (failure: ModuleFailure) =>
      failure instanceof NoCandidate || 'rc' in failure.fields
        ? new ModuleFailure(failure.message, { ...failure.fields, ...cache })
        : failure;
    return rewordingFailure(next, withCache);
  }

  function planListsAndPackages(): Awaitable<Plan> {
    const { cacheTime } = installed;
    if (!isStale(args, installed)) return planPackages(false, cacheTime);
    return {
      ...planRefresh(args, context, { refreshed: (time) => ({ next: () => planPackages(time !== cacheTime, time) }) }),
      preview: () => ({ next: () => planPackages(true, cacheTime) }),
    };
  }

  return args.clean ? planCleaning(hasWork ? planListsAndPackages : undefined) : planListsAndPackages();
}

export const apt = defineModule({
  name: 'ansible.legacy.apt',
  options: aptOptions,
  mutuallyExclusive: [['deb', 'package', 'upgrade']],
  plan: planApt,
});
