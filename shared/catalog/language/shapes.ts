import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { parseNumber } from '../values/numbers.ts';
import type { Attribute, Block, Entry, Expression, ResourceBody, ResourceForm, Routine } from './ast.ts';

// What the grammar's rules build from their parts.

/** Functions that may be called without parentheses. */
export const statementFunctions = new Set(
  'include require contain realize tag debug info notice warning err fail import break next return'.split(' '),
);

const levels = ['or', 'and', '?', '< > <= >=', '== !=', '<< >>', '+ -', '* / %', '=~ !~', 'in'];
const precedence = new Map(levels.flatMap((level, rank) => level.split(' ').map((operator) => [operator, rank])));

/** Turns a flat run of operands and operators into a tree. */
export class OperatorStack {
  private readonly waiting: { operator: string; left: Expression; at: Position }[] = [];

  /** Gives `operand` to every waiting operator that binds at least as tightly as `next`. */
  reduce(operand: Expression, next = 'or'): Expression {
    let right = operand;
    for (let last = this.waiting.at(-1); last; last = this.waiting.at(-1)) {
      if ((precedence.get(last.operator) ?? 0) < (precedence.get(next) ?? 0)) break;
      this.waiting.pop();
      right = { kind: 'binary', ...last, right };
    }
    return right;
  }

  push(operand: Expression, operator: string, at: Position): void {
    this.waiting.push({ left: this.reduce(operand, operator), operator, at });
  }
}

export const literal = (value: string | boolean | null, at: Position): Expression => ({ kind: 'literal', value, at });

export function numberLiteral(image: string, at: Position): Expression {
  const value = parseNumber(image);
  if (value !== undefined) return { kind: 'literal', value, at };
  throw new DroverError(`Illegal number '${image}'`, { at, remedy: 'Put it in quotes if it is text.' });
}

export function interpolation(parts: Block, at: Position): Expression {
  const [first = literal('', at)] = parts;
  const isPlain = parts.length <= 1 && first.kind === 'literal' && typeof first.value === 'string';
  return isPlain ? first : { kind: 'interpolation', parts, at };
}

/** In a list of arguments or elements, neighbouring `key => value` pairs make one hash. */
export function gatherEntries(items: readonly (Expression | Entry)[]): Block {
  const gathered: Expression[] = [];
  let entries: Entry[] | undefined;
  for (const item of items) {
    if ('kind' in item) {
      gathered.push(item);
      entries = undefined;
    } else if (entries) entries.push(item);
    else {
      entries = [item];
      gathered.push({ kind: 'hash', entries, at: item[0].at });
    }
  }
  return gathered;
}

export function call(callee: Expression, args: Block, lambda: Routine | undefined): Expression {
  const { at } = callee;
  if (callee.kind === 'word') return { kind: 'call', name: callee.name, args, lambda, at };
  return { kind: 'call', name: 'new', args: [callee, ...args], lambda, at };
}

export const isCallable = (callee: Expression): boolean =>
  callee.kind === 'word' ||
  callee.kind === 'typeName' ||
  (callee.kind === 'access' && callee.target.kind === 'typeName');

export interface Braces {
  readonly bodies: readonly ResourceBody[];
  readonly attributes: readonly Attribute[];
}

function checkAttributes(attributes: readonly Attribute[], mayAppend: boolean): void {
  const seen = new Set<string>();
  for (const { name, appends, at } of attributes) {
    if (seen.has(name)) {
      throw new DroverError(`The attribute '${name}' has already been set`, { at, remedy: 'Remove one of the two.' });
    }
    if (appends && !mayAppend) {
      const remedy = 'Use "=>" here. "+>" belongs in an override or a collector.';
      throw new DroverError(`Illegal +> operation on attribute ${name}`, { at, remedy });
    }
    seen.add(name);
  }
}

/** What `head { ... }` means: resources, defaults, an override, or a collector's overrides. */
export function resourceShape(form: ResourceForm, head: Expression, { bodies, attributes }: Braces): Expression {
  const { at } = head;
  for (const body of bodies) checkAttributes(body.attributes, false);
  if (bodies.length > 0) return { kind: 'resource', form, type: head, bodies, at };
  const namesType =
    head.kind === 'typeName' ||
    (head.kind === 'access' && head.target.kind === 'typeName' && head.target.name === 'Resource' && !head.keys[1]);
  checkAttributes(attributes, true);
  if (form !== 'regular') throw new DroverError('Only a resource with a title can be virtual or exported', { at });
  if (namesType) return { kind: 'defaults', type: head, attributes, at };
  if (head.kind === 'collector') return { ...head, attributes };
  if (head.kind !== 'word') return { kind: 'override', target: head, attributes, at };
  const remedy = `Write ${head.name} { 'title': ... }, or capitalise the type to set defaults.`;
  const cause = `This expression is invalid. Did you try declaring a '${head.name}' resource without a title?`;
  throw new DroverError(cause, { at, remedy });
}

export function assignment(target: Expression, value: Expression, at: Position): Expression {
  if (target.kind === 'array') for (const item of target.items) assignment(item, value, at);
  else if (target.kind !== 'variable') {
    const remedy = 'Values cannot be changed. Assign a new value to a new variable.';
    throw new DroverError('Illegal attempt to assign to something that is not a variable', { at: target.at, remedy });
  } else if (/::|^\d+$/.test(target.name)) {
    const remedy = 'Assign only to plain names, in the class that owns them.';
    throw new DroverError(`Illegal attempt to assign to '$${target.name}'`, { at: target.at, remedy });
  }
  return { kind: 'assign', target, value, at };
}

export function variable(name: string, at: Position): Expression {
  if (/^(?:0|[1-9]\d*|(?:::)?(?:[a-z]\w*::)*[a-z_]\w*)$/.test(name)) return { kind: 'variable', name, at };
  throw new DroverError(`Illegal variable name '$${name}'`, {
    at,
    remedy: 'Start it with a lower-case letter or "_".',
  });
}

function isInert(expression: Expression): boolean {
  if (expression.kind === 'binary') return !['=~', '!~', 'and', 'or'].includes(expression.operator);
  return ['literal', 'word', 'typeName', 'variable', 'access', 'array', 'hash', 'interpolation', 'regex'].includes(
    expression.kind,
  );
}

/** A definition is never conditional. */
export function checkBranch(block: Block): void {
  const definition = block.find(({ kind }) => ['class', 'define', 'node', 'function', 'alias'].includes(kind));
  if (definition) throw misplacedDefinition(definition.at);
}

export const misplacedDefinition = (at: Position): DroverError =>
  new DroverError('Classes, definitions, and nodes may only appear at toplevel or inside other classes', {
    at,
    remedy: 'Move it out, and include or declare it here.',
  });

/** A value that is made and then dropped is a slip, often a missing parenthesis or comma. */
export function checkEffects(block: Block, isLastUsed = true): Block {
  const inert = (isLastUsed ? block.slice(0, -1) : block).find(isInert);
  if (!inert) return block;
  const remedy = 'Assign it or remove it. A function call needs parentheses.';
  throw new DroverError('This expression has no effect. A value was produced and then forgotten', {
    at: inert.at,
    remedy,
  });
}
