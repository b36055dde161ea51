import { factsOf, isSet, withLines } from '../../engine/result.ts';
import { emptyDict, listOf, textOf } from '../../engine/written.ts';
import { isTruthy } from '../../values/compare.ts';
import { toDict } from '../../values/plain.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { Effects, TaskContext } from '../execute/context.ts';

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

function inventoryChanges({ run }: TaskContext, result: Dict): Effects['inventoryChanges'] {
  const added = result.get('add_host');
  if (isDict(added)) {
    const host = textOf(added.get('host_name') ?? '');
    return [{ kind: 'addHost', host, groups: namesIn(added.get('groups')), variables: dictOf(added.get('host_vars')) }];
  }
  const group = result.get('add_group');
  const parents = namesIn(result.get('parent_groups'));
  return typeof group === 'string' ? [{ kind: 'groupBy', host: run.host, group, parents }] : undefined;
}

function statsOf(result: Dict): Effects['stats'] {
  const stats = dictOf(result.get('ansible_stats'));
  const data = dictOf(stats.get('data'));
  if (data.size === 0) return undefined;
  return { data, perHost: !stats.has('per_host') || isSet(stats, 'per_host'), aggregate: isSet(stats, 'aggregate') };
}

/** Ansible acts on these fields whichever action gave them. */
export function effectsOf(context: TaskContext, result: Dict, isSecret: boolean): Effects {
  const hasEffect = !isSet(result, 'failed') && !isSet(result, 'skipped');
  return {
    result: withLines(result),
    moduleFailed: isSet(result, 'failed'),
    learnt: { facts: factsOf(result) ?? emptyDict },
    verbose: isTruthy(result.get('_ansible_verbose_always') ?? null) || undefined,
    inventoryChanges: hasEffect ? inventoryChanges(context, result) : undefined,
    stats: hasEffect ? statsOf(result) : undefined,
    holdsMarks: true,
    isSecret,
  };
}
