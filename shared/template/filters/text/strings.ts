import { quoteWord } from '../../../utilities/words.ts';
import { percentFormat } from '../../../values/format.ts';
import { capitalize, replaceText, split, splitLines, strip } from '../../../values/strings.ts';
import { pyStr, sliceText, textLength } from '../../../values/text.ts';
import { tuple, type Value } from '../../../values/value.ts';
import { center } from '../../methods/string.ts';
import type { Filter } from '../../plugin.ts';
import {
  anything,
  define,
  flag,
  integer,
  nullable,
  optional,
  otherKeywords,
  printed,
  refuse,
  required,
  rest,
  size,
  text,
} from '../signature.ts';
import { comment } from './comment.ts';
import { prettyPrint } from './pprint.ts';
import { wrapLine } from './wrap.ts';

const indentation = (value: Value, what: string): string =>
  typeof value === 'string' ? value : ' '.repeat(Math.max(0, size(value, what)));

export const textFilters: Record<string, Filter> = {
  comment,
  string: define(printed, {}, (input) => input),
  lower: define(printed, {}, (input) => input.toLowerCase()),
  upper: define(printed, {}, (input) => input.toUpperCase()),
  capitalize: define(printed, {}, capitalize),
  title: define(printed, {}, (input) =>
    input.replace(/[^-\s({[<]+/g, (word) => sliceText(word, 0, 1).toUpperCase() + sliceText(word, 1).toLowerCase()),
  ),
  trim: define(printed, { chars: nullable(text) }, (input, { chars }) => strip(input, 'both', chars)),
  center: define(printed, { width: optional(size, 80) }, (input, { width }) => center(input, width)),
  split: define(text, { sep: nullable(text), maxsplit: optional(integer, -1) }, (input, args) =>
    split(input, args.sep, args.maxsplit),
  ),
  replace: define(
    printed,
    { old: required(printed), new: required(printed), count: nullable(integer) },
    (input, args) => replaceText(input, args.old, args.new, args.count ?? -1),
  ),
  quote: define(anything, {}, (input) => quoteWord(pyStr(input ?? ''))),
  pprint: define(anything, {}, (input) => prettyPrint(input)),
  wordcount: define(printed, {}, (input) => BigInt(input.match(/[\p{L}\p{N}_]+/gu)?.length ?? 0)),
  format: define(printed, { values: rest, keywords: otherKeywords }, (input, { values, keywords }) => {
    if (values.length > 0 && keywords.size > 0) refuse('positional and keyword arguments cannot be mixed');
    return percentFormat(input, keywords.size > 0 ? new Map(keywords) : tuple(values));
  }),
  indent: define(
    text,
    { width: optional(indentation, '    '), first: optional(flag, false), blank: optional(flag, false) },
    (input, { width, first, blank }) =>
      splitLines(`${input}\n`)
        .map((line, index) => ((index === 0 ? first : blank || line !== '') ? width + line : line))
        .join('\n'),
  ),
  truncate: define(
    text,
    {
      length: optional(integer, 255),
      killwords: optional(flag, false),
      end: optional(text, '...'),
      leeway: nullable(integer),
    },
    (input, { length, killwords, end, leeway = 5 }) => {
      if (length < textLength(end) || leeway < 0)
        refuse('"length" must have room for "end", and "leeway" must not be negative');
      if (textLength(input) <= length + leeway) return input;
      const kept = sliceText(input, 0, length - textLength(end));
      return (killwords ? kept : kept.replace(/ [^ ]*$/, '')) + end;
    },
  ),
  wordwrap: define(
    text,
    {
      width: optional(integer, 79),
      break_long_words: optional(flag, true),
      wrapstring: nullable(text),
      break_on_hyphens: optional(flag, true),
    },
    (input, args) => {
      const { width, wrapstring = '\n' } = args;
      if (width <= 0 && input !== '') refuse('"width" must be above zero');
      return splitLines(input)
        .map((line) => wrapLine(line, args).join(wrapstring))
        .join(wrapstring);
    },
  ),
};
