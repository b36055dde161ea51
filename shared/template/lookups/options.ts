import { parseKeyValues } from '../../formats/key-value.ts';
import { lookupPlaces } from '../../utilities/descriptors.ts';
import { pyRepr } from '../../values/text.ts';
import { type Dict, isList, parseBoolean, type Value } from '../../values/value.ts';
import { parseInteger } from '../filters/numbers.ts';
import { type Bound, bind, defined, printed, type Reader, refuse, type Signature } from '../filters/signature.ts';
import type { Lookup, LookupContext } from '../plugin.ts';

// Options arrive as text when they are written as `key=value` inside a term.

export const toggle: Reader<boolean> = (value, what) =>
  parseBoolean(defined(value)) ?? refuse(`${what} must be a boolean, not ${pyRepr(value)}`);

export const wholeNumber: Reader<bigint> = (value, what) =>
  parseInteger(printed(value).replace(/\.0+$/, '')) ?? refuse(`${what} must be an integer, not ${pyRepr(value)}`);

export const count: Reader<number> = (value, what) => Number(wholeNumber(value, what));

export const textList: Reader<string[]> = (value) =>
  isList(value)
    ? value.map(printed)
    : printed(value)
        .split(',')
        .map((item) => item.trim());

/** As in Ansible, a keyword that the lookup does not have is without effect. One inside a term is a mistake. */
export function readOptions<S extends Signature>(signature: S, keywords: Dict, inTerm?: Dict): Bound<S> {
  const known = [...keywords].filter(([name]) => Object.hasOwn(signature, printed(name)));
  return readEveryOption(signature, [...known, ...(inTerm ?? [])]);
}

/** Refuses an option that is not in `signature`. Later entries win. */
export function readEveryOption<S extends Signature>(signature: S, entries: Iterable<[Value, Value]>): Bound<S> {
  return bind(signature, [], new Map(Array.from(entries, ([name, value]) => [printed(name), value])));
}

/** Splits a term such as `key file=a.csv col=2`. */
export function splitTerm(term: Value): { subject: string; options: Dict } {
  const options = parseKeyValues(printed(term));
  const subject = printed(options.get('_raw_params') ?? '');
  options.delete('_raw_params');
  return { subject, options };
}

/** A lookup that answers each term on its own. */
export const forEachTerm =
  <S extends Signature>(
    signature: S,
    answer: (term: string, options: Bound<S>, context: LookupContext) => Value[],
  ): Lookup =>
  (terms, options, context) => {
    const bound = readOptions(signature, options);
    return terms.flatMap((term) =>
      answer(typeof term === 'string' ? term : refuse(`a term must be a string, not ${pyRepr(term)}`), bound, context),
    );
  };

export const playbookFolder = ({ environment }: LookupContext): string => environment.searchPath.at(-1) ?? '.';

/** Waits for work that may not be repeated, even when the task is replayed. */
export const recorded = <T>(context: LookupContext, work: () => Promise<T>): T =>
  context.wait(() => context.environment.record(() => lookupPlaces().run(work)));
