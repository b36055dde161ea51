import { structuredPatch } from 'diff';
import type { ShownResult } from '../../engine/api.ts';
import { dumpJson } from '../../formats/json.ts';
import { memoized } from '../../utilities/cache.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { itemsOf, printable, textField } from './fields.ts';

const context = 3;
/** Past this many changed lines, finding the shortest diff takes longer than it is worth. */
const maxEditLength = 5000;

function sideText(side: Value | undefined): string {
  const value = printable(side ?? '');
  return typeof value === 'string' ? value : `${dumpJson(value, { indent: 4, sortKeys: true })}\n`;
}

function range(start: number, count: number): string {
  if (count === 1) return String(start);
  return `${count === 0 ? start - 1 : start},${count}`;
}

function changedLines(before: string, after: string): string[] {
  const hunksOf = (old: string, changed: string) =>
    structuredPatch('', '', old, changed, '', '', { context, maxEditLength })?.hunks;
  const whole = (text: string, mark: string): string[] =>
    text
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => mark + line);
  const hunks = hunksOf(before, after);
  if (hunks) {
    return hunks.flatMap((hunk) => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ]);
  }
  const [removed, added] = [before === '' ? [] : whole(before, '-'), after === '' ? [] : whole(after, '+')];
  return [`@@ -${range(1, removed.length)} +${range(1, added.length)} @@`, ...removed, ...added];
}

function diffLines(diff: Dict): string[] {
  const lines: string[] = [];
  for (const [side, name] of [
    ['dst', 'destination'],
    ['src', 'source'],
  ] as const) {
    if (diff.has(`${side}_binary`)) lines.push(`diff skipped: ${name} file appears to be binary`);
    if (diff.has(`${side}_larger`))
      lines.push(`diff skipped: ${name} file size is greater than ${textField(diff, `${side}_larger`)}`);
  }
  const changed =
    diff.has('before') && diff.has('after')
      ? changedLines(sideText(diff.get('before')), sideText(diff.get('after')))
      : [];
  const header = (side: string): string =>
    diff.has(`${side}_header`) ? `${side}: ${textField(diff, `${side}_header`)}` : side;
  if (changed.length > 0) lines.push(`--- ${header('before')}`, `+++ ${header('after')}`, ...changed, '');
  return diff.get('prepared') ? [...lines, textField(diff, 'prepared')] : lines;
}

/** The terminal and the history ask for the same diff. */
const knownLines = memoized(diffLines);

/** The lines of a result's `diff` field, as Ansible shows them. */
export function diffOf({ status, result, hidesDiff }: ShownResult): string[] {
  if (status !== 'changed' || hidesDiff || !result.has('diff')) return [];
  const diff = result.get('diff');
  return (isList(diff) ? diff : [diff]).filter(isDict).flatMap((each) => knownLines(each));
}

/** The diffs of a result and of its items, as one text. */
export function wholeDiffOf(result: Dict): string {
  if (result.get('changed') !== true) return '';
  const changedItems = itemsOf(result).filter((item) => item.get('changed') === true);
  return [result, ...changedItems]
    .flatMap((each) => diffOf({ status: 'changed', result: each }))
    .join('\n')
    .trimEnd();
}
