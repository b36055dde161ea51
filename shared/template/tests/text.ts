import { contains, isTruthy } from '../../values/compare.ts';
import { isLowerCase, isUpperCase } from '../../values/strings.ts';
import type { Value } from '../../values/value.ts';
import { anything, define, nullable, oneOf, optional, printed, text } from '../filters/signature.ts';
import { patternOf, regexFlags } from '../filters/text/regex.ts';
import { splitUrl } from '../filters/text/urls.ts';
import type { Test } from '../plugin.ts';
import { TemplateError } from '../undefined.ts';

const patternParameters = { pattern: optional(text, ''), ...regexFlags };
const schemeParameters = { schemes: nullable(anything) };

/** The parts of a URI with one of the schemes; undefined for anything else. */
function uriParts(input: Value, schemes: Value = null): ReturnType<typeof splitUrl> | undefined {
  try {
    const parts = splitUrl(text(isTruthy(input) ? input : '', 'the input'));
    return !isTruthy(schemes) || contains(schemes, parts.scheme) ? parts : undefined;
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}

export const textTests: Record<string, Test> = {
  lower: define(printed, {}, isLowerCase),
  upper: define(printed, {}, isUpperCase),
  match: define(printed, patternParameters, (input, args) => patternOf(args.pattern, args).match(input) !== undefined),
  search: define(
    printed,
    patternParameters,
    (input, args) => patternOf(args.pattern, args).search(input) !== undefined,
  ),
  regex: define(
    printed,
    { ...patternParameters, match_type: optional(oneOf('search', 'match', 'fullmatch'), 'search') },
    (input, args) => {
      const method = args.match_type === 'fullmatch' ? 'fullMatch' : args.match_type;
      return patternOf(args.pattern, args)[method](input) !== undefined;
    },
  ),
  uri: define(anything, schemeParameters, (input, { schemes }) => uriParts(input, schemes) !== undefined),
  url: define(anything, schemeParameters, (input, { schemes }) => {
    const parts = uriParts(input, schemes);
    return parts !== undefined && (parts.netloc !== '' || parts.scheme === 'file');
  }),
  urn: define(anything, {}, (input) => uriParts(input, ['urn']) !== undefined),
};
