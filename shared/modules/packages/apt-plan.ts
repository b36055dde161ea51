import { ModuleFailure } from '../../host/failure.ts';
import { hasGlob, matchesGlob } from '../../utilities/glob.ts';
import type { AptArguments } from './apt-options.ts';
import type { DpkgEntry, Offer } from './apt-state.ts';
import { compareDebianVersions } from './versions.ts';

export interface Wish {
  readonly text: string;
  readonly name: string;
  readonly operator: string | undefined;
  readonly version: string;
}

type Entries = ReadonlyMap<string, DpkgEntry>;
type Goal = Pick<AptArguments, 'state' | 'only_upgrade' | 'purge'>;

export function parseWish(text: string): Wish {
  const [name = '', operator, version = '', ...rest] = text.split(/(>?=)/);
  if (rest.length > 0) throw new ModuleFailure(`invalid package spec: ${text}`);
  return { text, name, operator, version };
}

export function expandWish(wish: Wish, allNames: readonly string[]): Wish[] {
  if (!hasGlob(wish.name)) return [wish];
  const [pattern = '', architecture] = wish.name.split(':');
  const names = allNames.filter((name) => matchesGlob(pattern, name));
  if (names.length === 0) throw new ModuleFailure(`No package(s) matching '${wish.name}' available`);
  const suffix = `${architecture ? `:${architecture}` : ''}${wish.text.slice(wish.name.length)}`;
  return names.map((name) => parseWish(name + suffix));
}

function accepts({ operator, version }: Wish, actual: string): boolean {
  if (operator === undefined) return true;
  return operator === '=' ? matchesGlob(version, actual) : compareDebianVersions(actual, version) >= 0;
}

const installedVersion = (entry: DpkgEntry | undefined) => (entry?.status === 'installed' ? entry.version : undefined);

function isInstalled(wish: Wish, entries: Entries): boolean {
  const version = installedVersion(entries.get(wish.name));
  return version !== undefined && accepts(wish, version);
}

/** Whether dpkg's answer is not enough to decide. */
export const needsOffer = (wish: Wish, { state }: Goal, entries: Entries): boolean =>
  state === 'latest' || ((state === 'present' || state === 'fixed') && !isInstalled(wish, entries));

function bestVersion(wish: Wish, { candidate, versions }: Offer): string | undefined {
  if (wish.operator === '=') return versions.find((version) => accepts(wish, version));
  return candidate !== undefined && accepts(wish, candidate) ? candidate : undefined;
}

export class NoCandidate extends ModuleFailure {}

/** The word that apt-get needs for this wish. Undefined if the wish is met. */
export function operandFor(wish: Wish, goal: Goal, entries: Entries, offers: ReadonlyMap<string, Offer>) {
  const { name, text } = wish;
  if (goal.state === 'build-dep') return text;
  if (goal.state === 'absent') {
    const leftFiles = goal.purge && entries.has(name) && !installedVersion(entries.get(name));
    return isInstalled(wish, entries) || leftFiles ? (wish.operator === '=' ? text : name) : undefined;
  }
  if (!needsOffer(wish, goal, entries)) return undefined;
  const offer = offers.get(name);
  if (!offer || offer.versions.length + offer.providers.length === 0) {
    throw new ModuleFailure(`No package matching '${name}' is available`);
  }
  const current = installedVersion(entries.get(name));
  if (goal.only_upgrade && current === undefined) return undefined;
  if (offer.versions.length === 0) {
    const [provider = '', another] = offer.providers;
    const provided = another === undefined ? installedVersion(entries.get(provider)) : undefined;
    const isStale = goal.state === 'latest' && provided !== offers.get(provider)?.candidate;
    return provided === undefined || isStale ? text : undefined;
  }
  const best = bestVersion(wish, offer);
  if (isInstalled(wish, entries) && (best === undefined || best === current)) return undefined;
  if (best === undefined) throw new NoCandidate(`no available installation candidate for ${text}`);
  return `${name}=${best}`;
}

/** What `apt-get --simulate` would do, as `Inst name version`, `Remv name` or `Purg name`. */
export const simulatedSteps = (output: string): string[] =>
  [...output.matchAll(/^(Inst|Remv|Purg) (\S+)(?: \[.*?\])?(?: \((\S+))?/gm)].map((match) =>
    match.slice(1).join(' ').trim(),
  );

/** The part of apt-get's output that tells what changes. */
export function summaryOf(output: string): string {
  const lines = output.trimEnd().split(/\r?\n/);
  const start = lines.indexOf('Reading state information...') + 1;
  const end = lines.findIndex((line) => /^\d+ (packages )?upgraded/.test(line));
  return lines.slice(start, end < 0 ? undefined : end + 1).join('\n');
}
