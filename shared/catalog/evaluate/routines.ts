import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isList, type Value } from '../../values/value.ts';
import type { Expression, Parameter, Routine, Template } from '../language/ast.ts';
import { Deferred } from '../values/deferred.ts';
import { reveal, Sensitive } from '../values/objects.ts';
import { kindOf, toText } from '../values/text.ts';
import { checkType } from '../values/type-check.ts';
import { DataType } from '../values/types.ts';
import type { Callable, Scope } from './scope.ts';

/** Thrown by `next`, `break` and `return`. One that nothing catches is an error. */
export class Jump extends DroverError {
  constructor(
    readonly keyword: string,
    readonly value: Value,
  ) {
    super(`${keyword}() from context where this is illegal`);
  }
}

export function catching(keywords: readonly string[], run: () => Value): Value {
  try {
    return run();
  } catch (error) {
    if (error instanceof Jump && keywords.includes(error.keyword)) return error.value;
    throw error;
  }
}

export function evaluateType(expression: Expression, scope: Scope): DataType {
  const type = scope.evaluate(expression);
  if (type instanceof DataType) return type;
  throw new DroverError(`Expected a data type, got ${kindOf(type)}`, { at: expression.at });
}

export function checkParameter(
  { name, type, capturesRest }: Parameter,
  value: Value,
  scope: Scope,
  owner: string,
  isNamed = true,
): void {
  // What a Deferred gives is known only when the catalog is applied.
  if (!type || (value instanceof Deferred && isNamed)) return;
  const expected = evaluateType(type, scope);
  const checksEach = capturesRest && isList(value) && expected.name !== 'Array';
  for (const item of checksEach ? value : [value]) checkType(expected, item, `${owner}: parameter '${name}'`);
}

const arityOf = (parameters: readonly Parameter[]) => ({
  least: parameters.filter(({ fallback, capturesRest }) => !fallback && !capturesRest).length,
  most: parameters.at(-1)?.capturesRest ? Infinity : parameters.length,
});

function bindArguments(parameters: readonly Parameter[], args: readonly Value[], scope: Scope, owner: string): void {
  const { least, most } = arityOf(parameters);
  checkCount(owner, args.length, least, most);
  for (const [index, parameter] of parameters.entries()) {
    const { name, fallback, capturesRest } = parameter;
    let value = capturesRest ? args.slice(index) : (args[index] ?? null);
    if (index >= args.length && fallback) value = scope.evaluate(fallback);
    if (capturesRest && !isList(value)) value = [value];
    checkParameter(parameter, value, scope, owner, false);
    scope.assign(name, value);
  }
}

export function checkCount(owner: string, count: number, least: number, most: number): void {
  if (count >= least && count <= most) return;
  const expected = least === most ? least : most === Infinity ? `at least ${least}` : `between ${least} and ${most}`;
  throw new DroverError(`${owner} expects ${expected} argument${most === 1 ? '' : 's'}, got ${count}`);
}

/** Runs a function or a lambda in a scope of its own inside `outer`. */
export function invoke(routine: Routine, args: readonly Value[], outer: Scope, owner: string, exits: string[]): Value {
  const scope = outer.local();
  return scope.compilation.nested(() => {
    bindArguments(routine.parameters, args, scope, owner);
    const value = catching(exits, () => scope.evaluateBlock(routine.body));
    if (!routine.returns) return value;
    return checkType(evaluateType(routine.returns, scope), value, `The value returned from ${owner}`);
  });
}

/** Whether a block can be given this many arguments. */
export const takes = ({ arity }: Callable, count: number): boolean => arity.least <= count && count <= arity.most;

export class Lambda implements Callable {
  constructor(
    private readonly routine: Routine,
    private readonly scope: Scope,
  ) {}

  get arity() {
    return arityOf(this.routine.parameters);
  }

  call(...args: Value[]): Value {
    return invoke(this.routine, args, this.scope, 'The lambda', ['next']);
  }
}

/** The text is Sensitive if any part of it is. */
export function renderTemplate(template: Template, args: Dict, outer: Scope, owner: string): Value {
  const scope = outer.local();
  const output: Value[] = [];
  scope.output = output;
  for (const [name, value] of args) {
    const isDeclared = template.parameters.some((parameter) => parameter.name === name);
    if (!template.declaresParameters) scope.assign(toText(name), value);
    else if (!isDeclared) throw new DroverError(`${owner}: has no parameter named '${toText(name)}'`);
  }
  for (const parameter of template.parameters) {
    const { name, fallback } = parameter;
    if (!fallback && !args.has(name)) throw new DroverError(`${owner}: expects a value for parameter '${name}'`);
    const value = args.get(name) ?? (fallback ? scope.evaluate(fallback) : null);
    checkParameter(parameter, value, scope, owner);
    scope.assign(name, value);
  }
  scope.compilation.nested(() => catching(['next', 'return'], () => scope.evaluateBlock(template.body)));
  const text = output.map((part) => toText(reveal(part))).join('');
  return output.some((part) => part instanceof Sensitive) ? new Sensitive(text) : text;
}
