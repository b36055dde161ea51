import { resolve } from 'node:path';
import type { Backend } from '../../backend/backend.ts';
import type { RunRecord, Subject, TaskInfo } from '../../run/api.ts';
import { listRuns, readChanges, readEndEvent, readOutlines } from '../../run/history.ts';
import { wholeDiffOf } from '../../run/shown/diff.ts';
import { printable, withoutHost } from '../../run/shown/fields.ts';
import { cached } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { groupBy } from '../../utilities/groups.ts';
import { pyStr } from '../../values/text.ts';
import { isOfProject, otherBackendHint } from '../history.ts';
import type { Difference, Drift, Estate, HostsOfRun } from './api.ts';
import type { TaskKey } from './task-keys.ts';
import { DriftTracker, type PastRun } from './tracker.ts';

/** Release 0.1.0 stored no subject. Undefined for a run that states no wanted state, as an ad hoc one. */
function subjectOf({ subject, invocation, title }: RunRecord): Subject | undefined {
  if (subject) return subject;
  if (!invocation) return title.startsWith('trigger ') ? { source: title, inventory: '', selection: '' } : undefined;
  const { command, operands, cwd, settings, options = [] } = invocation;
  if (command !== 'playbook' && command !== 'apply') return undefined;
  const isPartial = settings.runTags || settings.skipTags || options.some((word) => word.startsWith('--start-at'));
  const source = operands.map((path) => resolve(cwd, path)).join(' ');
  return { source, inventory: settings.inventory ?? '', selection: isPartial ? options.join(' ') : '' };
}

/** The project's runs that are over, from its oldest check on. */
async function runsOf({ ports }: Backend, cwd: string): Promise<[RunRecord, Subject][]> {
  const isOwn = isOfProject(cwd);
  const newestFirst: [RunRecord, Subject][] = [];
  for await (const record of listRuns(ports)) {
    const subject = record.end && isOwn(record) && subjectOf(record);
    if (subject) newestFirst.push([record, subject]);
  }
  return newestFirst.slice(0, newestFirst.findLastIndex(([{ checkMode }]) => checkMode) + 1).reverse();
}

interface Detail {
  readonly diffs: string[];
  readonly items: string[];
}

/** By task and host. */
type Details = Map<TaskKey | undefined, Map<string, Detail>>;

async function detailsOf({ ports }: Backend, run: PastRun, keys: ReadonlyMap<string, TaskKey> | undefined) {
  const details: Details = new Map();
  const ofTask = (task: string) => cached(details, keys?.get(task), () => new Map<string, Detail>());
  const detailOf = (task: string, host: string) => cached(ofTask(task), host, () => ({ diffs: [], items: [] }));
  await readChanges(ports, run.record.id, (event) => {
    if (event.kind === 'result' && event.status === 'changed')
      detailOf(event.task, event.host).diffs.push(wholeDiffOf(event.result));
    if (event.kind !== 'progress' || event.progress.kind !== 'item') return;
    const { status, label } = event.progress;
    if (status === 'changed' && label !== undefined)
      detailOf(event.task, event.host).items.push(pyStr(printable(label)));
  });
  return details;
}

function byRun(pairs: Iterable<readonly [host: string, run: PastRun]>): HostsOfRun[] {
  const groups = new Map<PastRun, HostsOfRun>();
  for (const [host, run] of pairs) cached(groups, run, () => ({ run: run.record, hosts: [] })).hosts.push(host);
  return [...groups.values()].sort((a, b) => a.run.startedAt - b.run.startedAt);
}

async function differencesOf(tracker: DriftTracker, read: (run: PastRun) => Promise<Details>) {
  const differences: Difference[] = [];
  for (const [key, { task, open }] of tracker.watched) {
    const alike = new Map<string, { diff: string; items: string[]; hosts: [string, PastRun][] }>();
    for (const [host, { since, seen }] of open) {
      const { diffs = [], items = [] } = (await read(seen)).get(key)?.get(host) ?? {};
      const diff = diffs.filter(Boolean).join('\n');
      const general = { diff: withoutHost(diff, host), items: items.map((item) => withoutHost(item, host)) };
      const group = cached(alike, JSON.stringify(general), () => ({ diff, items, hosts: [] }));
      if (group.hosts.push([host, since]) === 2) Object.assign(group, general);
    }
    const groups = [...alike.values()].sort((a, b) => b.hosts.length - a.hosts.length);
    differences.push(...groups.map(({ hosts, ...shown }) => ({ task, ...shown, since: byRun(hosts) })));
  }
  return differences;
}

