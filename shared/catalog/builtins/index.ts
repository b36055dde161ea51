import { DroverError } from '../../utilities/diagnostic.ts';
import { closest } from '../../utilities/suggest.ts';
import type { Value } from '../../values/value.ts';
import { everyFact } from '../api.ts';
import { invoke } from '../evaluate/routines.ts';
import type { Compilation, Functions } from '../evaluate/scope.ts';
import { LookupContext } from '../hiera/context.ts';
import { rubyOf } from '../ruby/load.ts';
import { findRubyFunction } from '../ruby/locate.ts';
import { plainName } from '../values/text.ts';
import { catalogFunctions } from './catalog.ts';
import { collectionFunctions } from './collections.ts';
import { dataFunctions } from './data.ts';
import { type Call, define, type PuppetFunction } from './define.ts';
import { iterationFunctions } from './iteration.ts';
import { scalarFunctions } from './scalars.ts';
import { replacedFunctions, stdlibFunctions, stdlibNames } from './stdlib.ts';

const coreFunctions = new Map<string, PuppetFunction>(
  Object.entries({
    ...catalogFunctions,
    ...collectionFunctions,
    ...dataFunctions,
    ...iterationFunctions,
    ...scalarFunctions,
    call: define(['String', 'Any*'], ([name, args], call) => callFunction({ ...call, name }, args)),
  }),
);

const stdlib = new Map<string, PuppetFunction>(Object.entries(stdlibFunctions));

const blockTakers = new Set([
  ...Object.keys(iterationFunctions),
  ...'assert_type call convert_to get getvar hiera hiera_array hiera_hash hiera_include'.split(' '),
  ...'lookup max min new scanf sort unique unwrap'.split(' '),
]);

const refusals = new Map([
  ['generate', ['runs programs while compiling, which is not supported', 'Give the value in Hiera or through an ENC.']],
  ['import', ['was removed from Puppet', 'Put the code in a module, or give a folder as the manifest.']],
]);

function unknownFunction(name: string, { environment }: Compilation): DroverError {
  const [fault, remedy] = refusals.get(name) ?? [];
  if (fault) return new DroverError(`The function '${name}' ${fault}`, { remedy });
  if ((name.startsWith('stdlib::') || stdlibNames.includes(name)) && !environment.moduleFolder('stdlib')) {
    return new DroverError(`Unknown function: '${name}'`, {
      remedy: 'Put the module puppetlabs-stdlib on the module path.',
    });
  }
  const guess = closest(name, [...coreFunctions.keys(), ...stdlib.keys()]);
  return new DroverError(`Unknown function: '${name}'`, {
    remedy: guess ? `Did you mean "${guess}"?` : 'Check that the module which has it is on the module path.',
  });
}

const alwaysOurs = Object.keys(replacedFunctions);

const withoutBlock =
  (run: PuppetFunction): PuppetFunction =>
  (args, call) => {
    if (call.lambda) throw new DroverError(`'${call.name}' does not expect a block`, { remedy: 'Remove the block.' });
    return run(args, call);
  };

/** Puppet's own functions come first, and then those of the project and its modules. */
function findFunction(name: string, { library, environment, top }: Compilation): PuppetFunction | undefined {
  const builtIn = (run: PuppetFunction | undefined) => (run && !blockTakers.has(name) ? withoutBlock(run) : run);
  if (coreFunctions.has(name)) return builtIn(coreFunctions.get(name));
  const own = library.findFunction(name);
  if (own) return withoutBlock((args) => invoke(own, args, top, `'${name}'`, ['return', 'next']));
  const file = findRubyFunction(name, environment);
  const isReplaced = alwaysOurs.includes(name) && file?.endsWith(`/stdlib/lib/puppet/parser/functions/${name}.rb`);
  if (file && !isReplaced) return (args, call) => rubyOf(top.compilation).callFunction(file, args, call);
  return builtIn(stdlib.get(name.replace(/^stdlib::/, '')));
}

const listers = new Set(
  'all any each filter group_by keys length map merge partition reduce size to_json to_json_pretty tree_each values'.split(
    ' ',
  ),
);

function callFunction(call: Call, args: Value[]): Value {
  const name = plainName(call.name);
  const { request, top } = call.scope.compilation;
  if (listers.has(name) && args.includes(top.variables.get('facts') ?? '')) request.onMissingFact?.(everyFact);
  const method = args[0] instanceof LookupContext ? args[0].methods.get(name) : undefined;
  if (method) return method(args.slice(1), call);
  const run = findFunction(name, call.scope.compilation);
  if (!run) throw unknownFunction(name, call.scope.compilation);
  return run(args, call);
}

export const functions: Functions = {
  call: callFunction,
  has: (name, { compilation }) => findFunction(plainName(name), compilation) !== undefined,
  isBuiltIn: (name) => coreFunctions.has(name) || alwaysOurs.includes(name),
  isReplaced: (name) => alwaysOurs.includes(name),
};
