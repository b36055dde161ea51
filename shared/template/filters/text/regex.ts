import { compilePattern, escapePattern, type Match, type Pattern } from '../../../values/regex.ts';
import { tuple, type Value } from '../../../values/value.ts';
import type { Filter } from '../../plugin.ts';
import { define, flag, integer, oneOf, optional, printed, refuse, required, rest, text } from '../signature.ts';

export const regexFlags = { ignorecase: optional(flag, false), multiline: optional(flag, false) };

export const patternOf = (source: string, flags: { ignorecase: boolean; multiline: boolean }): Pattern =>
  compilePattern(source, { ignoreCase: flags.ignorecase, multiline: flags.multiline });

function groupReader(reference: string): (match: Match) => Value {
  const [, name, number] =
    /^\\(?:g<(\S+)>|(\d+))/.exec(reference) ?? refuse(`"${reference}" is not like \\1 or \\g<name>`);
  return (match) => {
    const group = name === undefined ? [match.text, ...match.groups][Number(number)] : match.named.get(name);
    return group === undefined ? refuse(`the pattern has no group ${name ?? number}`) : group;
  };
}

export const regexFilters: Record<string, Filter> = {
  regex_replace: define(
    printed,
    {
      pattern: optional(text, ''),
      replacement: optional(text, ''),
      ...regexFlags,
      count: optional(integer, 0),
      mandatory_count: optional(integer, 0),
    },
    (input, args) => {
      const result = patternOf(args.pattern, args).substitute(input, args.replacement, args.count);
      if (args.mandatory_count && args.mandatory_count !== result.count) {
        refuse(`'${args.pattern}' should match ${args.mandatory_count} times, but matches ${result.count} times`);
      }
      return result.text;
    },
  ),
  regex_search: define(printed, { regex: required(text), groups: rest, ...regexFlags }, (input, args) => {
    const readers = args.groups.map((reference) => groupReader(text(reference, 'a group')));
    const match = patternOf(args.regex, args).search(input);
    if (!match) return null;
    return readers.length === 0 ? match.text : readers.map((read) => read(match));
  }),
  regex_findall: define(
    printed,
    { regex: required(text), multiline: regexFlags.multiline, ignorecase: regexFlags.ignorecase },
    (input, args) =>
      patternOf(args.regex, args)
        .findAll(input)
        .map((match) => {
          const groups = match.groups.map((group) => group ?? '');
          return groups.length > 1 ? tuple(groups) : (groups[0] ?? match.text);
        }),
  ),
  regex_escape: define(
    printed,
    { re_type: optional(oneOf('python', 'posix_basic'), 'python') },
    (input, { re_type }) => (re_type === 'python' ? escapePattern(input) : input.replace(/[\].[^$*\\]/g, '\\$&')),
  ),
};
