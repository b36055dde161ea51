import type { Progress } from '../../engine/api.ts';
import type { ReachHost } from '../../engine/coded-program.ts';
import { isSet, resultOfError, statusOf } from '../../engine/result.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { ReadAhead } from '../../host/read-ahead/read-ahead.ts';
import { formatPosition } from '../../utilities/diagnostic.ts';
import { type PlainObject, toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import type { Dict } from '../../values/value.ts';
import type { CatalogResource } from '../api.ts';
import {
  putRight,
  type ResourceOutcome,
  refreshIfNotified,
  type Signal,
  type Subject,
  stronger,
  takeStock,
} from './evaluation.ts';
import { inOrder, type Vertex } from './graph.ts';
import { referenceTo } from './parameters.ts';
import type { ReadyCatalog, ReadyResource } from './prepare.ts';
import { redacted } from './redaction.ts';

interface Transaction {
  readonly reach: ReachHost;
  readonly isNoop: boolean;
  readonly tags: readonly string[];
  readonly skipTags: readonly string[];
  /** Changes of a low `loglevel` are shown too. */
  readonly isVerbose: boolean;
  progress(progress: Progress): void;
}

function isSelected({ tags: own }: CatalogResource, { tags, skipTags }: Transaction): boolean {
  const has = (tag: string) => own.includes(tag.toLowerCase());
  return (tags.length === 0 || tags.some(has)) && !skipTags.some(has);
}

function fieldsOf(
  resource: CatalogResource,
  { reach }: Transaction,
  { changes, faults, signal }: ResourceOutcome,
): PlainObject {
  const complaints = new Set(faults.map((fault) => pyStr(fault.get('msg') ?? '').trim()));
  const showsDiffs = resource.sensitive.length === 0 && reach().diffMode;
  const diffs = showsDiffs ? changes.flatMap(({ diff }) => diff ?? []) : [];
  const hasFault = (name: string) => faults.some((fault) => isSet(fault, name)) || undefined;
  return {
    changed: signal !== undefined,
    noop: signal === 'noop' || undefined,
    msg: redacted([...changes.map(({ message }) => message), ...complaints].join('; '), resource),
    diff: diffs.length > 0 ? diffs : undefined,
    failed: hasFault('failed'),
    unreachable: hasFault('unreachable'),
    outcome_unknown: hasFault('outcome_unknown'),
    at: faults.length > 0 ? resource.at && formatPosition(resource.at) : undefined,
  };
}

function summary(results: readonly Dict[], isNoop: boolean): Dict {
  const count = (field: string) => results.filter((result) => isSet(result, field)).length;
  const lost = results.find((result) => isSet(result, 'unreachable'));
  return toDict({
    changed: results.some((result) => isSet(result, 'changed') && (isNoop || !isSet(result, 'noop'))),
    failed: count('failed') > 0 || undefined,
    unreachable: lost && true,
    msg: lost?.get('msg') ?? `${count('changed')} changed, ${count('failed')} failed, ${count('skipped')} skipped`,
    results,
  });
}

const mostLabelCharacters = 200;

/** Shows a resource's result. As in Puppet, `loglevel` has a say over a change, but not over a failure or a skip. */
function tell(result: Dict, { handler, voice }: ReadyResource, how: Transaction): void {
  const status = statusOf(result);
  const [resource, text = ''] = ['resource', 'msg'].map((name) => pyStr(result.get(name) ?? ''));
  const isTrouble = ['failed', 'unreachable', 'skipped'].some((name) => isSet(result, name));
  if (voice === 'quiet' && !isTrouble && !how.isVerbose) return;
  if (voice === 'warning' && !isTrouble) how.reach().warn(`${resource}: ${text}`);
  const isUsersOwnText = Boolean(handler?.speaks) && !isTrouble;
  const fitsLabel = !text.includes('\n') && text.length <= mostLabelCharacters;
  const verbose = isUsersOwnText || !fitsLabel;
  const isResultShown = verbose || status === 'failed' || status === 'unreachable';
  const label = `${resource}${isResultShown ? '' : `: ${text}`}${isSet(result, 'noop') ? ' (noop)' : ''}`;
  how.progress({ kind: 'item', status, result, label, verbose });
}

/** For each vertex, the place in the order of the last resource that it depends on, also through containers. */
function lastDependencies(order: readonly Vertex[], { resources }: ReadyCatalog): Map<Vertex, number> {
  const places = new Map<Vertex, number>();
  for (const [index, vertex] of order.entries()) {
    const place = resources.has(vertex.resource) ? index : (places.get(vertex) ?? -1);
    for (const next of vertex.next.keys()) places.set(next, Math.max(place, places.get(next) ?? -1));
  }
  return places;
}

/** A resource that starts ahead of its turn may be dropped, so it keeps its warnings until then. */
interface Attempt extends ResourceOutcome {
  readonly warnings?: ReadonlySet<string>;
}

const untouched: Attempt = { changes: [], faults: [] };

/** What the rounds of a transaction have come to. */
interface Course {
  readonly heard: Map<Vertex, Signal | undefined>;
  /** For each vertex, a failed resource that it depends on. */
  readonly blockers: Map<Vertex, string>;
  readonly results: Dict[];
  /** A resource whose provider does not work yet may wait for the next round. */
  mayPostpone: boolean;
}

/** Undefined for a container, for a hosted resource, and for what the tags leave out. */
function nativeSubject(vertex: Vertex | undefined, catalog: ReadyCatalog, how: Transaction): Subject | undefined {
  const resource = vertex?.resource;
  if (!resource || !isSelected(resource, how) || catalog.hosting?.runs(resource)) return undefined;
  const { handler, isHeld = false } = catalog.resources.get(resource) ?? {};
  return handler && { handler, resource, reach: how.reach, isNoop: how.isNoop || isHeld };
}

/** Takes the vertices in turn. Gives those that have to wait for another round, or undefined if the host is lost. */
async function round(order: readonly Vertex[], catalog: ReadyCatalog, how: Transaction, course: Course) {
  const { resources, hosting } = catalog;
  const { heard, blockers, results } = course;
  const dependencies = lastDependencies(order, catalog);
  const postponed = new Set<Vertex>();
  const subjectAt = (index: number) => nativeSubject(order[index], catalog, how);
  const isHosted = (vertex: Vertex | undefined) => vertex !== undefined && Boolean(hosting?.runs(vertex.resource));

  /** A refresh comes right after its resource, so no later resource's work may pass it. */
  const mayBeRefreshed = (index: number) => subjectAt(index)?.handler.planRefresh !== undefined;

  const ahead = new ReadAhead<Attempt>(how.reach().target, {
    length: order.length,
    async run(index, turn) {
      const subject = subjectAt(index);
      if (!subject) return isHosted(order[index]) ? undefined : untouched;
      const warnings = new Set<string>();
      return { ...(await putRight(subject, { turn, warn: (message) => warnings.add(message) })), warnings };
    },
    // A blocker reaches a resource through the containers before it, and those are asked about first.
    mayJoin(index, first) {
      const vertex = order[index];
      if (!vertex || blockers.has(vertex) || postponed.has(vertex) || isHosted(vertex)) return false;
      const hasOpenDependency = (dependencies.get(vertex) ?? -1) >= first;
      const mustWait = hasOpenDependency && resources.has(vertex.resource);
      return !mustWait && !mayBeRefreshed(index) && !mayBeRefreshed(first);
    },
  });

  function report(resource: CatalogResource, ready: ReadyResource, fields: PlainObject): void {
    const result = toDict({ resource: referenceTo(resource), ...fields });
    results.push(result);
    tell(result, ready, how);
  }

  async function evaluateNatively(index: number, subject: Subject, cause: Signal | undefined) {
    const attempt = (await ahead.run(index)) ?? untouched;
    for (const warning of attempt.warnings ?? []) how.reach().warn(warning);
    const outcome = await refreshIfNotified(subject, attempt, cause);
    if (outcome.wasRefreshed) ahead.outdate(true);
    hosting?.passed(subject.resource);
    return outcome;
  }

  /** Undefined if the resource is postponed. */
  async function evaluate(index: number, vertex: Vertex): Promise<ResourceOutcome | undefined> {
    const subject = subjectAt(index);
    if (subject) return evaluateNatively(index, subject, heard.get(vertex));
    const outcome = (await hosting?.evaluate(vertex.resource, heard.get(vertex))) ?? untouched;
    // Ruby code may change the host without reporting it.
    ahead.outdate(!how.isNoop);
    if (!('unsuitable' in outcome)) return outcome;
    return course.mayPostpone
      ? undefined
      : { changes: [], faults: [resultOfError(new ModuleFailure(outcome.unsuitable))] };
  }

  function postpone(vertex: Vertex): void {
    const waiting = new Set([vertex]);
    for (const one of waiting) {
      postponed.add(one);
      for (const next of one.next.keys()) if (!postponed.has(next)) waiting.add(next);
    }
  }

  for (const [index, vertex] of order.entries()) {
    if (postponed.has(vertex)) continue;
    const { resource } = vertex;
    const ready = isSelected(resource, how) ? resources.get(resource) : undefined;
    let blocker = blockers.get(vertex);
    let signal = resources.has(resource) ? undefined : heard.get(vertex);
    if (ready && blocker) {
      report(resource, ready, { changed: false, skipped: true, msg: `its dependency ${blocker} has failed` });
    } else if (ready) {
      const outcome = await evaluate(index, vertex);
      if (!outcome) {
        postpone(vertex);
        continue;
      }
      if (outcome.faults.length > 0 || outcome.signal) report(resource, ready, fieldsOf(resource, how, outcome));
      if (outcome.faults.some((fault) => isSet(fault, 'unreachable'))) return undefined;
      if (outcome.faults.length > 0) blocker = referenceTo(resource);
      signal = outcome.signal;
    }
    for (const [next, refreshes] of vertex.next) {
      if (blocker) blockers.set(next, blocker);
      if (refreshes) heard.set(next, stronger(heard.get(next), signal));
    }
  }
  return [...postponed].sort((one, other) => one.rank - other.rank);
}

/** Applies a catalog. Gives the task's result, with one entry for each resource that was not simply in order. */
export async function applyCatalog(catalog: ReadyCatalog, how: Transaction): Promise<Dict> {
  const course: Course = { heard: new Map(), blockers: new Map(), results: [], mayPostpone: true };
  for (const vertex of catalog.order) {
    const subject = nativeSubject(vertex, catalog, how);
    if (subject?.handler.takeStock) await takeStock(subject);
  }
  // As in Puppet, what has no working provider comes again after all else, for as long as anything moves.
  for (let order = catalog.order; order.length > 0; ) {
    const postponed = await round(order, catalog, how, course);
    if (!postponed) return summary(course.results, how.isNoop);
    course.mayPostpone = postponed.length < order.length;
    order = inOrder({ vertices: postponed });
  }
  await catalog.hosting?.close().catch((error) => course.results.push(resultOfError(error)));
  return summary(course.results, how.isNoop);
}
