// Takes the runs of one inventory in their order, and keeps track of what differs.
import type { HostStats, RunRecord, Subject, TaskInfo } from '../../run/api.ts';
import { isLost } from '../../run/shown/fields.ts';
import { hostsIn, type Outline } from '../../run/shown/outline.ts';
import { hostVerdict } from '../../run/stats.ts';
import { cached } from '../../utilities/cache.ts';
import type { HostMark } from './api.ts';
import { type TaskKey, TaskKeys } from './task-keys.ts';

export interface PastRun {
  readonly record: RunRecord;
  readonly subject: Subject;
  readonly stats: ReadonlyMap<string, HostStats>;
  readonly notReached: readonly string[];
}

export interface Finding {
  readonly since: PastRun;
  seen: PastRun;
}

/** A task, over all the runs that had it. */
export interface Watched {
  task: TaskInfo;
  /** By host. */
  readonly open: Map<string, Finding>;
  readonly mendedBy: Map<string, PastRun>;
}

/** Whether `later` had every task that `earlier` had, unless it has been taken out of the files. */
const covers = ({ subject: later }: PastRun, { subject: earlier }: PastRun): boolean =>
  later.source === earlier.source && (later.selection === '' || later.selection === earlier.selection);

/** The hosts of one task in one run. A task may come up more than once. */
interface Endings {
  readonly task: TaskInfo;
  readonly changed: string[];
  readonly lost: string[];
  readonly ran: string[];
  readonly skipped: string[];
}

function endingsOf(outlines: readonly Outline[], keys: ReadonlyMap<string, TaskKey>): Map<TaskKey, Endings> {
  const byKey = new Map<TaskKey, Endings>();
  const byId = new Map<string, Endings>();
  for (const task of outlines.flatMap(({ tasks }) => tasks)) {
    const key = keys.get(task.id);
    const empty = () => ({ task, changed: [], lost: [], ran: [], skipped: [] });
    if (key) byId.set(task.id, cached(byKey, key, empty));
  }
  for (const [id, status, hosts] of outlines.flatMap(({ endings }) => endings)) {
    const endings = byId.get(id);
    if (status === 'changed') endings?.changed.push(hosts);
    endings?.[isLost(status) ? 'lost' : status === 'skipped' ? 'skipped' : 'ran'].push(hosts);
  }
  return byKey;
}

const setOf = (lists: readonly string[] = []): Set<string> => new Set(lists.flatMap(hostsIn));

export class DriftTracker {
  readonly watched = new Map<TaskKey, Watched>();
  /** By host: its latest check, and whether that came to its end. */
  readonly latestChecks = new Map<string, { readonly run: PastRun; readonly isWhole: boolean }>();
  readonly timeline: { run: RunRecord; marks: Map<string, HostMark> }[] = [];
  private readonly keys = new TaskKeys();

  constructor(private readonly isWanted: (host: string) => boolean) {}

  /** A real run matters only if it had a host that differs. */
  isAffectedBy({ record, stats }: PastRun): boolean {
    if (record.checkMode) return true;
    return [...this.watched.values()].some(({ open }) => [...open.keys()].some((host) => stats.has(host)));
  }

  /** Gives the keys of the run's tasks, by their ids. */
  see(run: PastRun, outlines: readonly Outline[]): Map<string, TaskKey> {
    const { record, stats, notReached } = run;
    // A handler follows from what differs, and is no difference of its own.
    const tasks = outlines.flatMap((outline) => outline.tasks).filter(({ handler }) => !handler);
    const keys = this.keys.of(tasks, run.subject);
    const endings = endingsOf(outlines, keys);
    const missed = new Set(notReached);
    const hasStopped = record.end?.verdict === 'error';
    const isWhole = (host: string) =>
      stats.has(host) && hostVerdict(stats.get(host)) === 'ok' && !missed.has(host) && !hasStopped;
    const marks = new Map<string, HostMark>();
    if (record.checkMode) {
      for (const host of [...stats.keys(), ...missed].filter(this.isWanted)) {
        this.latestChecks.set(host, { run, isWhole: isWhole(host) });
        marks.set(host, isWhole(host) ? 'equal' : 'unknown');
      }
      for (const [key, ofTask] of endings) for (const host of this.open(key, ofTask, run)) marks.set(host, 'differs');
    }
    for (const [key, watched] of this.watched) {
      for (const host of this.close(watched, endings.get(key), run, isWhole)) marks.set(host, 'mended');
      if (!record.checkMode) continue;
      for (const host of watched.mendedBy.keys())
        if (watched.open.has(host) || isWhole(host)) watched.mendedBy.delete(host);
    }
    if (record.checkMode || marks.size > 0) this.timeline.push({ run: record, marks });
    return keys;
  }

  /** Gives the hosts that differ. */
  private open(key: TaskKey, { task, changed }: Endings, run: PastRun): string[] {
    const hosts = changed.flatMap(hostsIn).filter(this.isWanted);
    if (hosts.length === 0) return hosts;
    const watched = cached(this.watched, key, () => ({ task, open: new Map(), mendedBy: new Map() }));
    watched.task = task;
    for (const host of hosts) {
      const finding = watched.open.get(host);
      if (finding) finding.seen = run;
      else watched.open.set(host, { since: run, seen: run });
    }
    return hosts;
  }

  /** Gives the hosts that a real run has mended. */
  private close(watched: Watched, endings: Endings | undefined, run: PastRun, isWhole: (host: string) => boolean) {
    const earlier = [...watched.open].filter(([host, { seen }]) => seen !== run && run.stats.has(host));
    if (earlier.length === 0 || (endings?.task.onlyChecks && !run.record.checkMode)) return [];
    const [lost, ran, skipped] = [setOf(endings?.lost), setOf(endings?.ran), setOf(endings?.skipped)];
    const { checkMode } = run.record;
    const mended: string[] = [];
    for (const [host, { seen }] of earlier) {
      // A manifest is one task, of which tags select a part.
      if (lost.has(host) || !(watched.task.at || covers(run, seen))) continue;
      // A real run that skips a task may merely have had other variables.
      const isNoLongerWanted = checkMode && covers(run, seen) && (skipped.has(host) || isWhole(host));
      if (!ran.has(host) && !isNoLongerWanted) continue;
      watched.open.delete(host);
      if (checkMode) continue;
      watched.mendedBy.set(host, run);
      mended.push(host);
    }
    return mended;
  }
}
