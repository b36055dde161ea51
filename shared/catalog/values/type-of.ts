import { DroverError } from '../../utilities/diagnostic.ts';
import { textLength } from '../../values/text.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { isNumeric, order } from './numbers.ts';
import { Sensitive, uniqueBy } from './objects.ts';
import { Regexp } from './regexp.ts';
import { kindOf } from './text.ts';
import { Timespan, Timestamp } from './time.ts';
import { isAssignable } from './type-check.ts';
import { anyType, DataType, parameterize, Reference } from './types.ts';
import { SemVer } from './versions.ts';

const widerTypes = ['Numeric', 'ScalarData', 'Scalar', 'Data', 'RichData'].map((name) => new DataType(name));

/** A type that prints under another name. */
class Renamed extends DataType {
  constructor(
    private readonly shown: string,
    name: string,
    args?: readonly Value[],
  ) {
    super(name, args);
  }

  override toText(): string {
    return this.shown;
  }
}

/** The elements of an empty array. */
const unit = new Renamed('Unit', 'Any');

const commonAt = (index: number, ...types: DataType[]): DataType =>
  types.flatMap((type) => type.types[index] ?? []).reduce(commonType);

function commonType(left: DataType, right: DataType): DataType {
  if (right.name === 'Undef' || isAssignable(left, right)) return left;
  if (left.name === 'Undef' || isAssignable(right, left)) return right;
  const name = left.name === right.name ? left.name : undefined;
  if (name === 'Integer' || name === 'Float') {
    const bounds = [left.range, right.range].flatMap(({ from, to }) => [from, to]).sort(order);
    return new DataType(name, bounds.toSpliced(1, 2));
  }
  if (name === 'Array' || name === 'Type') return new DataType(name, [commonAt(0, left, right)]);
  if (name === 'Hash') return new DataType(name, [commonAt(0, left, right), commonAt(1, left, right)]);
  if (name === 'Enum') return parameterize(new DataType(name), [...left.args, ...right.args]);
  if (name === 'Regexp') return new DataType(name);
  return widerTypes.find((type) => isAssignable(type, left) && isAssignable(type, right)) ?? anyType;
}

function scalarType(value: Value): DataType {
  if (typeof value === 'string') return new Renamed('String', 'Enum', [value]);
  const kind = kindOf(value);
  if (kind === 'Iterator' || kind === 'Error') throw new DroverError(`The type of an ${kind} is not supported`);
  if (isNumeric(value)) return new DataType(kind, [value, value]);
  if (value instanceof Sensitive) return new DataType(kind, [generalize(reducedType(value.secret))]);
  if (value instanceof Timestamp || value instanceof Timespan) return new DataType(kind, [value.toText()]);
  if (value instanceof SemVer) return new DataType(kind, [`${value.toText()} - ${value.toText()}`]);
  const isArgument = typeof value === 'boolean' || value instanceof Regexp || value instanceof DataType;
  return new DataType(kind, isArgument ? [value] : []);
}

/** Collections get one type for all their elements. */
export function reducedType(value: Value): DataType {
  if (!isList(value) && !isDict(value)) return scalarType(value);
  const columns = isList(value) ? [value] : [[...value.keys()], [...value.values()]];
  const size = BigInt(columns[0]?.length ?? 0);
  const types = size === 0n ? [] : columns.map((column) => column.map(reducedType).reduce(commonType));
  return new DataType(kindOf(value), [...types, size, size]);
}

/** A Struct's key is optional if its type allows undef, unless the key says otherwise. */
const structMember = ([key, value]: [Value, Value]): [Value, Value] => [
  value === null ? new DataType('NotUndef', [key]) : key,
  detailedType(value),
];

export function detailedType(value: Value): DataType {
  if (isList(value) && value.length > 0) return new DataType('Tuple', value.map(detailedType));
  if (!isDict(value) || value.size === 0) return reducedType(value);
  const keys = [...value.keys()];
  if (keys.every((key) => typeof key === 'string' && key !== '')) {
    return new DataType('Struct', [new Map(Array.from(value, structMember))]);
  }
  const anyOf = (values: Value[]) => parameterize(new DataType('Variant'), uniqueBy(values).map(detailedType));
  return new DataType('Hash', [anyOf(keys), anyOf([...value.values()]), BigInt(value.size), BigInt(value.size)]);
}

/** Drops the bounds. */
export function generalize(type: DataType): DataType {
  const { name, types, args } = type;
  if (type instanceof Reference || name === 'Regexp' || (name === 'Hash' && types.length === 0)) return type;
  if (name === 'Array' && type.range.to === 0n) return new DataType(name, [unit]);
  if (name !== 'Enum') return new DataType(name, types.map(generalize));
  const lengths = args.map((word) => BigInt(textLength(String(word)))).sort(order);
  return new DataType('String', lengths.length > 1 ? lengths.toSpliced(1, lengths.length - 2) : []);
}
