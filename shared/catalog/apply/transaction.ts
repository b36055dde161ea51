import { type Confine, Lookahead } from '../../modules/rehearsal.ts';
import type { Progress } from '../../playbook/api.ts';
import { isSet, resultOfError, statusOf } from '../../playbook/execute/result.ts';
import type { ReachHost } from '../../playbook/fixed-play.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { formatPosition } from '../../utilities/diagnostic.ts';
import { type PlainObject, toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { CatalogResource } from '../api.ts';
import type { Vertex } from './graph.ts';
import { flattened, referenceTo } from './parameters.ts';
import type { Plan, Planned } from './plan.ts';
import { Readings } from './readings.ts';
import type { Change, Handler, Host, Relay } from './resource.ts';

/** What a resource passes on to those it notifies: a change, or one that noop held back. */
type Signal = 'real' | 'noop';

interface Transaction {
  readonly reach: ReachHost;
  readonly isNoop: boolean;
  readonly tags: readonly string[];
  readonly skipTags: readonly string[];
  /** Changes of a low `loglevel` are shown too. */
  readonly isVerbose: boolean;
  progress(progress: Progress): void;
}

const stronger = (one: Signal | undefined, other: Signal | undefined) => (one === 'real' ? one : (other ?? one));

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

function hostFor({ sensitive }: CatalogResource, how: Transaction, confine: Confine = (context) => context): Host {
  const reach = (checkMode: boolean) => confine(how.reach({ checkMode, noLog: sensitive.length > 0 }));
  return { ...reach(how.isNoop), preview: reach(true) };
}

/** Finds out, for many resources at a time, that they are in order. */
const lookAheadIn = ({ order, resources }: Plan, how: Transaction) =>
  new Lookahead(how.reach().target, order.length, async (index, confine) => {
    const resource = order[index]?.resource;
    const handler = resource && isSelected(resource, how) && resources.get(resource)?.handler;
    const changes = handler ? await handler.sync(hostFor(resource, how, confine)) : [];
    return changes.length === 0 || undefined;
  });

/** Puts one resource right, then refreshes it if it was notified. */
async function evaluate(
  resource: CatalogResource,
  handler: Handler,
  heard: Signal | undefined,
  relay: Relay,
  how: Transaction,
) {
  const noop = how.isNoop;
  const sensitive = resource.sensitive.length > 0;
  const host = hostFor(resource, how);
  const changes: Change[] = [];
  let signal: Signal | undefined;
  const faults: Dict[] = [];
  try {
    changes.push(...(await handler.sync(host, relay)));
    if (changes.length > 0) signal = noop ? 'noop' : 'real';
  } catch (error) {
    faults.push(resultOfError(error));
  }
  const hasFault = (name: string) => faults.some((fault) => isSet(fault, name)) || undefined;
  const cause = handler.refreshesItself ? stronger(heard, signal) : heard;
  // Puppet also refreshes a resource that has failed.
  const isInDoubt = hasFault('unreachable') || hasFault('outcome_unknown');
  if (cause && handler.refresh && !isInDoubt && !handler.absorbsRefresh?.(changes)) {
    try {
      const isReal = cause === 'real' && !noop;
      if (isReal) await handler.refresh(host);
      changes.push({ message: isReal ? 'refreshed' : 'would be refreshed' });
      signal = stronger(signal, isReal ? 'real' : 'noop');
    } catch (error) {
      faults.push(resultOfError(error));
    }
  }
  const messages = [
    ...changes.map(({ message }) => message),
    ...new Set(faults.map((fault) => pyStr(fault.get('msg') ?? ''))),
  ];
  const diffs = sensitive || !host.diffMode ? [] : changes.flatMap(({ diff }) => diff ?? []);
  const fields: PlainObject = {
    changed: signal !== undefined,
    noop: signal === 'noop' || undefined,
    msg: redacted(messages.join('; '), resource),
    diff: diffs.length > 0 ? diffs : undefined,
    ...Object.fromEntries(['failed', 'unreachable', 'outcome_unknown'].map((name) => [name, hasFault(name)])),
    at: faults.length > 0 ? resource.at && formatPosition(resource.at) : undefined,
  };
  return { fields, signal, hasFailed: faults.length > 0 };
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
function tell(result: Dict, { handler, voice }: Planned, how: Transaction): void {
  const status = statusOf(result);
  const [resource, text = ''] = ['resource', 'msg'].map((name) => pyStr(result.get(name) ?? ''));
  const isTrouble = ['failed', 'unreachable', 'skipped'].some((name) => isSet(result, name));
  if (voice === 'quiet' && !isTrouble && !how.isVerbose) return;
  if (voice === 'warning' && !isTrouble) how.reach().warn(`${resource}: ${text}`);
  const verbose = (handler.speaks && !isTrouble) || text.includes('\n') || text.length > mostLabelCharacters;
  const isTold = verbose || status === 'failed' || status === 'unreachable';
  const label = `${resource}${isTold ? '' : `: ${text}`}${isSet(result, 'noop') ? ' (noop)' : ''}`;
  how.progress({ kind: 'item', status, result, label, verbose });
}

/** Applies a catalog. Gives the task's result, with one entry for each resource that was not simply in order. */
export async function applyPlan(plan: Plan, how: Transaction): Promise<Dict> {
  const heard = new Map<Vertex, Signal | undefined>();
  /** For each vertex, a failed resource that it depends on. */
  const blockers = new Map<Vertex, string>();
  const results: Dict[] = [];
  const ahead = lookAheadIn(plan, how);
  const applied = plan.order
    .map(({ resource }) => resource)
    .filter((one) => plan.resources.has(one) && isSelected(one, how));
  const readings = new Readings(applied, plan, how.reach());

  for (const [index, vertex] of plan.order.entries()) {
    const { resource } = vertex;
    const planned = plan.resources.get(resource);
    let blocker = blockers.get(vertex);
    let signal = planned ? undefined : heard.get(vertex);
    if (planned && isSelected(resource, how)) {
      const report = (fields: PlainObject) => {
        const result = toDict({ resource: referenceTo(resource), ...fields });
        results.push(result);
        tell(result, planned, how);
      };
      if (blocker) report({ changed: false, skipped: true, msg: `its dependency ${blocker} has failed` });
      else if (heard.get(vertex) || (await readings.cover(resource)) || !(await ahead.outcomeOf(index))) {
        const isNoop = how.isNoop || planned.isHeld;
        const relay = readings.relayFor(resource);
        const outcome = await evaluate(resource, planned.handler, heard.get(vertex), relay, { ...how, isNoop });
        signal = outcome.signal;
        ahead.ranInEarnest(outcome.hasFailed || signal !== undefined);
        if (outcome.hasFailed || signal === 'real') readings.changedBy(resource);
        if (outcome.hasFailed) blocker = referenceTo(resource);
        if (outcome.hasFailed || signal) report(outcome.fields);
        if (outcome.fields.unreachable) break;
      }
    }
    for (const [next, refreshes] of vertex.next) {
      if (blocker) blockers.set(next, blocker);
      if (refreshes) heard.set(next, stronger(heard.get(next), signal));
    }
  }
  return summary(results, how.isNoop);
}
