import { DroverError } from '../utilities/diagnostic.ts';
import { letterEscapes } from '../utilities/words.ts';
import { codePoints, whitespaceClass } from './text.ts';

export interface PatternFlags {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  readonly dotAll?: boolean;
  readonly verbose?: boolean;
  readonly ascii?: boolean;
  /** Allows `\p{...}` in a set, which Python lacks. */
  readonly properties?: boolean;
}

/** A JavaScript pattern, for the `u` flag, that matches what the Python pattern matches. */
export interface Translation {
  readonly source: string;
  readonly ignoreCase: boolean;
  /** JavaScript's number for each Python group, from 0. Atomic groups use up numbers of their own. */
  readonly groupSlots: readonly number[];
  readonly groupNames: ReadonlyMap<string, number>;
  /**
   * The groups that a round of a repeat may pass by, each with a pattern for its body. JavaScript then forgets what
   * earlier rounds captured, and Python does not.
   */
  readonly forgetfulGroups: ReadonlyMap<number, string>;
  readonly written: string;
}

const flagNames = { i: 'ignoreCase', m: 'multiline', s: 'dotAll', x: 'verbose', a: 'ascii' } as const;
const maxGroupDepth = 200;

function withFlags(flags: PatternFlags, letters: string, isOn: boolean): PatternFlags {
  const named = Object.entries(flagNames).filter(([letter]) => letters.includes(letter));
  return { ...flags, ...Object.fromEntries(named.map(([, name]) => [name, isOn])) };
}

function category(letter: string, { ascii }: PatternFlags): string {
  if (letter === 'd') return ascii ? '0-9' : '\\p{Nd}';
  if (letter === 's') return ascii ? '\\t-\\r ' : whitespaceClass;
  return ascii ? 'A-Za-z0-9_' : '\\p{L}\\p{N}_';
}

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;
const literal = (character: string): string =>
  /\w/.test(character) ? character : `\\u{${codeOf(character).toString(16)}}`;

/** Both cases of every letter in a range, for a part that ignores case inside a pattern that does not. */
function otherCases(first: string, last: string): string {
  let found = '';
  for (let code = codeOf(first); code <= Math.min(codeOf(last), 0x1e943); code++) {
    const character = String.fromCodePoint(code);
    for (const other of [character.toLowerCase(), character.toUpperCase()]) {
      if (other !== character && codePoints(other).length === 1) found += literal(other);
    }
  }
  return found;
}

