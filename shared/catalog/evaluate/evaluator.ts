import { DroverError } from '../../utilities/diagnostic.ts';
import { checkResultSize } from '../../values/text.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import type { Block, Expression, Syntax } from '../language/ast.ts';
import { itemsOf, PuppetIterator } from '../values/iterate.ts';
import { checkRange } from '../values/numbers.ts';
import { asList, defaultValue, isTrue, makeHash } from '../values/objects.ts';
import { Regexp } from '../values/regexp.ts';
import { kindOf, toText } from '../values/text.ts';
import { access } from './access.ts';
import {
  evaluateChain,
  evaluateCollector,
  evaluateDefaults,
  evaluateOverride,
  evaluateResource,
} from './declarations.ts';
import { fitsOption, operate, toNumber } from './operators.ts';
import { Lambda } from './routines.ts';
import type { Scope } from './scope.ts';
import { checkSyntax } from './syntax-check.ts';

export function evaluate(expression: Expression, scope: Scope): Value {
  try {
    return dispatch(expression, scope);
  } catch (error) {
    if (error instanceof DroverError) error.at ??= expression.at;
    throw error;
  }
}

export function evaluateBlock(block: Block, scope: Scope): Value {
  let last: Value = null;
  for (const expression of block) last = evaluate(expression, scope);
  return last;
}

const isSplat = (expression: Expression): boolean =>
  expression.kind === 'group' ? isSplat(expression.inner) : expression.kind === 'unary' && expression.operator === '*';

/** The values of a list of expressions, with `*$list` spread out. */
function evaluateAll(expressions: Block, scope: Scope): Value[] {
  return expressions.flatMap((expression) => {
    const value = evaluate(expression, scope);
    return isSplat(expression) && isList(value) ? value : [value];
  });
}

function dispatch(node: Expression, scope: Scope): Value {
  switch (node.kind) {
    case 'literal':
      return typeof node.value === 'bigint' ? checkRange(node.value) : node.value;
    case 'default':
      return defaultValue;
    case 'regex':
      return new Regexp(node.source);
    case 'word':
      return node.name;
    case 'typeName':
      return scope.compilation.typeNamed(node.name);
    case 'variable':
      return readVariable(node, scope);
    case 'interpolation':
      return interpolate(node.parts, scope);
    case 'checkedText':
      return checkSyntax(node.syntax, toText(evaluate(node.text, scope)));
    case 'array':
      return evaluateAll(node.items, scope);
    case 'hash':
      return makeHash(node.entries.map(([key, value]) => [evaluate(key, scope), evaluate(value, scope)]));
    case 'group':
      return evaluate(node.inner, scope);
    case 'unary':
      return evaluateUnary(node.operator, evaluate(node.operand, scope));
    case 'binary':
      return evaluateBinary(node, scope);
    case 'assign':
      return assign(node.target, evaluate(node.value, scope), scope);
    case 'access':
      return access(evaluate(node.target, scope), evaluateAll(node.keys, scope), scope);
    case 'call': {
      const lambda = node.lambda && new Lambda(node.lambda, scope);
      return scope.compilation.functions.call(
        { name: node.name, scope, lambda, at: node.at },
        evaluateAll(node.args, scope),
      );
    }
    case 'if':
      return withOwnCaptures(scope, () =>
        evaluateBlock(isTrue(evaluate(node.test, scope)) ? node.whenTrue : node.whenFalse, scope),
      );
    case 'case':
      return withOwnCaptures(scope, () => evaluateCase(node, scope));
    case 'render':
      scope.output?.push(evaluate(node.value, scope));
      return null;
    case 'resource':
      return evaluateResource(node, scope);
    case 'defaults':
      return evaluateDefaults(node, scope);
    case 'override':
      return evaluateOverride(node, scope);
    case 'collector':
      return evaluateCollector(node, scope);
    case 'chain':
      return evaluateChain(node, scope);
    default:
      return scope.compilation.library.checkPlacement(node);
  }
}

function interpolate(parts: Block, scope: Scope): string {
  const texts = parts.map((part) => toText(evaluate(part, scope)));
  checkResultSize(texts.reduce((size, text) => size + text.length, 0));
  return texts.join('');
}

function readVariable({ name, at }: Syntax<'variable'>, scope: Scope): Value {
  if (scope.unevaluated.has(name)) {
    const remedy = `Move the parameter $${name} before the one that uses it.`;
    throw new DroverError(`A default expression tries to illegally access not yet evaluated $${name}`, { remedy });
  }
  const value = scope.find(name);
  if (value === undefined && !/^(\d+|(caller_)?module_name)$/.test(name)) {
    scope.compilation.warn(`Unknown variable: '${name}'`, at);
  }
  return value ?? null;
}

function evaluateUnary(operator: string, value: Value): Value {
  if (operator === '!') return !isTrue(value);
  if (operator === '-') return checkRange(-toNumber(value));
  if (isDict(value) || value instanceof PuppetIterator) return itemsOf(value);
  return asList(value ?? []);
}

function evaluateBinary({ operator, left, right }: Syntax<'binary'>, scope: Scope): Value {
  const first = evaluate(left, scope);
  if (operator === 'and') return isTrue(first) && isTrue(evaluate(right, scope));
  if (operator === 'or') return isTrue(first) || isTrue(evaluate(right, scope));
  return operate(operator, first, evaluate(right, scope), scope);
}

function assign(target: Expression, value: Value, scope: Scope): Value {
  if (target.kind === 'variable') scope.assign(target.name, value);
  if (target.kind !== 'array') return value;
  if (isList(value) && value.length !== target.items.length) {
    throw new DroverError(
      `Mismatched number of assignable entries and values, expected ${target.items.length}, got ${value.length}`,
    );
  }
  for (const [index, item] of target.items.entries()) {
    const name = item.kind === 'variable' ? item.name : '';
    const part = isList(value) ? value[index] : isDict(value) ? value.get(name) : undefined;
    if (part === undefined)
      throw new DroverError(`No value for required key '${name}' in the assigned ${kindOf(value)}`);
    assign(item, part, scope);
  }
  return value;
}

/** What a conditional matches is forgotten at its end. */
function withOwnCaptures(scope: Scope, run: () => Value): Value {
  const { captures } = scope;
  const value = run();
  scope.captures = captures;
  return value;
}

function evaluateCase({ test, branches, isSelector }: Syntax<'case'>, scope: Scope): Value {
  const value = evaluate(test, scope);
  const fits = (option: Expression) =>
    option.kind !== 'default' && evaluateAll([option], scope).some((choice) => fitsOption(value, choice, scope));
  const chosen =
    branches.find(({ options }) => options.some(fits)) ??
    branches.find(({ options }) => options.some(({ kind }) => kind === 'default'));
  if (chosen || !isSelector) return evaluateBlock(chosen?.body ?? [], scope);
  throw new DroverError(`No matching entry for selector parameter with value '${toText(value)}'`, {
    remedy: 'Add an entry for it, or a "default =>" entry.',
  });
}
