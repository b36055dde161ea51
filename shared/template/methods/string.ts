import { iterate } from '../../values/compare.ts';
import {
  capitalize,
  isLowerCase,
  isUpperCase,
  replaceText,
  split,
  splitFromEnd,
  splitLines,
  strip,
  titleCase,
} from '../../values/strings.ts';
import { codePoints, padText, sliceText, textLength, whitespaceClass } from '../../values/text.ts';
import { type Dict, isDict, Tuple, tuple, type Value } from '../../values/value.ts';
import {
  anything,
  dict,
  flag,
  integer,
  nullable,
  optional,
  type Reader,
  refuse,
  required,
  size,
  text,
} from '../filters/signature.ts';
import { methodsOf, table } from './table.ts';

const method = methodsOf<string>();
const bounds = { start: nullable(integer), end: nullable(integer) };
type Bounds = { start: number | undefined; end: number | undefined };

/** The part that a search looks at and where it starts; undefined if the bounds lie beyond the text. */
function searched(self: string, { start = 0, end }: Bounds): { part: string; offset: number } | undefined {
  const length = textLength(self);
  const fromStart = (index: number) => (index < 0 ? Math.max(0, index + length) : index);
  const offset = fromStart(start);
  return offset > Math.min(length, fromStart(end ?? length))
    ? undefined
    : { part: sliceText(self, start, end), offset };
}

const finder = (direction: 'indexOf' | 'lastIndexOf', mustExist: boolean) =>
  method({ sub: required(text), ...bounds }, (self, args) => {
    const { part, offset = 0 } = searched(self, args) ?? {};
    const index = part?.[direction](args.sub) ?? -1;
    if (part === undefined || index < 0) return mustExist ? refuse('substring not found') : -1n;
    return BigInt(offset + textLength(part.slice(0, index)));
  });

const affixes: Reader<string[]> = (value, what) =>
  (value instanceof Tuple ? value : [value]).map((item) => text(item, what));

const affixTest = (test: 'startsWith' | 'endsWith') =>
  method({ affix: required(affixes), ...bounds }, (self, args) => {
    const part = searched(self, args)?.part;
    return args.affix.some((affix) => part?.[test](affix));
  });

const fillCharacter: Reader<string> = (value, what) =>
  textLength(text(value, what)) === 1
    ? text(value, what)
    : refuse('The fill character must be exactly one character long');
const padding = { width: required(size), fillchar: optional(fillCharacter, ' ') };

export function center(self: string, width: number, fill = ' '): string {
  const length = textLength(self);
  const missing = Math.max(0, width - length);
  const left = Math.floor(missing / 2) + (missing & width & 1);
  return padText(padText(self, length + left, '>', fill), width, '<', fill);
}

function expandTabs(self: string, tabSize: number): string {
  let column = 0;
  return self.replace(/[^\t\r\n]+|./gs, (part) => {
    const shown = part !== '\t' ? part : ' '.repeat(tabSize > 0 ? tabSize - (column % tabSize) : 0);
    column = part === '\r' || part === '\n' ? 0 : column + textLength(shown);
    return shown;
  });
}

const partitioner = (direction: 'indexOf' | 'lastIndexOf') =>
  method({ sep: required(text) }, (self, { sep }) => {
    const index = sep === '' ? refuse('empty separator') : self[direction](sep);
    if (index < 0) return tuple(direction === 'indexOf' ? [self, '', ''] : ['', '', self]);
    return tuple([self.slice(0, index), sep, self.slice(index + sep.length)]);
  });

const codeOf = (character: string): bigint => BigInt(character.codePointAt(0) ?? 0);

function translationTable(from: Value, to: string | undefined, removed: string): Dict {
  if (isDict(from))
    return new Map(Array.from(from, ([key, value]) => [typeof key === 'string' ? codeOf(key) : key, value]));
  const keys = codePoints(text(from, 'the first argument'));
  const values = codePoints(to ?? '');
  if (keys.length !== values.length) refuse('the first two maketrans arguments must have equal length');
  const translation: Dict = new Map(keys.map((key, index) => [codeOf(key), codeOf(values[index] ?? '')]));
  for (const character of removed) translation.set(codeOf(character), null);
  return translation;
}

function translateCharacter(character: string, translation: Dict): string {
  const target = translation.get(codeOf(character));
  if (target === undefined) return character;
  return typeof target === 'bigint' ? String.fromCodePoint(Number(target)) : text(target ?? '', 'a translation');
}

const splitting = { sep: nullable(text), maxsplit: optional(integer, -1) };
const stripper = (side: 'start' | 'end' | 'both') =>
  method({ chars: nullable(text) }, (self, { chars }) => strip(self, side, chars));
