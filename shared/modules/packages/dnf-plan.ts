import { flag } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { hasGlob } from '../../utilities/glob.ts';
import { groupBy } from '../../utilities/groups.ts';
import { type DnfArguments, goalOf, splitEntries } from './dnf-options.ts';
import { fullName, fullVersion, isNewerThan, matchesSpec, type Rpm } from './rpm.ts';
import { compareRpmVersions } from './versions.ts';

export interface Wish {
  /** As the task wrote it. */
  readonly text: string;
  /** What dnf is given: for a URL, the path of the download. */
  readonly operand: string;
  /** The package in the file, if it names one. */
  readonly file?: Rpm | undefined;
  /** An installed package offers it as a capability or a path. */
  readonly isProvided?: boolean;
}

export interface Transaction {
  readonly verb: 'install' | 'upgrade' | 'remove' | 'autoremove' | 'makecache';
  readonly operands: readonly string[];
}

export interface DnfDecision {
  readonly transactions: readonly Transaction[];
  /** The first entries of `results`. */
  readonly notes: readonly string[];
}

type Verdict = { readonly verbs: readonly Transaction['verb'][]; readonly note?: string | undefined };

export const isFileSpec = (text: string): boolean => text.endsWith('.rpm') || text.includes('://');

function judgeFile({ text }: Wish, file: Rpm, installed: readonly Rpm[], args: DnfArguments): Verdict {
  const orders = installed
    .filter(({ name, arch }) => name === file.name && (arch === file.arch || [arch, file.arch].includes('noarch')))
    .map((rpm) => compareRpmVersions(fullVersion(rpm), fullVersion(file)));
  if (goalOf(args) === 'absent') return { verbs: orders.includes(0) ? ['remove'] : [] };
  const isMet = orders.some((order) => order === 0 || (order > 0 && !args.allow_downgrade));
  return { verbs: isMet || (args.update_only && orders.length === 0) ? [] : ['install'], note: `Installed ${text}` };
}

function judge(wish: Wish, installed: readonly Rpm[], args: DnfArguments): Verdict {
  const { text, file } = wish;
  if (file) return judgeFile(wish, file, installed, args);
  const goal = goalOf(args);
  const isGroup = text.startsWith('@');
  const isInstalled = wish.isProvided || installed.some((rpm) => matchesSpec(rpm, text));
  if (goal === 'absent') {
    return isGroup || isInstalled ? { verbs: ['remove'] } : { verbs: [], note: `No match for argument: ${text}` };
  }
  if (!isInstalled && !args.allow_downgrade && installed.some((rpm) => isNewerThan(rpm, text))) return { verbs: [] };
  const note = isGroup ? `Group ${text.slice(1)} installed.` : undefined;
  const mayLack = !isInstalled || hasGlob(text);
  if (goal === 'present') return { verbs: mayLack ? ['install'] : [], note };
  const upgrades = isInstalled || isGroup;
  if (!args.update_only)
    return { verbs: [...(mayLack ? ['install' as const] : []), ...(upgrades ? ['upgrade' as const] : [])], note };
  if (
    upgrades ||
    installed.some(({ name }) => text.startsWith(`${name}-`) && /^\d/.test(text.slice(name.length + 1)))
  ) {
    return { verbs: ['upgrade'] };
  }
  return { verbs: [], note: `Packages providing ${text} not installed due to update_only specified` };
}

export function decideDnf(wishes: readonly Wish[], installed: readonly Rpm[], args: DnfArguments): DnfDecision {
  const goal = goalOf(args);
  if (goal === 'latest' && wishes.length === 1 && wishes[0]?.text === '*') {
    return { transactions: [{ verb: 'upgrade', operands: [] }], notes: [] };
  }
  const verdicts = wishes.map((wish) => judge(wish, installed, args));
  const transactions = (['install', 'upgrade', 'remove'] as const).flatMap((verb): Transaction[] => {
    const chosen = wishes.filter((_, index) => verdicts[index]?.verbs.includes(verb));
    const operands = chosen.map(({ file, operand }) => (file && verb === 'remove' ? fullName(file) : operand));
    // In check mode a group is not yet there to upgrade, which must not hide the other upgrades.
    const parts = groupBy(operands, (operand) => (verb === 'upgrade' && operand.startsWith('@') ? 'groups' : 'rest'));
    return [...parts.values()].map((some) => ({ verb, operands: some }));
  });
  if (args.autoremove && goal === 'absent') transactions.push({ verb: 'autoremove', operands: [] });
  if (args.update_cache && transactions.length === 0) transactions.push({ verb: 'makecache', operands: [] });
  return { transactions, notes: verdicts.flatMap(({ note }) => note ?? []) };
}

/** The options that choose the configuration and the repositories. dnf 4 and 5 share these spellings. */
export function dnfSettings(args: DnfArguments): string[] {
  const each = (name: string, values: readonly string[]) => splitEntries(values).map((value) => `--${name}=${value}`);
  const given = (name: string, value: string | undefined) => (value ? [`--${name}=${value}`] : []);
  return [
    ...given('config', args.conf_file),
    ...given('installroot', args.installroot === '/' ? undefined : args.installroot),
    ...given('releasever', args.releasever),
    // Unlike --enablerepo, dnf 4 lets these hold the name of a repository that the host lacks.
    ...splitEntries(args.disablerepo).map((repository) => `--setopt=${repository}.enabled=0`),
    ...splitEntries(args.enablerepo).map((repository) => `--setopt=${repository}.enabled=1`),
    ...each('disableplugin', args.disable_plugin),
    ...each('enableplugin', args.enable_plugin),
    ...each('exclude', args.exclude),
    ...given('setopt=disable_excludes', args.disable_excludes),
    ...flag('--cacheonly', args.cacheonly),
    ...flag('--refresh', args.update_cache),
    ...flag('--setopt=sslverify=0', !args.sslverify),
  ];
}

