import type { Evaluation } from '../../template/api.ts';
import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import type { Condition } from '../model.ts';

export const unsafeExpression = (at: Position | undefined): DroverError =>
  new DroverError('Encountered untrusted template or expression.', {
    at,
    remedy: 'Text that is tagged !unsafe is never evaluated. Remove the tag.',
  });

export const firstFalse = (evaluation: Evaluation, conditions: readonly Condition[]): Condition | undefined =>
  conditions.find(({ value, at, isUnsafe }) => {
    if (isUnsafe) throw unsafeExpression(at);
    return !evaluation.condition(value, at);
  });
