import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, listOrEmpty, type Value } from '../../values/value.ts';
import { puppetVersion } from '../api.ts';
import { evaluateType } from '../evaluate/routines.ts';
import type { Call } from '../evaluate/scope.ts';
import { type Callable, type Compilation, Scope } from '../evaluate/scope.ts';
import { parseManifest } from '../language/parser.ts';
import { toRichData } from '../values/deferred.ts';
import { itemsOf } from '../values/iterate.ts';
import { isSame } from '../values/objects.ts';
import { kindOf, plainName, toText } from '../values/text.ts';
import { checkType, isAssignable, isInstance } from '../values/type-check.ts';
import { Alias, DataType, Reference } from '../values/types.ts';
import { findLegacyFunction } from './locate.ts';
import { Carried, RubyObject, type Wire } from './wire.ts';

// What Ruby code may ask of the compiler. Nothing else of this process is within its reach.

export interface Asker {
  readonly compilation: Compilation;
  readonly wire: Wire;
  /** The call that Ruby is working on. */
  readonly call: Call;
  carry(scope: Scope): Value;
  callBlock(number: number, args: Value[]): Value;
}

export const rubyText = (text: string): string => text;

export function carryBlock(block: Callable): Value {
  const { least, most } = block.arity;
  return [new Carried(block), BigInt(least), most === Infinity ? null : BigInt(most)];
}

/** Those that are not undef, by name. */
export const variablesOf = (scope: Scope, names: readonly string[] = scope.names()): Dict =>
  new Map(names.map((name) => [name, scope.find(name) ?? null] as const).filter(([, value]) => value !== null));

function expect<Kind>(value: unknown, kind: abstract new (...args: never[]) => Kind): Kind {
  if (value instanceof kind) return value;
  throw new DroverError(`Expected a ${kind.name}, got ${kindOf(value as Value)}`);
}

const scopeOf = (value: Value | undefined): Scope => expect(expect(value, Carried).thing, Scope);
const text = (value: Value | undefined): string => toText(value ?? null);

function blockOf(value: Value | undefined, asker: Asker): Callable | undefined {
  if (value instanceof Carried) return value.thing;
  const [proc, count] = listOrEmpty(value);
  if (!(proc instanceof RubyObject)) return undefined;
  const arity =
    Number(count) < 0 ? { least: -Number(count) - 1, most: Infinity } : { least: Number(count), most: Number(count) };
  return { arity, call: (...args) => asker.callBlock(proc.number, args) };
}

/** A type from its text. `aliases` are a function's `local_types`, each written `Name = Type`. */
function parseType(written: Value | undefined, aliases: Value | undefined, { compilation }: Asker): DataType {
  const parse = (code: string) =>
    compilation.environment.remember(`type ${code}`, () => parseManifest(code, 'type'))[0];
  const local = new Map<string, DataType>();
  const typeNamed = (name: string) => local.get(plainName(name)) ?? compilation.typeNamed(name);
  const scope = new Scope(Object.create(compilation, { typeNamed: { value: typeNamed } }), compilation.top.container);
  for (const alias of listOrEmpty(aliases).map((code) => parse(`type ${text(code)}`))) {
    if (alias?.kind === 'alias')
      local.set(plainName(alias.name), new Alias(alias.name, () => evaluateType(alias.type, scope)));
  }
  const expression = parse(text(written));
  if (!expression) throw new DroverError('Expected a data type, got nothing');
  return evaluateType(expression, scope);
}

/** Whether a block takes as many arguments as the type will give it. */
function isCallableAs(written: DataType, block: Callable): boolean {
  const type = written.resolved;
  if (type.name !== 'Callable') return type.types.some((choice) => isCallableAs(choice, block));
  if (type.args.length === 0) return true;
  const { from, to } = new DataType('Tuple', type.args).range;
  return block.arity.least <= to && from <= block.arity.most;
}

function mismatchOf(type: DataType, value: Value): Value {
  try {
    checkType(type, value, '');
    return null;
  } catch (error) {
    if (error instanceof DroverError) return error.message.trim();
    throw error;
  }
}

