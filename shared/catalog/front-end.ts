import type { ManifestSource, ProgramOptions } from '../engine/api.ts';
import { codedFrontEnd, type FrontEnd } from '../engine/front-end.ts';
import { userPath } from '../utilities/files.ts';
import { compilerOptions, mapManifestPaths } from './apply/source.ts';
import type { CatalogStore } from './apply/stored.ts';

const packing = () => import('./packing.ts');

export const manifestFrontEnd = (
  source: ManifestSource,
  options: ProgramOptions,
  catalogs?: CatalogStore,
): FrontEnd => ({
  ...codedFrontEnd(options),
  wantedState: userPath(source.path, options),
  async load(services) {
    if (!catalogs) throw new TypeError('A manifest needs a store for its catalogs');
    return (await import('./apply/program.ts')).loadManifest(source, options, services, catalogs);
  },
  mapPaths: (map) => ({ manifest: mapManifestPaths(source, map) }),
  // For hosts that the native modules do not know.
  modules: ['package', 'service', 'user', 'group'],
  readSecrets: async () =>
    (await import('./hiera/eyaml-keys.ts')).readEyamlKeys(compilerOptions(source, options, () => {})),
  packSentFiles: async (files) =>
    (await packing()).packEnvironment(
      files,
      compilerOptions(source, options, () => {}),
    ),
  packNamedFiles: async (files) => (await packing()).packNamedFiles(files),
  runtimesFor: async (entries) => (await packing()).runtimesFor(entries),
  checkFiles: async (entries) => (await packing()).checkSyntax(entries, userPath(source.path, options)),
});
