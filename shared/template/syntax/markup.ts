import type { Expression } from './tree.ts';

// Jinja marks text that is fit for HTML, and does not escape it again. Our texts carry no mark, so the parser works out
// which expressions would give marked text.

const shortName = (name: string): string => name.replace(/^ansible\.(builtin|legacy)\./, '');
const escaping = new Set(['e', 'escape']);
const marking = new Set([...escaping, 'forceescape', 'safe', 'tojson']);
const keepingMark = new Set('capitalize center d default indent lower string trim upper'.split(' '));
/** Noted as the tree is built, so that no chain is walked twice. */
const marked = new WeakSet<Expression>();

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

/** Takes each new filter, test and sum, and gives what does the same without marks. */
export function heedingMarkup(node: Expression): Expression {
  if (node.kind === 'test') {
    return shortName(node.name) === 'escaped' && marked.has(node.input) ? { ...node, name: 'string' } : node;
  }
  if (node.kind === 'filter') {
    const [name, isMarked] = [shortName(node.name), marked.has(node.input)];
    if (isMarked && escaping.has(name)) return node.input;
    return marking.has(name) || (isMarked && keepingMark.has(name)) ? mark(node) : node;
  }
  if (node.kind !== 'arithmetic' || node.operator !== '+') return node;
  if (!marked.has(node.left) && !marked.has(node.right)) return node;
  const escaped = (side: Expression) => (marked.has(side) ? side : filtered(side, 'escape'));
  return mark({ ...node, left: escaped(node.left), right: escaped(node.right) });
}
