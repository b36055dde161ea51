import type { Progress } from '../../engine/api.ts';
import { ReadAhead } from '../../host/read-ahead/read-ahead.ts';
import type { Turn } from '../../host/read-ahead/step.ts';
import type { ContextChoices } from '../../playbook/execute/module-call.ts';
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
import type { Change, Handler, Host } from './resource.ts';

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

function hostFor({ sensitive }: CatalogResource, isNoop: boolean, how: Transaction, choices?: ContextChoices): Host {
  const reach = (checkMode: boolean) => how.reach({ checkMode, noLog: sensitive.length > 0, ...choices });
  return { ...reach(isNoop), preview: reach(true) };
}

/** What came of putting one resource right. */
interface Synced {
  readonly changes: readonly Change[];
  readonly fault?: Dict;
  readonly warnings: readonly string[];
}

async function sync(resource: CatalogResource, planned: Planned, how: Transaction, turn: Turn): Promise<Synced> {
  const warnings: string[] = [];
  const warn = (message: string) => warnings.push(message);
  const host = hostFor(resource, how.isNoop || planned.isHeld, how, { turn, warn });
  try {
    return { changes: await planned.handler.sync(host), warnings };
  } catch (error) {
    return { changes: [], fault: resultOfError(error), warnings };
  }
}

/** Refreshes a resource that has been put right, if it was notified, and words the outcome of both. */
async function evaluate(
  resource: CatalogResource,
  handler: Handler,
  synced: Synced,
  heard: Signal | undefined,
  host: Host,
) {
  const noop = host.checkMode;
  const sensitive = resource.sensitive.length > 0;
  const changes = [...synced.changes];
  const faults = synced.fault ? [synced.fault] : [];
  let signal: Signal | undefined = changes.length === 0 ? undefined : noop ? 'noop' : 'real';
  let wasRefreshed = false;
  for (const warning of synced.warnings) host.warn(warning);
  const hasFault = (name: string) => faults.some((fault) => isSet(fault, name)) || undefined;
  const cause = handler.refreshesItself ? stronger(heard, signal) : heard;
  // Puppet also refreshes a resource that has failed.
  const isInDoubt = hasFault('unreachable') || hasFault('outcome_unknown');
  if (cause && handler.refresh && !isInDoubt && !handler.absorbsRefresh?.(changes)) {
    try {
      const isReal = cause === 'real' && !noop;
      wasRefreshed = isReal;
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
  return { fields, signal, wasRefreshed, hasFailed: faults.length > 0 };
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
  const ahead = new ReadAhead<Synced>(how.reach().target, {
    length: plan.order.length,
    async run(index, turn) {
      const resource = plan.order[index]?.resource;
      const planned = resource && isSelected(resource, how) && plan.resources.get(resource);
      return planned ? sync(resource, planned, how, turn) : { changes: [], warnings: [] };
    },
    mayJoin: () => false,
  });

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
      else {
        const synced = (await ahead.run(index)) ?? { changes: [], warnings: [] };
        const host = hostFor(resource, how.isNoop || planned.isHeld, how);
        const outcome = await evaluate(resource, planned.handler, synced, heard.get(vertex), host);
        signal = outcome.signal;
        if (outcome.wasRefreshed) ahead.outdate(true);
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
