import { globRegex, hasGlob } from '../utilities/glob.ts';
import { compilePattern } from '../values/regex.ts';
import { parseAddress } from './addresses.ts';

/** What patterns are matched against. */
interface Population {
  readonly hosts: ReadonlyMap<string, unknown>;
  readonly groups: ReadonlyMap<string, unknown>;
  members(group: string): readonly string[];
  /** The host that `localhost` or one of its aliases stands for. */
  localhost(name: string): string | undefined;
  onMismatch(term: string): void;
}

/** Splits at commas or, if there are none, at colons and blanks. An IPv6 address or a subscript stays whole. */
export function splitPattern(pattern: string): string[] {
  if (pattern.includes(','))
    return pattern
      .split(',')
      .map((term) => term.trim())
      .filter(Boolean);
  return parseAddress(pattern) ? [pattern] : (pattern.match(/(?:[^\s:[\]]|\[[^\]]*\])+/g) ?? []);
}

function namesMatching(expression: string): (names: ReadonlyMap<string, unknown>) => string[] {
  if (expression.startsWith('~')) {
    const regex = compilePattern(expression.slice(1));
    return (names) => [...names.keys()].filter((name) => regex.match(name));
  }
  if (!hasGlob(expression)) return (names) => (names.has(expression) ? [expression] : []);
  const glob = globRegex(expression);
  return (names) => [...names.keys()].filter((name) => glob.test(name));
}

function enumerate(expression: string, population: Population): string[] {
  const among = namesMatching(expression);
  const groups = among(population.groups);
  const alsoHosts = groups.length === 0 || /^~|[.?*[]/.test(expression);
  const found = groups.flatMap((group) => population.members(group)).concat(alsoHosts ? among(population.hosts) : []);
  if (found.length > 0) return found;
  const localhost = population.localhost(expression);
  if (localhost !== undefined) return [localhost];
  if (groups.length === 0) population.onMismatch(expression);
  return [];
}

function matchTerm(term: string, population: Population): string[] {
  const subscript = /^([^~].*)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$/.exec(term);
  if (!subscript) return enumerate(term, population);
  const [, expression = '', index, start, end] = subscript;
  const hosts = enumerate(expression, population);
  if (index === undefined) return hosts.slice(Number(start), end ? Number(end) + 1 : undefined);
  const host = hosts.at(Number(index));
  return host === undefined ? [] : [host];
}

/** Unites the plain terms, then keeps what each `&` term matches, then drops what each `!` term matches. */
export function matchTerms(terms: readonly string[], population: Population): string[] {
  const plain = terms.filter((term) => !/^[&!]/.test(term));
  const united = (plain.length > 0 ? plain : ['all']).flatMap((term) =>
    population.hosts.has(term) ? term : matchTerm(term, population),
  );
  let hosts = [...new Set(united)];
  for (const sign of '&!') {
    for (const term of terms.filter((each) => each.startsWith(sign))) {
      const matched = new Set(matchTerm(term.slice(1), population));
      hosts = hosts.filter((host) => matched.has(host) === (sign === '&'));
    }
  }
  return hosts;
}
