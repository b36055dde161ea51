import { shortPluginName } from '../../config/option.ts';
import type { Expression } from './tree.ts';

// Jinja marks text that is fit for HTML, and does not escape it again. Our texts carry no mark, so the parser works out
// which expressions would give marked text. Where such text goes on beyond that, runtime/stray-marks.ts watches it.

const escaping = new Set(['e', 'escape']);
const marking = new Set([...escaping, 'forceescape', 'safe', 'tojson']);
const defaulting = new Set(['d', 'default']);
export const keepingMark = new Set([...defaulting, ...'capitalize center indent lower string trim upper'.split(' ')]);
/** Noted as the tree is built, so that no chain is walked twice. */
const marked = new WeakSet<Expression>();
/** Marked filters whose text may come from the fallback of a `default`, which need not be marked. */
const mayFallBack = new WeakSet<Expression>();

const filtered = (input: Expression, name: string): Expression => ({
  kind: 'filter',
  input,
  name,
  args: { positional: [], keywords: [] },
});

function mark(node: Expression): Expression {
  marked.add(node);
  if (node.kind === 'filter' || node.kind === 'arithmetic') node.mayStray = true;
  return node;
}

/** For an expression whose mark ends, or is accounted for, where it is used. */
export function settled(node: Expression): Expression {
  if ((node.kind === 'filter' || node.kind === 'arithmetic') && node.mayStray) node.mayStray = false;
  return node;
}

/** Escapes what is not marked. */
function escaped(node: Expression): Expression {
  if (!marked.has(node)) return mark(filtered(node, 'escape'));
  if (node.kind !== 'filter' || !mayFallBack.has(node)) return node;
  const input = settled(escaped(node.input));
  if (!defaulting.has(shortPluginName(node.name))) return mark({ ...node, input });
  const positional = node.args.positional.map((value, place) => (place === 0 ? settled(escaped(value)) : value));
  const keywords = node.args.keywords.map(([name, value]): [string, Expression] => [
    name,
    name === 'default_value' ? settled(escaped(value)) : value,
  ]);
  return mark({ ...node, input, args: { ...node.args, positional, keywords } });
}

/** Takes each new filter, test and sum, and gives what does the same without marks. */
export function heedingMarkup(node: Expression): Expression {
  if (node.kind === 'test') {
    return shortPluginName(node.name) === 'escaped' && marked.has(node.input)
      ? { ...node, input: settled(node.input), name: 'string' }
      : node;
  }
  if (node.kind === 'filter') {
    const [name, isMarked] = [shortPluginName(node.name), marked.has(node.input)];
    if (isMarked && escaping.has(name)) return escaped(node.input);
    const keepsMark = isMarked && keepingMark.has(name);
    if (keepsMark) settled(node.input);
    if (keepsMark && (defaulting.has(name) || mayFallBack.has(node.input))) mayFallBack.add(node);
    return marking.has(name) || keepsMark ? mark(node) : node;
  }
  if (node.kind !== 'arithmetic' || node.operator !== '+') return node;
  if (![node.left, node.right].some((side) => marked.has(side) && !mayFallBack.has(side))) return node;
  return mark({ ...node, left: settled(escaped(node.left)), right: settled(escaped(node.right)) });
}
