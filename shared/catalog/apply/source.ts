import type { ManifestSource, ProgramOptions } from '../../engine/api.ts';
import { userPath } from '../../utilities/files.ts';
import type { CompilerOptions } from '../api.ts';

export const mapManifestPaths = (source: ManifestSource, map: (path: string) => string): ManifestSource => ({
  ...source,
  path: map(source.path),
  modulepath: source.modulepath?.map(map),
  enc: source.enc && map(source.enc),
  hieraConfig: source.hieraConfig && map(source.hieraConfig),
});

export function compilerOptions(
  source: ManifestSource,
  options: ProgramOptions,
  warn: CompilerOptions['warn'],
): CompilerOptions {
  const { path, ...rest } = mapManifestPaths(source, (written) => userPath(written, options));
  return { ...rest, manifest: path, cwd: options.cwd, env: options.env, warn };
}
