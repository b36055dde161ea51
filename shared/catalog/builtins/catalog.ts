import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import { declareResource, includeClasses, readMarkedType, settingsFrom } from '../build/declare.ts';
import { appendReferences } from '../build/relationships.ts';
import type { Resource } from '../build/resource.ts';
import { builtinTypes } from '../builtin-types.ts';
import { findRubyType } from '../ruby-types/modules.ts';
import { flatten } from '../values/objects.ts';
import { capitalizeSegments, plainName, rubyText, toText } from '../values/text.ts';
import { DataType, parseReference, Reference } from '../values/types.ts';
import { type Call, define, type FunctionTable, type PuppetFunction, wrongArgument } from './define.ts';

export function include(args: Value[], call: Call, then?: (resource: Resource, reference: Reference) => void): Value {
  const names = flatten(args).map((value) => {
    const name = value instanceof Reference && value.name === 'Class' ? value.title : value;
    if (typeof name === 'string' && name !== '') return name;
    throw wrongArgument(call, 'the names of classes', value);
  });
  return includeClasses(names, call.scope).map((resource) => {
    const reference = new Reference('Class', resource.title);
    then?.(resource, reference);
    return reference;
  });
}

export function declareFromHash(type: string, title: Value, parameters: Value, { scope, at }: Call): void {
  const settings = settingsFrom(parameters, scope, at);
  for (const each of flatten([title])) {
    const numberTitle = typeof each === 'bigint' ? each : undefined;
    declareResource({ ...readMarkedType(type), title: toText(each), numberTitle, settings, at }, scope);
  }
}

export function withDefaults(parameters: Value, defaults: Dict | undefined, call: Call): Dict {
  if (parameters !== null && !isDict(parameters)) throw wrongArgument(call, 'a Hash for each resource', parameters);
  return new Map([...(defaults ?? []), ...(parameters ?? [])]);
}

function isDefined(value: Value, call: Call): boolean {
  const { catalog, library, environment } = call.scope.compilation;
  if (value instanceof Reference) return value.title === undefined || catalog.find(value) !== undefined;
  const [inner] = value instanceof DataType && value.name === 'Type' ? value.args : [];
  if (inner instanceof Reference) return isDefined(inner.name === 'Class' ? (inner.title ?? '') : inner.name, call);
  if (typeof value !== 'string') throw wrongArgument(call, 'a String or a reference', value);
  if (value.startsWith('$')) return call.scope.find(value.slice(1)) !== undefined;
  const type = capitalizeSegments(value);
  if (value === 'main' || (builtinTypes.has(type) && !builtinTypes.get(type)?.isOfModule)) return true;
  return (library.findDefinition(value) ?? findRubyType(plainName(value), environment)) !== undefined;
}

const message = (args: Value[]): string => args.map(toText).join(' ');

const warning: PuppetFunction = (args, { scope, at }) => {
  scope.compilation.warn(message(args), at);
  return null;
};

const silent: PuppetFunction = () => null;

export const catalogFunctions: FunctionTable = {
  include: (args, call) => include(args, call),
  contain(args, call) {
    const { compilation, container } = call.scope;
    return include(args, call, (resource) => compilation.catalog.contain(container.resource, resource));
  },
  require: (args, call) =>
    include(args, call, (_, reference) => appendReferences(call.scope.container.resource, 'require', [reference])),
  realize(args, call) {
    for (const value of flatten(args)) {
      const reference = typeof value === 'string' ? parseReference(value) : value;
      if (!(reference instanceof Reference)) throw wrongArgument(call, 'references to resources', value);
      call.scope.compilation.unrealized.push({ reference, at: call.at });
    }
    return null;
  },
  create_resources: define(['String', 'Hash', 'Hash?'], ([type, resources, defaults], call) => {
    for (const [title, parameters] of resources)
      declareFromHash(type, title, withDefaults(parameters, defaults, call), call);
    return null;
  }),
  defined: (args, call) => args.some((value) => isDefined(value, call)),
  tag(args, { scope }) {
    scope.container.resource.addTags(args);
    return null;
  },
  tagged(args, { scope: { compilation, container } }) {
    const has = (tag: string) => container.resource.tags.has(tag) || compilation.catalog.tags.has(tag);
    return flatten(args).every((tag) => has(toText(tag).toLowerCase()));
  },
  fail(args) {
    throw new DroverError(args.map(rubyText).join(' '));
  },
  debug: silent,
  info: silent,
  notice: warning,
  warning,
  err: warning,
  alert: warning,
  crit: warning,
  emerg: warning,
};
