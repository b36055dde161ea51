import type { Difference, Drift, Estate, HostsOfRun } from '../../shared/requests/drift/api.ts';
import { verdictOf } from '../../shared/requests/drift/drift.ts';
import { paintDiff } from '../output/diff.ts';
import { counted, duration, indented, localTime, taskTitle } from '../output/format.ts';
import { hostRange } from '../output/host-range.ts';
import { paint } from '../output/terminal.ts';
import { mostGroups, section } from '../report/text.ts';

const verdictColours = { equal: 'green', differs: 'yellow', unknown: 'brightRed' } as const;

export function headline(drift: Drift): string {
  const { checked, differing, unchecked } = drift.hosts;
  const ofAll = `of ${counted(checked, 'host')}`;
  const found =
    differing > 0
      ? `${differing} ${ofAll} ${differing === 1 ? 'differs' : 'differ'}`
      : `No drift found on ${counted(checked, 'host')}`;
  return unchecked > 0 ? `${found}; ${unchecked} could not be checked` : found;
}

export const sinceLine = ({ run, hosts }: HostsOfRun): string =>
  `since ${localTime(run.startedAt)}: ${hostRange(hosts)}`;

export const runLine = ({ run, hosts }: HostsOfRun): string =>
  `${hostRange(hosts)} in run ${run.id}, ${localTime(run.startedAt)}`;

export const differenceTitle = ({ task, since }: Difference): string =>
  `${taskTitle(task)} on ${counted(since.flatMap(({ hosts }) => hosts).length, 'host')}`;

function differenceText(difference: Difference): string {
  const { since, items, diff } = difference;
  const details = [...since.map(sinceLine), ...items.map((item) => `item: ${item}`)];
  return [
    paint(differenceTitle(difference), 'yellow'),
    paint(indented(details.join('\n'), 2)),
    ...(diff ? [paintDiff(diff.split('\n'))] : []),
  ].join('\n');
}

function estateLines({ differences, mended, unchecked }: Estate): string[] {
  const shown = differences.slice(0, mostGroups).map(differenceText);
  const rest = differences.slice(mostGroups).flatMap(({ since }) => since.flatMap(({ hosts }) => hosts));
  if (rest.length > 0)
    shown.push(
      paint(`${differences.length - mostGroups} more, on ${hostRange(rest)}. See them with --host or --json.`),
    );
  return [
    ...section('DIFFERENT', shown.length > 0 ? [shown.join('\n\n')] : []),
    ...section(
      'MENDED',
      mended.map((each) => paint(`${taskTitle(each.task)} on ${runLine(each)}`, 'green')),
    ),
    ...section(
      'NOT CHECKED',
      unchecked.map((each) => paint(runLine(each), 'brightRed')),
    ),
  ];
}

/** Painted. */
export function driftAsText(drift: Drift, now: number): string {
  const { estates, latestCheck, checks } = drift;
  const { startedAt, id, end } = latestCheck;
  const named = ({ inventory }: Estate) => (estates.length > 1 ? ['', paint(`Inventory ${inventory}`, 'cyan')] : []);
  return [
    paint(headline(drift), verdictColours[verdictOf(drift)]),
    `From ${counted(checks, 'check run')}. The latest is ${id}, ${duration(now - startedAt)} ago.`,
    ...(end?.error ? [paint(`It stopped with an error: ${end.error}`, 'red')] : []),
    ...estates.flatMap((estate) => [...named(estate), ...estateLines(estate)]),
  ].join('\n');
}
