import type { Command } from 'commander';

export interface ManifestFlags {
  /** Each entry may hold several folders, with colons between them. */
  readonly modulepath?: string | readonly string[] | undefined;
  readonly enc?: string | undefined;
  readonly hieraConfig?: string | undefined;
  readonly environment?: string | undefined;
}

export const addManifestOptions = (command: Command): Command =>
  command
    .option('--modulepath <folders>', 'folders of modules, with colons between them')
    .option('--enc <program>', 'an external node classifier')
    .option('--hiera-config <file>', "Hiera's global hiera.yaml, of version 5")
    .option('--environment <name>', "the environment's name (default: production)");

export function manifestOptions({ modulepath, enc, hieraConfig, environment }: ManifestFlags) {
  const folders = modulepath === undefined ? undefined : [modulepath].flat().flatMap((list) => list.split(':'));
  return { modulepath: folders?.filter(Boolean), enc, hieraConfig, environment };
}
