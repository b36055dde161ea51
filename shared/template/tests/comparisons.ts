import { compareVersions } from '../../utilities/version.ts';
import { contains, isHashable, isTruthy } from '../../values/compare.ts';
import { pyStr } from '../../values/text.ts';
import { typeName, type Value } from '../../values/value.ts';
import { ValueSet } from '../../values/value-set.ts';
import {
  anything,
  define,
  flag,
  items,
  nullable,
  numeric,
  oneOf,
  optional,
  refuse,
  required,
  text,
} from '../filters/signature.ts';
import type { Test } from '../plugin.ts';
import { comparisons } from '../runtime/operators.ts';
import { named } from './aliases.ts';

const against = (holds: (a: Value, b: Value) => boolean): Test =>
  define(anything, { b: required(anything) }, (a, { b }) => holds(a, b));

const hashable = (value: Value): Value => (isHashable(value) ? value : refuse(`unhashable type: '${typeName(value)}'`));

function isSubset(part: Value, whole: Value): boolean {
  const set = new ValueSet(items(whole).map(hashable));
  return items(part)
    .map(hashable)
    .every((item) => set.has(item));
}

/** Whether Python's `value % divisor` is `remainder`, for a remainder of 0 or 1. */
function leaves(value: bigint | number, divisor: bigint | number, remainder: number): boolean {
  if (Number(divisor) === 0) refuse('division by zero');
  const left =
    typeof value === 'bigint' && typeof divisor === 'bigint' ? value % divisor : Number(value) % Number(divisor);
  return Math.abs(Number(left)) === remainder;
}

/** The signs of a comparison that each operator accepts. */
const versionOperators = new Map(
  Object.entries({
    '== = eq': [0],
    '!= <> ne': [-1, 1],
    '< lt': [-1],
    '<= le': [-1, 0],
    '> gt': [1],
    '>= ge': [0, 1],
  }).flatMap(([names, signs]) => names.split(' ').map((name) => [name, signs] as const)),
);

const version = define(
  anything,
  {
    version: required(anything),
    operator: optional(text, 'eq'),
    strict: nullable(flag),
    version_type: nullable(oneOf('loose', 'strict', 'semver', 'semantic', 'pep440')),
  },
  (input, { version, operator, strict, version_type }) => {
    if (strict !== undefined && version_type !== undefined) refuse('"strict" and "version_type" cannot both be given');
    if (!isTruthy(input) || !isTruthy(version)) refuse('a version must not be empty');
    const signs =
      versionOperators.get(operator) ??
      refuse(`there is no operator "${operator}"`, `Use one of: ${[...versionOperators.keys()].join(', ')}.`);
    const scheme = strict ? 'strict' : version_type === 'semantic' ? 'semver' : version_type;
    return signs.includes(compareVersions(pyStr(input), pyStr(version), scheme));
  },
);

export const comparisonTests: Record<string, Test> = {
  ...named('== eq equalto', against(comparisons['=='])),
  ...named('!= ne', against(comparisons['!='])),
  ...named('< lt lessthan', against(comparisons['<'])),
  ...named('<= le', against(comparisons['<='])),
  ...named('> gt greaterthan', against(comparisons['>'])),
  ...named('>= ge', against(comparisons['>='])),
  ...named('subset issubset', against(isSubset)),
  ...named(
    'superset issuperset',
    against((a, b) => isSubset(b, a)),
  ),
  ...named('version version_compare', version),
  sameas: define(anything, { other: required(anything) }, (input, { other }) => input === other),
  in: define(anything, { seq: required(anything) }, (input, { seq }) => contains(seq, input)),
  contains: define(anything, { value: required(anything) }, (input, { value }) => contains(input, value)),
  odd: define(numeric, {}, (input) => leaves(input, 2n, 1)),
  even: define(numeric, {}, (input) => leaves(input, 2n, 0)),
  divisibleby: define(numeric, { num: required(numeric) }, (input, { num }) => leaves(input, num, 0)),
};
