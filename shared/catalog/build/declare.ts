import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { isDict, type Value } from '../../values/value.ts';
import { catching, checkParameter } from '../evaluate/routines.ts';
import { type Compilation, Scope } from '../evaluate/scope.ts';
import type { ResourceForm } from '../language/ast.ts';
import { capitalizeSegments, kindOf, plainName, toText } from '../values/text.ts';
import { catalogTitle, Reference } from '../values/types.ts';
import { Container, type Resource, type Settings, type Source } from './resource.ts';

export interface Declaration {
  readonly type: string;
  readonly title: string;
  readonly numberTitle?: bigint | undefined;
  readonly settings: Settings;
  readonly form: ResourceForm;
  readonly at: Position | undefined;
}

/** Parameters that are given as a hash. */
export function settingsFrom(parameters: Value, scope: Scope, at: Position | undefined): Settings {
  if (parameters === null) return new Map();
  if (!isDict(parameters)) throw new DroverError(`Parameters must be given as a Hash, got ${kindOf(parameters)}`);
  const { source } = scope.container;
  return new Map(Array.from(parameters, ([name, value]) => [toText(name), { value, source, at }]));
}

/** A resource with the defaults of its scope, not yet in the catalog. */
export function makeResource({ type, title, numberTitle, settings, form, at }: Declaration, scope: Scope): Resource {
  const { library } = scope.compilation;
  const definition = library.resourceType(type);
  const schema = definition ? undefined : library.schemaOf(type);
  const kind = definition ? 'defined' : type === 'Stage' ? 'stage' : 'builtin';
  const resource = scope.newResource(type, title, { kind, definition, schema, numberTitle, at });
  for (const [name, setting] of settings) resource.set(name, setting);
  for (const [name, setting] of scope.container.defaultsFor(type)) if (!settings.has(name)) resource.set(name, setting);
  resource.isVirtual = form !== 'regular';
  resource.isExported = form === 'exported';
  return resource;
}

export function addResource(resource: Resource, scope: Scope): void {
  const { catalog } = scope.compilation;
  for (const name of resource.settings.keys()) resource.checkParameterName(name, resource.origin.at);
  if (resource.get('stage') !== null) {
    throw new DroverError(
      `Only classes can set 'stage'; normal resources like ${resource.ref} cannot change run stage`,
    );
  }
  catalog.add(resource);
  if (resource.type !== 'Stage') catalog.contain(scope.container.resource, resource);
}

export function declareResource(declaration: Declaration, scope: Scope): void {
  const { type, title, settings, form, at } = declaration;
  if (type !== 'Class') addResource(makeResource(declaration, scope), scope);
  else if (form !== 'regular') throw new DroverError('Classes are not virtualizable');
  else evaluateContainer(addClass(scope.compilation.library.classNamed(title), settings, scope, at), scope.compilation);
}

/** Puts a class in the catalog, after those it inherits from, without evaluating it. */
export function addClass(definition: Source, settings: Settings, scope: Scope, at: Position | undefined): Resource {
  const { compilation } = scope;
  const { parent, name } = definition;
  if (parent) compilation.nested(() => ensureClass(parent, scope, definition.at));
  const resource = scope.newResource('Class', catalogTitle('Class', name), { kind: 'class', definition, at });
  for (const [parameter, setting] of settings) resource.set(parameter, setting);
  compilation.catalog.add(resource);
  return resource;
}

export function ensureClass(name: string, scope: Scope, at?: Position): Resource {
  const { catalog, library } = scope.compilation;
  const definition = library.classNamed(name, at);
  return catalog.find(new Reference('Class', name)) ?? addClass(definition, new Map(), scope, undefined);
}

/** All the classes enter the catalog before the first is evaluated. */
export function includeClasses(names: readonly string[], scope: Scope): Resource[] {
  const resources = names.map((name) => ensureClass(name, scope));
  for (const resource of resources) evaluateContainer(resource, scope.compilation);
  return resources;
}

