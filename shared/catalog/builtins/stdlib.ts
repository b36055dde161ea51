import { DroverError } from '../../utilities/diagnostic.ts';
import { mergeDicts } from '../../values/merge.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import { toNumber } from '../evaluate/operators.ts';
import { takes } from '../evaluate/routines.ts';
import { integerRange, itemsOf } from '../values/iterate.ts';
import {
  asList,
  entryOf,
  flatten,
  isRubyEqual,
  isSame,
  makeHash,
  rubyIdentityOf,
  uniqueBy,
  without,
  withoutKeys,
} from '../values/objects.ts';
import { asRegexp } from '../values/regexp.ts';
import { rubyText, toText } from '../values/text.ts';
import { isInstance } from '../values/type-check.ts';
import { parseReference, Reference } from '../values/types.ts';
import { declareFromHash, withDefaults } from './catalog.ts';
import { onSequence } from './collections.ts';
import { type Call, define, type FunctionTable, wrongArgument } from './define.ts';
import { pairOf, untilBreak } from './iteration.ts';

const isGiven = (value: Value): boolean => value !== null && value !== '';

function findResource(value: Value, { scope }: Call) {
  const reference = typeof value === 'string' ? parseReference(value) : value;
  return reference instanceof Reference ? scope.compilation.catalog.find(reference) : undefined;
}

function isDeclaredWith(reference: Value, parameters: Value | undefined, call: Call): boolean {
  const resource = findResource(reference, call);
  const expected = isDict(parameters) ? [...parameters] : [];
  return resource !== undefined && expected.every(([name, value]) => isSame(resource.get(toText(name)), value));
}

function ensureResource(type: string, titles: Value, parameters: Dict, call: Call): null {
  for (const title of flatten([titles])) {
    const isDeclared = isDeclaredWith(new Reference(type, toText(title)), parameters, call);
    if (!isDeclared) declareFromHash(type, title, parameters, call);
  }
  return null;
}

const ensurePackages = define(['Any', 'Hash?'], ([packages, defaults], call) => {
  for (const [name, own] of isDict(packages) ? packages : flatten([packages]).map((title) => [title, null] as const)) {
    const parameters = withDefaults(own, new Map([['ensure', 'installed'], ...(defaults ?? [])]), call);
    // "present" and "installed" mean the same, so either agrees with an earlier declaration.
    const earlier = findResource(new Reference('Package', toText(name)), call)?.get('ensure');
    const isInstalled = (ensure: Value | undefined) => ensure === 'present' || ensure === 'installed';
    const written = isDict(own) ? own.get('ensure') : undefined;
    if (isInstalled(parameters.get('ensure')))
      parameters.set('ensure', [earlier, written].find(isInstalled) ?? 'installed');
    ensureResource('package', name, parameters, call);
  }
  return null;
});

function hashesOf(args: Value[], call: Call): Dict[] {
  return args.filter(isGiven).map((value) => {
    if (!isDict(value)) throw wrongArgument(call, 'hashes', value);
    return value;
  });
}

function merge(args: Value[], call: Call): Value {
  const { lambda } = call;
  if (!lambda) return makeHash(hashesOf(args, call).flatMap((hash) => [...hash]));
  const [collection = null] = args;
  const merged: Dict = new Map();
  untilBreak(itemsOf(collection).entries(), ([index, item]) => {
    const added = lambda.call(new Map(merged), ...(takes(lambda, 3) ? pairOf(collection, item, index) : [item]));
    for (const [key, value] of isDict(added) ? added : []) merged.set(key, value);
  });
  return merged;
}

function range(first: Value, last: Value): Value[] {
  const [from, to] = [toText(first), toText(last)];
  if (/^\d+$/.test(from) && /^-?\d+$/.test(to)) return integerRange(BigInt(from), BigInt(to));
  const [, prefix, digits] = /^(?!-\d+$)(\D+)(\d+)$/.exec(from) ?? [];
  if (prefix && digits && from.length === to.length && to.startsWith(prefix) && /^\d+$/.test(to.slice(prefix.length))) {
    const numbers = integerRange(BigInt(digits), BigInt(to.slice(prefix.length)));
    return numbers.map((number) => prefix + String(number).padStart(digits.length, '0'));
  }
  if (from.length !== 1 || to.length !== 1) {
    throw new DroverError(`Cannot make a range from '${from}' to '${to}'`, {
      remedy: "Give two numbers from 0 up, two letters, or names of one length such as 'web01' and 'web10'.",
    });
  }
  return integerRange(BigInt(from.charCodeAt(0)), BigInt(to.charCodeAt(0))).map((n) => String.fromCharCode(Number(n)));
}

const affix = (attach: (text: string, extra: string) => string) =>
  define(['Any', 'String?'], ([collection, extra = '']) =>
    isDict(collection)
      ? makeHash(Array.from(collection, ([key, value]) => [attach(toText(key), extra), value]))
      : itemsOf(collection).map((item) => attach(toText(item), extra)),
  );

