import { ModuleFailure } from '../../host/failure.ts';
import type { Installation } from '../../host/files/effects.ts';
import { folderCommands, lineageQueries, missingFolders } from '../../host/files/folders.ts';
import { inspect, mergeInquiries } from '../../host/files/inspect.ts';
import { linkCommand } from '../../host/files/links.ts';
import { listFolders } from '../../host/files/listing.ts';
import { setgid } from '../../host/files/mode.ts';
import { baseName, folderOf, inBatches, joinPath, operand, withoutTrailingSlash } from '../../host/files/names.ts';
import type { PathState, Snapshot } from '../../host/files/path-state.ts';
import {
  accountIds,
  adjustmentCommands,
  comparePermissions,
  fullAdjustment,
  permissionInquiry,
} from '../../host/files/permissions.ts';
import { adjustmentsFor } from '../../host/files/recursion.ts';
import type { FileStatus } from '../../host/files/status.ts';
import { transferQuery, transferWork } from '../../host/files/transfer.ts';
import type { Command, Plan } from '../../host/plan.ts';
import { type Script, sh } from '../../transport/script.ts';
import { groupBy } from '../../utilities/groups.ts';
import type { PlanContext } from '../api.ts';
import { type FolderCopy, withSourceMode } from './copy-folder.ts';
import {
  basisFor,
  destinationOf,
  folderPermissions,
  holds,
  permissionsPlan,
  placementInquiry,
  placementWork,
  refuseToOverwrite,
  replacedBy,
} from './support/place.ts';
import { planOnPaths } from './support/planning.ts';

const duplicate = (path: string, mode: number) => (staged: Script) =>
  sh`cat ${operand(path)} >${staged} && touch -r ${operand(path)} ${staged} && chmod ${mode.toString(8)} ${staged}`;

function planFile(given: FolderCopy, source: PathState, status: FileStatus, snapshot: Snapshot): Plan {
  const args = withSourceMode(given, status.mode);
  const old = destinationOf(args, baseName(source.path), snapshot);
  const { sha1, md5 } = source.checksums;
  const names = { src: source.path, dest: old.path };
  if (old.own && !args.force) return { result: { ...names, msg: 'file already exists' }, subject: old };
  const result = { ...names, md5sum: md5, checksum: sha1 };
  if (holds(old, sha1)) return permissionsPlan(old, args, snapshot, result).plan;
  // As in Ansible, a file that is replaced from within the host takes the source's mode and loses its owner.
  const madeWithMode = replacedBy(old) ? status.mode : 0o666 & ~snapshot.umask;
  const file = {
    path: old.path,
    source: duplicate(source.path, madeWithMode),
    madeWithMode,
    replaces: undefined,
    wanted: args,
    basis: basisFor(args, old),
  };
  return { work: () => placementWork(args, old, file, sha1, snapshot), result, subject: old };
}

/** Copies whole entries, with their modes and times, into the folders that lack them. */
function additionCommands(additions: readonly { from: string; to: string }[], followLinks: boolean): Command[] {
  return [...groupBy(additions, ({ to }) => folderOf(to))].flatMap(([folder, inside]) =>
    inBatches(inside.map(({ from }) => operand(from))).map((batch) => ({
      script: sh`cp -Rp ${followLinks ? '-L' : '-P'} ${batch} ${`${operand(folder)}/`}`,
    })),
  );
}

