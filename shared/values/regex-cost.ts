import { BoundedCache } from '../utilities/cache.ts';

// An upper estimate of how far a JavaScript regular expression can backtrack. A choice multiplies the work only
// where the next character does not decide it: in `\w+=` it does, in `.*=` and `(a+)+` it does not.

/** One bit for each of the sample characters. */
type Characters = bigint;

/** A text of length n can be walked in `factor * n ** degree` ways. */
interface Ways {
  readonly factor: number;
  readonly degree: number;
}

interface Part {
  readonly first: Characters;
  readonly mayBeEmpty: boolean;
  readonly repeats: boolean;
  /** It matches only at the start of the text. */
  readonly isAnchored?: boolean | undefined;
  /** `next` are the characters that may follow the part. */
  ways(next: Characters): Ways;
}

const oneWay: Ways = { factor: 1, degree: 0 };
const nothing: Part = { first: 0n, mayBeEmpty: true, repeats: false, ways: () => oneWay };
const backReference: Part = { ...nothing, first: -1n, repeats: true };

const tokenForm =
  /\((?:\?(?:<?[=!]|<[^>]*>|:))?|\[(?:\\.|[^\]\\])*\]|\\(?:[pPu]\{[^}]*\}|k<[^>]*>|u.{4}|x..|\d+|.)|(?:[*+?]|\{[\d,]+\})\??|./gsu;

/** ASCII, and a character of each other kind that a class can name. */
const usualSamples = [...Array.from({ length: 128 }, (_, code) => String.fromCharCode(code)), ...'éÉ中٣²\u0301€«😀'];
const writtenCharacter = /\\(?:u\{(\w+)\}|u(\w{4})|x(\w\w))|[^\0-\x7f]/gu;

/** Two ranges that overlap share an end of one of them, or its neighbour if that one is negated. */
function ownSamples(source: string): string[] {
  const codes = Array.from(source.matchAll(writtenCharacter), ([all, braced, long, short]) => {
    const digits = braced ?? long ?? short;
    return digits ? Number.parseInt(digits, 16) : (all.codePointAt(0) ?? 0);
  });
  const near = new Set(codes.flatMap((code) => [code - 1, code, code + 1]));
  return [...near].filter((code) => code > 127 && code <= 0x10ffff).map((code) => String.fromCodePoint(code));
}

const among = (samples: readonly string[], atom: RegExp): Characters =>
  BigInt(`0b0${samples.map((sample) => Number(atom.test(sample))).join('')}`);

const knownAtoms = new BoundedCache<{ readonly expression: RegExp; readonly usual: Characters }>(2000);

/** Gives the characters that an atom of this source matches. */
function atomReader(source: string, flags: string): (atom: string) => Characters {
  const samples = ownSamples(source);
  return (atom) => {
    const { expression, usual } = knownAtoms.get(`${flags} ${atom}`, () => {
      const expression = new RegExp(atom, flags);
      return { expression, usual: among(usualSamples, expression) };
    });
    return (among(samples, expression) << BigInt(usualSamples.length)) | usual;
  };
}

const startOf = (part: Part, next: Characters): Characters => (part.mayBeEmpty ? part.first | next : part.first);

function sequence(parts: readonly Part[]): Part {
  return {
    first: parts.reduceRight((next, part) => startOf(part, next), 0n),
    mayBeEmpty: parts.every((part) => part.mayBeEmpty),
    repeats: parts.some((part) => part.repeats),
    isAnchored: parts[0]?.isAnchored,
    ways(last) {
      let [factor, degree, next] = [1, 0, last];
      for (const part of [...parts].reverse()) {
        const ways = part.ways(next);
        factor *= ways.factor;
        degree += ways.degree;
        next = startOf(part, next);
      }
      return { factor, degree };
    },
  };
}

function alternatives(parts: readonly Part[]): Part {
  return {
    first: parts.reduce((all, part) => all | part.first, 0n),
    mayBeEmpty: parts.some((part) => part.mayBeEmpty),
    repeats: parts.some((part) => part.repeats),
    isAnchored: parts.every((part) => part.isAnchored),
    ways(next) {
      let [factor, degree, seen] = [0, 0, 0n];
      for (const part of parts) {
        const [ways, start] = [part.ways(next), startOf(part, next)];
        factor = start & seen ? factor + ways.factor : Math.max(factor, ways.factor);
        degree = Math.max(degree, ways.degree);
        seen |= start;
      }
      return { factor, degree };
    },
  };
}

function repeated(body: Part, quantifier: string): Part {
  if (/^(\?|\{0,1\})/.test(quantifier)) return alternatives([nothing, body]);
  const most = Number(/(\d+)\}/.exec(quantifier)?.[1] ?? Infinity);
  return {
    first: body.first,
    mayBeEmpty: body.mayBeEmpty || /^(\*|\{0)/.test(quantifier),
    repeats: true,
    ways(next) {
      const { factor, degree } = body.ways(body.first | next);
      const mayStop = (body.first & next) !== 0n;
      if (most < Infinity) return { factor: factor ** most * (mayStop ? most + 1 : 1), degree: degree * most };
      return { factor, degree: factor > 1 || degree > 0 ? Infinity : Number(mayStop) };
    },
  };
}

/** It is never entered again once it has matched, but may scan the text each time that it is reached. */
function lookaround(body: Part): Part {
  return {
    ...nothing,
    ways() {
      const { factor, degree } = body.ways(0n);
      return body.repeats ? { factor, degree: degree + 1 } : oneWay;
    },
  };
}

function parse(tokens: IterableIterator<string>, charactersOf: (atom: string) => Characters): Part {
  const branches: Part[] = [];
  let parts: Part[] = [];
  for (const token of tokens) {
    if (token === ')') break;
    if (token === '|') {
      branches.push(sequence(parts));
      parts = [];
    } else if (/^\(\?<?[=!]/.test(token)) parts.push(lookaround(parse(tokens, charactersOf)));
    else if (token.startsWith('(')) parts.push(parse(tokens, charactersOf));
    else if (/^[*+?{]/.test(token)) parts.push(repeated(parts.pop() ?? nothing, token));
    else if (/^([$^]|\\[bB])$/.test(token)) parts.push({ ...nothing, isAnchored: token === '^' });
    else if (/^\\[k1-9]/.test(token)) parts.push(backReference);
    else parts.push({ ...nothing, first: charactersOf(token), mayBeEmpty: false });
  }
  return alternatives([...branches, sequence(parts)]);
}

/** About a tenth of a second at the very worst. */
const harmlessSteps = 100_000_000;

/** The longest text that a search for `source` is sure to get through quickly. Negative if there is none. */
export function harmlessLength(source: string, flags: string): number {
  const whole = parse((source.match(tokenForm) ?? []).values(), atomReader(source, flags));
  const { factor, degree } = whole.ways(0n);
  if (degree === Infinity) return -1;
  // A search starts at each character, and each way may run to the end of the text.
  const exponent = Math.max(1, degree + Number(whole.repeats) + Number(!whole.isAnchored));
  return Math.floor((harmlessSteps / factor) ** (1 / exponent)) - 1;
}
