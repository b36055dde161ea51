import { ModuleFailure } from '../../../host/failure.ts';
import { linesIn } from '../../../modules/files/support/edit.ts';
import { describeError } from '../../../utilities/diagnostic.ts';
import { Regexp } from '../../values/regexp.ts';
import type { Parameters } from '../parameters.ts';
import type { ResourceType } from '../resource.ts';
import { planText } from './text.ts';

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

const chomped = (line: string) => line.replace(/\r?\n$/, '');
const ended = (line: string) => (line.endsWith('\n') ? line : `${line}\n`);

function requireOne(found: readonly string[], { multiple }: LineWish, pattern: string): void {
  if (found.length > 1 && !multiple) throw new ModuleFailure(`More than one line matches the pattern of "${pattern}".`);
}

function withoutLine(lines: readonly string[], wish: LineWish): readonly string[] {
  const { match, line } = wish;
  if (!match || !wish.matchForAbsence) return lines.filter((one) => chomped(one) !== line);
  requireOne(lines.filter(match), wish, 'match');
  return lines.filter((one) => !match(one));
}

function withLine(lines: readonly string[], wish: LineWish): readonly string[] {
  const { match, after, line = '' } = wish;
  const matches = match ? lines.filter(match) : [];
  const isThere = lines.some((one) => chomped(one) === line);
  if (matches.length > 0) {
    const isAsWanted = wish.replaceAllMatches ? matches.every((one) => chomped(one) === line) : isThere;
    if (isAsWanted || !wish.replace) return lines;
    if (!wish.replaceAllMatches) requireOne(matches, wish, 'match');
    return lines.map((one) => (match?.(one) ? `${line}\n` : one));
  }
  if (isThere || (match && !wish.appendOnNoMatch)) return lines;
  const anchors = after ? lines.filter(after) : [];
  if (anchors.length === 0) return [...lines.map(ended), `${line}\n`];
  if (!match) requireOne(anchors, wish, 'after');
  return lines.flatMap((one) => (after?.(one) ? [ended(one), `${line}\n`] : [one]));
}

function matcher(parameters: Parameters, name: string): Matcher | undefined {
  const source = parameters.text(name);
  if (source === undefined) return undefined;
  try {
    const { pattern } = new Regexp(source);
    // Without its line break, so that `^$` does not match behind every line.
    return (line) => pattern.search(line.replace(/\n$/, '')) !== undefined;
  } catch (error) {
    if (parameters.resource.sensitive.includes(name)) throw parameters.invalid(name, 'a regular expression');
    throw parameters.fault(`${name}: ${describeError(error)}`);
  }
}

export const fileLine: ResourceType = (parameters) => {
  const path = parameters.path('path');
  const wish: LineWish = {
    isPresent: parameters.choice('ensure', ['present', 'absent']) !== 'absent',
    line: parameters.text('line')?.replace(/\n$/, ''),
    match: matcher(parameters, 'match'),
    after: matcher(parameters, 'after'),
    multiple: parameters.flag('multiple') ?? false,
    replace: parameters.flag('replace') ?? true,
    appendOnNoMatch: parameters.flag('append_on_no_match') ?? true,
    matchForAbsence: parameters.flag('match_for_absence') ?? false,
    replaceAllMatches: parameters.flag('replace_all_matches_not_matching_line') ?? false,
  };
  parameters.choice('encoding', ['UTF-8', 'utf-8']);
  if (path === undefined) throw parameters.fault('path is required.');
  if (wish.line === undefined && (wish.isPresent || !wish.match || !wish.matchForAbsence)) {
    throw parameters.fault('line is required.');
  }
  return {
    autorequires: [`File[${path}]`],
    plan: (host) =>
      planText(host, { path, mustExist: wish.isPresent }, (before) => {
        const text = (wish.isPresent ? withLine : withoutLine)(linesIn(before), wish).join('');
        return text === before ? undefined : { text, message: wish.isPresent ? 'created' : 'removed' };
      }),
  };
};
