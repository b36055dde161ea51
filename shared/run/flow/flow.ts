import { createHash } from 'node:crypto';
import type { Inclusion, MetaAction, RunView, TaskNode } from '../../engine/api.ts';
import { memoized } from '../../utilities/cache.ts';
import {
  advance,
  type Cursor,
  comparePaths,
  enterHandlers,
  enterInclusions,
  type Frame,
  fail,
  forgive,
  isActive,
  nodeAt,
  pathKey,
  type TaskTree,
} from './cursor.ts';
import { groupHosts, type Ranges, ungroupHosts, union } from './ranges.ts';

export interface KeyedInclusion extends Inclusion {
  /** A hash of the rest. */
  readonly key: string;
}

/** A flow is stored again with each task, so a long loop's inclusions are stored once, apart from it. */
export interface LongLoop {
  readonly name: string;
  readonly inclusions: readonly KeyedInclusion[];
}

const longestLoopInFlow = 32;

function asLongLoop(inclusions: readonly KeyedInclusion[]): LongLoop | undefined {
  if (inclusions.length <= longestLoopInFlow) return undefined;
  const hash = inclusions.reduce((sofar, { key }) => sofar.update(key), createHash('sha256'));
  return { name: hash.digest('base64url').slice(0, 22), inclusions };
}

/** The positions of a batch's hosts. Hosts in the same position share one cursor. */
export interface Flow {
  readonly cohorts: readonly (readonly [hosts: Ranges, cursor: Cursor])[];
  /** What each open include chose, by the include's path, or the name of a `LongLoop`. Null: every host is past it. */
  readonly inclusions: ReadonlyMap<string, readonly (KeyedInclusion | null)[] | string>;
  /** Included roles that add handlers or variables to the play, each with what it takes to load it again. */
  readonly extensions: readonly Extension[];
  readonly includedRoles?: RunView['includedRoles'];
}

export interface Extension {
  readonly frames: readonly Frame[];
  readonly inclusions: Flow['inclusions'];
}

/** What the flow needs to know of a task's outcome on one host. */
export interface Report {
  readonly status: 'ran' | 'skipped' | 'failed' | 'unreachable';
  /** Under `ignore_unreachable`. As in Ansible, that does not keep it from being fatal to all. */
  readonly wasUnreachable?: true | undefined;
  /** See `Cursor`. */
  readonly swept?: boolean | undefined;
  readonly notified?: readonly number[] | undefined;
  readonly inclusions?: readonly KeyedInclusion[] | undefined;
  readonly meta?: MetaAction | undefined;
}

export interface NextTask {
  /** The flow with the task's hosts moved onto it. */
  readonly flow: Flow;
  readonly frames: readonly Frame[];
  readonly hosts: Ranges;
}

const regroup = (cursors: Iterable<[number, Cursor]>): Flow['cohorts'] => groupHosts(cursors, JSON.stringify);

export const startFlow = (cursors: Iterable<[number, Cursor]>): Flow => ({
  cohorts: regroup(cursors),
  inclusions: new Map(),
  extensions: [],
});

export const hostsWhere = (flow: Flow, test: (cursor: Cursor) => boolean | undefined): Ranges =>
  union(...flow.cohorts.filter(([, cursor]) => test(cursor)).map(([hosts]) => hosts));

export const mapCursors = (flow: Flow, change: (cursor: Cursor) => Cursor): Flow => ({
  ...flow,
  cohorts: flow.cohorts.map(([hosts, cursor]) => [hosts, change(cursor)]),
});

/** Keeps only the inclusions that `positions` are in, or have still to reach. */
function openInclusions(inclusions: Flow['inclusions'], positions: readonly (readonly Frame[])[]): Flow['inclusions'] {
  const firstNeeded = new Map<string, number>();
  for (const frames of inclusions.size > 0 ? positions : []) {
    let path = '';
    for (const frame of frames) {
      const { kind, section } = frame;
      if (kind === 'include') firstNeeded.set(path, Math.min(section, firstNeeded.get(path) ?? section));
      path += pathKey([frame]);
    }
  }
  return new Map(
    [...firstNeeded].map(([path, first]) => {
      const all = inclusions.get(path) ?? [];
      return [path, typeof all === 'string' ? all : all.map((each, section) => (section < first ? null : each))];
    }),
  );
}

/** Lockstep: the earliest task that any host has yet to run. The other hosts stay where they are. */
export function nextTask(tree: TaskTree, flow: Flow): NextTask | undefined {
  const ahead = flow.cohorts.map(([, cursor]) => (isActive(cursor) ? advance(tree, cursor) : cursor));
  const [first] = ahead.filter(isActive).sort((a, b) => comparePaths(a.frames, b.frames));
  if (!first) return undefined;
  const taking: Ranges[] = [];
  const cohorts = flow.cohorts.map(([hosts, cursor], index) => {
    const next = ahead[index];
    if (!next || !isActive(next) || comparePaths(next.frames, first.frames) !== 0) return [hosts, cursor] as const;
    taking.push(hosts);
    return [hosts, next] as const;
  });
  const positions = cohorts.filter(([, cursor]) => !cursor.ended).map(([, cursor]) => cursor.frames);
  const inclusions = openInclusions(flow.inclusions, positions);
  return { flow: { ...flow, cohorts, inclusions }, frames: first.frames, hosts: union(...taking) };
}

