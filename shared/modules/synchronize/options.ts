// Reads rsync's command line. An option that is not listed here is left to the real rsync.
import { resolveMode } from '../../host/files/mode.ts';
import { NeedsRsync, rsyncFailure, Status } from './api.ts';
import type { FilterSettings } from './filter.ts';
import { afterLastClear, parsePattern, parseRule, type Rule, ruleLines } from './rules.ts';

/** Each can be turned off with `--no-NAME`. */
const switches = [
  'recursive',
  'dirs',
  'links',
  'copy-links',
  'copy-dirlinks',
  'copy-unsafe-links',
  'safe-links',
  'keep-dirlinks',
  'hard-links',
  'perms',
  'executability',
  'times',
  'omit-dir-times',
  'omit-link-times',
  'owner',
  'group',
  'numeric-ids',
  'devices',
  'specials',
  'checksum',
  'size-only',
  'ignore-times',
  'update',
  'existing',
  'ignore-existing',
  'prune-empty-dirs',
  'force',
  'mkpath',
  'dry-run',
  'compress',
  'quiet',
] as const;
export type Switch = (typeof switches)[number];

/** These say how rsync goes about its work, or what else it prints. The files end up the same. */
const manners = `delay-updates partial whole-file inc-recursive i-r blocking-io motd protect-args secluded-args verbose
  progress stats human-readable itemize-changes`.split(/\s+/);
const mannersWithValue = ['compress-level', 'timeout', 'info'];

const letters: Readonly<Record<string, string>> = {
  a: 'archive',
  r: 'recursive',
  d: 'dirs',
  l: 'links',
  L: 'copy-links',
  k: 'copy-dirlinks',
  K: 'keep-dirlinks',
  H: 'hard-links',
  p: 'perms',
  E: 'executability',
  t: 'times',
  O: 'omit-dir-times',
  J: 'omit-link-times',
  o: 'owner',
  g: 'group',
  D: 'D',
  c: 'checksum',
  I: 'ignore-times',
  u: 'update',
  m: 'prune-empty-dirs',
  n: 'dry-run',
  z: 'compress',
  q: 'quiet',
  W: 'whole-file',
  s: 'protect-args',
  v: 'verbose',
  P: 'progress',
  h: 'human-readable',
  i: 'itemize-changes',
  f: 'filter',
  F: 'F',
};

const synonyms: Readonly<Record<string, readonly Switch[]>> = {
  archive: ['recursive', 'links', 'perms', 'times', 'group', 'owner', 'devices', 'specials'],
  D: ['devices', 'specials'],
  'ignore-non-existing': ['existing'],
};

export interface RsyncOptions extends FilterSettings {
  has(name: Switch): boolean;
  readonly deletes: 'before' | 'during' | 'delay' | 'after' | undefined;
  readonly chmod: readonly string[];
  readonly chown: { readonly owner?: string | undefined; readonly group?: string | undefined };
  readonly sizes: { readonly least: number; readonly most: number };
  readonly modifyWindow: number;
  readonly rsyncPath: string | undefined;
}

const invalid = (option: string, value: string) =>
  rsyncFailure(Status.usage, `Invalid argument passed to --${option} (${value})`);

function parseSize(option: string, text: string): number {
  const [, amount, unit = '', suffix = '', nudge = 0] =
    /^(\d+(?:\.\d*)?)(?:([kmgt])(i?b)?|b)?([-+]1)?$/i.exec(text) ?? [];
  if (amount === undefined) throw invalid(option, text);
  const power = unit === '' ? 0 : 'kmgt'.indexOf(unit.toLowerCase()) + 1;
  return Math.floor(Number(amount) * (suffix.length === 1 ? 1000 : 1024) ** power) + Number(nudge);
}

/** The mode that the clauses of `--chmod` make of the sender's. */
export function changeMode(clauses: readonly string[], original: number, isFolder: boolean, umask: number): number {
  return clauses.reduce((mode, written) => {
    if (written.startsWith(isFolder ? 'F' : 'D')) return mode;
    const clause = written.replace(/^[DF]/, '').replaceAll('X', isFolder || original & 0o111 ? 'x' : '');
    const changed = resolveMode(clause, { mode, isFolder, umask });
    // Unlike chmod's, rsync's `=` leaves the special bits alone unless it names one.
    return /=[^st]*$/.test(clause) ? changed | (mode & 0o7000) : changed;
  }, original);
}

const deepestMerge = 20;
const deletionTimes = ['before', 'during', 'delay', 'after'] as const;

