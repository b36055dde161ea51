import { isDict, isList, type Value } from '../../values/value.ts';
import { refuse } from '../filters/signature.ts';
import { keepingMark } from '../syntax/markup.ts';

const escapingMethods = new Set(['format', 'format_map', 'join', 'replace', 'center', 'ljust', 'rjust']);
const escapingFilters = new Set(['e', 'escape']);
const slicingFilters = new Set(['format', 'reverse', 'truncate']);

function textsIn(value: Value): string[] {
  if (isList(value)) return value.flatMap(textsIn);
  if (isDict(value)) return [...value.values()].flatMap(textsIn);
  return typeof value === 'string' ? [value] : [];
}

const hasSpecials = (text: string) => /[&<>"']/.test(text);

const refuseUse = (use: string): never =>
  refuse(
    `${use} is not supported on text that e, safe or tojson has marked in another expression, or before a method`,
    'Join such text with ~, and escape it either once or with forceescape.',
  );

/**
 * Marked texts that went where the parser could not follow, as into a variable or a list. They are known by their
 * content alone, which equal unmarked text shares. So a use that the mark would change is refused.
 */
export class StrayMarks {
  private readonly texts = new Set<string>();

  add(value: Value): void {
    for (const text of textsIn(value)) this.texts.add(text);
  }

  private has(value: Value): value is string {
    return typeof value === 'string' && this.texts.has(value);
  }

  private refuseToEscape(use: string, others: Value[]): void {
    if (textsIn(others).some(hasSpecials)) refuseUse(use);
  }

  seeFilter(name: string, input: Value, args: Value[], result: Value): void {
    if (!this.has(input)) return;
    if (name === 'escaped' || (escapingFilters.has(name) && hasSpecials(input))) refuseUse(`"${name}"`);
    if (name === 'format') this.refuseToEscape('"format"', args);
    if (keepingMark.has(name) || slicingFilters.has(name)) this.add(result);
  }

  seeMethod(name: string, receiver: Value, args: Value[], result: Value): void {
    if (!this.has(receiver)) return;
    if (escapingMethods.has(name)) this.refuseToEscape(`"${name}"`, name === 'replace' ? args.slice(1) : args);
    this.add(result);
  }

  seeOperator(operator: string, left: Value, right: Value, result: Value): void {
    if (!this.has(left) && !(operator !== '%' && this.has(right))) return;
    if (operator === '+' && this.has(right)) this.refuseToEscape('"+"', [left]);
    if ('+%'.includes(operator) && this.has(left)) this.refuseToEscape(`"${operator}"`, [right]);
    this.add(result);
  }
}