/** Gives each inclusion a section, so that equal ones are shared and every host keeps its own order. */
function assignSections(all: KeyedInclusion[], chosen: readonly KeyedInclusion[]): number[] {
  let section = -1;
  return chosen.map((inclusion) => {
    do section += 1;
    while (section < all.length && all[section]?.key !== inclusion.key);
    all[section] ??= inclusion;
    return section;
  });
}

function afterMeta(cursor: Cursor, task: TaskNode, meta: MetaAction): Cursor {
  if (meta === 'flush_handlers') return enterHandlers(cursor);
  if (meta === 'clear_host_errors') return forgive(cursor);
  if (meta === 'end_role') return { ...cursor, leavingRole: task.role?.key };
  return meta === 'end_host' ? { ...cursor, ended: true } : cursor;
}

function afterTask(tree: TaskTree, from: Cursor, task: TaskNode, report: Report, sections: number[]): Cursor {
  if (report.status === 'skipped') return from;
  if (report.status === 'unreachable') return { ...from, unreachable: true };
  if (report.meta && report.status === 'ran') return afterMeta(from, task, report.meta);
  const begins = task.role && !from.rolesBegun.includes(task.role.key);
  const cursor = begins ? { ...from, rolesBegun: [...from.rolesBegun, task.role.key] } : from;
  if (report.status === 'failed') return fail(tree, report.swept ? { ...cursor, swept: true } : cursor);
  const notified = [...new Set([...cursor.notified, ...(report.notified ?? [])])].sort((a, b) => a - b);
  return enterInclusions({ ...cursor, notified }, sections);
}

function sweep(tree: TaskTree, cursor: Cursor, twice: boolean): Cursor {
  const once = isActive(cursor) ? fail(tree, cursor) : cursor;
  const staysInBlock =
    isActive(once) && once.frames.length === cursor.frames.length && once.frames.at(-1)?.kind === 'block';
  return { ...(twice && staysInBlock ? fail(tree, once) : once), swept: true };
}

export interface Included {
  readonly inclusion: KeyedInclusion;
  readonly hosts: number[];
}

export interface Moved {
  readonly flow: Flow;
  readonly included: Included[];
  /** The caller must keep it for as long as it keeps the flow. */
  readonly longLoop: LongLoop | undefined;
}

/**
 * What one host's failure does to the others. Under `fatal` they fail where they are. Under `runOnce` Ansible fails
 * them twice over, so that they pass over their own block's rescue.
 */
export type Spread = 'none' | 'fatal' | 'runOnce';

/** Takes in the reports of the task at `frames`, which come in the order of the hosts. */
export function applyReports(
  tree: TaskTree,
  flow: Flow,
  frames: readonly Frame[],
  reports: ReadonlyMap<number, Report>,
  spread: Spread,
): Moved {
  const task = nodeAt(tree, frames) as TaskNode;
  const cursors = ungroupHosts(flow.cohorts);
  const inclusions: KeyedInclusion[] = [];
  const includers: number[][] = [];
  const sectionsOf = memoized((report: Report) => assignSections(inclusions, report.inclusions ?? []));
  const moved = memoized((report: Report) =>
    memoized((cursor: Cursor) => afterTask(tree, cursor, task, report, sectionsOf(report))),
  );
  for (const [host, report] of reports) {
    const cursor = cursors.get(host);
    if (cursor) cursors.set(host, moved(report)(cursor));
    for (const section of sectionsOf(report)) {
      includers[section] ??= [];
      includers[section].push(host);
    }
  }
  const isLost = (report: Report | undefined): boolean =>
    report?.status === 'failed' || report?.status === 'unreachable';
  const lost = [...reports.values()].find((report) => isLost(report) || report.wasUnreachable);
  if (spread !== 'none' && lost) {
    const swept = memoized((cursor: Cursor) => sweep(tree, cursor, spread === 'runOnce' && lost.status === 'failed'));
    for (const [host, cursor] of cursors) {
      if (!cursor.unreachable && !isLost(reports.get(host))) cursors.set(host, swept(cursor));
    }
  }
  const longLoop = asLongLoop(inclusions);
  const chosen = longLoop?.name ?? inclusions;
  const open = inclusions.length > 0 ? new Map(flow.inclusions).set(pathKey(frames), chosen) : flow.inclusions;
  return {
    longLoop,
    flow: { ...flow, cohorts: regroup(cursors), inclusions: open },
    included: inclusions.map((inclusion, section) => ({ inclusion, hosts: includers[section] ?? [] })),
  };
}

/** Notes that the inclusion in `section` of the task at `frames` extends the play. */
export function extend(flow: Flow, frames: readonly Frame[], section: number): Flow {
  const inside: Frame[] = [...frames, { kind: 'include', section, index: -1 }];
  const inclusions = new Map<string, (KeyedInclusion | null)[] | string>();
  for (const [depth, frame] of inside.entries()) {
    const path = pathKey(inside.slice(0, depth));
    const all = frame.kind === 'include' ? flow.inclusions.get(path) : undefined;
    if (typeof all === 'string') inclusions.set(path, all);
    else if (all) inclusions.set(path, [...Array<null>(frame.section).fill(null), all[frame.section] ?? null]);
  }
  return { ...flow, extensions: [...flow.extensions, { frames: inside, inclusions }] };
}
