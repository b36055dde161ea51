import type { Reader } from '../../host/api.ts';
import { has, option } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { queryEach } from '../../host/queries.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { cached, memoized } from '../../utilities/cache.ts';
import { linesOf } from '../../utilities/lines.ts';

export interface DpkgEntry {
  readonly version: string;
  /** Such as `installed` or `config-files`. */
  readonly status: string;
  readonly automatic: boolean;
}

export interface Offer {
  readonly candidate: string | undefined;
  /** Newest first. */
  readonly versions: readonly string[];
  readonly providers: readonly string[];
}

export interface Installed {
  /** Under `name:architecture`, and for the host's own architecture also under `name`. */
  readonly entries: ReadonlyMap<string, DpkgEntry>;
  /** When the package lists were last refreshed, in seconds. */
  readonly cacheTime: number;
  readonly now: number;
  readonly hasAptitude: boolean;
}

const withoutArchitecture = (name: string) => name.replace(/:.*/, '');

export const cacheTimeProbe = sh`stamp=/var/lib/apt/periodic/update-success-stamp
[ -e $stamp ] || stamp=/var/lib/apt/lists; stat -L -c %Y $stamp || date -r $stamp +%s`;

/** `rows` must include dpkg itself, whose architecture is the host's. */
export function parseEntries(rows: string, marks: string): Map<string, DpkgEntry> {
  const table = linesOf(rows).map((row) => row.split('\t'));
  const native = table.find(([name, , , status]) => name === 'dpkg' && status !== 'not-installed')?.[1];
  const marked = marks.matchAll(/^Package: (.*)\nArchitecture: (.*)\nAuto-Installed: 1$/gm);
  const automatic = new Set([...marked].map(([, name, architecture]) => `${name}:${architecture}`));
  const entries = new Map<string, DpkgEntry>();
  for (const [name = '', architecture, version = '', status = ''] of table) {
    if (status === 'not-installed') continue;
    const fullName = `${name}:${architecture === 'all' ? native : architecture}`;
    const entry = { version, status, automatic: automatic.has(fullName) };
    entries.set(fullName, entry).set(`${name}:${architecture}`, entry);
    if (fullName === `${name}:${native}`) entries.set(name, entry);
  }
  return entries;
}

const rowFormat = ['Package', 'Architecture', 'Version', 'db:Status-Status'].map((field) => `\${${field}}`).join('\t');
const parsedEntries = new WeakMap<Outcome, Installed['entries']>();

const failsAbove =
  (harmless: number) =>
  ({ rc, stderr }: Outcome) => {
    if (rc > harmless) throw new ModuleFailure(stderr.trim());
  };

/** Asks dpkg alone, which is far quicker than loading apt's cache. The answer may hold further packages. */
export async function readInstalled(target: Reader, names: readonly string[], needsClock = false): Promise<Installed> {
  const bare = ['dpkg', ...names.map(withoutArchitecture)];
  const [, aptitude, rows, marks, cacheTime, now] = await queryEach(target, [
    { command: has('apt-get'), check: (found) => requireNative(found, 'apt', 'apt-get') },
    { command: has('aptitude') },
    // Status 1 means only that some name is unknown.
    { command: sh`dpkg-query -W -f ${`${rowFormat}\n`} --`, words: bare, check: failsAbove(1) },
    // The file is missing until some package has come as a dependency.
    {
      command: sh`</var/lib/apt/extended_states grep -A2 -xF`,
      words: bare.map((name) => `-ePackage: ${name}`),
      check: failsAbove(2),
    },
    { command: cacheTimeProbe },
    { command: needsClock ? sh`date +%s` : sh`:` },
  ]);
  return {
    entries: cached(parsedEntries, rows, () => parseEntries(rows.stdout, marks.stdout)),
    cacheTime: Number(cacheTime.stdout),
    now: Number(now.stdout),
    hasAptitude: aptitude.rc === 0,
  };
}

/** apt's errors and warnings on one line. */
export const aptComplaints = (stderr: string): string =>
  [...stderr.matchAll(/^([EW]): (.*)$/gm)].map(([, kind, text]) => `${kind}:${text}`).join(', ');

function answerOf({ rc, stdout, stderr }: Outcome): string {
  if (rc !== 0) throw new ModuleFailure(aptComplaints(stderr) || stderr.trim());
  return stdout;
}

const parsePolicy = memoized(({ stdout }: Outcome): ReadonlyMap<string, Offer> => {
  const offers = new Map<string, Offer>();
  for (const block of stdout.split(/^(?=\S)/m)) {
    const name = /^(\S+):\n/.exec(block)?.[1];
    const candidate = /^ {2}Candidate: (\d\S*)/m.exec(block)?.[1];
    const versions = [...block.matchAll(/^ (?:\*\*\*| {3}) (\S+) -?\d+/gm)].map(([, version = '']) => version);
    if (name) offers.set(name, { candidate, versions, providers: [] });
  }
  return offers;
});

function parseProviders(text: string): Map<string, readonly string[]> {
  const blocks = text.split(/^Package: /m).map((block) => {
    const providers = linesOf(block.split(/^Reverse Provides: *\n/m)[1] ?? '').map((line) => line.replace(/ .*/, ''));
    return [block.replace(/\n.*/s, ''), [...new Set(providers)]] as const;
  });
  return new Map(blocks);
}

/** What the sources offer under these exact names. */
export async function readOffers(target: Reader, names: readonly string[], release: string | undefined) {
  const aptCache = sh`apt-cache -o APT::Cmd::Pattern-Only=true ${option('-t', release)}`;
  const [policy, architecture] = await queryEach(target, [
    { command: sh`${aptCache} policy --`, words: names, check: answerOf },
    { command: names.some((name) => name.includes(':')) ? sh`dpkg --print-architecture` : sh`:` },
  ]);
  const listed = parsePolicy(policy);
  const offers = new Map<string, Offer>();
  for (const name of names) {
    const isNative = ['all', architecture.stdout.trim()].includes(name.split(':')[1] ?? 'all');
    const offer = listed.get(isNative ? withoutArchitecture(name) : name);
    if (offer) offers.set(name, offer);
  }
  const virtual = [...offers].filter(([, { versions }]) => versions.length === 0);
  if (virtual.length === 0) return offers;
  const words = virtual.map(([name]) => name);
  const [shown] = await queryEach(target, [{ command: sh`${aptCache} showpkg --`, words, check: answerOf }]);
  const providers = parseProviders(shown.stdout);
  for (const [name, offer] of virtual) offers.set(name, { ...offer, providers: providers.get(name) ?? [] });
  return offers;
}

export async function readAllNames(target: Reader): Promise<string[]> {
  const { names } = await ask(target, { names: sh`apt-cache pkgnames` });
  return linesOf(answerOf(names)).sort();
}
