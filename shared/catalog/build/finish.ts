import { DroverError } from '../../utilities/diagnostic.ts';
import { isDict, isList, PyObject, type Value } from '../../values/value.ts';
import type { Catalog, CatalogResource } from '../api.ts';
import { inheritedParameters, relationshipParameters } from '../builtin-types.ts';
import type { Compilation, Scope } from '../evaluate/scope.ts';
import { Deferred, holdsDeferred, tagged, toRichData } from '../values/deferred.ts';
import { flatten, reveal, Sensitive } from '../values/objects.ts';
import { Regexp } from '../values/regexp.ts';
import { rubyText, toText } from '../values/text.ts';
import { Reference } from '../values/types.ts';
import { fromRichData, makeCalls } from './deferred-calls.ts';
import type { Draft } from './draft.ts';
import { checkRelationships } from './relationships.ts';
import type { Resource } from './resource.ts';

/** Turns what JSON lacks into text. */
function toData(value: Value, onSecret: (secret: Value) => Value, onRegexp: (regexp: Regexp) => Value = toText): Value {
  const inner = (item: Value) => toData(item, onSecret, onRegexp);
  if (isList(value)) return value.map(inner);
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [rubyText(key), inner(item)]));
  if (value instanceof Sensitive) return onSecret(inner(value.secret));
  if (value instanceof Regexp) return onRegexp(value);
  if (value instanceof Reference) return value.ref;
  if (value instanceof Deferred) return toRichData(value);
  return value instanceof PyObject ? toText(value) : value;
}

const wrapSecret = (secret: Value): Value => tagged('Sensitive', { __pvalue: secret });

/** Puppet flattens a list that holds references. */
function tidyList(parameter: string, list: Value[]): Value[] {
  const flat = flatten(list);
  if (relationshipParameters.includes(parameter)) return flat.filter((item) => item !== null);
  return flat.some((item) => item instanceof Reference) ? flat : list;
}

function describeParameters(values: ReadonlyMap<string, Value>) {
  const parameters = new Map<string, Value>();
  const sensitive = new Set<string>();
  const partlySensitive = new Map<string, Value>();
  const withRegexps = new Map<string, Value>();
  for (const [name, value] of values) {
    let holdsRegexp = false;
    const noteRegexp = (regexp: Regexp) => {
      holdsRegexp = true;
      return toText(regexp);
    };
    const note = (secret: Value) => {
      sensitive.add(name);
      return secret;
    };
    parameters.set(name, toData(value, note, noteRegexp));
    if (holdsRegexp) withRegexps.set(name, toData(reveal(value), wrapSecret, toRichData));
    if (sensitive.has(name) && reveal(value) === value) partlySensitive.set(name, toData(value, wrapSecret));
  }
  const deferred = [...values].filter(([, value]) => holdsDeferred(value));
  return {
    parameters,
    sensitive: [...sensitive],
    partlySensitive: partlySensitive.size > 0 ? partlySensitive : undefined,
    ...(withRegexps.size > 0 && { withRegexps }),
    ...(deferred.length > 0 && { deferred: new Map(deferred.map(([name, value]) => [name, toRichData(value)])) }),
  };
}

function describeResource(resource: Resource): CatalogResource {
  const { type, title, namevar, origin } = resource;
  const values = new Map([...resource.titleParameters].filter(([, value]) => value !== null));
  for (const [name, { value }] of resource.settings) {
    if (value !== null) values.set(name, isList(value) ? tidyList(name, value) : value);
  }
  if (resource.name === title && origin.numberTitle === undefined) values.delete(namevar);
  return {
    type,
    title,
    kind: origin.kind,
    ...describeParameters(values),
    tags: [...resource.tags],
    exported: resource.isExported,
    at: origin.at,
  };
}

/** The resource with its deferred calls made. A parameter that comes out as undef is left out. */
export function withCallsMade({ deferred, ...resource }: CatalogResource, scope: Scope): CatalogResource {
  if (!deferred) return resource;
  const at = resource.at ?? scope.container.source.at;
  const values = Array.from(
    deferred,
    ([name, data]) => [name, makeCalls(fromRichData(data, scope), scope, at)] as const,
  );
  const made = describeParameters(new Map(values.filter(([, value]) => reveal(value) !== null)));
  if (made.deferred) throw new DroverError('A deferred call gave another Deferred', { at });
  const others = (all: ReadonlyMap<string, Value> | undefined) =>
    [...(all ?? [])].filter(([name]) => !deferred.has(name));
  return {
    ...resource,
    parameters: new Map([...others(resource.parameters), ...made.parameters]),
    sensitive: [...new Set([...resource.sensitive, ...made.sensitive])],
    partlySensitive: new Map([...others(resource.partlySensitive), ...(made.partlySensitive ?? [])]),
    withRegexps: new Map([...others(resource.withRegexps), ...(made.withRegexps ?? [])]),
  };
}

/** Puppet hands metaparameters down only to what `Class[main]` contains, directly or not. */
function handDown(main: Resource, catalog: Draft): void {
  const reached = new Set([main]);
  for (const container of reached) {
    for (const resource of catalog.contents.get(container) ?? []) {
      for (const name of inheritedParameters) {
        const value = container.get(name);
        if (value !== null && resource.get(name) === null) resource.set(name, { value });
      }
      resource.inheritTags(container);
      reached.add(resource);
    }
  }
}

/** Applies what had to wait for the end, checks the catalog and gives it as plain data. */
export function finish(compilation: Compilation): Catalog {
  const { catalog, unrealized, request } = compilation;
  const collectsExports = compilation.collectors.some(({ search }) => search.exported);
  /** A draft lacks other nodes' exports, so a reference to one of them is no fault yet. */
  function resolving(references: () => void): void {
    try {
      references();
    } catch (error) {
      if (!(error instanceof DroverError && request.isDraft && collectsExports)) throw error;
    }
  }
  for (const relationship of compilation.relationships) resolving(() => relationship.apply(catalog));
  resolving(() => catalog.applyWaitingOverrides());
  if (unrealized.length > 0) {
    const names = unrealized.map(({ reference }) => reference.ref).join(', ');
    const remedy = 'Declare it with "@", in a class that this node includes.';
    throw new DroverError(`Failed to realize virtual resources ${names}`, { at: unrealized[0]?.at, remedy });
  }
  for (const resource of catalog.resources) {
    if (!resource.isEvaluated) resource.inheritTags(resource.container);
    for (const [name, { at }] of resource.settings) resource.checkParameterName(name, at);
  }
  handDown(compilation.top.container.resource, catalog);
  const real = catalog.resources.filter(({ isVirtual }) => !isVirtual);
  for (const resource of real) resolving(() => checkRelationships(resource, catalog));
  return {
    node: request.node,
    environment: compilation.environment.name,
    resources: real.map(describeResource),
    edges: [...catalog.contents].flatMap(([{ ref: source }, contents]) =>
      [...contents].flatMap(({ isVirtual, ref: target }) => (isVirtual ? [] : [{ source, target }])),
    ),
    classes: compilation.classes,
    tags: [...catalog.tags],
    exports: catalog.resources
      .filter(({ isExported }) => isExported)
      .map((resource) => ({ ...describeResource(resource), node: request.node })),
    collectsExports,
  };
}
