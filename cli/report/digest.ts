import type { Backend } from '../../shared/backend/backend.ts';
import type { RunStatus } from '../../shared/config/history-options.ts';
import type { Status } from '../../shared/engine/api.ts';
import { statusOf } from '../../shared/requests/history.ts';
import type { HostStats, RunEvent, RunRecord, TaskInfo } from '../../shared/run/api.ts';
import { followRunInGroups } from '../../shared/run/follow.ts';
import { wholeDiffOf } from '../../shared/run/shown/diff.ts';
import { isLost, itemsOf, printable, textField, withoutHost } from '../../shared/run/shown/fields.ts';
import { addTally, countsOf } from '../../shared/run/stats.ts';
import { cached } from '../../shared/utilities/cache.ts';
import { pyStr } from '../../shared/values/text.ts';
import type { Dict } from '../../shared/values/value.ts';
import type { ResultEvent } from '../output/renderer.ts';
import { dumpResult, warningsOf } from '../output/results.ts';
import { causeOf, clipped, generalCause, hasFailed } from './cause.ts';

export type State = Status | 'ignored' | 'rescued';
export const states: readonly State[] = ['ok', 'changed', 'skipped', 'failed', 'unreachable', 'ignored', 'rescued'];

export interface HostResult {
  readonly host: string;
  readonly state: State;
  readonly startedAt: number;
  readonly time: number;
  readonly output: string;
  readonly diff: string;
  readonly cause: string;
}

/** A task with all its hosts, also those that reached it in another batch or at their own pace. */
export interface TaskDigest {
  readonly play: string;
  readonly info: TaskInfo;
  readonly results: HostResult[];
}

export interface Group {
  readonly task: TaskDigest;
  readonly state: State;
  /** The cause or the diff that the hosts share. */
  text: string;
  readonly hosts: string[];
}

export interface Digest {
  readonly record: RunRecord;
  readonly status: RunStatus;
  readonly tasks: readonly TaskDigest[];
  /** Those that stopped a host come first, and of them the most common. */
  readonly failures: readonly Group[];
  readonly diffs: readonly Group[];
  readonly warnings: readonly string[];
  readonly recap: ReadonlyMap<string, HostStats>;
  readonly notReached: readonly string[];
}

const maxOutput = { failure: 20_000, other: 2000 };
const readable = { verbosity: 0, callbackResultFormat: 'json' } as const;

interface Occurrences {
  readonly tasks: TaskDigest[];
  /** How often each host has been at this place. */
  readonly visits: Map<string, number>;
}

const plainOutput = (result: Dict): string =>
  ['stdout', 'stderr', 'msg', 'skip_reason']
    .filter((name) => result.get(name))
    .map((name) => textField(result, name))
    .join('\n');

function outputOf(event: ResultEvent, action: string): string {
  const { result, verbose } = event;
  const items = itemsOf(result);
  if (isLost(event.status)) {
    const dump = (shown: Dict) => dumpResult({ ...event, result: shown }, action, readable, 2);
    const failed = items.filter(hasFailed);
    const others = items.filter((item) => !hasFailed(item)).map(plainOutput);
    const text = failed.length === 0 ? dump(result) : [...failed.map(dump), ...others.filter(Boolean)].join('\n');
    return clipped(text, maxOutput.failure);
  }
  if (items.length > 0) return clipped(items.map(plainOutput).filter(Boolean).join('\n'), maxOutput.other);
  const isVariable = verbose && !result.has('msg') && event.status !== 'skipped';
  return clipped(isVariable ? dumpResult(event, action, readable, 2) : plainOutput(result), maxOutput.other);
}

class Digester {
  readonly tasks: TaskDigest[] = [];
  readonly warnings = new Set<string>();
  recap: ReadonlyMap<string, HostStats> | undefined;
  notReached: readonly string[] = [];
  readonly recapSoFar = new Map<string, HostStats>();
  /** The labels of each host's items so far. A manifest's say what changed. */
  private readonly labels = new Map<string, { text: string; isFailed: boolean }[]>();
  private play = { name: '', key: '' };
  private readonly byPlace = new Map<string, Occurrences>();
  private readonly byId = new Map<string, { play: string; info: TaskInfo; occurrences: Occurrences }>();

  constructor(private readonly isOver: boolean) {}

  see(event: RunEvent): void {
    if (event.kind === 'result') this.addResult(event);
    else if (event.kind === 'progress') this.addLabel(event);
    else if (event.kind === 'play') this.play = { name: event.name, key: JSON.stringify([event.name, event.at]) };
    else if (event.kind === 'task') this.addTask(event.task);
    else if (event.kind === 'warning') this.warnings.add(event.message);
    else if (event.kind === 'end') [this.recap, this.notReached] = [event.stats, event.notReached ?? []];
  }

