import { DroverError } from '../../utilities/diagnostic.ts';
import { isDict, type Value } from '../../values/value.ts';
import { Collector, type Query } from '../build/collector.ts';
import { declareResource } from '../build/declare.ts';
import { type Operand, Relationship } from '../build/relationships.ts';
import type { Resource, Setting, Settings } from '../build/resource.ts';
import type { Attribute, Expression, Syntax } from '../language/ast.ts';
import { asList, defaultValue, flatten, isEqual } from '../values/objects.ts';
import { capitalizeSegments, kindOf, toText } from '../values/text.ts';
import { parseReference, Reference } from '../values/types.ts';
import type { Scope } from './scope.ts';

function evaluateAttributes(attributes: readonly Attribute[], scope: Scope): Settings {
  const settings = new Map<string, Setting>();
  for (const { name, appends, value: expression, at } of attributes) {
    const given = scope.evaluate(expression);
    const entries = name === '*' ? (given ?? new Map()) : new Map([[name, given]]);
    if (!isDict(entries)) throw new DroverError(`"* =>" expects a Hash, got ${kindOf(given)}`, { at });
    for (const [key, value] of entries) {
      if (settings.has(toText(key)))
        throw new DroverError(`The attribute '${toText(key)}' has already been set`, { at });
      settings.set(toText(key), { value, appends, source: scope.container.source, at });
    }
  }
  return settings;
}

function resourceTypeOf(expression: Expression, scope: Scope): string {
  const type = scope.evaluate(expression);
  if (typeof type === 'string') return capitalizeSegments(type);
  if (type instanceof Reference && type.title === undefined) return type.name;
  throw new DroverError(`Illegal Resource Type expression, expected a type name, got ${kindOf(type)}`);
}

function evaluateTitles(expression: Expression, scope: Scope): Value[] {
  const titles = flatten([scope.evaluate(expression)]);
  const wrong = titles.find((title) => title === '' || (typeof title !== 'string' && title !== defaultValue));
  if (wrong === undefined) return titles;
  const fault = wrong === null ? 'Missing title. The title expression resulted in undef' : 'Illegal title type';
  throw new DroverError(wrong === '' ? 'Empty string title' : `${fault}. Expected String, got ${kindOf(wrong)}`, {
    at: expression.at,
    remedy: 'A title is a string that is not empty, or an array of them.',
  });
}

export function evaluateResource({ form, type: typeExpression, bodies, at }: Syntax<'resource'>, scope: Scope): Value {
  const type = resourceTypeOf(typeExpression, scope);
  const evaluated = bodies.map(({ title, attributes }) => ({
    titles: evaluateTitles(title, scope),
    settings: evaluateAttributes(attributes, scope),
  }));
  const [shared, another] = evaluated.filter(({ titles }) => titles.includes(defaultValue));
  if (another) throw new DroverError("The title 'default' has already been used in this resource expression");
  return evaluated.flatMap(({ titles, settings: own }) => {
    const settings = new Map([...(shared?.settings ?? []), ...own]);
    const named = titles.filter((title) => typeof title === 'string');
    for (const title of named) declareResource({ type, title, settings, form, at }, scope);
    return named.map((title) => new Reference(type, title));
  });
}

export function evaluateDefaults({ type: expression, attributes }: Syntax<'defaults'>, scope: Scope): Value {
  const type = resourceTypeOf(expression, scope);
  if (type === 'Class') throw new DroverError('Resource defaults cannot be set for classes');
  for (const [name, setting] of evaluateAttributes(attributes, scope)) scope.container.addDefault(type, name, setting);
  return new Reference(type);
}

export function evaluateOverride({ target, attributes, at }: Syntax<'override'>, scope: Scope): Value {
  const targets = scope.evaluate(target);
  const settings = evaluateAttributes(attributes, scope);
  for (const reference of flatten([targets])) {
    if (!(reference instanceof Reference) || reference.title === undefined || reference.name === 'Class') {
      throw new DroverError(`Resource Override can only operate on resources, got ${toText(reference)}`);
    }
    scope.compilation.catalog.addOverride({ reference, settings, container: scope.container, at });
  }
  return targets;
}

function attributeTest(name: string, wanted: Value): Query {
  if (name !== 'tag') return (resource) => asList(attributeOf(resource, name)).some((value) => isEqual(value, wanted));
  const tags = asList(wanted).map((tag) => toText(tag).toLowerCase());
  return (resource) => tags.some((tag) => resource.hasTag(tag));
}

const attributeOf = (resource: Resource, name: string): Value =>
  name === 'title' ? resource.title : (resource.settings.get(name)?.value ?? null);

/** `title` is the only one that can pass, if the query names one. */
function compileQuery(expression: Expression, scope: Scope): { query: Query; title?: string | undefined } {
  if (expression.kind === 'group') return compileQuery(expression.inner, scope);
  if (expression.kind === 'binary') {
    const { operator, left, right } = expression;
    if (operator === 'and' || operator === 'or') {
      const [one, other] = [compileQuery(left, scope), compileQuery(right, scope)];
      if (operator === 'or') return { query: (resource) => one.query(resource) || other.query(resource) };
      return { query: (resource) => one.query(resource) && other.query(resource), title: one.title ?? other.title };
    }
    if ((operator === '==' || operator === '!=') && right.kind !== 'array' && right.kind !== 'hash') {
      const [name, wanted] = [toText(scope.evaluate(left)), scope.evaluate(right)];
      if (operator === '!=') return { query: (resource) => !isEqual(attributeOf(resource, name), wanted) };
      const title = name === 'title' && typeof wanted === 'string' ? wanted : undefined;
      return { query: attributeTest(name, wanted), title };
    }
  }
  const remedy = 'Compare an attribute with one value by == or !=, and join the tests with "and" or "or".';
  throw new DroverError('Illegal query expression', { at: expression.at, remedy });
}

export function evaluateCollector(node: Syntax<'collector'>, scope: Scope): Value {
  const type = resourceTypeOf(node.type, scope);
  if (type === 'Class') throw new DroverError('Classes cannot be collected');
  const test = node.query ? compileQuery(node.query, scope) : { query: () => true };
  const settings = evaluateAttributes(node.attributes, scope);
  const collector = new Collector({ type, ...test, settings, exported: node.exported, scope, at: node.at });
  scope.compilation.collectors.push(collector);
  return collector;
}

function operandsOf(expression: Expression, scope: Scope): Operand[] {
  return flatten([scope.evaluate(expression)]).map((value) => {
    if (value instanceof Collector || value instanceof Relationship) return value;
    if (value instanceof Reference && value.title !== undefined) return value;
    const written = typeof value === 'string' && parseReference(value.replace(/\[(['"])(.*)\1\]$/s, '[$2]'));
    if (written) return written;
    throw new DroverError(`Illegal relationship operand, can not form a relationship with ${kindOf(value)}`, {
      at: expression.at,
      remedy: "Put resources, references such as File['/x'] or collectors on both sides of an arrow.",
    });
  });
}

export function evaluateChain({ operator, left, right, at }: Syntax<'chain'>, scope: Scope): Value {
  const relationship = new Relationship(operandsOf(left, scope), operator, operandsOf(right, scope), at);
  scope.compilation.relationships.push(relationship);
  const { right: results } = relationship;
  return results.length > 0 && results.every((operand) => operand instanceof Reference) ? [...results] : relationship;
}