/** Stands for an atomic group's capture until the groups can be numbered from left to right. */
const captureMark = /\((?!\?)|\(\?@(\d+)@|\\@(\d+)@|\\#(\d+)#/g;

export const unsupportedFeature = (pattern: string, feature: string): DroverError =>
  new DroverError(`The regular expression '${pattern}' uses ${feature}, which Drover does not support`, {
    remedy: 'Write the pattern without it.',
  });

class Translator {
  private position = 0;
  private groupCount = 0;
  private atomicCount = 0;
  private depth = 0;
  private readonly groupNames = new Map<string, number>();
  private readonly bodies = new Map<number, string>();
  /** The groups that a match may have passed by before it gets to the place being read. */
  private readonly optionalGroups = new Set<number>();
  private readonly forgetfulGroups = new Map<number, string>();
  /** JavaScript can only ignore case for the whole pattern, so mixed patterns spell out both cases. */
  private readonly spellsCases: boolean;

  constructor(private readonly pattern: string) {
    this.spellsCases = /\(\?[a-z-]*i[a-z-]*:/.test(pattern);
  }

  translate(given: PatternFlags): Translation {
    let flags = given;
    for (let inline = this.take(/\(\?([aimsux]+)\)/y); inline; inline = this.take(/\(\?([aimsux]+)\)/y)) {
      flags = withFlags(flags, inline[1] ?? '', true);
    }
    const marked = this.alternatives(flags);
    if (this.position < this.pattern.length) this.fail('unbalanced parenthesis');
    const groupSlots = [0];
    const atomicSlots = new Map<string, number>();
    let slot = 0;
    const source = marked.replace(captureMark, (_, atomic?: string, atomicUse?: string, groupUse?: string) => {
      if (atomicUse) return `(?:\\${atomicSlots.get(atomicUse)})`;
      if (groupUse) return `(?:\\${groupSlots[Number(groupUse)]})`;
      if (atomic) atomicSlots.set(atomic, ++slot);
      else groupSlots.push(++slot);
      return '(';
    });
    const ignoreCase = Boolean(flags.ignoreCase) && !this.spellsCases;
    const { groupNames, forgetfulGroups, pattern: written } = this;
    return { source, ignoreCase, groupSlots, groupNames, forgetfulGroups, written };
  }

  private fail(cause: string): never {
    throw new DroverError(`Invalid regular expression '${this.pattern}': ${cause} at position ${this.position}`);
  }

  private refuse(feature: string): never {
    throw unsupportedFeature(this.pattern, feature);
  }

  private take(syntax: RegExp): RegExpExecArray | null {
    syntax.lastIndex = this.position;
    const found = syntax.exec(this.pattern);
    if (found) this.position = syntax.lastIndex;
    return found;
  }

  private character(whenMissing: string): string {
    return this.take(/./suy)?.[0] ?? this.fail(whenMissing);
  }

  private skipComments({ verbose }: PatternFlags): void {
    this.take(verbose ? /(?:[ \t-\r]|#[^\n]*|\(\?#[^)]*\))+/y : /(?:\(\?#[^)]*\))+/y);
  }

  private alternatives(flags: PatternFlags): string {
    const groupsBefore = this.groupCount;
    let source = '';
    let hasBranches = false;
    for (this.skipComments(flags); this.position < this.pattern.length; this.skipComments(flags)) {
      if (this.pattern[this.position] === ')') break;
      if (this.take(/\|/y)) {
        hasBranches = true;
        this.markOptional(groupsBefore);
        source += '|';
      } else source += this.anchor(flags) ?? this.repeated(flags);
    }
    if (hasBranches) this.markOptional(groupsBefore);
    return source;
  }

  private markOptional(groupsBefore: number): void {
    for (let group = groupsBefore + 1; group <= this.groupCount; group++) this.optionalGroups.add(group);
  }

  private markForgetful(groupsBefore: number): void {
    for (let group = groupsBefore + 1; group <= this.groupCount; group++) {
      const body = this.bodies.get(group) ?? '';
      // A body that refers to other groups cannot be tried alone, so it counts as matching anywhere.
      if (this.optionalGroups.has(group)) this.forgetfulGroups.set(group, /\\[@#]/.test(body) ? '' : body);
    }
  }

  private anchor(flags: PatternFlags): string | undefined {
    const anchor = this.take(/[$^]|\\[AZbB]/y)?.[0];
    if (anchor === undefined) return undefined;
    if (anchor === '^') return flags.multiline ? '(?<![^\\n])' : '^';
    if (anchor === '$') return flags.multiline ? '(?![^\\n])' : '(?=\\n?$)';
    if (anchor === '\\A') return '^';
    if (anchor === '\\Z') return '$';
    const word = `[${category('w', flags)}]`;
    const boundary = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;
    return anchor === '\\b' ? `(?:${boundary})` : `(?!${boundary}|^$)`;
  }

  private quantifier(): string | undefined {
    const found = this.take(/[*+?]|\{(?!\})(\d*)(,\d*)?\}/y);
    if (!found || found[1] === undefined) return found?.[0];
    const [, least, most = ''] = found;
    if (most.length > 1 && Number(most.slice(1)) < Number(least)) this.fail('min repeat greater than max repeat');
    return `{${least || 0}${most}}`;
  }

  private repeated(flags: PatternFlags): string {
    const groupsBefore = this.groupCount;
    const atom = this.atom(flags);
    this.skipComments(flags);
    const quantifier = this.quantifier();
    if (quantifier === undefined) return atom;
    if (!/^(\?|\{([01],)?[01]\})$/.test(quantifier)) this.markForgetful(groupsBefore);
    if (/^([?*]|\{0+\D)/.test(quantifier)) this.markOptional(groupsBefore);
    const mode = this.take(/[?+]/y)?.[0] ?? '';
    if (this.quantifier() !== undefined) this.fail('multiple repeat');
    return mode === '+' ? this.atomic(atom + quantifier) : atom + quantifier + mode;
  }

  /** A lookahead never backtracks, and the reference then consumes what it matched. */
  private atomic(body: string): string {
    const id = ++this.atomicCount;
    return `(?:(?=(?@${id}@${body}))\\@${id}@)`;
  }

  private atom(flags: PatternFlags): string {
    if (this.quantifier() !== undefined) this.fail('nothing to repeat');
    let character = this.character('unexpected end of pattern');
    if (character === '(') return this.group(flags);
    if (character === '[') return this.set(flags);
    if (character === '.') return flags.dotAll ? '[^]' : '[^\\n]';
    if (character === '\\') {
      const letter = this.take(/[dswDSW]/y)?.[0];
      if (letter) return `[${letter < 'a' ? '^' : ''}${category(letter.toLowerCase(), flags)}]`;
      const reference = this.take(/(?![0-7]{3})[1-9]\d?/y)?.[0];
      if (reference) return this.reference(Number(reference), flags);
      character = this.escaped();
    }
    return this.spellsCases ? `[${this.range(character, character, flags)}]` : literal(character);
  }

  private reference(group: number, { ignoreCase }: PatternFlags): string {
    if (group > this.groupCount) this.fail(`invalid group reference ${group}`);
    if (!this.bodies.has(group)) this.fail('cannot refer to an open group');
    if (this.optionalGroups.has(group)) this.refuse('a back-reference to a group that may take no part in the match');
    if (ignoreCase && this.spellsCases) this.refuse('a back-reference beside a group that sets the i flag');
    return `\\#${group}#`;
  }

  private escaped(): string {
    const octal = this.take(/[0-7]{1,3}/y)?.[0];
    if (octal) return String.fromCharCode(Number.parseInt(octal, 8));
    const hex = this.take(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}/y)?.[0];
    if (hex) return String.fromCodePoint(Number.parseInt(hex.slice(1), 16));
    const character = this.character('bad escape (end of pattern)');
    if (character === 'N') this.refuse('a character name (\\N{...})');
    return (
      letterEscapes[character] ?? (/[a-zA-Z\d]/.test(character) ? this.fail(`bad escape \\${character}`) : character)
    );
  }

  private range(first: string, last: string, { ignoreCase }: PatternFlags): string {
    if (codeOf(last) < codeOf(first)) this.fail(`bad character range ${first}-${last}`);
    const range = first === last ? literal(first) : `${literal(first)}-${literal(last)}`;
    return ignoreCase && this.spellsCases ? range + otherCases(first, last) : range;
  }

  private setMember(): string {
    const character = this.character('unterminated character set');
    return character === '\\' ? this.escaped() : character;
  }

  private set(flags: PatternFlags): string {
    const negation = this.take(/\^/y)?.[0] ?? '';
    const complements: string[] = [];
    let members = '';
    do {
      const property = flags.properties ? this.take(/\\[pP]\{[\w=]+\}/y)?.[0] : undefined;
      const letter = property ? undefined : this.take(/\\([dswDSW])/y)?.[1];
      if (property) members += property;
      else if (letter === undefined) {
        const first = this.setMember();
        members += this.range(first, this.take(/-(?!\])/y) ? this.setMember() : first, flags);
      } else if (this.take(/-(?!\])/y)) this.fail('bad character range');
      else if (letter < 'a') complements.push(`[^${category(letter.toLowerCase(), flags)}]`);
      else members += category(letter, flags);
    } while (!this.take(/\]/y));
    if (complements.length === 0) return `[${negation}${members}]`;
    // Written as a lookahead, so that overlapping members cannot multiply the ways to backtrack.
    return `(?:(?${negation ? '!' : '='}[${members}]|${complements.join('|')})[^])`;
  }

  private groupBody(flags: PatternFlags): string {
    if (++this.depth > maxGroupDepth) this.fail(`groups nest deeper than ${maxGroupDepth}`);
    const body = this.alternatives(flags);
    if (!this.take(/\)/y)) this.fail('missing ), unterminated subpattern');
    this.depth--;
    return body;
  }

  private group(flags: PatternFlags): string {
    const name = this.take(/\?P<([\p{L}_][\p{L}\p{N}_]*)>/uy)?.[1];
    if (name !== undefined || !this.take(/\?/y)) {
      const number = ++this.groupCount;
      if (name && this.groupNames.has(name)) this.fail(`redefinition of group name '${name}'`);
      if (name) this.groupNames.set(name, number);
      const body = this.groupBody(flags);
      this.bodies.set(number, body);
      return `(${body})`;
    }
    const used = this.take(/P=([^)]+)\)/y)?.[1];
    if (used) return this.reference(this.groupNames.get(used) ?? this.fail(`unknown group name '${used}'`), flags);
    const lookaround = this.take(/<?[=!]/y)?.[0];
    if (lookaround) return `(?:(?${lookaround}${this.groupBody(flags)}))`;
    if (this.take(/>/y)) return this.atomic(this.groupBody(flags));
    if (this.take(/\(/y)) this.refuse('a conditional group, (?(...)...)');
    if (this.take(/[aimsux]+\)/y)) this.fail('global flags not at the start of the expression');
    const [, on = '', off = ''] = this.take(/([aimsux]*)(?:-([imsx]+))?:/y) ?? this.fail('unknown extension');
    return `(?:${this.groupBody(withFlags(withFlags(flags, on, true), off, false))})`;
  }
}

export const translatePattern = (pattern: string, flags: PatternFlags): Translation =>
  new Translator(pattern).translate(flags);
