import { ModuleFailure } from '../../host/failure.ts';
import { resolveMode } from '../../host/files/mode.ts';
import type { FileStatus } from '../../host/files/status.ts';
import { matchesGlob } from '../../utilities/glob.ts';
import { compilePattern } from '../../values/regex.ts';
import { typeName, type Value } from '../../values/value.ts';
import { linesIn, withUnixNewlines } from './support/edit.ts';

export interface Criteria {
  readonly patterns: readonly string[];
  readonly excludes: readonly string[] | undefined;
  readonly use_regex: boolean;
  readonly hidden: boolean;
  readonly file_type: 'any' | 'directory' | 'file' | 'link';
  readonly age: string | undefined;
  readonly age_stamp: 'atime' | 'ctime' | 'mtime';
  readonly size: string | undefined;
  readonly mode: Value | undefined;
  readonly exact_mode: boolean;
}

const secondsPer = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const bytesPer = { b: 1, k: 1024, m: 1024 ** 2, g: 1024 ** 3, t: 1024 ** 4 };

/** `2k` means at least so much, and `-2k` at most. */
function boundTest(name: string, text: string | undefined, units: Record<string, number>): (amount: number) => boolean {
  if (text === undefined) return () => true;
  const [, number, unit = ''] = /^(-?\d+)([a-z]?)$/.exec(text.toLowerCase()) ?? [];
  const bound = Number(number) * (unit === '' ? 1 : (units[unit] ?? Number.NaN));
  if (Number.isNaN(bound)) throw new ModuleFailure(`failed to process ${name}`, { [name]: text });
  return (amount) => (bound >= 0 ? amount >= bound : amount <= -bound);
}

function nameTest({ patterns, excludes = [], use_regex, hidden }: Criteria): (name: string) => boolean {
  const matches = (name: string) => (pattern: string) =>
    use_regex ? compilePattern(pattern).match(name) !== undefined : matchesGlob(pattern, name);
  return (name) =>
    (hidden || !name.startsWith('.')) &&
    (patterns.length === 0 || patterns.some(matches(name))) &&
    !excludes.some(matches(name));
}

function modeTest({ mode, exact_mode }: Criteria): (bits: number) => boolean {
  if (!mode) return () => true;
  if (typeof mode !== 'string') {
    throw new ModuleFailure(
      `argument 'mode' is not a string and conversion is not allowed, value is of type ${typeName(mode)}`,
    );
  }
  const wanted = resolveMode(mode, { mode: 0, isFolder: false, umask: 0 });
  return (bits) => (exact_mode ? bits === wanted : (bits & wanted) !== 0);
}

/** The test for all that a name and a status can tell. `now` is the host's time, in seconds. */
export function entryTest(criteria: Criteria): (name: string, status: FileStatus, now: number) => boolean {
  const [hasName, hasMode] = [nameTest(criteria), modeTest(criteria)];
  const hasAge = boundTest('age', criteria.age, secondsPer);
  const hasSize = boundTest('size', criteria.size, bytesPer);
  return (name, status, now) =>
    (criteria.file_type === 'any' || criteria.file_type === status.kind) &&
    hasName(name) &&
    hasAge(now - status[criteria.age_stamp]) &&
    hasMode(status.mode) &&
    (status.kind !== 'file' || hasSize(status.size));
}

/** The pattern must match at the start of a line, or with `whole` anywhere in the text. */
export function containsMatch(source: string, text: string, whole: boolean): boolean {
  const pattern = compilePattern(source);
  const plain = withUnixNewlines(text);
  return whole ? pattern.search(plain) !== undefined : linesIn(plain).some((line) => pattern.match(line));
}
