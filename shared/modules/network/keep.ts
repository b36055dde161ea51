import { ModuleFailure, requireSuccess } from '../../host/failure.ts';
import type { Permissions } from '../../host/files/effects.ts';
import { inspect } from '../../host/files/inspect.ts';
import { type InstallOptions, installWork } from '../../host/files/install.ts';
import { folderOf } from '../../host/files/names.ts';
import { type ChecksumAlgorithm, followed, type Snapshot } from '../../host/files/path-state.ts';
import { permissionInquiry } from '../../host/files/permissions.ts';
import { hashesFunction, standInFunction } from '../../host/files/stand-ins.ts';
import type { Plan } from '../../host/plan.ts';
import { type Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlanContext } from '../api.ts';
import { permissionsPlan, refuseToOverwrite, replacedBy } from '../files/support/place.ts';

export interface Download {
  readonly path: string;
  readonly checksums: Partial<Record<ChecksumAlgorithm, string>>;
}

export async function examineDownload(folder: Script, algorithms: readonly ChecksumAlgorithm[], context: PlanContext) {
  const sums = algorithms.map((algorithm) => sh`hashes ${algorithm} <${folder}/body &&`);
  const reply = requireSuccess(
    await context.target.read(sh`${standInFunction}\n${hashesFunction}\n${sums} printf %s ${folder}/body`),
  );
  const lines = decodeText(reply.stdout).split('\n');
  const checksums = Object.fromEntries(algorithms.map((name, index) => [name, lines[index]?.replace(/ .*/, '')]));
  return { path: lines.slice(algorithms.length).join('\n'), checksums } satisfies Download;
}

export function inspectDestination(
  path: string,
  wanted: Permissions,
  checksums: readonly ChecksumAlgorithm[],
  context: PlanContext,
) {
  return inspect(context.target, permissionInquiry(wanted, [{ path, checksums }, { path: folderOf(path) }]));
}

export const planPermissions = (dest: string, wanted: Permissions, snapshot: Snapshot): Plan =>
  permissionsPlan(followed(snapshot.at(dest)), wanted, snapshot, {}).plan;

/** Puts a download in place, unless the same bytes are there. Both must have been hashed with SHA-1. */
export function planKeeping(
  download: Download,
  dest: string,
  args: Permissions & InstallOptions,
  snapshot: Snapshot,
): Plan {
  const old = snapshot.at(dest);
  if (old.checksums.sha1 === download.checksums.sha1) return planPermissions(dest, args, snapshot);
  const work = () => {
    const folder = snapshot.at(folderOf(dest));
    if (!folder.target) throw new ModuleFailure(`Destination ${folder.path} does not exist`);
    if (!(old.target ? old : folder).writable) {
      throw new ModuleFailure(`Destination ${old.target ? dest : folder.path} is not writable`);
    }
    refuseToOverwrite(old, true);
    // A copy, unlike a rename, takes the group, access list and label that the folder gives to new files.
    const source = (staged: Script) => sh`cat ${download.path} >${staged}`;
    return installWork(
      [{ path: dest, source, replaces: replacedBy(old), wanted: args, temporary: { mode: 0o600 } }],
      args,
      snapshot,
    );
  };
  return { work, subject: old };
}