function readVariable([carried, written]: Value[], { call, compilation }: Asker): Value {
  const value = scopeOf(carried).find(text(written));
  if (value === undefined && !/^(caller_)?module_name$/.test(text(written))) {
    compilation.warn(`Unknown variable: '${text(written)}'`, call.at);
  }
  return value ?? null;
}

const resourceOf = (reference: Value | undefined, { compilation }: Asker) =>
  compilation.catalog.find(expect(reference, Reference));

type Request = ((args: Value[], asker: Asker) => Value | undefined) | ((args: Value[], asker: Asker) => void);

export const requests: Readonly<Record<string, Request>> = {
  version: () => puppetVersion,
  setting: ([name], { compilation }) => compilation.top.find(`settings::${text(name)}`),
  position: (_, { call }) => [call.at.file, BigInt(call.at.line)],
  warn: ([message], { compilation, call }) => compilation.warn(text(message), call.at),
  environment([name], { compilation, call }) {
    const cause = `Ruby code reads the environment variable ${text(name)}, but is given none`;
    if (compilation.request.host) throw new DroverError(cause, { remedy: 'Give the value as an argument.' });
    compilation.warn(cause, call.at);
  },
  module: ([name], { compilation }) => compilation.environment.moduleFolder(text(name)),

  top: (_, asker) => asker.carry(asker.compilation.top),
  variable: readVariable,
  variables: ([scope]) => variablesOf(scopeOf(scope)),
  exists: ([scope, name]) => scopeOf(scope).find(text(name)) !== undefined,
  assign: ([scope, name, value]) => scopeOf(scope).assign(text(name), value ?? null),
  missing([number, key], { wire }) {
    const hash = wire.collections[Number(number)];
    if (isDict(hash)) hash.get(key ?? null);
  },

  call([scope, name, args, block], asker) {
    const call = { name: text(name), scope: scopeOf(scope), lambda: blockOf(block, asker), at: asker.call.at };
    return asker.compilation.nested(() => asker.compilation.functions.call(call, listOrEmpty(args)));
  },
  yield: ([block, args], asker) => blockOf(block, asker)?.call(...listOrEmpty(args)),
  function: ([name], { compilation, call }) => compilation.functions.has(text(name), call.scope),
  legacy([name], { compilation: { environment, functions } }) {
    const file = !functions.isReplaced(text(name)) && findLegacyFunction(text(name), environment);
    return file ? [file, environment.read(file, rubyText)] : null;
  },

  type: ([written, aliases], asker) => parseType(written, aliases, asker),
  mismatch: ([written, aliases, value], asker) => mismatchOf(parseType(written, aliases, asker), value ?? null),
  callable: ([written, aliases, block], asker) =>
    isCallableAs(parseType(written, aliases, asker), expect(block, Carried).thing),
  instance: ([type, value]) => isInstance(expect(type, DataType), value ?? null),
  assignable: ([type, other]) => isAssignable(expect(type, DataType), expect(other, DataType)),
  check: ([type, value, subject]) => checkType(expect(type, DataType), value ?? null, text(subject)),
  equal: ([one, other]) => isSame(one ?? null, other),
  text: ([value]) => text(value),
  items: ([value]) => [...itemsOf(value ?? null)],
  data: ([value]) => toRichData(value ?? null),

  declared: ([reference], asker) => resourceOf(reference, asker) !== undefined,
  parameters: ([reference], asker) =>
    new Map(Array.from(resourceOf(reference, asker)?.settings ?? [], ([name, { value }]) => [name, value])),
  container: ([scope]) => scopeOf(scope).container.resource.ref,
  source([scope]) {
    const { source, resource } = scopeOf(scope).container;
    const kind = resource.origin.kind;
    return [
      source.name,
      kind === 'class' ? 'hostclass' : kind === 'defined' ? 'definition' : kind,
      source.moduleName ?? null,
    ];
  },
  classes: (_, { compilation }) => [...compilation.classes],
  tags: (_, { compilation }) => [...compilation.catalog.tags],
  resources: (_, { compilation }) => compilation.catalog.resources.map(({ ref }) => ref),
};
