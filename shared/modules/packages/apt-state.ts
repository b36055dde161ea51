import { has, option } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { ask, requireNative } from '../../host/reading.ts';
import type { Target } from '../../transport/api.ts';
import { sh } from '../../transport/script.ts';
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
[ -e $stamp ] || stamp=/var/lib/apt/lists; stat -L -c %Y $stamp`;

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

/** Asks dpkg alone, which is far quicker than loading apt's cache. */
export async function readInstalled(target: Target, names: readonly string[], needsClock = false): Promise<Installed> {
  const bare = [...new Set(['dpkg', ...names.map(withoutArchitecture)])];
  const format = ['Package', 'Architecture', 'Version', 'db:Status-Status'].map((field) => `\${${field}}`).join('\t');
  const answers = await ask(target, {
    apt: has('apt-get'),
    aptitude: has('aptitude'),
    rows: sh`dpkg-query -W -f ${`${format}\n`} -- ${bare}`,
    marks: sh`grep -A2 -xF ${bare.flatMap((name) => ['-e', `Package: ${name}`])} /var/lib/apt/extended_states`,
    cacheTime: cacheTimeProbe,
    now: needsClock && sh`date +%s`,
  });
  requireNative(answers.apt, 'apt', 'apt-get');
  // Status 1 means only that some name is unknown.
  if (answers.rows.rc > 1) throw new ModuleFailure(answers.rows.stderr.trim());
  return {
    entries: parseEntries(answers.rows.stdout, answers.marks.stdout),
    cacheTime: Number(answers.cacheTime.stdout),
    now: Number(answers.now.stdout),
    hasAptitude: answers.aptitude.rc === 0,
  };
}

/** apt's errors and warnings on one line. */
export const aptComplaints = (stderr: string): string =>
  [...stderr.matchAll(/^([EW]): (.*)$/gm)].map(([, kind, text]) => `${kind}:${text}`).join(', ');

function answerOf({ rc, stdout, stderr }: Outcome): string {
  if (rc !== 0) throw new ModuleFailure(aptComplaints(stderr) || stderr.trim());
  return stdout;
}

function parsePolicy(text: string): Map<string, Offer> {
  const offers = new Map<string, Offer>();
  for (const block of text.split(/^(?=\S)/m)) {
    const name = /^(\S+):\n/.exec(block)?.[1];
    const candidate = /^ {2}Candidate: (\d\S*)/m.exec(block)?.[1];
    const versions = [...block.matchAll(/^ (?:\*\*\*| {3}) (\S+) -?\d+/gm)].map(([, version = '']) => version);
    if (name) offers.set(name, { candidate, versions, providers: [] });
  }
  return offers;
}

function parseProviders(text: string): Map<string, readonly string[]> {
  const blocks = text.split(/^Package: /m).map((block) => {
    const providers = linesOf(block.split(/^Reverse Provides: *\n/m)[1] ?? '').map((line) => line.replace(/ .*/, ''));
    return [block.replace(/\n.*/s, ''), [...new Set(providers)]] as const;
  });
  return new Map(blocks);
}

/** What the sources offer under these exact names. */
export async function readOffers(target: Target, names: readonly string[], release: string | undefined) {
  const aptCache = sh`apt-cache -o APT::Cmd::Pattern-Only=true ${option('-t', release)}`;
  const { policy, architecture } = await ask(target, {
    policy: sh`${aptCache} policy -- ${names}`,
    architecture: names.some((name) => name.includes(':')) && sh`dpkg --print-architecture`,
  });
  const listed = parsePolicy(answerOf(policy));
  const offers = new Map<string, Offer>();
  for (const name of names) {
    const isNative = ['all', architecture.stdout.trim()].includes(name.split(':')[1] ?? 'all');
    const offer = listed.get(isNative ? withoutArchitecture(name) : name);
    if (offer) offers.set(name, offer);
  }
  const virtual = [...offers].filter(([, { versions }]) => versions.length === 0);
  if (virtual.length === 0) return offers;
  const { shown } = await ask(target, { shown: sh`${aptCache} showpkg -- ${virtual.map(([name]) => name)}` });
  const providers = parseProviders(answerOf(shown));
  for (const [name, offer] of virtual) offers.set(name, { ...offer, providers: providers.get(name) ?? [] });
  return offers;
}

export async function readAllNames(target: Target): Promise<string[]> {
  const { names } = await ask(target, { names: sh`apt-cache pkgnames` });
  return linesOf(answerOf(names)).sort();
}
