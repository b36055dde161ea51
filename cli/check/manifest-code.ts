import type { Expression } from '../../shared/catalog/language/ast.ts';
import { isList, type Value } from '../../shared/values/value.ts';

// Reading a manifest's code without running it.

const isExpression = (part: object): part is Expression => 'kind' in part && 'at' in part;

/** Every expression in this code, and whether it lies in a branch or a lambda, which may never run. */
export function* expressionsIn(part: unknown, isConditional = false): Iterable<[Expression, boolean]> {
  if (typeof part !== 'object' || part === null) return;
  if (isExpression(part)) yield [part, isConditional];
  if (isExpression(part) && part.kind === 'literal') return;
  for (const [field, inner] of Object.entries(part)) {
    const isBranch = ['whenTrue', 'whenFalse', 'branches', 'lambda'].includes(field);
    if (field !== 'at') yield* expressionsIn(inner, isConditional || isBranch);
  }
}

/** Undefined if it is computed. */
export function constantOf(expression: Expression | undefined): Value | undefined {
  if (expression?.kind === 'literal') return expression.value;
  if (expression?.kind === 'word' || expression?.kind === 'typeName') return expression.name;
  if (expression?.kind !== 'array') return undefined;
  const items = expression.items.map(constantOf);
  return items.every((item) => item !== undefined) ? items : undefined;
}

/** The names that an expression gives, as in `include a, ['b']` or `Class['c']`. Undefined if they are computed. */
export function namesIn(expression: Expression | undefined): string[] | undefined {
  if (expression?.kind === 'access' && constantOf(expression.target) === 'Class') {
    return namesIn({ kind: 'array', items: expression.keys, at: expression.at });
  }
  const value = constantOf(expression);
  return value === undefined ? undefined : (isList(value) ? value : [value]).map(String);
}

/** The fact that an expression may read. */
export function factIn(expression: Expression): string | undefined {
  if (expression.kind === 'variable') return /^::(\w+)$/.exec(expression.name)?.[1];
  if (expression.kind === 'call' && expression.name === 'fact') return namesIn(expression.args[0])?.[0]?.split('.')[0];
  if (expression.kind !== 'access' || expression.target.kind !== 'variable') return undefined;
  return /^(::)?facts$/.test(expression.target.name) ? namesIn(expression.keys[0])?.[0] : undefined;
}
