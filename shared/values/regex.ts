import { BoundedCache } from '../utilities/cache.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { PieceList } from '../utilities/pieces.ts';
import { watched } from '../utilities/watchdog.ts';
import { letterEscapes } from '../utilities/words.ts';
import { harmlessLength } from './regex-cost.ts';
import { type PatternFlags, type Translation, translatePattern, unsupportedFeature } from './regex-syntax.ts';

export type { PatternFlags };

/** Literal text and group numbers. */
type Replacement = readonly (string | number)[];

type Substitute = string | ((match: Match) => string);

const replacementSyntax = /\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-7]{3})|(\d\d?)|(.?))|[^\\]+/gs;

function parseReplacement(text: string, { groupNames, groupSlots }: Translation): Replacement {
  const fail = (cause: string): never => {
    throw new DroverError(`Invalid replacement '${text}': ${cause}`);
  };
  return Array.from(text.matchAll(replacementSyntax), ([all, name, octal, number, character]) => {
    const reference = name ?? number;
    if (reference !== undefined) {
      if (!/^\d+$/.test(reference)) return groupNames.get(reference) ?? fail(`unknown group name '${reference}'`);
      return Number(reference) < groupSlots.length ? Number(reference) : fail(`invalid group reference ${reference}`);
    }
    if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8));
    if (character === undefined) return all;
    if (character === '\\') return character;
    return letterEscapes[character] ?? (/^[a-zA-Z]?$/.test(character) ? fail(`bad escape ${all}`) : all);
  });
}

export class Match {
  /** JavaScript's indexes into the text, for slicing it. */
  readonly start: number;
  readonly end: number;
  /** The whole match. */
  readonly text: string;

  constructor(
    private readonly found: RegExpExecArray,
    private readonly translation: Translation,
  ) {
    this.text = found[0];
    this.start = found.index;
    this.end = found.index + found[0].length;
  }

  /** By Python's number, where 0 is the whole match. Null if the group took no part. */
  group(number: number): string | null {
    const captured = this.found[this.translation.groupSlots[number] ?? -1];
    if (captured !== undefined || !this.mayHaveForgotten(number)) return captured ?? null;
    throw unsupportedFeature(
      this.translation.written,
      `what group ${number} captured before the last round of a repeat`,
    );
  }

  private mayHaveForgotten(number: number): boolean {
    const body = this.translation.forgetfulGroups.get(number);
    if (body === undefined) return false;
    const probe = new RegExp(body, this.translation.ignoreCase ? 'yui' : 'yu');
    for (let index = this.start; index < this.end; index++) {
      probe.lastIndex = index;
      if (probe.test(this.found.input)) return true;
    }
    return false;
  }

  /** As Python's `groups()`: the first entry is group 1. */
  get groups(): (string | null)[] {
    return this.translation.groupSlots.slice(1).map((_, index) => this.group(index + 1));
  }

  get named(): Map<string, string | null> {
    return new Map(Array.from(this.translation.groupNames, ([name, number]) => [name, this.group(number)]));
  }

  expand(replacement: string): string {
    return fill(parseReplacement(replacement, this.translation), this);
  }
}

const fill = (replacement: Replacement, match: Match): string =>
  replacement.map((part) => (typeof part === 'string' ? part : (match.group(part) ?? ''))).join('');

/** Up to here, a list with two entries for each match costs less than `PieceList` does. */
const longestPlainText = 64 * 1024;

const splitsPair = (text: string, index: number): boolean => (text.codePointAt(index - 1) ?? 0) > 0xffff;

/** A compiled Python regular expression. */
export class Pattern {
  private readonly anywhere: RegExp;
  private anchored: RegExp | undefined;
  private whole: RegExp | undefined;
  private nonEmpty: RegExp | undefined;
  private readonly harmlessLength: number;

  constructor(private readonly translation: Translation) {
    this.anywhere = this.compile('', 'g');
    this.harmlessLength = harmlessLength(translation.source, translation.ignoreCase ? 'ui' : 'u');
  }

  search(text: string): Match | undefined {
    return this.limited(text, () => this.searchFrom(text, 0));
  }

  match(text: string): Match | undefined {
    this.anchored ??= this.compile('', 'y');
    const { anchored } = this;
    return this.limited(text, () => this.run(anchored, text, 0));
  }

  fullMatch(text: string): Match | undefined {
    this.whole ??= this.compile('$', 'y');
    const { whole } = this;
    return this.limited(text, () => this.run(whole, text, 0));
  }

