import { pyRepr } from '../../values/text.ts';
import { PyObject, Tuple, type Value } from '../../values/value.ts';
import { limits } from '../limits.ts';
import type { Keywords } from '../plugin.ts';
import { TemplateError, Undefined, UndefinedError, undefinedFor } from '../undefined.ts';

export type Call = (args: Value[], keywords: Keywords) => Value;

/** Every object of the template language. Its attributes and its call are all that a template can reach of it. */
export abstract class TemplateObject extends PyObject {
  attribute?(name: string): Value | undefined;
  call?(args: Value[], keywords: Keywords): Value;
  /** Without it, an undefined argument makes the call's result undefined. */
  readonly acceptsUndefined: boolean = false;
}

export class Builtin extends TemplateObject {
  readonly typeName = 'builtin_function_or_method';

  constructor(
    override readonly call: Call,
    override readonly acceptsUndefined = false,
  ) {
    super();
  }
}

/** An object that is nothing but named members: a namespace, an imported template, a cycler. */
export class Members extends TemplateObject {
  constructor(
    readonly typeName: string,
    override readonly attribute: (name: string) => Value | undefined,
  ) {
    super();
  }
}

export class Namespace extends TemplateObject {
  readonly typeName = 'Namespace';

  constructor(readonly members: Map<Value, Value>) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.members.get(name);
  }

  override toRepr(): string {
    return `<Namespace ${pyRepr(this.members)}>`;
  }
}

class Blank extends PyObject {
  readonly typeName = 'Undefined';
  override toText = () => '';
  override toRepr = () => 'Undefined';
  override toBoolean = () => false;
  override toItems = () => [];
}

/** The result of an inline `if` without `else` whose test fails: not defined, but it prints as nothing. */
export const blank: PyObject = new Blank();

/** One result of `groupby`: a pair whose parts are also the attributes `grouper` and `list`. */
export class Group extends Tuple {}

export function checkListLength(length: number | bigint): void {
  if (length <= limits.listLength) return;
  throw new TemplateError(`The list would have ${length} items, and the limit is ${limits.listLength}`);
}

/** A list to filters and loops. As in Ansible, it must go through `| list` before it can be stored. */
export class Range extends Array<Value> {
  text = '';

  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

export function countFrom(start: bigint, stop: bigint, step: bigint): Range {
  if (step === 0n) throw new TemplateError('range() arg 3 must not be zero');
  checkListLength((stop - start) / step);
  const range = new Range();
  range.text = `range(${start}, ${stop}${step === 1n ? '' : `, ${step}`})`;
  for (let next = start; step > 0n ? next < stop : next > stop; next += step) range.push(next);
  return range;
}

/** Turns the use of an undefined value inside `work` into an undefined result, which `default` can still replace. */
export function orUndefined(work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    if (error instanceof UndefinedError) return undefinedFor(error);
    throw error;
  }
}

export function firstUndefined(args: readonly Value[], keywords: Keywords): Undefined | undefined {
  for (const value of args) if (value instanceof Undefined) return value;
  if (keywords.size > 0) for (const value of keywords.values()) if (value instanceof Undefined) return value;
  return undefined;
}
