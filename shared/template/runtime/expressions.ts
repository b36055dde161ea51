import { shortPluginName } from '../../config/option.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isTruthy, iterate } from '../../values/compare.ts';
import { checkResultSize, pyStr } from '../../values/text.ts';
import { type Dict, Template, tuple, typeName, type Value, Vaulted } from '../../values/value.ts';
import { dict, refuse, text } from '../filters/signature.ts';
import { setEntry } from '../methods/collections.ts';
import type { Keywords } from '../plugin.ts';
import type { Arguments, CallExpression, ComparisonOperator, Expression, PluginCall } from '../syntax/tree.ts';
import { Undefined } from '../undefined.ts';
import { getAttribute, getItem, getSlice } from './access.ts';
import type { Frame } from './frame.ts';
import { blank, firstUndefined, orUndefined, TemplateObject } from './objects.ts';
import { applySign, calculate, comparisons } from './operators.ts';
import { callPlugin } from './plugin-call.ts';
import { StrayMarks } from './stray-marks.ts';

const noKeywords: Keywords = new Map();

const evaluateAll = (nodes: readonly Expression[], frame: Frame): Value[] => nodes.map((node) => evaluate(node, frame));

function positionalOf({ positional, spread }: Arguments, frame: Frame): Value[] {
  const values = evaluateAll(positional, frame);
  return spread ? [...values, ...iterate(evaluate(spread, frame))] : values;
}

function keywordsOf({ keywords, spreadKeywords }: Arguments, frame: Frame): Keywords {
  if (keywords.length === 0 && !spreadKeywords) return noKeywords;
  const values = new Map(keywords.map(([name, node]) => [name, evaluate(node, frame)]));
  for (const [key, value] of spreadKeywords ? dict(evaluate(spreadKeywords, frame), 'the argument after **') : []) {
    const name = text(key, 'a keyword');
    if (values.has(name)) refuse(`got multiple values for keyword argument '${name}'`);
    values.set(name, value);
  }
  return values;
}

export function applyPlugin(
  kind: 'filter' | 'test',
  call: PluginCall & { readonly input?: Expression },
  input: Value,
  frame: Frame,
): Value {
  const { name, args } = call;
  const positional = positionalOf(args, frame);
  const keywords = keywordsOf(args, frame);
  frame.evaluator.session.frame = frame;
  const result = callPlugin(frame.evaluator, kind, name, input, positional, keywords);
  // A literal has no mark, whatever it equals.
  const marks = call.input?.kind === 'constant' ? undefined : frame.evaluator.session.strayMarks;
  marks?.seeFilter(shortPluginName(name), input, [...positional, ...keywords.values()], result);
  return result;
}

function straying(value: Value, { evaluator: { session } }: Frame): Value {
  session.strayMarks ??= new StrayMarks();
  session.strayMarks.add(value);
  return value;
}

function evaluateArithmetic(node: Extract<Expression, { kind: 'arithmetic' }>, frame: Frame): Value {
  const left = evaluate(node.left, frame);
  const right = evaluate(node.right, frame);
  const result = calculate(node.operator, left, right);
  // The parser has escaped both sides of a sum that it knows to be marked.
  if (node.mayStray === undefined) frame.evaluator.session.strayMarks?.seeOperator(node.operator, left, right, result);
  return node.mayStray ? straying(result, frame) : result;
}

/** Two plugins can work on a `!vault` variable that the run's own secrets do not open. */
function applyToInput(node: Extract<Expression, { input: Expression }>, frame: Frame): Value {
  let input: Value;
  try {
    input = evaluate(node.input, frame);
  } catch (error) {
    const name = shortPluginName(node.name);
    const acceptsLocked = name === (node.kind === 'filter' ? 'unvault' : 'vault_encrypted');
    if (!(error instanceof DroverError) || !acceptsLocked || node.input.kind !== 'name') throw error;
    const stored = frame.evaluator.scope.get(node.input.name);
    if (!(stored instanceof Vaulted)) throw error;
    if (node.kind === 'test') return true;
    input = stored.envelope;
  }
  const result = applyPlugin(node.kind, node, input, frame);
  return node.mayStray ? straying(result, frame) : result;
}

export function evaluateCall(node: CallExpression, frame: Frame, caller?: Value): Value {
  const method = node.callee.kind === 'attribute' ? node.callee : undefined;
  const receiver = evaluate(method?.target ?? node.callee, frame);
  const callee = method ? getAttribute(receiver, method.name) : receiver;
  const args = positionalOf(node.args, frame);
  const given = keywordsOf(node.args, frame);
  const keywords = caller === undefined ? given : new Map(given).set('caller', caller);
  if (callee instanceof Undefined) return callee;
  const call = callee instanceof TemplateObject ? callee.call?.bind(callee) : undefined;
  if (!call) refuse(`'${typeName(callee)}' object is not callable`);
  const acceptsUndefined = callee instanceof TemplateObject && callee.acceptsUndefined;
  const result =
    (acceptsUndefined ? undefined : firstUndefined(args, keywords)) ?? orUndefined(() => call(args, keywords));
  if (method)
    frame.evaluator.session.strayMarks?.seeMethod(method.name, receiver, [...args, ...keywords.values()], result);
  return result;
}

function compareChain(first: Expression, rest: readonly [ComparisonOperator, Expression][], frame: Frame): boolean {
  let left = evaluate(first, frame);
  for (const [operator, node] of rest) {
    const right = evaluate(node, frame);
    if (!comparisons[operator](left, right)) return false;
    left = right;
  }
  return true;
}

function concatenate(items: readonly Expression[], frame: Frame): string {
  let joined = '';
  for (const item of items) joined += pyStr(evaluate(item, frame));
  checkResultSize(joined.length);
  return joined;
}

export function evaluate(node: Expression, frame: Frame): Value {
  switch (node.kind) {
    case 'constant':
      return node.value;
    case 'name':
      return frame.get(node.name);
    case 'attribute':
      return getAttribute(evaluate(node.target, frame), node.name);
    case 'item':
      return getItem(evaluate(node.target, frame), evaluate(node.key, frame));
    case 'slice': {
      const whole = evaluate(node.target, frame);
      const part = getSlice(
        whole,
        node.bounds.map((bound) => (bound ? evaluate(bound, frame) : null)),
      );
      frame.evaluator.session.strayMarks?.seeMethod('', whole, [], part);
      return part;
    }
    case 'filter':
    case 'test':
      return applyToInput(node, frame);
    case 'call':
      return evaluateCall(node, frame);
    case 'arithmetic':
      return evaluateArithmetic(node, frame);
    case 'sign':
      return applySign(node.operator, evaluate(node.operand, frame));
    case 'compare':
      return compareChain(node.first, node.rest, frame);
    case 'not':
      return !isTruthy(evaluate(node.operand, frame));
    case 'and':
    case 'or': {
      const left = evaluate(node.left, frame);
      return isTruthy(left) === (node.kind === 'or') ? left : evaluate(node.right, frame);
    }
    case 'choice':
      if (isTruthy(evaluate(node.test, frame))) return evaluate(node.chosen, frame);
      return node.otherwise ? evaluate(node.otherwise, frame) : blank;
    case 'concat':
      return concatenate(node.items, frame);
    case 'list':
      return evaluateAll(node.items, frame);
    case 'tuple':
      return tuple(evaluateAll(node.items, frame));
    case 'dict':
      return node.entries.reduce<Dict>(
        (built, [key, entry]) => setEntry(built, evaluate(key, frame), evaluate(entry, frame)),
        new Map(),
      );
    case 'embedded':
      return frame.evaluator.open(new Template(node.source));
  }
}
