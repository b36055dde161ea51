import type { compile } from '@jmespath-community/jmespath';
import { parseJson } from '../../formats/json.ts';
import { BoundedCache } from '../../utilities/cache.ts';
import { describeError } from '../../utilities/diagnostic.ts';
import { lazyLibrary } from '../../utilities/lazy-library.ts';
import { pyCompare } from '../../values/compare.ts';
import { sliceItems } from '../../values/slice.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import type { Filter } from '../plugin.ts';
import { areEqual, callQueryFunction, jsonType } from './json-query-functions.ts';
import { anything, define, defined, refuse, required, text } from './signature.ts';

// The library parses. Its interpreter would lose key order, big integers and the difference between 1 and 1.0.

type Node = ReturnType<typeof compile>;

const library = lazyLibrary(() => import('@jmespath-community/jmespath'));
const parsedQueries = new BoundedCache<Node>(500);

/** The library would read the literal `1.0` as 1, and round a long integer. So it gets their text, under this key. */
const asWritten = '\0written';

const keepingNumbers = (query: string): string =>
  query.replace(/'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*"|`([^`]*)`/gs, (token, literal = '') =>
    /\d[.eE]|\d{16}/.test(literal) && isJson(literal) ? `\`${JSON.stringify({ [asWritten]: literal })}\`` : token,
  );

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function parse(query: string): Node {
  const { compile } = library();
  try {
    return compile(keepingNumbers(query), { enable_legacy_literals: true });
  } catch (error) {
    return refuse(`the query is not valid JMESPath: ${describeError(error)}`);
  }
}

function holds(value: Value): boolean {
  if (isList(value) || typeof value === 'string') return value.length > 0;
  return isDict(value) ? value.size > 0 : value !== null && value !== false;
}

function sliceOf(values: Value[], { start, stop, step }: Extract<Node, { type: 'Slice' }>): Value[] {
  if (step === 0) refuse('the step of a slice must not be zero');
  return sliceItems(values, start ?? undefined, stop ?? undefined, step ?? 1);
}

function compare(name: string, left: Value, right: Value): Value {
  if (name === 'EQ' || name === 'NE') return areEqual(left, right) === (name === 'EQ');
  if (![left, right].every((value) => ['number', 'string'].includes(jsonType(value)))) return null;
  const order = pyCompare(left, right);
  return order === 0 ? name.endsWith('E') : order < 0 === name.startsWith('L');
}

const project = (values: Value, node: Node): Value =>
  isList(values) ? values.map((item) => search(node, defined(item))).filter((result) => result !== null) : null;

function search(node: Node, value: Value): Value {
  switch (node.type) {
    case 'Identity':
    case 'Current':
      return value;
    case 'Literal':
      return parseJson(Object(node.value)[asWritten] ?? JSON.stringify(node.value));
    case 'Field':
      return isDict(value) ? defined(value.get(node.name) ?? null) : null;
    case 'Index':
      return isList(value) ? defined(value.at(node.value) ?? null) : null;
    case 'Slice':
      return isList(value) ? sliceOf(value, node) : null;
    case 'Pipe':
    case 'Subexpression':
    case 'IndexExpression':
      return search(node.right, search(node.left, value));
    case 'Projection':
      return project(search(node.left, value), node.right);
    case 'ValueProjection': {
      const base = search(node.left, value);
      return project(isDict(base) ? [...base.values()] : null, node.right);
    }
    case 'FilterProjection': {
      const base = search(node.left, value);
      return project(isList(base) ? base.filter((item) => holds(search(node.condition, item))) : null, node.right);
    }
    case 'Flatten': {
      const base = search(node.child, value);
      return isList(base) ? base.flat() : null;
    }
    case 'Comparator':
      return compare(node.name, search(node.left, value), search(node.right, value));
    case 'NotExpression':
      return !holds(search(node.child, value));
    case 'AndExpression':
    case 'OrExpression': {
      const left = search(node.left, value);
      return holds(left) === (node.type === 'OrExpression') ? left : search(node.right, value);
    }
    case 'MultiSelectList':
      return value === null ? null : node.children.map((child) => search(child, value));
    case 'MultiSelectHash':
      return value === null ? null : new Map(node.children.map((pair) => [pair.name, search(pair.value, value)]));
    case 'Function':
      return callQueryFunction(
        node.name,
        node.children.map((child) =>
          child.type === 'ExpressionReference' ? (item: Value) => search(child.child, item) : search(child, value),
        ),
      );
    default:
      return refuse(`the query is not valid JMESPath: it has no ${node.type} expressions`);
  }
}

export const jsonQuery: Filter = define(anything, { expr: required(text) }, (input, { expr }) =>
  search(
    parsedQueries.get(expr, () => parse(expr)),
    input,
  ),
);
