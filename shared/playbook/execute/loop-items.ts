import { emptyDict } from '../../engine/written.ts';
import type { Evaluation } from '../../template/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { toDict } from '../../values/plain.ts';
import { positionOf } from '../../values/positions.ts';
import { type Dict, isList, sourceText, typeName, type Value } from '../../values/value.ts';
import { dictKeyword, invalidVariableName, isVariableName } from '../load/keywords.ts';
import type { Task } from '../model.ts';
import { Keywords } from './keywords.ts';

export interface LoopControl {
  readonly loopVar: string;
  readonly indexVar: string | undefined;
  readonly pause: number;
  readonly extended: boolean;
  readonly allItems: boolean;
}

export const loopControlOf = (task: Task): Dict => dictKeyword(task.written, 'loop_control') ?? emptyDict;

export function readLoopControl(task: Task, evaluation: Evaluation): LoopControl {
  const keywords = new Keywords(evaluation, loopControlOf(task));
  const loopVar = keywords.text('loop_var') ?? 'item';
  const indexVar = keywords.text('index_var');
  const invalid = [loopVar, indexVar].find((name) => name !== undefined && !isVariableName(name));
  if (invalid !== undefined) throw new DroverError(invalidVariableName(invalid), { at: task.at });
  return {
    loopVar,
    indexVar,
    pause: keywords.number('pause') ?? 0,
    extended: keywords.flag('extended') ?? false,
    allItems: keywords.flag('extended_allitems') ?? true,
  };
}

export function expandLoop({ loop, written, writtenAction }: Task, evaluation: Evaluation): Value[] {
  if (!loop) return [];
  const at = positionOf(written, loop.lookup ? `with_${loop.lookup}` : 'loop');
  if (loop.lookup) return evaluation.loopItems(loop.lookup, loop.terms, at, sourceText(writtenAction));
  const items = evaluation.resolve(loop.terms) ?? null;
  if (isList(items)) return items;
  throw new DroverError(`The \`loop\` value must resolve to a 'list', not '${typeName(items)}'.`, {
    at,
    remedy: 'Give it a list. For a lookup, use query() or wantlist=True.',
  });
}

/** The variables of one turn. They also go into the item's result. */
export function loopVariables(control: LoopControl, items: Value[], index: number): Dict {
  const { length } = items;
  const variables = toDict({ ansible_loop_var: control.loopVar }).set(control.loopVar, items[index] ?? null);
  if (control.indexVar) variables.set('ansible_index_var', control.indexVar).set(control.indexVar, BigInt(index));
  if (!control.extended) return variables;
  const loop = toDict({
    index: index + 1,
    index0: index,
    first: index === 0,
    last: index === length - 1,
    length,
    revindex: length - index,
    revindex0: length - index - 1,
  });
  if (control.allItems) loop.set('allitems', items);
  if (index < length - 1) loop.set('nextitem', items[index + 1] ?? null);
  if (index > 0) loop.set('previtem', items[index - 1] ?? null);
  return variables.set('ansible_loop', loop);
}