/** `readFile` gives a file of rules, on the controller. */
export function parseOptions(words: readonly string[], readFile: (path: string) => string): RsyncOptions {
  const on = new Set<Switch>();
  const rules: Rule[] = [];
  const deletions = new Set<string>();
  const chmod: string[] = [];
  const sizes = { least: 0, most: Number.POSITIVE_INFINITY };
  let chown: RsyncOptions['chown'] = {};
  let [modifyWindow, timesF] = [0, 0];
  let rsyncPath: string | undefined;

  function addRules(added: readonly Rule[], depth = 0): void {
    if (depth > deepestMerge)
      throw rsyncFailure(Status.usage, 'The files of filter rules merge each other in a circle.');
    for (const rule of added) {
      if (rule.kind !== 'merge') rules.push(rule);
      else for (const line of ruleLines(readFile(rule.file))) addRules(parseRule(line, rule.modifiers), depth + 1);
    }
  }
  const addPatterns = (texts: readonly string[], includes: boolean) =>
    addRules(texts.flatMap((text) => parsePattern(text, includes)));

  const withValue: Readonly<Record<string, (value: string) => void>> = {
    ...Object.fromEntries(mannersWithValue.map((name) => [name, () => {}])),
    filter: (value) => addRules(parseRule(value)),
    exclude: (value) => addPatterns([value], false),
    include: (value) => addPatterns([value], true),
    'exclude-from': (value) => addPatterns(ruleLines(readFile(value)), false),
    'include-from': (value) => addPatterns(ruleLines(readFile(value)), true),
    chmod(value) {
      const clauses = value.split(',');
      if (!clauses.every((clause) => /^[DF]?([0-7]{1,4}|[ugoa]*[-+=][rwxXst]*)$/.test(clause)))
        throw invalid('chmod', value);
      chmod.push(...clauses.map((clause) => clause.replace(/[ugoa]*a[ugoa]*/, 'a')));
    },
    chown(value) {
      const [owner, group] = value.split(':').map((name) => name || undefined);
      chown = { owner, group };
      if (owner) on.add('owner');
      if (group) on.add('group');
    },
    'min-size': (value) => Object.assign(sizes, { least: parseSize('min-size', value) }),
    'max-size': (value) => Object.assign(sizes, { most: parseSize('max-size', value) || Number.POSITIVE_INFINITY }),
    'modify-window'(value) {
      if (!/^\d+$/.test(value)) throw new NeedsRsync(`--modify-window=${value}`);
      modifyWindow = Number(value);
    },
    'rsync-path'(value) {
      rsyncPath = value;
    },
  };

  function setSwitch(written: string, shown: string): void {
    const bare = written.replace(/^no-/, '');
    const name = letters[bare] ?? bare;
    const meant = Object.hasOwn(synonyms, name) ? synonyms[name] : switches.filter((known) => known === name);
    for (const each of meant ?? []) on[bare === written ? 'add' : 'delete'](each);
    if (meant?.length || manners.includes(name)) return;
    if (written === 'F') addRules(parseRule(timesF++ === 0 ? ': /.rsync-filter' : '- .rsync-filter'));
    else if (/^(del|delete(-(before|during|delay|after|excluded))?)$/.test(written)) deletions.add(written);
    else throw new NeedsRsync(shown === '--link-dest' ? 'link_dest (--link-dest)' : `the option ${shown}`);
  }

  const rest = [...words];
  function take(name: string, shown: string, attached: string | undefined): boolean {
    if (!Object.hasOwn(withValue, name)) return false;
    const value = attached ?? rest.shift();
    if (value === undefined) throw rsyncFailure(Status.usage, `${shown}: missing argument`);
    withValue[name]?.(value);
    return true;
  }

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name !== undefined) {
      if (!take(name, `--${name}`, value)) setSwitch(value === undefined ? name : word, `--${name}`);
      continue;
    }
    if (!/^-./.test(word)) throw new NeedsRsync(`a further source in rsync_opts ("${word}")`);
    for (const [index, letter] of [...word.slice(1)].entries()) {
      if (take(letters[letter] ?? '', `-${letter}`, word.slice(index + 2).replace(/^=/, '') || undefined)) break;
      setSwitch(letter, `-${letter}`);
    }
  }

  const times = deletionTimes.filter(
    (time) => deletions.has(`delete-${time}`) || (time === 'during' && deletions.has('del')),
  );
  if (times.length > 1) throw rsyncFailure(Status.usage, 'You may not combine multiple --delete-WHEN options.');
  if (deletions.size > 0 && !on.has('recursive') && !on.has('dirs'))
    throw rsyncFailure(Status.usage, '--delete does not work without --recursive (-r) or --dirs (-d).');
  return {
    has: (name) => on.has(name),
    rules: afterLastClear(rules),
    deletes: deletions.size > 0 ? (times[0] ?? 'during') : undefined,
    deletesExcluded: deletions.has('delete-excluded'),
    chmod,
    chown,
    sizes,
    modifyWindow,
    rsyncPath,
  };
}
