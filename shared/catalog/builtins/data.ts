import { realpathSync } from 'node:fs';
import { decodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { readSourceFile } from '../../utilities/files.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { FileView } from '../api.ts';
import { renderTemplate } from '../evaluate/routines.ts';
import { Hiera } from '../hiera/lookup.ts';
import { parseTemplate } from '../language/parser.ts';
import { rubyOf } from '../ruby/load.ts';
import { asList, flatten } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import { checkType } from '../values/type-check.ts';
import { DataType } from '../values/types.ts';
import { include } from './catalog.ts';
import { type Call, define, type FunctionTable, wrongArgument } from './define.ts';

const lookupOptions = ['name', 'value_type', 'merge', 'default_value', 'override', 'default_values_hash'];

/** `lookup` takes its options in order, or in a hash. */
function readLookupOptions(args: Value[], call: Call): Dict {
  const [first = null, second] = args;
  const inOrder = new Map<Value, Value>(args.map((value, index) => [lookupOptions[index] ?? '', value]));
  const options = isDict(first) ? first : isDict(second) ? new Map([['name', first], ...second]) : inOrder;
  const unknown = [...options.keys()].find((key) => !lookupOptions.includes(toText(key)));
  if (unknown !== undefined) throw wrongArgument(call, `options among ${lookupOptions.join(', ')}`, unknown);
  return options;
}

function findValue(options: Dict, call: Call): Value {
  const { scope, lambda } = call;
  const given = options.get('name') ?? null;
  const names = asList(given).map((name) => {
    if (typeof name !== 'string') throw wrongArgument(call, 'a String as the key', name);
    return name;
  });
  const [override, defaults] = ['override', 'default_values_hash'].map((option) => {
    const hash = options.get(option) ?? undefined;
    if (hash === undefined || isDict(hash)) return hash;
    throw wrongArgument(call, `a Hash as ${option}`, hash);
  });
  const { environment, hiera: usual } = scope.compilation;
  const hiera = override || defaults ? new Hiera(environment, { override, defaults }) : usual;
  const inData = (name: string) => hiera.lookup(name, scope, options.get('merge'));
  for (const search of [inData, (name: string) => defaults?.get(name)]) {
    for (const name of names) {
      const value = search(name);
      if (value !== undefined) return value;
    }
  }
  const fallback = lambda ? lambda.call(given) : options.get('default_value');
  if (fallback !== undefined) return fallback;
  throw new DroverError(`Function lookup() did not find a value for the name '${names.join("', '")}'`, {
    remedy: 'Add the key to the Hiera data, or give a default value.',
  });
}

function lookup(args: Value[], call: Call): Value {
  const options = readLookupOptions(args, call);
  const [value, type] = [findValue(options, call), options.get('value_type') ?? null];
  if (type !== null && !(type instanceof DataType)) throw wrongArgument(call, 'a Type as value_type', type);
  return type
    ? checkType(type, value, `Found value for '${toText(options.get('name') ?? null)}' has wrong type,`)
    : value;
}

/** Like Puppet, it pays no heed to a third argument. */
const classicLookup = (merge: string) => (args: Value[], call: Call) =>
  lookup([args[0] ?? null, null, merge, ...args.slice(1, 2)], call);

/** In a deferred call, an absolute name is that of a file on the host. */
function hostFilesFor(folder: string, name: string, { scope }: Call): FileView | undefined {
  return folder === 'files' && name.startsWith('/') ? scope.compilation.request.host : undefined;
}

function findPath(folder: string, name: string, call: Call): string | undefined {
  const host = hostFilesFor(folder, name, call);
  if (host) return host.stat(name) && name;
  const path = call.scope.compilation.environment.find(folder, name);
  if (!path || !/^\/proc\/\d+(\/|$)/.test(realpathSync(path))) return path;
  throw new DroverError(`${name} belongs to a process on the controller, and cannot be read`);
}

/** The first of these names that leads to a file. */
const firstFound = (folder: string, names: Value[], call: Call): string | undefined =>
  flatten(names)
    .map(toText)
    .find((name) => findPath(folder, name, call));

function findFirst(folder: string, names: Value[], call: Call): string | undefined {
  const name = firstFound(folder, names, call);
  return name && findPath(folder, name, call);
}

function readFirst(names: Value[], call: Call): Buffer {
  const name = firstFound('files', names, call);
  const path = name && findPath('files', name, call);
  if (name && path) return hostFilesFor('files', name, call)?.read(path) ?? readSourceFile(path);
  throw new DroverError(`Could not find any files from ${names.map(toText).join(', ')}`, {
    remedy: 'Write MODULE/NAME for the file MODULE/files/NAME.',
  });
}

const erbText = (text: string): string => text;

function renderErb(name: string, call: Call): string {
  const { compilation } = call.scope;
  const path = findFirst('templates', [name], call);
  if (path) return rubyOf(compilation).render(compilation.environment.read(path, erbText), path, call);
  throw new DroverError(`Could not find template '${name}'`, {
    remedy: 'Write MODULE/NAME for the file MODULE/templates/NAME.',
  });
}

export const dataFunctions: FunctionTable = {
  lookup,
  hiera: classicLookup('first'),
  hiera_array: classicLookup('unique'),
  hiera_hash: classicLookup('hash'),
  hiera_include: (args, call) => include([classicLookup('unique')(args, call)], call),
  file: (names, call) => decodeText(readFirst(names, call)),
  binary_file: readFirst,
  find_file: (names, call) => findFirst('files', names, call) ?? null,
  find_template: (names, call) => findFirst('templates', names, call) ?? null,
  module_directory: (names, { scope }) =>
    flatten(names)
      .map((name) => scope.compilation.environment.moduleFolder(toText(name)))
      .find((folder) => folder !== undefined) ?? null,
  template: define(['String*'], ([names], call) => names.map((name) => renderErb(name, call)).join('')),
  inline_template: define(['Any*'], ([texts], call) =>
    texts.map((text) => rubyOf(call.scope.compilation).render(toText(text), undefined, call)).join(''),
  ),
  epp: define(['String', 'Hash?'], ([name, args], call) => {
    const { environment } = call.scope.compilation;
    const path = findFirst('templates', name.endsWith('.epp') ? [name] : [`${name}.epp`, name], call);
    if (!path) {
      const remedy = 'Write MODULE/NAME.epp for the file MODULE/templates/NAME.epp.';
      throw new DroverError(`Could not find template '${name}'`, { remedy });
    }
    return renderTemplate(
      environment.read(path, parseTemplate),
      args ?? new Map(),
      call.scope.global,
      `epp('${name}')`,
    );
  }),
  inline_epp: define(['String', 'Hash?'], ([text, args], { scope }) => {
    const { environment } = scope.compilation;
    try {
      const template = environment.remember(`inline ${text}`, () => parseTemplate(text, 'inline template'));
      return renderTemplate(template, args ?? new Map(), scope, 'inline_epp()');
    } catch (error) {
      if (!(error instanceof DroverError) || error.at?.file !== 'inline template') throw error;
      throw new DroverError(`${error.message} (line ${error.at.line} of the inline template)`, {
        remedy: error.remedy,
      });
    }
  }),
};
