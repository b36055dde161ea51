import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import type { Resource } from '../build/resource.ts';
import { flatten, isRubyEqual } from '../values/objects.ts';
import { toText } from '../values/text.ts';
import { parseReference, Reference } from '../values/types.ts';
import { declareFromHash, withDefaults } from './catalog.ts';
import { type Call, define, type FunctionTable } from './define.ts';

// The functions of stdlib that reach into the catalog. All its others run from the module's own Ruby.

/** A reference without a title stands for all resources of its type. */
function resourcesNamed(value: Value, { scope }: Call): readonly Resource[] {
  const { catalog } = scope.compilation;
  const reference =
    typeof value === 'string' ? (parseReference(value) ?? new Reference(value.replace(/\[\]$/, ''))) : value;
  if (!(reference instanceof Reference)) return [];
  return reference.title === undefined ? catalog.ofType(reference.name) : [catalog.find(reference) ?? []].flat();
}

function isDeclaredWith(reference: Value, parameters: Value | undefined, call: Call): boolean {
  const expected = isDict(parameters) ? [...parameters] : [];
  return resourcesNamed(reference, call).some(
    (resource) =>
      resource !== call.scope.container.resource &&
      expected.every(([name, value]) => isRubyEqual(resource.get(toText(name)), value)),
  );
}

function ensureResource(type: string, titles: Value, parameters: Dict, call: Call): null {
  for (const title of flatten([titles])) {
    const isDeclared = isDeclaredWith(new Reference(type, toText(title)), parameters, call);
    if (!isDeclared) declareFromHash(type, title, parameters, call);
  }
  return null;
}

/** It serves only where the module is absent, since the versions differ. */
const ensurePackages = define(['Any', 'Hash?'], ([packages, defaults], call) => {
  for (const [name, own] of isDict(packages) ? packages : flatten([packages]).map((title) => [title, null] as const)) {
    const parameters = withDefaults(own, new Map([['ensure', 'installed'], ...(defaults ?? [])]), call);
    const [earlier] = resourcesNamed(new Reference('Package', toText(name)), call);
    const keepsOwn = !earlier && isDict(own) && own.has('ensure');
    if (!keepsOwn && ['present', 'installed'].includes(toText(parameters.get('ensure') ?? null)))
      parameters.set('ensure', earlier?.get('ensure') === 'present' ? 'present' : 'installed');
    ensureResource('package', name, parameters, call);
  }
  return null;
});

/** These are used even where the module is there. */
export const replacedFunctions: FunctionTable = {
  ensure_resource: define(['String', 'Any', 'Any?'], ([type, titles, parameters], call) =>
    ensureResource(type, titles, withDefaults(parameters || null, undefined, call), call),
  ),
  ensure_resources: define(['String', 'Hash', 'Hash?'], ([type, resources, defaults], call) => {
    for (const [title, own] of resources) ensureResource(type, title, withDefaults(own, defaults, call), call);
    return null;
  }),
  defined_with_params: define(['Any', 'Any?'], ([reference, parameters], call) =>
    isDeclaredWith(reference, parameters, call),
  ),
  getparam: define(['Any', 'String'], ([reference, name], call) => resourcesNamed(reference, call)[0]?.get(name) ?? ''),
  assert_private: define(['String?'], ([message], { scope }) => {
    if (scope.find('module_name') === scope.find('caller_module_name')) return null;
    throw new DroverError(message ?? `${scope.container.resource.ref} is private`);
  }),
};

export const stdlibFunctions: FunctionTable = { ...replacedFunctions, ensure_packages: ensurePackages };

/** Well-known functions of stdlib, for the advice to install it. */
export const stdlibNames = `any2array base64 basename bool2num bool2str concat count deep_merge delete delete_at
  delete_undef_values delete_values deprecation difference dirname end_with extname fact grep has_key intersection is_a
  join_keys_to_values member merge num2bool parsejson parseyaml pick pick_default prefix range regexpescape reject reverse
  seeded_rand shell_escape shell_join start_with str2bool suffix to_json to_json_pretty union zip`.split(/\s+/);