async function estateOf(
  backend: Backend,
  inventory: string,
  runs: [RunRecord, Subject][],
  isWanted: (host: string) => boolean,
): Promise<Estate> {
  const tracker = new DriftTracker(isWanted);
  const keysOf = new Map<PastRun, Map<string, TaskKey>>();
  for (const [record, subject] of runs) {
    const end = await readEndEvent(backend.ports, record.id);
    const run = end && { record, subject, stats: end.stats, notReached: end.notReached ?? [] };
    if (!run || !tracker.isAffectedBy(run)) continue;
    keysOf.set(run, tracker.see(run, await readOutlines(backend.ports, record.id)));
  }
  const details = new Map<PastRun, Promise<Details>>();
  const read = (run: PastRun) => cached(details, run, () => detailsOf(backend, run, keysOf.get(run)));
  return {
    inventory,
    differences: await differencesOf(tracker, read),
    mended: [...tracker.watched.values()].flatMap(({ task, mendedBy }) =>
      byRun(mendedBy).map((each) => ({ ...each, task })),
    ),
    unchecked: byRun(
      [...tracker.latestChecks].flatMap(([host, { run, isWhole }]) => (isWhole ? [] : [[host, run] as const])),
    ),
    timeline: tracker.timeline,
  };
}

/** What the check runs and real runs of the project in `cwd` say of its hosts, or of one of them. */
export async function findDrift(backend: Backend, cwd: string, host?: string): Promise<Drift> {
  const runs = await runsOf(backend, cwd);
  const checks = runs.map(([record]) => record).filter(({ checkMode }) => checkMode);
  const latestCheck = checks.at(-1);
  if (!latestCheck) {
    throw new DroverError(`There are no finished check runs of the project in ${cwd}.`, {
      remedy: `Run its playbook with --check --diff, or its manifest with --noop.${otherBackendHint(backend)}`,
    });
  }
  const byInventory = groupBy(runs, ([, { inventory }]) => inventory);
  const isWanted = (other: string) => host === undefined || other === host;
  const estates: Estate[] = [];
  for (const [inventory, own] of byInventory) estates.push(await estateOf(backend, inventory, own, isWanted));
  const count = (hostsOf: (estate: Estate) => string[]) =>
    estates.reduce((sum, estate) => sum + new Set(hostsOf(estate)).size, 0);
  const hosts = {
    checked: count(({ timeline }) => timeline.flatMap(({ marks }) => [...marks.keys()])),
    differing: count(({ differences }) => differences.flatMap(({ since }) => since.flatMap(({ hosts }) => hosts))),
    unchecked: count(({ unchecked }) => unchecked.flatMap(({ hosts }) => hosts)),
  };
  if (host !== undefined && hosts.checked === 0)
    throw new DroverError(`No check run of this project had the host ${host}.`);
  return { estates: estates.filter(({ timeline }) => timeline.length > 0), latestCheck, checks: checks.length, hosts };
}

/** `unknown`: nothing is known to differ, but the latest check did not come to its end on every host. */
export function verdictOf({ hosts, latestCheck }: Drift): 'equal' | 'differs' | 'unknown' {
  if (hosts.differing > 0) return 'differs';
  const isEmpty = latestCheck.end?.verdict === 'error' || latestCheck.end?.hosts.total === 0;
  return hosts.unchecked > 0 || isEmpty ? 'unknown' : 'equal';
}

/** As `--json` and the library give it. `time` makes their kind of time. */
export function driftAsData<Time>(drift: Drift, time: (milliseconds: number) => Time) {
  const { estates, latestCheck, checks, hosts } = drift;
  const ofRun = ({ id, startedAt }: RunRecord) => ({ run: id, startedAt: time(startedAt) });
  const ofHosts = ({ run, hosts }: HostsOfRun) => ({ ...ofRun(run), hosts });
  const ofTask = ({ name, action, at }: TaskInfo) => ({
    task: name,
    action,
    file: at?.file ?? null,
    line: at?.line ?? null,
  });
  const ofAll = <Entry>(list: (estate: Estate) => Entry[]) =>
    estates.flatMap((estate) => list(estate).map((entry) => ({ ...entry, inventory: estate.inventory })));
  return {
    verdict: verdictOf(drift),
    hosts,
    checks,
    latestCheck: { ...ofRun(latestCheck), error: latestCheck.end?.error ?? null },
    differences: ofAll(({ differences }) =>
      differences.map(({ task, diff, items, since }) => ({
        ...ofTask(task),
        hosts: since.flatMap(({ hosts }) => hosts),
        since: since.map(ofHosts),
        items,
        diff,
      })),
    ),
    mended: ofAll(({ mended }) => mended.map((each) => ({ ...ofTask(each.task), ...ofHosts(each) }))),
    unchecked: ofAll(({ unchecked }) => unchecked.map(ofHosts)),
  };
}
