import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { catching, checkCount, Jump, takes } from '../evaluate/routines.ts';
import { itemsOf, PuppetIterator } from '../values/iterate.ts';
import { asList, groupsOf, isRubyEqual, isTrue } from '../values/objects.ts';
import { Regexp } from '../values/regexp.ts';
import { type Call, define, type FunctionTable, lambdaOf, wrongArgument } from './define.ts';

interface Visit {
  /** An element, or a hash's pair. */
  readonly item: Value;
  readonly key: Value;
  readonly result: Value;
}

/** Calls the block for each element. `single` gives what a block of one parameter gets. */
function* visits(collection: Value, call: Call, single = (item: Value) => item): Generator<Visit> {
  const lambda = lambdaOf(call);
  const takesPair = takes(lambda, 2);
  for (const [index, item] of itemsOf(collection).entries()) {
    const pair = pairOf(collection, item, index);
    yield { item, key: pair[0] ?? null, result: takesPair ? lambda.call(...pair) : lambda.call(single(item)) };
  }
}

/** What a block of two parameters gets. */
const pairOf = (collection: Value, item: Value, index: number): Value[] =>
  isDict(collection) ? asList(item) : [BigInt(index), item];

/** Only some functions are ended by `break`. It passes through the others, to an iteration around them. */
function untilBreak<Item>(elements: Iterable<Item>, visit: (item: Item) => void): null {
  catching(['break'], () => {
    for (const element of elements) visit(element);
    return null;
  });
  return null;
}

function visitsUntilBreak(collection: Value, call: Call): Visit[] {
  const done: Visit[] = [];
  untilBreak(visits(collection, call), (visit) => done.push(visit));
  return done;
}

function firstVisit(all: Iterable<Visit>, isWanted: (visit: Visit) => boolean): Visit | undefined {
  for (const visit of all) if (isWanted(visit)) return visit;
  return undefined;
}

const items = (chosen: readonly Visit[]): Value[] => chosen.map(({ item }) => item);
const passed = ({ result }: Visit): boolean => isTrue(result);
const failed = (visit: Visit): boolean => !passed(visit);

function positive(size: bigint, call: Call): number {
  if (size < 1n) throw wrongArgument(call, 'a size of at least 1', size);
  return Number(size);
}

/** With a block, the function runs it and gives undef. Without one it gives an iterator. */
function iterator(elements: Value[], { lambda }: Call): Value {
  return lambda ? untilBreak(elements, (element) => lambda.call(element)) : new PuppetIterator(elements);
}

function index(collection: Value, wanted: Value, call: Call): Value {
  if (call.lambda) {
    const single = (item: Value) => (isDict(collection) ? (asList(item)[1] ?? null) : item);
    return firstVisit(visits(collection, call, single), passed)?.key ?? null;
  }
  if (isDict(collection)) return [...collection].find(([, value]) => isRubyEqual(value, wanted))?.[0] ?? null;
  if (typeof collection !== 'string') {
    const found = itemsOf(collection).findIndex((item) => isRubyEqual(item, wanted));
    return found < 0 ? null : BigInt(found);
  }
  if (typeof wanted !== 'string' && !(wanted instanceof Regexp)) return null;
  const offset = wanted instanceof Regexp ? wanted.pattern.search(collection)?.start : collection.indexOf(wanted);
  return offset === undefined || offset < 0 ? null : BigInt([...collection.slice(0, offset)].length);
}

function* walkTree(value: Value, path: Value[]): Iterable<[Value[], Value]> {
  yield [path, value];
  if (isDict(value)) for (const [key, item] of value) yield* walkTree(item, [...path, key]);
  if (isList(value)) for (const [place, item] of value.entries()) yield* walkTree(item, [...path, BigInt(place)]);
}

