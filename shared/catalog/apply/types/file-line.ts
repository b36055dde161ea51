import { ModuleFailure } from '../../../host/failure.ts';
import { linesIn } from '../../../modules/files/support/edit.ts';
import { describeError } from '../../../utilities/diagnostic.ts';
import { Regexp } from '../../values/regexp.ts';
import type { Parameters } from '../parameters.ts';
import type { ResourceType } from '../resource.ts';
import { type Edit, planText } from './text.ts';

type Matcher = (line: string) => boolean;

interface LineWish {
  readonly isPresent: boolean;
  readonly line: string | undefined;
  readonly match: Matcher | undefined;
  readonly after: Matcher | undefined;
  readonly multiple: boolean;
  readonly replace: boolean;
  readonly appendOnNoMatch: boolean;
  readonly matchForAbsence: boolean;
  readonly replaceAllMatches: boolean;
}

const chomped = (line: string) => line.replace(/\r?\n$|\r$/, '');
const ended = (line: string) => (line.endsWith('\n') ? line : `${line}\n`);

function tooMany(found: readonly string[], { multiple }: LineWish, pattern: string): ModuleFailure | undefined {
  if (found.length <= 1 || multiple) return undefined;
  return new ModuleFailure(`More than one line matches the pattern of "${pattern}".`);
}

/** The lines that count as found. When all matches are to be replaced, those that are right already do not. */
const foundBy = (pattern: Matcher | undefined, lines: readonly string[], wish: LineWish) =>
  lines.filter((one) => pattern?.(one) && !(wish.replaceAllMatches && chomped(one) === wish.line));

function withoutLine(lines: readonly string[], wish: LineWish): Edit | undefined {
  const isLine = (one: string) => chomped(one) === wish.line;
  const match = wish.matchForAbsence ? wish.match : undefined;
  const left = lines.filter((one) => !(match ?? isLine)(one));
  if (left.length === lines.length) return undefined;
  return { text: left.join(''), message: 'removed', obstacle: tooMany(foundBy(match, lines, wish), wish, 'match') };
}

function withLine(lines: readonly string[], wish: LineWish): Edit | undefined {
  const { match, after, line = '' } = wish;
  const created = (all: readonly string[], obstacle?: ModuleFailure) => ({
    text: all.map(ended).join(''),
    message: 'created',
    obstacle,
  });
  const isThere = lines.some((one) => chomped(one) === line);
  const matches = foundBy(match, lines, wish);
  if (matches.length > 0) {
    if (!wish.replace || (isThere && !wish.replaceAllMatches)) return undefined;
    return created(
      lines.map((one) => (match?.(one) ? line : one)),
      tooMany(matches, wish, 'match'),
    );
  }
  if (isThere || (match && !wish.appendOnNoMatch)) return undefined;
  const first = lines.findIndex((one) => after?.(one));
  if (first < 0) return created([...lines, line]);
  if (match) return created(lines.toSpliced(first + 1, 0, line));
  return created(
    lines.flatMap((one) => (after?.(one) ? [one, line] : one)),
    tooMany(foundBy(after, lines, wish), wish, 'after'),
  );
}

function matcher(parameters: Parameters, name: string): Matcher | undefined {
  const source = parameters.pattern(name);
  if (source === undefined) return undefined;
  try {
    const { pattern } = new Regexp(source);
    return (line) => pattern.search(line) !== undefined;
  } catch (error) {
    if (parameters.resource.sensitive.includes(name)) throw parameters.invalid(name, 'a regular expression');
    throw parameters.fault(`${name}: ${describeError(error)}`);
  }
}

export const fileLine: ResourceType = (parameters) => {
  const path = parameters.path('path');
  const wish: LineWish = {
    isPresent: parameters.isPresent(),
    line: parameters.text('line'),
    match: matcher(parameters, 'match'),
    after: matcher(parameters, 'after'),
    multiple: parameters.flag('multiple') ?? false,
    replace: parameters.flag('replace') ?? true,
    appendOnNoMatch: parameters.flag('append_on_no_match') ?? true,
    matchForAbsence: parameters.flag('match_for_absence') ?? false,
    replaceAllMatches: parameters.flag('replace_all_matches_not_matching_line') ?? false,
  };
  parameters.choice('provider', ['ruby']);
  // Bytes are kept as they are, so an encoding matters only for what is not ASCII.
  const encoding = parameters.text('encoding') ?? 'utf-8';
  const isAscii = ['line', 'match', 'after'].every((name) => /^[\t-~]*$/.test(parameters.pattern(name) ?? ''));
  if (!/^utf-8$/i.test(encoding) && !(isAscii && /^(iso-8859-\d+|(windows-|cp)125\d|(us-)?ascii)$/i.test(encoding))) {
    throw parameters.invalid('encoding', 'UTF-8, or with a line and patterns in ASCII one such as iso-8859-1');
  }
  if (wish.replaceAllMatches && (!wish.replace || parameters.flag('multiple') === false)) {
    throw parameters.fault('replace_all_matches_not_matching_line needs replace and multiple to be true.');
  }
  if (path === undefined) throw parameters.fault('path is required.');
  if (wish.line === undefined && (wish.isPresent || !wish.match || !wish.matchForAbsence)) {
    throw parameters.fault('line is required.');
  }
  return {
    autorequires: [`File[${path}]`],
    plan: (host) =>
      planText(host, { path, mustExist: true }, (before) =>
        (wish.isPresent ? withLine : withoutLine)(linesIn(before), wish),
      ),
  };
};
