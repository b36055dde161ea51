import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { evaluateType } from '../evaluate/routines.ts';
import type { Scope } from '../evaluate/scope.ts';
import { parseManifest } from '../language/parser.ts';
import { construct } from '../values/convert.ts';
import { Deferred } from '../values/deferred.ts';
import { asList, defaultValue, mapValues, Sensitive } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import { DataType } from '../values/types.ts';

/** Undoes `toRichData`. */
export function fromRichData(data: Value, scope: Scope): Value {
  const read = (inner: Value | undefined): Value => fromRichData(inner ?? null, scope);
  if (isList(data)) return data.map(read);
  if (!isDict(data)) return data;
  const [type, content = null] = [data.get('__ptype'), data.get('__pvalue')];
  if (type === undefined) return mapValues(data, read);
  if (type === 'Default') return defaultValue;
  if (type === 'Deferred')
    return new Deferred(toText(data.get('name') ?? null), asList(read(data.get('arguments') ?? [])));
  if (type === 'Hash') return construct(new DataType('Hash'), [pairsOf(asList(read(content)))]);
  const [expression] = type === 'Type' ? parseManifest(toText(content), 'type') : [];
  return expression ? evaluateType(expression, scope) : construct(new DataType(toText(type)), [read(content)]);
}

const pairsOf = (items: Value[]): Value[] =>
  items.flatMap((_, index) => (index % 2 ? [] : [items.slice(index, index + 2)]));

/** The value with each Deferred replaced by what its call gives. */
export function makeCalls(value: Value, scope: Scope, at: Position): Value {
  const resolve = (inner: Value) => makeCalls(inner, scope, at);
  if (isList(value)) return value.map(resolve);
  if (isDict(value)) return mapValues(value, resolve);
  if (value instanceof Sensitive) return construct(new DataType('Sensitive'), [resolve(value.secret)]);
  if (!(value instanceof Deferred)) return value;
  const isVariable = value.name.startsWith('$');
  const args = [...(isVariable ? [scope.find(value.name.slice(1)) ?? null] : []), ...value.args.map(resolve)];
  try {
    return scope.compilation.functions.call(
      { name: isVariable ? 'dig' : value.name, scope, lambda: undefined, at },
      args,
    );
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    throw new DroverError(`The deferred call of '${value.name}' failed: ${error.message}`, {
      at,
      remedy: error.remedy,
    });
  }
}