function treeEntries(tree: Value, options: Dict, call: Call): [Value[], Value][] {
  const flags = ['include_root', 'include_containers', 'include_values'];
  if (![...options.keys()].every((key) => key === 'order' || flags.includes(String(key)))) {
    throw wrongArgument(call, `no options but order, ${flags.join(', ')}`, options);
  }
  const [root, containers, values] = flags.map((flag) => options.get(flag) !== false);
  const entries = [...walkTree(tree, [])].filter(([path, value]) =>
    isDict(value) || isList(value) ? containers && (root || path.length > 0) : values,
  );
  return options.get('order') === 'breadth_first' ? entries.sort(([a], [b]) => a.length - b.length) : entries;
}

const jump = (keyword: string) =>
  define(['Any?'], ([value]) => {
    throw new Jump(keyword, value ?? null);
  });

export const iterationFunctions: FunctionTable = {
  each: define(['Any'], ([collection], call) => {
    visitsUntilBreak(collection, call);
    return collection;
  }),
  map: define(['Any'], ([collection], call) => visitsUntilBreak(collection, call).map(({ result }) => result)),
  filter: define(['Any'], ([collection], call) => {
    if (!isDict(collection)) return items(visitsUntilBreak(collection, call).filter(passed));
    return new Map([...visits(collection, call)].filter(passed).map(({ key }) => [key, collection.get(key) ?? null]));
  }),
  any: define(['Any'], ([collection], call) => firstVisit(visits(collection, call), passed) !== undefined),
  all: define(['Any'], ([collection], call) => firstVisit(visits(collection, call), failed) === undefined),
  index: define(['Any', 'Any?'], ([collection, wanted], call) => index(collection, wanted ?? null, call)),
  partition: define(['Any'], ([collection], call) => {
    const all = [...visits(collection, call)];
    return [items(all.filter(passed)), items(all.filter(failed))];
  }),
  group_by: define(['Any'], ([collection], call) => {
    const groups = groupsOf([...visits(collection, call)], ({ result }) => result);
    return new Map(groups.map((group) => [group[0].result, items(group)]));
  }),
  reduce: define(['Any', 'Any*'], ([collection, start], call) => {
    checkCount("'reduce'", start.length + 1, 1, 2);
    let [memo = null, ...rest] = [...start, ...itemsOf(collection)];
    untilBreak(rest, (item) => {
      memo = lambdaOf(call).call(memo, item);
    });
    return memo;
  }),
  slice: define(['Any', 'Integer'], ([collection, given], call) => {
    const [all, size] = [itemsOf(collection), positive(given, call)];
    const slices = Array.from({ length: Math.ceil(all.length / size) }, (_, n) => all.slice(n * size, (n + 1) * size));
    const { lambda } = call;
    if (!lambda) return slices;
    const filler = isDict(collection) ? [] : null;
    untilBreak(slices, (slice) => {
      if (takes(lambda, 1) && !takes(lambda, 2)) lambda.call(slice);
      else lambda.call(...slice, ...Array<Value>(size - slice.length).fill(filler));
    });
    return collection;
  }),
  reverse_each: define(['Any'], ([collection], call) => iterator(itemsOf(collection).toReversed(), call)),
  step: define(['Any', 'Integer'], ([collection, size], call) =>
    iterator(
      itemsOf(collection).filter((_, place) => place % positive(size, call) === 0),
      call,
    ),
  ),
  tree_each: define(['Any', 'Hash?'], ([tree, options], call) => {
    const entries = treeEntries(tree, options ?? new Map(), call);
    const { lambda } = call;
    if (!lambda) return new PuppetIterator(entries);
    untilBreak(entries, ([path, value]) => (takes(lambda, 2) ? lambda.call(path, value) : lambda.call(value)));
    return tree;
  }),
  with: (args, call) => lambdaOf(call).call(...args),
  // biome-ignore lint/suspicious/noThenProperty: Puppet has a function of this name, and the table is never awaited
  then: define(['Any'], ([value], call) => (value === null ? null : lambdaOf(call).call(value))),
  lest: define(['Any'], ([value], call) => value ?? lambdaOf(call).call()),
  next: jump('next'),
  break: jump('break'),
  return: jump('return'),
};
