import type { ShownResult } from '../../engine/api.ts';
import { censored, hiddenLabel, statusOf } from '../../engine/result.ts';
import { withoutMarks } from '../../engine/written.ts';
import type { Dict } from '../../values/value.ts';
import type { Ending } from './context.ts';

/** `items` are the endings of a loop's items. */
export function shownResult(ending: Ending, items?: readonly Ending[]): ShownResult {
  const { result, noLog, label } = ending;
  const shown = noLog ? censored(result) : new Map(ending.holdsMarks ? (withoutMarks(result) as Dict) : result);
  // An item's arguments are kept for `register`, not for the journal.
  if (label !== undefined || ending.holdsMarks) shown.delete('invocation');
  // Included variables may hold templates and vaulted values, which are shown as written.
  if (!noLog && ending.learnt?.includedVars) shown.set('ansible_facts', withoutMarks(ending.learnt.includedVars));
  if (items) {
    const shownItems = items.map((item) => shownResult(item).result);
    shown.set('results', shownItems);
  }
  return {
    status: statusOf(result),
    result: shown,
    verbose: ending.verbose && !noLog,
    hidesDiff: (items ?? [ending]).some((each) => each.diffMode === false && each.result.has('diff')) || undefined,
    delegate: ending.delegate,
    label: noLog && label !== undefined ? hiddenLabel : label,
  };
}
