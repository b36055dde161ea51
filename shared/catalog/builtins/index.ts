import { DroverError } from '../../utilities/diagnostic.ts';
import { closest } from '../../utilities/suggest.ts';
import type { Value } from '../../values/value.ts';
import { invoke } from '../evaluate/routines.ts';
import { plainName } from '../values/text.ts';
import { catalogFunctions } from './catalog.ts';
import { collectionFunctions } from './collections.ts';
import { dataFunctions } from './data.ts';
import { type Call, define, type PuppetFunction } from './define.ts';
import { iterationFunctions } from './iteration.ts';
import { scalarFunctions } from './scalars.ts';
import { stdlibFunctions } from './stdlib.ts';
import { stdlibTextFunctions } from './stdlib-text.ts';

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

const stdlib = new Map<string, PuppetFunction>(Object.entries({ ...stdlibFunctions, ...stdlibTextFunctions }));

const blockTakers = new Set([
  ...Object.keys(iterationFunctions),
  ...'assert_type call convert_to get getvar hiera hiera_array hiera_hash hiera_include'.split(' '),
  ...'lookup max merge min new scanf sort stdlib::merge unique unwrap'.split(' '),
]);

const erbRemedy = 'Convert the template to EPP, and call epp or inline_epp.';
const refusals = new Map([
  ['template', ['renders ERB templates, which need Ruby', erbRemedy]],
  ['inline_template', ['renders ERB templates, which need Ruby', erbRemedy]],
  ['generate', ['runs programs while compiling, which is not supported', 'Give the value in Hiera or through an ENC.']],
  ['import', ['was removed from Puppet', 'Put the code in a module, or give a folder as the manifest.']],
]);

function unknownFunction(name: string, { scope }: Call): DroverError {
  const [fault, remedy] = refusals.get(name) ?? [];
  if (fault) return new DroverError(`The function '${name}' ${fault}`, { remedy });
  const { library, environment } = scope.compilation;
  const file = library.findRuby([`functions/${name.replaceAll('::', '/')}`, `parser/functions/${name}`]);
  if (file) {
    const cause = `The function '${name}' is written in Ruby (${environment.shown(file)}), which Drover does not run`;
    return new DroverError(cause, { remedy: 'Write it in the Puppet language.' });
  }
  const guess = closest(name, [...coreFunctions.keys(), ...stdlib.keys()]);
  return new DroverError(`Unknown function: '${name}'`, {
    remedy: guess ? `Did you mean "${guess}"?` : 'docs/puppet-language.md lists the functions that are built in.',
  });
}

/** The project's own functions come after Puppet's and before stdlib's. */
export function callFunction(call: Call, args: Value[]): Value {
  const name = plainName(call.name);
  const { library, top } = call.scope.compilation;
  const core = coreFunctions.get(name);
  const own = core ? undefined : library.findFunction(name);
  const run: PuppetFunction | undefined = own
    ? () => invoke(own, args, top, `'${name}'`, ['return', 'next'])
    : (core ?? stdlib.get(name.replace(/^stdlib::/, '')));
  if (!run) throw unknownFunction(name, call);
  if (call.lambda && (own || !blockTakers.has(name))) {
    throw new DroverError(`'${name}' does not expect a block`, { remedy: 'Remove the block.' });
  }
  return run(args, call);
}
