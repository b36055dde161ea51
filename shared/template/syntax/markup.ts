import { shortPluginName } from '../../config/option.ts';
import type { Expression } from './tree.ts';

// Jinja marks text that is fit for HTML, and does not escape it again. Our texts carry no mark, so the parser works out
// which expressions would give marked text.

const escaping = new Set(['e', 'escape']);
const marking = new Set([...escaping, 'forceescape', 'safe', 'tojson']);
const defaulting = new Set(['d', 'default']);
const keepingMark = new Set([...defaulting, ...'capitalize center indent lower string trim upper'.split(' ')]);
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
  return node;
}

/** Escapes what is not marked. */
function escaped(node: Expression): Expression {
  if (!marked.has(node)) return mark(filtered(node, 'escape'));
  if (node.kind !== 'filter' || !mayFallBack.has(node)) return node;
  const input = escaped(node.input);
  if (!defaulting.has(shortPluginName(node.name))) return mark({ ...node, input });
  const positional = node.args.positional.map((value, place) => (place === 0 ? escaped(value) : value));
  const keywords = node.args.keywords.map(([name, value]): [string, Expression] => [
    name,
    name === 'default_value' ? escaped(value) : value,
  ]);
  return mark({ ...node, input, args: { ...node.args, positional, keywords } });
}

/** Takes each new filter, test and sum, and gives what does the same without marks. */
export function heedingMarkup(node: Expression): Expression {
  if (node.kind === 'test') {
    return shortPluginName(node.name) === 'escaped' && marked.has(node.input) ? { ...node, name: 'string' } : node;
  }
  if (node.kind === 'filter') {
    const [name, isMarked] = [shortPluginName(node.name), marked.has(node.input)];
    if (isMarked && escaping.has(name)) return escaped(node.input);
    const keepsMark = isMarked && keepingMark.has(name);
    if (keepsMark && (defaulting.has(name) || mayFallBack.has(node.input))) mayFallBack.add(node);
    return marking.has(name) || keepsMark ? mark(node) : node;
  }
  if (node.kind !== 'arithmetic' || node.operator !== '+') return node;
  if (!marked.has(node.left) && !marked.has(node.right)) return node;
  return mark({ ...node, left: escaped(node.left), right: escaped(node.right) });
}