function openScope(resource: Resource, definition: Source, declaring: Scope): Scope {
  const { compilation } = declaring;
  let inherited: Scope | undefined;
  if (definition.parent) {
    evaluateContainer(ensureClass(definition.parent, declaring), compilation);
    inherited = compilation.classScopes.get(plainName(definition.parent));
  }
  const parent = (inherited ?? declaring).container;
  const scope = new Scope(compilation, new Container(resource, definition, parent), inherited ?? declaring.global);
  scope.inherited = inherited;
  const { kind } = resource.origin;
  if (kind === 'node') scope.global = scope;
  if (kind === 'class') compilation.classScopes.set(definition.name, scope);
  if (kind !== 'defined') compilation.classes.push(definition.name);
  if (definition.moduleName) scope.assign('module_name', definition.moduleName);
  scope.assign('caller_module_name', parent.source.moduleName ?? '');
  const { numberTitle } = resource.origin;
  scope.assign('title', kind === 'defined' ? (numberTitle ?? resource.title) : definition.name);
  scope.assign(
    'name',
    kind === 'defined'
      ? (resource.get('name') ?? numberTitle ?? resource.name)
      : (resource.get('name') ?? definition.name),
  );
  return scope;
}

/** A value comes from the declaration, or else from Hiera (for a class), or else from the default. */
function bindParameters(resource: Resource, { name: owner, parameters }: Source, scope: Scope): void {
  const set = (name: string, value: Value) => resource.set(name, { value, source: scope.container.source });
  for (const { name, fallback } of resource.type === 'Class' ? parameters : []) {
    const found = resource.get(name) === null ? scope.compilation.hiera.lookup(`${owner}::${name}`, scope) : undefined;
    if (found !== undefined && (found !== null || !fallback)) set(name, found);
  }
  for (const [name, { value }] of resource.settings) {
    resource.checkParameterName(name, undefined);
    if (name !== 'name') scope.variables.set(name, value);
  }
  for (const { name } of parameters) if (resource.get(name) === null) scope.unevaluated.add(name);
  for (const { name, fallback } of parameters) {
    if (fallback && resource.get(name) === null) set(name, scope.evaluate(fallback));
    scope.unevaluated.delete(name);
    if (!resource.settings.has(name)) {
      const remedy = `Give it where ${resource.ref} is declared${resource.type === 'Class' ? ', or in Hiera' : ''}.`;
      throw new DroverError(`${resource.ref}: expects a value for parameter '${name}'`, { remedy });
    }
    scope.variables.set(name, resource.get(name));
  }
  for (const parameter of parameters) checkParameter(parameter, resource.get(parameter.name), scope, resource.ref);
}

function placeInStage(resource: Resource, { compilation: { catalog } }: Scope): void {
  const name = toText(resource.get('stage') ?? resource.container?.get('stage') ?? 'main');
  const stage = catalog.find(new Reference('Stage', name));
  if (!stage) {
    const remedy = `Declare stage { '${name}': } before the class.`;
    throw new DroverError(`Could not find stage ${name} specified by ${resource.ref}`, { remedy });
  }
  if (name !== 'main' && resource.get('stage') === null) resource.set('stage', { value: name });
  catalog.contain(stage, resource);
}

/** Runs the body of a class, a defined type or a node, once. */
export function evaluateContainer(
  resource: Resource,
  compilation: Compilation,
  captures?: readonly Value[],
): Scope | undefined {
  const { definition, at } = resource.origin;
  const declaring = compilation.declaringScopes.get(resource);
  if (resource.isEvaluated || !definition || !declaring) return undefined;
  resource.isEvaluated = true;
  resource.inheritTags(resource.container);
  try {
    return compilation.nested(() => {
      const scope = openScope(resource, definition, declaring);
      bindParameters(resource, definition, scope);
      if (resource.type === 'Class') placeInStage(resource, scope);
      scope.captures = captures;
      catching(['return', 'next'], () => scope.evaluateBlock(definition.body));
      scope.captures = undefined;
      return scope;
    });
  } catch (error) {
    if (error instanceof DroverError) error.at ??= at;
    throw error;
  }
}

/** `create_resources` marks a virtual type with `@`, and an exported one with `@@`. */
export function readMarkedType(written: string): Pick<Declaration, 'type' | 'form'> {
  const form = written.startsWith('@@') ? 'exported' : written.startsWith('@') ? 'virtual' : 'regular';
  return { type: capitalizeSegments(written.replace(/^@@?/, '')), form };
}
