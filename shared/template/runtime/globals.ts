import { fromTimestamp, strftime } from '../../values/datetime.ts';
import { tuple, type Value } from '../../values/value.ts';
import { anything, bigInteger, bind, flag, nullable, optional, printed, refuse, text } from '../filters/signature.ts';
import { updateDict } from '../methods/collections.ts';
import { omit, Undefined } from '../undefined.ts';
import type { Evaluator } from './api.ts';
import { callLookup } from './lookup-call.ts';
import { Builtin, type Call, countFrom, Members, Namespace } from './objects.ts';

const range: Call = (args, keywords) => {
  const [first, stop, step = 1n] = args.map((bound) => bigInteger(bound, 'an argument of range()'));
  if (first === undefined || args.length > 3 || keywords.size > 0)
    refuse('range() takes one to three arguments, without names');
  return stop === undefined ? countFrom(0n, first, 1n) : countFrom(first, stop, step);
};

const cycler: Call = (items) => {
  if (items.length === 0) refuse('at least one item has to be provided');
  let position = 0;
  const moveTo = (next: number, result: Value): Value => {
    position = next % items.length;
    return result;
  };
  const members = new Map<string, () => Value>([
    ['items', () => tuple(items)],
    ['current', () => items[position] ?? null],
    ['next', () => new Builtin(() => moveTo(position + 1, items[position] ?? null))],
    ['reset', () => new Builtin(() => moveTo(0, null))],
  ]);
  return new Members('Cycler', (name) => members.get(name)?.());
};

const joiner: Call = (args, keywords) => {
  const { sep } = bind({ sep: optional(anything, ', ') }, args, keywords);
  let calls = 0;
  return new Builtin(() => (calls++ === 0 ? '' : sep));
};

const undef: Call = (args, keywords) =>
  new Undefined(bind({ hint: nullable(printed) }, args, keywords).hint ?? 'Mandatory variable has not been overridden');

const now = (evaluator: Evaluator): Value =>
  new Builtin((args, keywords) => {
    const { utc, fmt } = bind({ utc: optional(flag, false), fmt: nullable(text) }, args, keywords);
    const moment = fromTimestamp(evaluator.environment.now(), utc);
    return fmt ? strftime(moment, fmt) : moment;
  });

const lookup = (wantsList: boolean) => (evaluator: Evaluator) =>
  new Builtin(([name = null, ...terms], keywords) => {
    const options = new Map<Value, Value>(keywords);
    if (wantsList) options.set('wantlist', true);
    return callLookup(evaluator, text(name, 'the name of the lookup'), terms, options);
  }, true);

const globals = new Map<string, (evaluator: Evaluator) => Value>([
  ['omit', () => omit],
  ['lookup', lookup(false)],
  ['query', lookup(true)],
  ['q', lookup(true)],
  ['now', now],
  ['undef', () => new Builtin(undef)],
  ['range', () => new Builtin(range)],
  ['dict', () => new Builtin((args, keywords) => updateDict(new Map(), args, keywords))],
  ['namespace', () => new Builtin((args, keywords) => new Namespace(updateDict(new Map(), args, keywords)))],
  ['cycler', () => new Builtin(cycler)],
  ['joiner', () => new Builtin(joiner)],
  ['lipsum', () => new Builtin(() => refuse('lipsum() is not supported', 'Write the filler text out.'))],
]);

export const findGlobal = (name: string, evaluator: Evaluator): Value | undefined => globals.get(name)?.(evaluator);

export const isGlobal = (name: string): boolean => globals.has(name);
