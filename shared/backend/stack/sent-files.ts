import { compilerOptions } from '../../catalog/apply/source.ts';
import type { ManifestSource, ProgramOptions } from '../../engine/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { userPath } from '../../utilities/files.ts';
import type { LeftOut } from './archive.ts';
import type { Collector } from './collector.ts';

async function addManifest(files: Collector, source: ManifestSource, program: ProgramOptions): Promise<void> {
  const options = compilerOptions(source, program, () => {});
  const { folders } = (await import('../../catalog/compiler.ts')).createCompiler(options);
  for (const path of [...folders, options.manifest, options.enc, options.hieraConfig]) if (path) files.add(path);
}

/** A folder that reached a host with files missing would look like a success, and a purge would delete them there. */
function refuseGaps(files: Collector, isSent: (entry: LeftOut) => boolean): void {
  for (const entry of files.finish()) {
    if (entry.kind !== 'leftOut' || !isSent(entry)) continue;
    throw new DroverError(`${entry.path} cannot be sent through a stack, because ${entry.reason}.`, {
      remedy: 'Move it out of the files to send, or run without --stack.',
    });
  }
}

/** Adds what an upload or a manifest needs, to a collector that is still empty. */
export async function addSentFiles(files: Collector, program: ProgramOptions): Promise<void> {
  const { source } = program;
  if ('manifest' in source) {
    await addManifest(files, source.manifest, program);
    // What only stays because no manifest names it fails later, if a catalog does want it.
    const isModuleFile = ({ path, unlessNamed }: LeftOut) =>
      !unlessNamed && [...path.matchAll(/\/files\//g)].some(({ index }) => files.entries.has(path.slice(0, index)));
    refuseGaps(files, isModuleFile);
  } else if ('upload' in source && source.upload.source !== undefined) {
    files.addWhole(userPath(source.upload.source, program));
    refuseGaps(files, () => true);
  }
}