// Patterns with Unicode classes are slow to build, so none is built at start-up.
const matches = (syntax: () => RegExp) => method({}, (self) => syntax().test(self));
const swapCase = (letter: string): string =>
  /\p{Uppercase}/u.test(letter) ? letter.toLowerCase() : letter.toUpperCase();

/** Less `format` and `encode`, which belong with attribute access and with bytes. */
export const stringMembers = table<string>({
  capitalize: method({}, capitalize),
  casefold: method({}, (self) => self.replace(/\p{Cased}/gu, (letter) => letter.toUpperCase().toLowerCase())),
  center: method(padding, (self, { width, fillchar }) => center(self, width, fillchar)),
  count: method({ sub: required(text), ...bounds }, (self, args) => {
    const part = searched(self, args)?.part;
    if (part === undefined) return 0n;
    return BigInt(args.sub === '' ? textLength(part) + 1 : part.split(args.sub).length - 1);
  }),
  endswith: affixTest('endsWith'),
  expandtabs: method({ tabsize: optional(size, 8) }, (self, { tabsize }) => expandTabs(self, tabsize)),
  find: finder('indexOf', false),
  index: finder('indexOf', true),
  isalnum: matches(() => /^[\p{L}\p{N}]+$/u),
  isalpha: matches(() => /^\p{L}+$/u),
  isascii: matches(() => /^[\0-\x7f]*$/),
  isdecimal: matches(() => /^\p{Nd}+$/u),
  isdigit: matches(() => /^[\p{Nd}\xb2\xb3\xb9\u2070\u2074-\u2079\u2080-\u2089\u2460-\u2468]+$/u),
  isidentifier: matches(() => /^[\p{XID_Start}_]\p{XID_Continue}*$/u),
  islower: method({}, isLowerCase),
  isnumeric: matches(() => /^\p{N}+$/u),
  isprintable: method({}, (self) => !/(?! )[\p{C}\p{Z}]/u.test(self)),
  isspace: matches(() => new RegExp(`^[${whitespaceClass}]+$`)),
  istitle: method({}, (self) => /\p{Cased}/u.test(self) && titleCase(self) === self),
  isupper: method({}, isUpperCase),
  join: method({ iterable: required(iterate) }, (self, { iterable }) =>
    iterable.map((item, index) => text(item, `sequence item ${index}`)).join(self),
  ),
  ljust: method(padding, (self, { width, fillchar }) => padText(self, width, '<', fillchar)),
  lower: method({}, (self) => self.toLowerCase()),
  lstrip: stripper('start'),
  maketrans: method(
    { from: required(anything), to: optional(text), removed: optional(text, '') },
    (_, { from, to, removed }) => translationTable(from, to, removed),
  ),
  partition: partitioner('indexOf'),
  removeprefix: method({ prefix: required(text) }, (self, { prefix }) =>
    self.startsWith(prefix) ? self.slice(prefix.length) : self,
  ),
  removesuffix: method({ suffix: required(text) }, (self, { suffix }) =>
    self.endsWith(suffix) ? self.slice(0, self.length - suffix.length) : self,
  ),
  replace: method({ old: required(text), new: required(text), count: optional(integer, -1) }, (self, args) =>
    replaceText(self, args.old, args.new, args.count),
  ),
  rfind: finder('lastIndexOf', false),
  rindex: finder('lastIndexOf', true),
  rjust: method(padding, (self, { width, fillchar }) => padText(self, width, '>', fillchar)),
  rpartition: partitioner('lastIndexOf'),
  rsplit: method(splitting, (self, { sep, maxsplit }) => splitFromEnd(self, sep, maxsplit)),
  rstrip: stripper('end'),
  split: method(splitting, (self, { sep, maxsplit }) => split(self, sep, maxsplit)),
  splitlines: method({ keepends: optional(flag, false) }, (self, { keepends }) => splitLines(self, keepends)),
  startswith: affixTest('startsWith'),
  strip: stripper('both'),
  swapcase: method({}, (self) => self.replace(/\p{Cased}/gu, swapCase)),
  title: method({}, titleCase),
  translate: method({ table: required(dict) }, (self, args) =>
    self.replace(/./gsu, (found) => translateCharacter(found, args.table)),
  ),
  upper: method({}, (self) => self.toUpperCase()),
  zfill: method({ width: required(size) }, (self, { width }) => {
    const sign = /^[-+]?/.exec(self)?.[0] ?? '';
    return sign + padText(self.slice(sign.length), width - sign.length, '>', '0');
  }),
});