/** dnf 5 refuses a repository that the host lacks, where Ansible passes over it. Undefined for any other complaint. */
export function withoutAbsentRepositories(args: DnfArguments, complaint: string): DnfArguments | undefined {
  const absent =
    /No matching repositories for "?(.*?)"?\.?(?: To use| Add "|$)/m.exec(complaint)?.[1]?.split(', ') ?? [];
  const present = (names: readonly string[]) => splitEntries(names).filter((name) => !absent.includes(name));
  const isNamed = splitEntries([...args.disablerepo, ...args.enablerepo]).some((name) => absent.includes(name));
  return isNamed
    ? { ...args, disablerepo: present(args.disablerepo), enablerepo: present(args.enablerepo) }
    : undefined;
}

export function dnfWords({ verb, operands }: Transaction, args: DnfArguments, simulate: boolean): string[] {
  const best = args.nobest === undefined ? args.best : !args.nobest;
  const brings = verb === 'install' || verb === 'upgrade';
  const choices = {
    best,
    install_weak_deps: args.install_weak_deps,
    clean_requirements_on_remove: args.autoremove,
    localpkg_gpgcheck: !args.disable_gpg_check,
    strict: args.skip_broken ? false : undefined,
  };
  return [
    simulate ? '--assumeno' : '-y',
    ...dnfSettings(args),
    ...Object.entries(choices).flatMap(([name, isOn]) =>
      isOn === undefined ? [] : `--setopt=${name}=${Number(isOn)}`,
    ),
    ...flag('--nogpgcheck', args.disable_gpg_check),
    verb,
    ...flag('--allowerasing', brings && args.allowerasing),
    ...flag('--security', verb === 'upgrade' && args.security),
    ...flag('--bugfix', verb === 'upgrade' && args.bugfix),
    ...flag('--downloadonly', brings && args.download_only),
    ...flag(`--setopt=destdir=${args.download_dir}`, brings && args.download_only && Boolean(args.download_dir)),
    ...operands,
  ];
}

/** What dnf's table of a transaction announces, as entries of `results`. */
export function announcedChanges(output: string, installed: readonly Rpm[]): string[] {
  const changes: string[] = [];
  for (const section of output.split(/^(?=\S)/m)) {
    const action = /^(Installing|Reinstalling|Upgrading|Downgrading|Removing)\b.*:\n/.exec(section)?.[1];
    if (!action) continue;
    // A long name pushes the rest of its row onto the next line.
    for (const [, name, arch, version = ''] of section.matchAll(/^ (\S+)\s+(\w+)\s+(\S+-\S+)\s+\S+\s+\d/gm)) {
      changes.push(`${action === 'Removing' ? 'Removed' : 'Installed'}: ${name}-${version.replace(/^0:/, '')}.${arch}`);
      const replaced = action.endsWith('grading')
        ? installed.filter((rpm) => rpm.name === name && rpm.arch === arch)
        : [];
      changes.push(...replaced.map((rpm) => `Removed: ${fullName(rpm)}`));
    }
  }
  return [...new Set(changes)].sort();
}

export function actualChanges(before: readonly Rpm[], after: readonly Rpm[]): string[] {
  const [old = new Set(), now = new Set()] = [before, after].map(
    (all) => new Set(all.filter(({ arch }) => arch).map(fullName)),
  );
  return [
    ...[...now].filter((name) => !old.has(name)).map((name) => `Installed: ${name}`),
    ...[...old].filter((name) => !now.has(name)).map((name) => `Removed: ${name}`),
  ].sort();
}

export const unmatchedIn = (output: string): string[] =>
  [...output.matchAll(/^(?:No match for argument|All matches were filtered out by .* for argument): (.*)$/gm)].map(
    ([, spec = '']) => spec,
  );

export const unavailable = (spec: string): string => `No package ${spec} available.`;

export function unavailableFailure(specs: readonly string[]): ModuleFailure {
  const fields = { failures: specs.map(unavailable), results: [], rc: 1 };
  return new ModuleFailure('Failed to install some of the specified packages', fields);
}

/** dnf's exit status when it could not take a lock. */
export const lockedStatus = 200;

export function dnfFailure({ rc, stdout, stderr }: Outcome): ModuleFailure {
  const holder = rc === lockedStatus ? stderr.match(/^.* already locked by \d+$/gm)?.at(-1) : undefined;
  if (holder) return new ModuleFailure(`dnf lockfile is held by another process: ${holder}`, { results: [], rc: 1 });
  const output = `${stdout}\n${stderr}`;
  if (output.includes('superuser privileges')) {
    return new ModuleFailure('This command has to be run under the root user.', { results: [] });
  }
  const group = /Module or Group '(.*)' (?:is not available|does not exist)/.exec(output)?.[1];
  if (group) return new ModuleFailure(`No group ${group} available.`, { results: [] });
  const unmatched = unmatchedIn(output);
  if (unmatched.length > 0) return unavailableFailure(unmatched);
  const unsigned = /^(?:Package .* is not signed|Public key for .* is not installed)$/m.exec(output)?.[0];
  if (unsigned) return new ModuleFailure(`Failed to validate GPG signature: ${unsigned}`);
  const cause = (stderr.trimEnd() || stdout.trimEnd()).replace(/^Error: /m, '');
  const message = /^ ?Problem\b/m.test(cause) ? `Depsolve Error occurred: ${cause}` : cause;
  return new ModuleFailure(message, { failures: [], results: [], rc: 1 });
}
