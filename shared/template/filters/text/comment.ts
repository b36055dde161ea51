import { isTruthy } from '../../../values/compare.ts';
import type { Value } from '../../../values/value.ts';
import type { Filter } from '../../plugin.ts';
import { wholeCount } from '../numbers.ts';
import { byNameOnly, define, oneOf, optional, printed, text } from '../signature.ts';

const styles = {
  plain: { beginning: '', decoration: '# ', end: '' },
  erlang: { beginning: '', decoration: '% ', end: '' },
  c: { beginning: '', decoration: '// ', end: '' },
  cblock: { beginning: '/*', decoration: ' * ', end: ' */' },
  xml: { beginning: '<!--', decoration: ' - ', end: '-->' },
};

const margin = (value: Value): string => (isTruthy(value) ? printed(value) : '');

export const comment: Filter = define(
  text,
  {
    style: optional(oneOf('plain', 'erlang', 'c', 'cblock', 'xml'), 'plain'),
    byNameOnly,
    newline: optional(text, '\n'),
    beginning: optional(margin),
    prefix: optional(margin),
    prefix_count: optional(wholeCount, 1),
    decoration: optional(text),
    postfix: optional(text),
    postfix_count: optional(wholeCount, 1),
    end: optional(margin),
  },
  (input, args) => {
    const style = styles[args.style];
    const { newline, beginning = style.beginning, decoration = style.decoration, end = style.end } = args;
    const bare = decoration.trimEnd();
    const { prefix = bare, postfix = bare } = args;
    const prefixLine = prefix === '' || prefix === newline ? prefix : prefix + newline;
    const body = input
      .split(newline)
      .map((line) => decoration + line)
      .join(newline);
    return [
      beginning && beginning + newline,
      prefixLine.repeat(Math.max(0, args.prefix_count)),
      body.split(decoration + newline).join(bare + newline),
      (newline + postfix).repeat(Math.max(0, args.postfix_count)),
      end && newline + end,
    ].join('');
  },
);
