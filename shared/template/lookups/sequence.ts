import { percentFormat } from '../../values/format.ts';
import { toDict } from '../../values/plain.ts';
import type { Dict, Value } from '../../values/value.ts';
import { optional, refuse, text } from '../filters/signature.ts';
import type { Lookup } from '../plugin.ts';
import { countFrom } from '../runtime/objects.ts';
import { readOptions, splitTerm, wholeNumber } from './options.ts';

const signature = {
  start: optional(wholeNumber, 1n),
  end: optional(wholeNumber),
  count: optional(wholeNumber),
  stride: optional(wholeNumber, 1n),
  format: optional(text, '%d'),
};

/** `[start-]end[/stride][:format]`, or `key=value` words. */
function termOptions(term: string): Dict {
  const [isShort, start, end, stride, format] = /^(?:(\w+)-)?(\w+)(?:\/(\w+))?(?::(.+))?$/.exec(term) ?? [];
  if (isShort) return toDict({ start, end, stride, format });
  const { subject, options } = splitTerm(term);
  return subject === '' ? options : refuse(`unrecognized arguments to with_sequence: ${subject}`);
}

function numbers(options: Dict, term: Dict): Value[] {
  const { start, end, count, stride, format } = readOptions(signature, options, term);
  if (end !== undefined && count !== undefined) refuse("can't specify both count and end in with_sequence");
  if (count === 0n || stride === 0n) return [];
  // Counting down, this gives one or two more than `count`, as in Ansible.
  const last = end ?? start + (count ?? refuse('must specify count or end in with_sequence')) * stride - 1n;
  if (stride > 0n && last < start) refuse('to count backwards make stride negative');
  if (stride < 0n && last > start) refuse("to count forward don't make stride negative");
  if (format.split('%').length !== 2) refuse(`bad formatting string: ${format}`);
  return countFrom(start, last + (stride > 0n ? 1n : -1n), stride).map((number) => percentFormat(format, number));
}

export const sequence: Lookup = (terms, options) => {
  if (terms.length === 0) return options.size > 0 ? numbers(options, new Map()) : [];
  return terms.flatMap((term) => numbers(options, termOptions(text(term, 'a term'))));
};
