import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { sh } from '../../transport/script.ts';
import { hasGlob } from '../../utilities/glob.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import { defineAction } from '../define.ts';
import { outputFields } from '../output.ts';
import { installDeb } from './apt-deb.ts';
import { type AptVerb, aptGet, diffOf, refreshLists, runUnattended } from './apt-get.ts';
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
async function decider(wishes: readonly Wish[], installed: Installed, args: AptArguments, { target }: ModuleContext) {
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
async function markAsWanted(wishes: readonly Wish[], installed: Installed, args: AptArguments, context: ModuleContext) {
  const names = namesOf(wishes).filter((name) => installed.entries.get(name)?.automatic);
  if (names.length === 0 || context.checkMode || verbFor(args) !== 'install') return;
  const { rc, stdout, stderr } = await runUnattended(sh`apt-mark manual -- ${names}`, context);
  if (rc === 0) return;
  throw new ModuleFailure(`'apt-mark manual ${names.join(' ')}' failed: ${stderr}`, {
    ...outputFields(stdout, stderr),
    rc,
  });
}

const withFields = (error: unknown, fields: PlainObject) =>
  error instanceof ModuleFailure && (error instanceof NoCandidate || 'rc' in error.fields)
    ? new ModuleFailure(error.message, { ...error.fields, ...fields })
    : error;

async function settle(given: readonly Wish[], known: Installed, args: AptArguments, context: ModuleContext) {
  const allNames = namesOf(given).some(hasGlob) ? await readAllNames(context.target) : undefined;
  const wishes = allNames ? given.flatMap((wish) => expandWish(wish, allNames)) : given;
  const installed = allNames ? await readInstalled(context.target, namesOf(wishes)) : known;
  const decide = await decider(wishes, installed, args, context);
  const operands = wishes.flatMap((wish) => decide(wish) ?? []);
  const done = operands.length > 0 ? await aptGet(verbFor(args), operands, args, context) : undefined;
  await markAsWanted(wishes, installed, args, context);
  const changed = done !== undefined && !(args.state === 'build-dep' && done.stdout.includes(nothingDone));
  return { changed, ...done?.fields };
}

async function upgradeAll(args: AptArguments, context: ModuleContext): Promise<PlainObject> {
  const verb = args.upgrade === 'dist' || args.upgrade === 'full' ? 'dist-upgrade' : 'upgrade';
  const { stdout, fields } = await aptGet(verb, [], args, context);
  const changed = !stdout.includes(nothingDone);
  return { changed, msg: stdout, ...fields, diff: changed ? fields.diff : undefined };
}

async function tidy(verb: 'autoclean' | 'autoremove', args: AptArguments, context: ModuleContext) {
  const { stdout, fields } = await aptGet(verb, [], args, context);
  return { changed: stdout.includes(verb === 'autoclean' ? 'Del ' : 'packages will be REMOVED'), ...fields };
}

async function clean(context: ModuleContext): Promise<PlainObject> {
  const { rc, stdout, stderr } = await runUnattended(context.checkMode ? sh`:` : sh`apt-get clean`, context);
  if (rc !== 0) throw new ModuleFailure('apt-get clean failed', { ...outputFields(stdout, stderr), rc });
  return { changed: true, msg: stdout, ...outputFields(stdout, stderr), diff: diffOf(stdout, context) };
}

async function run(args: AptArguments, context: ModuleContext): Promise<PlainObject> {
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
  if (args.clean) {
    const cleaned = await clean(context);
    if (!hasWork) return cleaned;
  }
  const refreshes = isStale(args, installed);
  const time = refreshes && !context.checkMode ? await refreshLists(args, context) : installed.cacheTime;
  const updated = refreshes && (context.checkMode || time !== installed.cacheTime);
  const cache = { cache_updated: updated, cache_update_time: time };
  if (wantsRefresh(args) && !hasWork) return { changed: updated, ...cache };

  if (upgrades) return upgradeAll(args, context);
  if (args.deb) return installDeb(args.deb, args, context);
  if (wishes.length === 0 && args.autoclean) return tidy('autoclean', args, context);
  if (wishes.length === 0 && args.autoremove) return tidy('autoremove', args, context);
  const reported = args.state === 'absent' ? {} : cache;
  try {
    return { ...(await settle(wishes, installed, args, context)), ...reported };
  } catch (error) {
    throw withFields(error, reported);
  }
}

export const apt = defineAction({
  name: 'ansible.legacy.apt',
  options: aptOptions,
  mutuallyExclusive: [['deb', 'package', 'upgrade']],
  supportsCheckMode: true,
  run,
  readsAhead: true,
});
