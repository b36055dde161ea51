import { factsOf, isSet, withLines } from '../../engine/result.ts';
import { emptyDict, listOf, textOf } from '../../engine/written.ts';
import { isTruthy } from '../../values/compare.ts';
import { toDict } from '../../values/plain.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { ActionCall } from '../actions/action.ts';
import { addHost } from '../actions/add-host.ts';
import { groupBy } from '../actions/group-by.ts';
import type { Effects } from '../execute/context.ts';

export const dictOf = (value: Value | undefined): Dict => (isDict(value) ? value : emptyDict);
const namesIn = (value: Value | undefined): string[] => listOf(value).map(textOf);

/** The plugin's result, with the messages that it gave on its way. */
export function resultIn(reply: Dict): Dict {
  const result = new Map(dictOf(reply.get('result')));
  const warnings = new Set([...listOf(result.get('warnings')), ...listOf(reply.get('warnings'))]);
  if (warnings.size > 0) result.set('warnings', [...warnings]);
  const notices = [...new Set(namesIn(reply.get('deprecations')))].map((msg) => toDict({ msg }));
  if (notices.length > 0) result.set('deprecations', [...listOf(result.get('deprecations')), ...notices]);
  return result;
}

/** As the `add_host` or `group_by` task that gives such a result. */
async function changeInventory(call: ActionCall, result: Dict): Promise<Effects | undefined> {
  const added = result.get('add_host');
  if (isDict(added)) {
    const args = new Map(dictOf(added.get('host_vars')));
    args.set('name', added.get('host_name') ?? null).set('groups', namesIn(added.get('groups')));
    return addHost.run({ ...call, args });
  }
  const key = result.get('add_group');
  if (typeof key !== 'string') return undefined;
  return groupBy.run({ ...call, args: toDict({ key, parents: namesIn(result.get('parent_groups') ?? 'all') }) });
}

function statsOf(result: Dict): Effects['stats'] {
  const stats = dictOf(result.get('ansible_stats'));
  const data = dictOf(stats.get('data'));
  if (data.size === 0) return undefined;
  return { data, perHost: !stats.has('per_host') || isSet(stats, 'per_host'), aggregate: isSet(stats, 'aggregate') };
}

/** Ansible acts on these fields whichever action gave them. */
export async function effectsOf(call: ActionCall, result: Dict, isSecret: boolean): Promise<Effects> {
  const hasEffect = !isSet(result, 'failed') && !isSet(result, 'skipped');
  const joined = hasEffect ? await changeInventory(call, result) : undefined;
  if (joined) result.set('changed', isSet(joined.result, 'changed'));
  return {
    result: withLines(result),
    moduleFailed: isSet(result, 'failed'),
    learnt: { facts: factsOf(result) ?? emptyDict },
    verbose: isTruthy(result.get('_ansible_verbose_always') ?? null) || undefined,
    inventoryChanges: joined?.inventoryChanges,
    stats: hasEffect ? statsOf(result) : undefined,
    holdsMarks: true,
    isSecret,
  };
}
