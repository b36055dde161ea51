import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { checkCount } from '../evaluate/routines.ts';
import type { Call, Callable } from '../evaluate/scope.ts';
import { isNumeric, type Numeric } from '../values/numbers.ts';
import { Regexp } from '../values/regexp.ts';
import { kindOf } from '../values/text.ts';
import { DataType } from '../values/types.ts';

export type { Call };

export type PuppetFunction = (args: Value[], call: Call) => Value;
export type FunctionTable = Readonly<Record<string, PuppetFunction>>;

interface Kinds {
  Any: Value;
  String: string;
  Integer: bigint;
  Numeric: Numeric;
  Boolean: boolean;
  Array: Value[];
  Hash: Dict;
  Type: DataType;
  Pattern: string | Regexp;
}

const tests: { readonly [Kind in keyof Kinds]: (value: Value) => boolean } = {
  Any: () => true,
  String: (value) => typeof value === 'string',
  Integer: (value) => typeof value === 'bigint',
  Numeric: isNumeric,
  Boolean: (value) => typeof value === 'boolean',
  Array: isList,
  Hash: isDict,
  Type: (value) => value instanceof DataType,
  Pattern: (value) => typeof value === 'string' || value instanceof Regexp,
};

/** `?` marks an argument that may be left out or undef, and `*` all the remaining ones. */
type Slot = `${keyof Kinds}${'' | '?' | '*'}`;

type Argument<Written> = Written extends `${infer Kind extends keyof Kinds}?`
  ? Kinds[Kind] | undefined
  : Written extends `${infer Kind extends keyof Kinds}*`
    ? Kinds[Kind][]
    : Kinds[Written & keyof Kinds];

type Arguments<Slots> = { [Index in keyof Slots]: Argument<Slots[Index]> };

export function wrongArgument({ name }: Call, expected: string, value: Value): DroverError {
  return new DroverError(`'${name}' expects ${expected}, got ${kindOf(value)}`, { remedy: 'Check its arguments.' });
}

/** A function whose arguments are counted and checked before it runs. */
export function define<const Slots extends readonly Slot[]>(
  slots: Slots,
  run: (args: Arguments<Slots>, call: Call) => Value,
): PuppetFunction {
  return (args, call) => {
    const least = slots.filter((slot) => !/[?*]/.test(slot)).length;
    checkCount(`'${call.name}'`, args.length, least, slots.at(-1)?.endsWith('*') ? Infinity : slots.length);
    const checked = slots.map((slot, index) => {
      const kind = slot.replace(/[?*]/, '') as keyof Kinds;
      const check = (value: Value) => {
        if (tests[kind](value)) return value;
        throw wrongArgument(call, `${kind} as argument ${index + 1}`, value);
      };
      if (slot.endsWith('*')) return args.slice(index).map(check);
      const value = args[index] ?? null;
      return value === null && slot.endsWith('?') ? undefined : check(value);
    });
    return run(checked as Arguments<Slots>, call);
  };
}

export function lambdaOf({ name, lambda }: Call): Callable {
  if (lambda) return lambda;
  throw new DroverError(`'${name}' expects a block`, { remedy: `Write ${name}(...) |$value| { ... }.` });
}
