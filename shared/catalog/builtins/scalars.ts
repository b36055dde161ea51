import { createHash } from 'node:crypto';
import { DroverError } from '../../utilities/diagnostic.ts';
import { Random } from '../../values/random.ts';
import type { Match } from '../../values/regex.ts';
import { strip } from '../../values/strings.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import { toNumber } from '../evaluate/operators.ts';
import { evaluateType } from '../evaluate/routines.ts';
import { descend } from '../hiera/keys.ts';
import type { Expression } from '../language/ast.ts';
import { parseManifest } from '../language/parser.ts';
import { construct } from '../values/convert.ts';
import { sprintf } from '../values/format.ts';
import { isNumeric, toInteger } from '../values/numbers.ts';
import { flatten, makeHash, reveal, Sensitive } from '../values/objects.ts';
import { asRegexp, expandReplacement, Regexp } from '../values/regexp.ts';
import { scanf } from '../values/scanf.ts';
import { capitalize, downcase, toText } from '../values/text.ts';
import { Timestamp } from '../values/time.ts';
import { checkType, isInstance } from '../values/type-check.ts';
import { detailedType, generalize, reducedType } from '../values/type-of.ts';
import { DataType } from '../values/types.ts';
import { compareVersions } from '../values/versions.ts';
import { type Call, define, type FunctionTable, type PuppetFunction, wrongArgument } from './define.ts';

/** A change to a string, or to all those in an array or a hash. Numbers stay as they are. */
function textFunction(change: (text: string) => string): PuppetFunction {
  function apply(value: Value, call: Call): Value {
    if (typeof value === 'string') return change(value);
    if (isList(value)) return value.map((item) => apply(item, call));
    if (isDict(value)) return makeHash(Array.from(value, ([key, item]) => [apply(key, call), apply(item, call)]));
    if (isNumeric(value)) return value;
    throw wrongArgument(call, 'a String, a number or a collection of them', value);
  }
  return define(['Any'], ([value], call) => apply(value, call));
}

const stripping = (side: 'start' | 'end' | 'both') => textFunction((text) => strip(text, side, '\0\t\n\v\f\r '));

const rounding = (round: (value: number) => number) =>
  define(['Any'], ([value]) => {
    const number = toNumber(value);
    return toInteger(typeof number === 'bigint' ? number : round(number));
  });

const digest = (algorithm: string) => define(['String'], ([text]) => createHash(algorithm).update(text).digest('hex'));

function split(text: string, separator: Regexp): Value[] {
  const parts: string[] = [];
  let start = 0;
  for (const match of separator.pattern.findAll(text)) {
    if (match.end === start && match.text === '') continue;
    parts.push(text.slice(start, match.start), ...match.groups.filter((group) => group !== null));
    start = match.end;
  }
  parts.push(text.slice(start));
  while (parts.at(-1) === '') parts.pop();
  return parts;
}

function match(subject: Value, pattern: Value, call: Call): Value {
  if (isList(subject)) return subject.map((item) => match(item, pattern, call));
  if (typeof subject !== 'string') throw wrongArgument(call, 'a String to match', subject);
  for (const choice of pattern instanceof DataType ? pattern.resolved.args : [pattern]) {
    if (typeof choice !== 'string' && !(choice instanceof Regexp)) throw wrongArgument(call, 'a pattern', choice);
    const captures = asRegexp(choice).captures(subject);
    if (captures) return captures;
  }
  return null;
}

const regsubst = define(
  ['Any', 'Pattern', 'Any', 'String?', 'String?'],
  ([target, given, replacement, flags = ''], call) => {
    if (!/^[GEIM]*$/.test(flags)) throw wrongArgument(call, 'flags among G, E, I and M', flags);
    if (typeof replacement !== 'string' && !isDict(replacement))
      throw wrongArgument(call, 'a replacement', replacement);
    const modes = flags.replace('G', '').replace('E', 'x').toLowerCase();
    const { pattern } = modes ? new Regexp(`(?${modes})${asRegexp(given).source}`) : asRegexp(given);
    const replace = (text: Value): Value => {
      if (isList(text)) return text.map(replace);
      if (text instanceof Sensitive) return new Sensitive(replace(text.secret));
      if (typeof text !== 'string') throw wrongArgument(call, 'a String or an Array of them', text);
      const fill = (found: Match) =>
        isDict(replacement) ? toText(replacement.get(found.text) ?? null) : expandReplacement(replacement, found, text);
      return pattern.substitute(text, fill, flags.includes('G') ? 0 : 1).text;
    };
    return replace(target);
  },
);

function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (!/[!"`$\\]/.test(word)) return `"${word}"`;
  return word.includes("'") ? `"${word.replace(/["`$\\]/g, '\\$&')}"` : `'${word}'`;
}

/** The same number as Puppet draws for this node, so that moving to Drover shifts no cron job. */
function seededNumber(limit: Value, seed: string): bigint {
  const bound = toInteger(toNumber(limit));
  if (bound < 1n) throw new DroverError('The upper bound of a random number must be at least 1');
  const random = Random.seeded(BigInt(`0x${createHash('md5').update(seed).digest('hex')}`));
  const mask = (1n << BigInt((bound - 1n).toString(2).length)) - 1n;
  for (;;) {
    // The high word comes first, and the draw starts again as soon as it is too large.
    const high = mask >> 32n ? (random.word() << 32n) & mask : 0n;
    const draw = high < bound ? (high | random.word()) & mask : bound;
    if (draw < bound) return draw;
  }
}

