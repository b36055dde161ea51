import { isDict, isList, PyObject, type Value } from '../../values/value.ts';
import { defaultValue, isSame, mapValues, PuppetObject, Sensitive } from './objects.ts';
import { Regexp } from './regexp.ts';
import { kindOf, quoted, toSource, toText } from './text.ts';
import { Alias } from './types.ts';

/** A call that is made when the catalog is applied. A name that starts with `$` reads a variable. */
export class Deferred extends PuppetObject {
  readonly typeName = 'Deferred';

  constructor(
    readonly name: string,
    readonly args: Value[],
  ) {
    super();
  }

  toText(): string {
    const args = this.args.length > 0 ? `, 'arguments' => ${toSource(this.args)}` : '';
    return `Deferred({'name' => ${quoted(this.name)}${args}})`;
  }

  override equals(other: Value): boolean {
    return other instanceof Deferred && other.name === this.name && isSame(this.args, other.args);
  }
}

export function holdsDeferred(value: Value): boolean {
  if (isList(value) || isDict(value)) return [...value.values()].some(holdsDeferred);
  return value instanceof Deferred || (value instanceof Sensitive && holdsDeferred(value.secret));
}

export const tagged = (type: string, fields: Readonly<Record<string, Value>>): Value =>
  new Map<Value, Value>([['__ptype', type], ...Object.entries(fields)]);

/** Puppet's way to write any value with what JSON has. A hash that could be mistaken for such a form is itself tagged. */
export function toRichData(value: Value): Value {
  if (isList(value)) return value.map(toRichData);
  if (isDict(value)) {
    const isPlain = [...value.keys()].every((key) => typeof key === 'string' && key !== '__ptype');
    return isPlain ? mapValues(value, toRichData) : tagged('Hash', { __pvalue: [...value].flat().map(toRichData) });
  }
  if (value instanceof Deferred) {
    return tagged('Deferred', {
      name: value.name,
      ...(value.args.length > 0 && { arguments: toRichData(value.args) }),
    });
  }
  if (value === defaultValue) return tagged('Default', {});
  if (value instanceof Sensitive) return tagged('Sensitive', { __pvalue: toRichData(value.secret) });
  if (!(value instanceof PyObject || value instanceof Uint8Array)) return value;
  if (value instanceof Alias) return tagged('Type', { __pvalue: value.name });
  return tagged(kindOf(value), { __pvalue: value instanceof Regexp ? value.source : toText(value) });
}
