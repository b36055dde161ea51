import { isHashable, storedKey } from '../../values/compare.ts';
import { TimeDelta } from '../../values/datetime.ts';
import { braceFormat, type FieldReader } from '../../values/format.ts';
import { sliceItems } from '../../values/slice.ts';
import { codePoints, isBasicPlane, pyRepr, sliceText } from '../../values/text.ts';
import { DateTime, isDict, isList, Tuple, tuple, typeName, type Value } from '../../values/value.ts';
import { dict, integer } from '../filters/signature.ts';
import { bytesMembers, encodeMethod } from '../methods/bytes.ts';
import { dictMembers, listMembers, tupleMembers } from '../methods/collections.ts';
import { dateMembers, dateTimeMembers, timeDeltaMembers } from '../methods/dates.ts';
import { floatMembers, intMembers } from '../methods/numbers.ts';
import { stringMembers } from '../methods/string.ts';
import { table } from '../methods/table.ts';
import { TemplateError, Undefined } from '../undefined.ts';
import { Builtin, Group, TemplateObject } from './objects.ts';

const readField: FieldReader = (target, key, isAttribute) =>
  isAttribute ? getAttribute(target, String(key)) : getItem(target, key);

const textMembers = table<string>({
  ...Object.fromEntries(stringMembers),
  encode: encodeMethod,
  format: (self) => new Builtin((args, keywords) => braceFormat(self, args, keywords, readField)),
  format_map: (self) =>
    new Builtin(([mapping = null]) => braceFormat(self, [], dict(mapping, 'the argument'), readField)),
});

/** Python's `getattr`. Only the tables answer, so no name leads to a JavaScript property. */
export function findMember(target: Value, name: string): Value | undefined {
  if (isDict(target)) return dictMembers.get(name)?.(target);
  if (typeof target === 'string') return textMembers.get(name)?.(target);
  if (target instanceof Group && (name === 'grouper' || name === 'list')) return target[name === 'list' ? 1 : 0];
  if (isList(target)) return (target instanceof Tuple ? tupleMembers : listMembers).get(name)?.(target);
  if (target instanceof TemplateObject) return target.attribute?.(name);
  if (typeof target === 'bigint' || typeof target === 'boolean') return intMembers.get(name)?.(BigInt(target));
  if (typeof target === 'number') return floatMembers.get(name)?.(target);
  if (target instanceof Uint8Array) return bytesMembers.get(name)?.(target);
  if (target instanceof TimeDelta) return timeDeltaMembers.get(name)?.(target);
  if (target instanceof DateTime)
    return (target.typeName === 'date' ? dateMembers : dateTimeMembers).get(name)?.(target);
  return undefined;
}

function findItem(target: Value, key: Value): Value | undefined {
  if (isDict(target)) return isHashable(key) ? target.get(storedKey(target, key)) : undefined;
  if (typeof key !== 'bigint' && typeof key !== 'boolean') return undefined;
  if (isList(target)) return target.at(Number(key));
  if (typeof target === 'string') return (isBasicPlane(target) ? target : codePoints(target)).at(Number(key));
  const byte = target instanceof Uint8Array ? target.at(Number(key)) : undefined;
  return byte === undefined ? undefined : BigInt(byte);
}

function missing(target: Value, key: Value): Undefined {
  if (target instanceof Undefined) return target;
  return new Undefined(`object of type '${typeName(target)}' has no attribute ${pyRepr(key)}`);
}

/** `target.name`: the method comes before the key. */
export function getAttribute(target: Value, name: string): Value {
  let found = findMember(target, name);
  if (found === undefined && isDict(target)) found = target.get(name);
  return found === undefined ? missing(target, name) : found;
}

/** `target[key]`: the key comes before the method. */
export function getItem(target: Value, key: Value): Value {
  if (key instanceof Undefined && !(target instanceof Undefined)) key.fail();
  let found = findItem(target, key);
  if (found === undefined && typeof key === 'string') found = findMember(target, key);
  return found === undefined ? missing(target, key) : found;
}

export function getSlice(target: Value, bounds: readonly Value[]): Value {
  if (target instanceof Undefined) return target;
  const [start, stop, step = 1] = bounds.map((bound) => (bound === null ? undefined : integer(bound, 'a slice index')));
  if (step === 0) throw new TemplateError('slice step cannot be zero');
  if (typeof target === 'string') {
    return step === 1 ? sliceText(target, start, stop) : sliceItems(codePoints(target), start, stop, step).join('');
  }
  if (target instanceof Uint8Array) return Buffer.from(sliceItems([...target], start, stop, step));
  if (!isList(target)) throw new TemplateError(`'${typeName(target)}' object is not subscriptable`);
  const items = sliceItems(target, start, stop, step);
  return target instanceof Tuple ? tuple(items) : items;
}