const passOn = (value: Value, { lambda }: Call): Value => (lambda ? lambda.call(value) : value);

/** Text may come from a host, so it may name types and hold literals, and do nothing else. */
function isTypeExpression(node: Expression): boolean {
  if (node.kind === 'access') return [node.target, ...node.keys].every(isTypeExpression);
  if (node.kind === 'hash') return node.entries.flat().every(isTypeExpression);
  if (node.kind === 'array') return node.items.every(isTypeExpression);
  if (node.kind === 'unary') return isTypeExpression(node.operand);
  return ['typeName', 'literal', 'default', 'regex', 'word'].includes(node.kind);
}

/** A type is made from its text, in which names may be the manifest's own. */
function create(type: DataType, args: Value[], { scope }: Call): Value {
  const [text] = args;
  const [written, ...rest] =
    type.resolved.name === 'Type' && typeof text === 'string' ? parseManifest(text, 'type') : [];
  if (!written) return construct(type, args);
  if (rest.length === 0 && isTypeExpression(written)) return construct(type, [evaluateType(written, scope)]);
  throw new DroverError('The given String is no data type');
}

export const scalarFunctions: FunctionTable = {
  upcase: textFunction((text) => text.toUpperCase()),
  downcase: textFunction(downcase),
  capitalize: textFunction(capitalize),
  camelcase: textFunction((text) => text.split('_').map(capitalize).join('')),
  strip: stripping('both'),
  lstrip: stripping('start'),
  rstrip: stripping('end'),
  chomp: textFunction((text) => text.replace(/\r?\n$|\r$/, '')),
  chop: textFunction((text) => text.replace(/\r\n$|.$/su, '')),
  split: define(['Any', 'Pattern'], ([text, separator], call) => {
    const plain = reveal(text);
    if (typeof plain !== 'string') throw wrongArgument(call, 'a String', text);
    const parts = split(plain, asRegexp(separator));
    return text === plain ? parts : new Sensitive(parts);
  }),
  match: define(['Any', 'Any'], ([subject, pattern], call) => match(subject, pattern, call)),
  regsubst,
  sprintf: define(['String', 'Any*'], ([format, args]) => sprintf(format, args)),
  scanf: define(['String', 'String'], ([text, format], call) => passOn(scanf(text, format), call)),
  shellquote: (args, call) =>
    flatten(args)
      .map((word) => {
        if (word instanceof Sensitive) throw wrongArgument(call, 'words that are not Sensitive', word);
        return shellWord(toText(word));
      })
      .join(' '),
  versioncmp: define(['String', 'String', 'Boolean?'], ([left, right, ignoresZeros]) => {
    const trim = (version: string) => (ignoresZeros ? version.replace(/(?:\.0+)+(?=-|$)/, '') : version);
    return BigInt(compareVersions(trim(left), trim(right)));
  }),
  abs: define(['Any'], ([value]) => {
    const number = toNumber(value);
    return typeof number === 'number' ? Math.abs(number) : toInteger(number < 0n ? -number : number);
  }),
  floor: rounding(Math.floor),
  ceiling: rounding(Math.ceil),
  round: rounding((value) => Math.sign(value) * Math.round(Math.abs(value))),
  md5: digest('md5'),
  sha1: digest('sha1'),
  sha256: digest('sha256'),
  digest: digest('sha256'),
  fqdn_rand: define(['Any', 'Any?', 'Boolean?'], ([limit, seed, ignoresCase], { scope }) => {
    const fqdn = toText(descend(scope.find('facts'), ['networking', 'fqdn']) ?? null);
    return seededNumber(
      limit,
      [ignoresCase ? fqdn.toLowerCase() : fqdn, ...flatten([limit, seed ?? null]).map(toText)].join(':'),
    );
  }),
  strftime: define(['Any', 'String', 'String?'], ([time, format, zone = 'UTC'], call) => {
    if (time instanceof Timestamp && zone === 'UTC') return time.format(format);
    throw wrongArgument(call, 'a Timestamp, and no zone but UTC', time);
  }),
  new: define(['Type', 'Any*'], ([type, args], call) => passOn(create(type, args, call), call)),
  convert_to: define(['Any', 'Type', 'Any*'], ([value, type, args], call) =>
    passOn(create(type, [value, ...args], call), call),
  ),
  unwrap: define(['Any'], ([value], call) => passOn(reveal(value), call)),
  type: define(['Any', 'String?'], ([value, detail = 'detailed'], call) => {
    if (detail === 'detailed') return detailedType(value);
    if (detail === 'reduced') return reducedType(value);
    if (detail === 'generalized') return generalize(reducedType(value));
    throw wrongArgument(call, 'detailed, reduced or generalized', detail);
  }),
  assert_type: define(['Type', 'Any'], ([type, value], { lambda }) =>
    lambda && !isInstance(type, value)
      ? lambda.call(type, detailedType(value))
      : checkType(type, value, 'assert_type():'),
  ),
};