  private addLabel({ host, progress }: Extract<RunEvent, { kind: 'progress' }>): void {
    if (progress.kind !== 'item' || progress.label === undefined) return;
    cached(this.labels, host, () => []).push({
      text: pyStr(printable(progress.label)),
      isFailed: isLost(progress.status),
    });
  }

  private addTask(info: TaskInfo) {
    const place = `${this.play.key}${info.at?.file}:${info.at?.line}:${info.name}`;
    const occurrences: Occurrences = this.byPlace.get(place) ?? { tasks: [], visits: new Map() };
    const entry = { play: this.play.name, info, occurrences };
    this.byPlace.set(place, occurrences);
    this.byId.set(info.id, entry);
    return entry;
  }

  private taskOf({ task: id, host }: ResultEvent): TaskDigest {
    const { play, info, occurrences } = this.byId.get(id) ?? this.addTask({ id, name: 'unfinished task', action: '' });
    const visit = occurrences.visits.get(host) ?? 0;
    occurrences.visits.set(host, visit + 1);
    const known = occurrences.tasks[visit];
    if (known) return known;
    const task = { play, info, results: [] };
    occurrences.tasks.push(task);
    this.tasks.push(task);
    return task;
  }

  private addResult(event: ResultEvent): void {
    const { host, status, ignored, rescued, startedAt, time } = event;
    const { results, info } = this.taskOf(event);
    const state = (ignored && 'ignored') || (rescued && 'rescued') || status;
    const labels = this.labels.get(host) ?? [];
    const failedLabels = labels.filter(({ isFailed }) => isFailed).map(({ text }) => text);
    const cause = isLost(status) ? causeOf(event.result, failedLabels) : '';
    const output = outputOf(event, info.action) || clipped(labels.map(({ text }) => text).join('\n'), maxOutput.other);
    this.labels.delete(host);
    results.push({ host, state, startedAt, time, output, diff: wholeDiffOf(event.result), cause });
    for (const warning of warningsOf(event)) this.warnings.add(warning);
    if (!this.isOver) addTally(this.recapSoFar, countsOf(event));
  }
}

function grouped(task: TaskDigest, field: 'cause' | 'diff', generalize: typeof withoutHost): Group[] {
  const groups = new Map<string, Group>();
  for (const { host, state, [field]: text } of task.results) {
    if (text === '') continue;
    const general = generalize(text, host);
    const group = groups.get(state + general) ?? { task, state, text, hosts: [] };
    groups.set(state + general, group);
    if (group.text !== text) group.text = general;
    group.hosts.push(host);
  }
  return [...groups.values()];
}

/** What `show` and `report` say of a run, as far as it has come. */
export async function digestRun(backend: Backend, record: RunRecord): Promise<Digest> {
  const digester = new Digester(record.end !== undefined);
  for await (const events of followRunInGroups(backend.ports, record.id, { wait: false }))
    for (const event of events) digester.see(event);
  const { tasks, warnings, notReached, recap = digester.recapSoFar } = digester;
  const failures = tasks
    .flatMap((task) => grouped(task, 'cause', generalCause))
    .sort((a, b) => Number(isLost(b.state)) - Number(isLost(a.state)) || b.hosts.length - a.hosts.length);
  const diffs = tasks.flatMap((task) => grouped(task, 'diff', withoutHost));
  return {
    record,
    status: await statusOf(backend, record),
    tasks,
    failures,
    diffs,
    warnings: [...warnings],
    recap,
    notReached,
  };
}

export function countStates({ results }: TaskDigest): Partial<Record<State, number>> {
  const counts: Partial<Record<State, number>> = {};
  for (const { state } of results) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** When any host was at work on the task, and how long that was in all. */
export function busyTime({ results }: TaskDigest): { spans: [start: number, end: number][]; total: number } {
  const spans: [number, number][] = [];
  for (const { startedAt, time } of results.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const open = spans.at(-1);
    if (open && startedAt <= open[1]) open[1] = Math.max(open[1], time);
    else spans.push([startedAt, time]);
  }
  return { spans, total: spans.reduce((sum, [start, end]) => sum + end - start, 0) };
}

/** A straggler takes at least twice the typical time, and this much longer. */
const stragglerMilliseconds = 500;

/** The median and the longest time of the hosts that ran the task. Undefined if none did. */
export function paceOf({ results }: TaskDigest) {
  const times = results
    .filter(({ state }) => state !== 'skipped')
    .map(({ host, startedAt, time }) => ({ host, took: time - startedAt }))
    .sort((a, b) => a.took - b.took);
  const [middle, slowest] = [times[(times.length - 1) >> 1], times.at(-1)];
  if (!middle || !slowest) return undefined;
  const typical = middle.took;
  return { typical, slowest, isStraggler: slowest.took >= Math.max(2 * typical, typical + stragglerMilliseconds) };
}
