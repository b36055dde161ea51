import { starterOf } from '../../shared/requests/history.ts';
import { commandLine } from '../../shared/requests/invocation.ts';
import type { Revision, RunRecord } from '../../shared/run/api.ts';
import { isLost } from '../../shared/run/shown/fields.ts';
import { countHostVerdicts } from '../../shared/run/stats.ts';
import { formatPosition } from '../../shared/utilities/diagnostic.ts';
import { runAsJson, runColours } from '../history.ts';
import { paintDiff } from '../output/diff.ts';
import { counted, duration, indented, localTime, table, taskTitle } from '../output/format.ts';
import { hostRange, shortRange } from '../output/host-range.ts';
import { paint } from '../output/terminal.ts';
import { busyTime, countStates, type Digest, type Group, type TaskDigest } from './digest.ts';

/** Past this many groups, text only counts the rest. */
export const mostGroups = 50;

export const commandOf = ({ invocation, title }: RunRecord): string => (invocation ? commandLine(invocation) : title);

export function revisionText({ commit, modified, untracked }: Revision): string {
  const state = modified ? 'modified' : untracked ? 'with untracked files' : modified === undefined && 'state unknown';
  return `${commit.slice(0, 12)}${state ? ` (${state})` : ''}`;
}

/** What went out besides the command. */
export const shipmentOf = ({ revision, extraVariables = [] }: RunRecord): string[] => [
  ...(revision ? [`Commit ${revisionText(revision)}`] : []),
  ...(extraVariables.length > 0 ? [`Extra variables: ${extraVariables.join(', ')}`] : []),
];

export const notReachedText = (hosts: readonly string[]): string =>
  `The run stopped before it was done with ${counted(hosts.length, 'host')}: ${hostRange(hosts)}`;

function heading({ record, status, recap }: Digest): string[] {
  const { id, startedAt, end, checkMode } = record;
  const { total, changed, failed, unreachable } = countHostVerdicts(recap);
  const took = end ? `, took ${duration(end.time - startedAt)}` : '';
  return [
    paint(`Run ${id}: ${status}${checkMode ? ' (check mode)' : ''}`, runColours[status]),
    paint(commandOf(record)),
    ...shipmentOf(record).map((line) => paint(line)),
    paint(`Started ${localTime(startedAt)} by ${starterOf(record)}${took}`),
    `${counted(total, 'host')}: ${changed} changed, ${failed} failed, ${unreachable} unreachable`,
    ...(end?.error ? ['', paint(end.error, 'red')] : []),
  ];
}

function failureLines({ task, state, text, hosts }: Group): string[] {
  return [
    paint(`${state} on ${counted(hosts.length, 'host')}: ${taskTitle(task.info)}`, isLost(state) ? 'red' : 'purple'),
    paint(`  hosts: ${hostRange(hosts)}`),
    paint(indented(text, 2)),
  ];
}

function diffLines({ task, text, hosts }: Group): string[] {
  return [paint(`${taskTitle(task.info)} on ${hostRange(hosts, shortRange)}`, 'yellow'), paintDiff(text.split('\n'))];
}

export function section(title: string, entries: readonly string[]): string[] {
  return entries.length === 0 ? [] : ['', paint(title, 'bold'), ...entries];
}

function groupSection(title: string, groups: readonly Group[], lines: (group: Group) => string[]): string[] {
  const shown = groups.slice(0, mostGroups).map((group) => lines(group).join('\n'));
  const rest = groups.slice(mostGroups);
  const hosts = hostRange(rest.flatMap((group) => group.hosts));
  if (rest.length > 0) shown.push(paint(`${rest.length} more, on ${hosts}. See them with --host or --json.`));
  return section(title, shown.length === 0 ? [] : [shown.join('\n\n')]);
}

function taskRow(task: TaskDigest): string[] {
  const counts = Object.entries(countStates(task)).map(([state, count]) => `${state}=${count}`);
  return [duration(busyTime(task).total), task.info.name.slice(0, 70), counts.join(' ')];
}

/** Painted. */
export function digestAsText(digest: Digest): string {
  const { failures, diffs, warnings, tasks, notReached } = digest;
  return [
    ...heading(digest),
    ...groupSection('FAILURES', failures, failureLines),
    ...section('NOT REACHED', notReached.length === 0 ? [] : [paint(notReachedText(notReached), 'yellow')]),
    ...section(
      'WARNINGS',
      warnings.map((warning) => paint(warning, 'purple')),
    ),
    ...groupSection('DIFFS', diffs, diffLines),
    ...section('TASKS', tasks.length === 0 ? [] : [table(tasks.map(taskRow))]),
  ].join('\n');
}

const taskAsJson = ({ play, info: { name, action, at } }: TaskDigest) => ({
  play,
  task: name,
  action,
  at: at ? formatPosition(at) : null,
});

export function digestAsJson({ record, status, recap, failures, diffs, warnings, tasks, notReached }: Digest) {
  return {
    ...runAsJson(record, status),
    hosts: countHostVerdicts(recap),
    command: commandOf(record),
    failures: failures.map(({ task, state, text, hosts }) => ({ ...taskAsJson(task), state, cause: text, hosts })),
    notReached,
    warnings,
    diffs: diffs.map(({ task, text, hosts }) => ({ ...taskAsJson(task), diff: text, hosts })),
    tasks: tasks.map((task) => ({ ...taskAsJson(task), seconds: busyTime(task).total / 1000, ...countStates(task) })),
    recap: Object.fromEntries(recap),
  };
}