  /** Every match, as Python's `finditer`. A `limit` of 0 means all. */
  findAll(text: string, limit = 0): Match[] {
    const matches: Match[] = [];
    this.visitAll(text, limit, (match) => matches.push(match));
    return matches;
  }

  substitute(text: string, replacement: Substitute, limit = 0): { text: string; count: number } {
    if (text.length > longestPlainText) {
      const { pieces, count } = this.substituteInPieces(text, replacement, limit);
      return { text: [...pieces].join(''), count };
    }
    const parts: string[] = [];
    const count = this.substituteInto((part) => parts.push(part), text, replacement, limit);
    return { text: parts.join(''), count };
  }

  /** For a text so long that neither a copy nor a list of the matches may be made. */
  substituteInPieces(text: string, replacement: Substitute, limit = 0) {
    const pieces = new PieceList();
    const count = this.substituteInto((piece) => pieces.add(piece), text, replacement, limit);
    return { pieces: pieces.finish(), count };
  }

  /** Gives the number of matches. */
  private substituteInto(add: (piece: string) => void, text: string, replacement: Substitute, limit: number): number {
    let [position, count] = [0, 0];
    function put(match: Match, filling: string): void {
      add(text.slice(position, match.start));
      add(filling);
      position = match.end;
      count++;
    }
    if (typeof replacement === 'string') {
      const parts = parseReplacement(replacement, this.translation);
      this.visitAll(text, limit, (match) => put(match, fill(parts, match)));
    } else {
      // The caller's function must not count against the search's time.
      for (const match of this.findAll(text, limit)) put(match, replacement(match));
    }
    add(text.slice(position));
    return count;
  }

  private visitAll(text: string, limit: number, visit: (match: Match) => void): void {
    this.limited(text, () => {
      let match = limit < 0 ? undefined : this.searchFrom(text, 0);
      for (let count = 1; match; count++) {
        visit(match);
        if (count === limit) return;
        match = match.text ? this.searchFrom(text, match.end) : this.afterEmptyMatch(text, match.end);
      }
    });
  }

  /** Watching costs a thread, so it is spared where the search cannot take long. */
  private limited<T>(text: string, search: () => T): T {
    if (text.length <= this.harmlessLength) return search();
    return watched(`Matching the regular expression '${this.translation.written}'`, text.length, search);
  }

  private compile(suffix: string, mode: 'g' | 'y'): RegExp {
    const { source, ignoreCase } = this.translation;
    return new RegExp(`(?:${source})${suffix}`, `${mode}u${ignoreCase ? 'i' : ''}`);
  }

  private run(expression: RegExp, text: string, from: number): Match | undefined {
    expression.lastIndex = from;
    try {
      const found = expression.exec(text);
      return found ? new Match(found, this.translation) : undefined;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      throw new DroverError(
        `The regular expression '${this.translation.written}' repeats a group too often in this text`,
        {
          remedy: 'Repeat a character class instead, such as [\\s\\S]* for (.|\\n)*.',
        },
      );
    }
  }

  private searchFrom(text: string, from: number): Match | undefined {
    const match = this.run(this.anywhere, text, from);
    // V8 can find an empty match between the halves of one character.
    return match && splitsPair(text, match.start) ? this.searchFrom(text, match.start + 1) : match;
  }

  /** Where JavaScript moves on, Python first looks for a longer match at the same place. */
  private afterEmptyMatch(text: string, position: number): Match | undefined {
    if (position >= text.length) return undefined;
    return (
      this.longerMatch(text, position) ?? this.searchFrom(text, position + (splitsPair(text, position + 1) ? 2 : 1))
    );
  }

  private longerMatch(text: string, position: number): Match | undefined {
    // JavaScript rejects a round of an optional group that matches nothing, and backtracks into it.
    this.nonEmpty ??= this.compile('?', 'y');
    const match = this.run(this.nonEmpty, text, position);
    return match?.text ? match : undefined;
  }
}

const patterns = new BoundedCache<Pattern>(2000);

export function compilePattern(source: string, flags: PatternFlags = {}): Pattern {
  const { ignoreCase, multiline, dotAll, verbose, ascii, properties } = flags;
  const key = `${[ignoreCase, multiline, dotAll, verbose, ascii, properties].map((flag) => (flag ? 1 : 0)).join('')}${source}`;
  return patterns.get(key, () => new Pattern(translatePattern(source, flags)));
}

/** Python's `re.escape`. */
export const escapePattern = (text: string): string => text.replace(/[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, '\\$&');
