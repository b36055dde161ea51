import { isTruthy, iterate } from '../../../values/compare.ts';
import type { Value } from '../../../values/value.ts';
import type { CallContext, Filter, Keywords } from '../../plugin.ts';
import { anything, bind, nullable, refuse, required, text } from '../signature.ts';
import { attributeGetter } from './attribute.ts';

function mapItems(list: Value[], [name, ...args]: Value[], keywords: Keywords, context: CallContext): Value[] {
  if (name !== undefined) return context.callEach('filter', text(name, 'the name of the filter'), list, args, keywords);
  const bound = bind({ attribute: required(anything), default: nullable(anything) }, [], keywords);
  return list.map(attributeGetter(context, bound.attribute, bound.default));
}

/** Without a test, each value is judged by its own truth. */
function verdicts(values: Value[], [name, ...args]: Value[], keywords: Keywords, context: CallContext): boolean[] {
  if (name === undefined) return values.map(isTruthy);
  return context.callEach('test', text(name, 'the name of the test'), values, args, keywords).map(isTruthy);
}

/** Anything false counts as an empty list, and then the arguments are not looked at. */
const overItems = (
  body: (list: Value[], args: Value[], keywords: Keywords, context: CallContext) => Value,
): Filter => ({
  call: (input, args, keywords, context) => (isTruthy(input) ? body(iterate(input), args, keywords, context) : []),
});

const selectItems = (wanted: boolean): Filter =>
  overItems((list, args, keywords, context) => {
    const passes = verdicts(list, args, keywords, context);
    return list.filter((_, index) => passes[index] === wanted);
  });

const selectByAttribute = (wanted: boolean): Filter =>
  overItems((list, [attribute, ...args], keywords, context) => {
    if (attribute === undefined) refuse('the name of the attribute is missing');
    const passes = verdicts(list.map(attributeGetter(context, attribute)), args, keywords, context);
    return list.filter((_, index) => passes[index] === wanted);
  });

export const selectionFilters: Record<string, Filter> = {
  map: overItems(mapItems),
  select: selectItems(true),
  reject: selectItems(false),
  selectattr: selectByAttribute(true),
  rejectattr: selectByAttribute(false),
};
