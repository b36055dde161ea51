import type { Progress } from '../../engine/api.ts';
import type { ReachHost } from '../../engine/coded-program.ts';
import { isSet, statusOf } from '../../engine/result.ts';
import { ReadAhead } from '../../host/read-ahead/read-ahead.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { formatPosition } from '../../utilities/diagnostic.ts';
import { type PlainObject, toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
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
import type { Vertex } from './graph.ts';
import { flattened, referenceTo } from './parameters.ts';
import type { ReadyCatalog, ReadyResource } from './prepare.ts';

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

function textsIn(value: Value | undefined): string[] {
  return flattened(value).flatMap((entry) => {
    if (isDict(entry)) return textsIn([...entry.values()]);
    return entry instanceof Uint8Array ? decodeText(entry) : String(entry);
  });
}

function redacted(message: string, { sensitive, parameters }: CatalogResource): string {
  const secrets = sensitive.flatMap((name) => textsIn(parameters.get(name))).flatMap((text) => text.split('\n'));
  return secrets
    .map((secret) => secret.trim())
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((text, secret) => text.replaceAll(secret, '[redacted]'), message);
}

function fieldsOf({ resource, reach }: Subject, { changes, faults, signal }: ResourceOutcome): PlainObject {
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
  const isUsersOwnText = Boolean(handler.speaks) && !isTrouble;
  const fitsLabel = !text.includes('\n') && text.length <= mostLabelCharacters;
  const verbose = isUsersOwnText || !fitsLabel;
  const isResultShown = verbose || status === 'failed' || status === 'unreachable';
  const label = `${resource}${isResultShown ? '' : `: ${text}`}${isSet(result, 'noop') ? ' (noop)' : ''}`;
  how.progress({ kind: 'item', status, result, label, verbose });
}

/** For each vertex, the place in the order of the last resource that it depends on, also through containers. */
function lastDependencies({ order, resources }: ReadyCatalog): Map<Vertex, number> {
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

/** Applies a catalog. Gives the task's result, with one entry for each resource that was not simply in order. */
export async function applyCatalog(catalog: ReadyCatalog, how: Transaction): Promise<Dict> {
  const { order, resources } = catalog;
  const heard = new Map<Vertex, Signal | undefined>();
  /** For each vertex, a failed resource that it depends on. */
  const blockers = new Map<Vertex, string>();
  const dependencies = lastDependencies(catalog);
  const results: Dict[] = [];

  /** Undefined for a container, and for what the tags leave out. */
  function subjectAt(index: number): (Subject & ReadyResource) | undefined {
    const resource = order[index]?.resource;
    const ready = resource && isSelected(resource, how) ? resources.get(resource) : undefined;
    return resource && ready && { ...ready, resource, reach: how.reach, isNoop: how.isNoop || ready.isHeld };
  }

  /** A refresh comes right after its resource, so no later resource's work may pass it. */
  const mayBeRefreshed = (index: number) => subjectAt(index)?.handler.planRefresh !== undefined;

  const ahead = new ReadAhead<Attempt>(how.reach().target, {
    length: order.length,
    async run(index, turn) {
      const subject = subjectAt(index);
      if (!subject) return untouched;
      const warnings = new Set<string>();
      return { ...(await putRight(subject, { turn, warn: (message) => warnings.add(message) })), warnings };
    },
    // A blocker reaches a resource through the containers before it, and those are asked about first.
    mayJoin(index, first) {
      const vertex = order[index];
      if (!vertex || blockers.has(vertex)) return false;
      const hasOpenDependency = (dependencies.get(vertex) ?? -1) >= first;
      const mustWait = hasOpenDependency && resources.has(vertex.resource);
      return !mustWait && !mayBeRefreshed(index) && !mayBeRefreshed(first);
    },
  });

  function report(subject: Subject & ReadyResource, fields: PlainObject): void {
    const result = toDict({ resource: referenceTo(subject.resource), ...fields });
    results.push(result);
    tell(result, subject, how);
  }

  async function evaluate(index: number, subject: Subject & ReadyResource, cause: Signal | undefined) {
    const attempt = (await ahead.run(index)) ?? untouched;
    for (const warning of attempt.warnings ?? []) how.reach().warn(warning);
    const outcome = await refreshIfNotified(subject, attempt, cause);
    if (outcome.wasRefreshed) ahead.outdate(true);
    if (outcome.faults.length > 0 || outcome.signal) report(subject, fieldsOf(subject, outcome));
    return outcome;
  }

  for (const index of order.keys()) {
    const subject = subjectAt(index);
    if (subject?.handler.takeStock) await takeStock(subject);
  }

  for (const [index, vertex] of order.entries()) {
    const subject = subjectAt(index);
    const isContainer = !resources.has(vertex.resource);
    let blocker = blockers.get(vertex);
    let signal = isContainer ? heard.get(vertex) : undefined;
    if (subject && blocker) {
      report(subject, { changed: false, skipped: true, msg: `its dependency ${blocker} has failed` });
    } else if (subject) {
      const outcome = await evaluate(index, subject, heard.get(vertex));
      if (outcome.faults.some((fault) => isSet(fault, 'unreachable'))) break;
      if (outcome.faults.length > 0) blocker = referenceTo(vertex.resource);
      signal = outcome.signal;
    }
    for (const [next, refreshes] of vertex.next) {
      if (blocker) blockers.set(next, blocker);
      if (refreshes) heard.set(next, stronger(heard.get(next), signal));
    }
  }
  return summary(results, how.isNoop);
}