async function planFolder(
  args: FolderCopy,
  source: PathState,
  status: FileStatus,
  context: PlanContext,
): Promise<Plan> {
  const { target } = context;
  const followLinks = args.local_follow ?? false;
  const dest = withoutTrailingSlash(args.dest);
  const root = source.path.endsWith('/') ? dest : joinPath(dest, baseName(source.path));

  const [listing, existing] = await listFolders(target, [source.path, root]);
  if (!listing || listing.complaints.length > 0) throw new ModuleFailure(`Source ${source.path} not readable`);
  const pairs = listing.entries.map(({ name, path }) => ({ from: path, to: joinPath(root, name) }));
  const queries = pairs.flatMap(({ from, to }) => [from, to]).map((path) => ({ path, checksums: ['sha1'] as const }));
  const transfer = transferQuery(
    root,
    pairs.map(({ to }) => to),
  );
  const snapshot = await inspect(
    target,
    mergeInquiries([permissionInquiry(args, lineageQueries(root)), { paths: [...queries, transfer] }]),
  );

  const isInside = args.dest.endsWith('/') || snapshot.at(dest).target !== undefined;
  const subject = isInside ? joinPath(args.dest, baseName(source.path)) : args.dest;
  const result = { src: source.path, dest: subject, md5sum: null, checksum: null };
  const missing = missingFolders(root, snapshot);
  const additions: typeof pairs = [];
  const files: Installation[] = [];
  const links: Command[] = [];
  const owners = { owner: args.owner, group: args.group };
  for (const pair of pairs) {
    const [from, to] = [snapshot.at(pair.from), snapshot.at(pair.to)];
    if (!to.own) {
      if (folderOf(pair.to) === root || snapshot.at(folderOf(pair.to)).target) additions.push(pair);
    } else if (from.linkText !== undefined && !followLinks) {
      if (to.linkText !== from.linkText) links.push(linkCommand('link', from.linkText, to.path, to.own));
    } else if (from.target?.kind === 'file' && from.checksums.sha1 !== to.checksums.sha1) {
      refuseToOverwrite(to);
      const { mode } = from.target;
      const wanted = { ...owners, mode: BigInt(mode) };
      files.push({ path: to.path, source: duplicate(from.path, mode), replaces: replacedBy(to), wanted });
    }
  }

  const rootStatus = snapshot.at(root).target;
  const present = [...(rootStatus ? [{ path: root, status: rootStatus }] : []), ...(existing?.entries ?? [])];
  const adjustments = await adjustmentsFor(target, present, owners, snapshot);
  const forDest = withSourceMode(args, status.mode);
  const adjusted = isInside ? root : dest;
  const destStatus = snapshot.at(adjusted).target;
  const destAdjustment = destStatus && comparePermissions(`${adjusted}/`, destStatus, forDest, snapshot).adjustment;
  const count = missing.length + additions.length + files.length + links.length + adjustments.length;
  if (count === 0 && !destAdjustment) return { result, subject: snapshot.at(adjusted) };

  const work = () => {
    const { uid, gid } = accountIds(owners, snapshot, root);
    const owner = sh`${uid ?? sh`$(id -u)`}:${gid ?? sh`$(id -g)`}`;
    const handOver = inBatches(additions.map(({ to }) => operand(to))).map((batch) => ({
      script: sh`chown -hR ${owner} ${batch}`,
    }));
    // chown drops the set-id bits, which a copy keeps unless it was asked to change hands.
    const setIds = pairs.flatMap(({ from, to }) => {
      const copied = snapshot.at(from)[followLinks ? 'target' : 'own'];
      const keeps =
        copied?.kind === 'file' && copied.mode >= setgid && (uid ?? gid) === undefined && !snapshot.at(to).own;
      return keeps ? [{ path: to, mode: copied.mode }] : [];
    });
    const rootMode = missing.includes(root) && root === adjusted ? [{ path: root, mode: status.mode }] : [];
    const last = [
      ...additionCommands(additions, followLinks),
      ...handOver,
      ...links,
      ...adjustmentCommands([...adjustments, ...setIds, ...rootMode]),
      ...adjustmentCommands([destStatus ? destAdjustment : fullAdjustment(adjusted, status, forDest, snapshot)]),
    ];
    const first = folderCommands(missing, folderPermissions(args), snapshot);
    return transferWork({ root, first, files, last }, {}, snapshot);
  };
  return { work, result, subject: snapshot.at(adjusted) };
}

/** Copies a file or a folder from one place on the host to another. */
export function copyWithinHost(args: FolderCopy, src: string, context: PlanContext): Promise<Plan> {
  const inquiry = mergeInquiries([
    placementInquiry(args, baseName(src)),
    { paths: [{ path: src, checksums: ['sha1', 'md5'] }] },
  ]);
  return planOnPaths(context.target, inquiry, (snapshot) => {
    const source = snapshot.at(src);
    if (!source.target) throw new ModuleFailure(`Source ${src} not found`);
    if (!source.readable) throw new ModuleFailure(`Source ${src} not readable`);
    if (source.target.kind === 'file') return planFile(args, source, source.target, snapshot);
    if (source.target.kind !== 'directory') throw new ModuleFailure(`Cannot copy invalid source '${src}': not a file`);
    return planFolder(args, source, source.target, context);
  });
}
