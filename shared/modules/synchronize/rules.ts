// Reads rsync's filter rules.
import { baseName } from '../../host/files/names.ts';
import { NeedsRsync, rsyncFailure, Status } from './api.ts';
import { wildcardMatcher } from './wildcards.ts';

export interface Pattern {
  readonly kind: 'pattern';
  readonly includes: boolean;
  /** rsync's letters: `s` or `r` for one side only, `p` for perishable, `!` to negate, `/` for the absolute path. */
  readonly modifiers: string;
  readonly isAnchored: boolean;
  matches(path: string, isFolder: boolean): boolean;
}

/** Stands for the rules in a file: one that is read once, or one that each folder may have. */
export interface Merge {
  readonly kind: 'merge' | 'folderMerge';
  readonly file: string;
  /** Those for its patterns. Also `+` or `-` if its lines are bare patterns, and `n` if they are not inherited. */
  readonly modifiers: string;
}

export type Rule = Pattern | Merge | { readonly kind: 'clear' };

const longNames: Readonly<Record<string, string>> = {
  exclude: '-',
  include: '+',
  merge: '.',
  'dir-merge': ':',
  hide: 'H',
  show: 'S',
  protect: 'P',
  risk: 'R',
};
const sideOf: Readonly<Record<string, string>> = { H: 's', S: 's', P: 'r', R: 'r' };
const ruleSyntax =
  /^(?:(exclude|include|merge|dir-merge|hide|show|protect|risk)(?=[ _,])|([-+.:HSPR])),?([^ _]*)[ _](.+)$/s;

function pattern(includes: boolean, written: string, modifiers: string): Pattern {
  const needsFolder = written.length > 1 && written.endsWith('/');
  const isAnchored = written.startsWith('/');
  const fits = wildcardMatcher(written.slice(isAnchored ? 1 : 0, needsFolder ? -1 : undefined), isAnchored);
  const isNegated = modifiers.includes('!');
  return {
    kind: 'pattern',
    includes,
    modifiers,
    isAnchored,
    matches: (path, isFolder) => ((isFolder || !needsFolder) && fits(path, isFolder)) !== isNegated,
  };
}

/** As `--filter` takes it. `inherited` are the modifiers of the merge whose file it stands in. */
export function parseRule(text: string, inherited = ''): Rule[] {
  const forPatterns = inherited.replace(/[^srp/]/g, '');
  if (/[-+]/.test(inherited)) return [pattern(inherited.includes('+'), text, forPatterns)];
  if (text === '!' || text === 'clear') return [{ kind: 'clear' }];
  const [, long = '', letter = longNames[long], modifiers = '', operand = ''] = ruleSyntax.exec(text) ?? [];
  if (/^[-:],?\w*C|^\S*[xw]\S* /.test(long ? `${modifiers} ` : text)) throw new NeedsRsync(`the filter rule "${text}"`);
  const isMerge = letter === '.' || letter === ':';
  if (letter === undefined || !(isMerge ? /^[-+ensrp/]*$/ : /^[!srp/]*$/).test(modifiers))
    throw rsyncFailure(Status.usage, `Unknown filter rule: \`${text}'`);
  if (!isMerge) return [pattern('+SR'.includes(letter), operand, forPatterns + modifiers + (sideOf[letter] ?? ''))];
  if (letter === ':' && operand.lastIndexOf('/') > 0) throw new NeedsRsync(`a path in the filter rule "${text}"`);
  const merge: Merge = { kind: letter === '.' ? 'merge' : 'folderMerge', file: operand, modifiers };
  return modifiers.includes('e') ? [pattern(false, baseName(operand), ''), merge] : [merge];
}

/** As `--include` and `--exclude` take it, where a leading sign still counts. */
export function parsePattern(text: string, includes: boolean): Rule[] {
  if (text === '!' || /^[-+] /.test(text)) return parseRule(text);
  return text === '' ? [] : [pattern(includes, text, '')];
}

export const ruleLines = (content: string): string[] =>
  content.split(/[\r\n]/).filter((line) => line !== '' && !/^[#;]/.test(line));

/** Drops what a `!` clears. */
export const afterLastClear = (rules: readonly Rule[]): (Pattern | Merge)[] =>
  rules.slice(rules.findLastIndex(({ kind }) => kind === 'clear') + 1).filter((rule) => rule.kind !== 'clear');