const grep = (keeps: boolean) =>
  define(['Array', 'Pattern'], ([items, pattern]) =>
    items.filter((item) => (typeof item === 'string' && asRegexp(pattern).test(item)) === keeps),
  );

export function dropValues(collection: Value, unwanted: Value): Value {
  if (!isDict(collection)) return without(itemsOf(collection), [unwanted], rubyIdentityOf);
  return new Map([...collection].filter(([, value]) => !isRubyEqual(value, unwanted)));
}

export const stdlibFunctions: FunctionTable = {
  ensure_resource: define(['String', 'Any', 'Hash?'], ([type, titles, parameters], call) =>
    ensureResource(type, titles, parameters ?? new Map(), call),
  ),
  ensure_resources: define(['String', 'Hash', 'Hash?'], ([type, resources, defaults], call) => {
    for (const [title, own] of resources) ensureResource(type, title, withDefaults(own, defaults, call), call);
    return null;
  }),
  ensure_packages: ensurePackages,
  defined_with_params: define(['Any', 'Any?'], ([reference, parameters], call) =>
    isDeclaredWith(reference, parameters, call),
  ),
  getparam: define(['Any', 'String'], ([reference, name], call) => findResource(reference, call)?.get(name) ?? ''),
  assert_private: define(['String?'], ([message], { scope }) => {
    if (scope.find('module_name') === scope.find('caller_module_name')) return null;
    throw new DroverError(message ?? `${scope.container.resource.ref} is private`);
  }),
  pick(args) {
    const value = args.find(isGiven);
    if (value === undefined) throw new DroverError('pick(): must receive at least one non empty value');
    return value;
  },
  pick_default: (args) => args.find(isGiven) ?? '',
  merge,
  deep_merge: (args, call) =>
    hashesOf(args, call).reduce((low, high) => mergeDicts(low, high, { recursive: true }), new Map()),
  member: define(['Array', 'Any'], ([items, wanted]) =>
    asList(wanted).every((one) => items.some((item) => isSame(item, one))),
  ),
  has_key: define(['Hash', 'Any'], ([hash, key]) => entryOf(hash, key) !== undefined),
  is_a: define(['Any', 'Type'], ([value, type]) => isInstance(type, value)),
  concat: define(['Array', 'Any*'], ([first, others]) => [...first, ...others.flatMap((other) => asList(other ?? ''))]),
  union: define(['Array*'], ([lists]) => uniqueBy(lists.flat())),
  difference: define(['Array', 'Array'], ([left, right]) => without(left, right)),
  intersection: define(['Array', 'Array'], ([left, right]) => uniqueBy(without(left, without(left, right)))),
  delete: define(['Any', 'Any'], ([collection, given]) => {
    const unwanted = asList(given);
    if (typeof collection === 'string')
      return unwanted.reduce<string>((text, part) => text.replaceAll(toText(part), ''), collection);
    return isDict(collection)
      ? withoutKeys(collection, unwanted)
      : without(itemsOf(collection), unwanted, rubyIdentityOf);
  }),
  delete_at: define(['Array', 'Any'], ([items, given], call) => {
    const index = Number(toNumber(given));
    if (index >= items.length) throw wrongArgument(call, 'an index within the array', given);
    return index < -items.length ? items : items.toSpliced(index, 1);
  }),
  delete_values: define(['Hash', 'Any'], ([hash, unwanted]) => dropValues(hash, unwanted)),
  delete_undef_values: define(['Any'], ([collection]) => dropValues(collection, null)),
  any2array(args) {
    const [only = null] = args;
    if (args.length > 1) return args.map((value) => value ?? '');
    return isDict(only) ? [...only].flat() : isGiven(only) ? asList(only) : [];
  },
  count: define(['Array', 'Any*'], ([items, [wanted]]) =>
    BigInt(
      items.filter((item) =>
        wanted === undefined || wanted === false ? isGiven(item) : isRubyEqual(item, wanted ?? ''),
      ).length,
    ),
  ),
  range: define(['Any', 'Any', 'Any?'], ([first, last, given = 1n], call) => {
    const step = Math.trunc(Number(toNumber(given)));
    if (step === 0) throw wrongArgument(call, 'a step other than 0', given);
    return range(first, last).filter((_, index) => index % step === 0);
  }),
  reverse: define(['Any'], ([value]) => onSequence(value, (items) => items.toReversed())),
  zip: define(['Array', 'Array', 'Boolean?'], ([left, right, flattens]) => {
    const pairs = left.map((item, index) => [item, right[index] ?? null]);
    return flattens ? flatten(pairs) : pairs;
  }),
  prefix: affix((text, extra) => extra + text),
  suffix: affix((text, extra) => text + extra),
  grep: grep(true),
  reject: grep(false),
  join_keys_to_values: define(['Hash', 'String'], ([hash, separator]) =>
    [...hash].flatMap(([key, value]) => asList(value).map((v) => toText(key) + separator + rubyText(v))),
  ),
};
