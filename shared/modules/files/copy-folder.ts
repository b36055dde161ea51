import type { Adjustment, Installation, Permissions } from '../../host/files/effects.ts';
import { folderCommands, lineageQueries, missingFolders } from '../../host/files/folders.ts';
import { linkCommand } from '../../host/files/links.ts';
import { baseName, folderOf, joinPath, lineage, withoutTrailingSlash } from '../../host/files/names.ts';
import { followed, type Snapshot } from '../../host/files/path-state.ts';
import {
  adjustmentCommands,
  comparePermissions,
  fullAdjustment,
  permissionInquiry,
} from '../../host/files/permissions.ts';
import { transferQuery, transferWork } from '../../host/files/transfer.ts';
import type { Plan } from '../../host/plan.ts';
import type { Value } from '../../values/value.ts';
import type { PlanContext } from '../api.ts';
import { type Content, readContent } from './support/content.ts';
import {
  basisFor,
  folderPermissions,
  holds,
  type Placement,
  placeContent,
  refuseToOverwrite,
  replacedBy,
  uploaded,
} from './support/place.ts';
import { planOnPaths } from './support/planning.ts';
import { type Tree, walkSource } from './support/source-tree.ts';

export interface FolderCopy extends Placement {
  readonly decrypt: boolean;
  readonly local_follow: boolean | undefined;
}

/** Turns `mode: preserve` into the source's mode. */
export const withSourceMode = <Args extends { readonly mode?: Value | undefined }>(args: Args, mode: number): Args =>
  args.mode === 'preserve' ? { ...args, mode: BigInt(mode & 0o7777) } : args;

function decide(
  args: FolderCopy,
  tree: Tree<{ content: Content }>,
  snapshot: Snapshot,
  context: PlanContext,
): Plan['work'] {
  const root = withoutTrailingSlash(args.dest);
  const stateOf = (name: string) => snapshot.at(joinPath(root, name));
  const adjustments: (Adjustment | undefined)[] = [];
  const files: Installation[] = [];
  const filled = new Set<string>();

  for (const { name, mode, content } of tree.files) {
    const old = args.follow && stateOf(name).target ? followed(stateOf(name)) : stateOf(name);
    if (old.own && !args.force) continue;
    if (!filled.has(folderOf(name))) for (const folder of lineage(folderOf(name))) filled.add(folder);
    const wanted = withSourceMode(args, mode);
    if (old.own && holds(old, content.sha1)) {
      adjustments.push(comparePermissions(old.path, old.own, wanted, snapshot).adjustment);
      continue;
    }
    refuseToOverwrite(old);
    files.push({
      path: old.path,
      source: content.data,
      replaces: replacedBy(old),
      wanted,
      basis: basisFor(args, old),
      temporary: uploaded(mode, context),
    });
  }

  // As in Ansible, a folder that was there already is adjusted only if no file is copied into it.
  const forFolders = folderPermissions(args);
  const missing = missingFolders(root, snapshot);
  for (const name of tree.folders) {
    const { path, target, resolved } = stateOf(name);
    if (target?.kind !== 'directory') missing.push(path);
    else if (!filled.has(name)) {
      adjustments.push(comparePermissions(resolved, target, forFolders, snapshot).adjustment);
    }
  }

  const forLinks: Permissions = { owner: args.owner, group: args.group };
  const links = tree.links.filter(({ name, text }) => stateOf(name).linkText !== text);
  for (const { name, text } of tree.links) {
    const { path, own, linkText } = stateOf(name);
    if (own && linkText === text) adjustments.push(comparePermissions(path, own, forLinks, snapshot).adjustment);
  }

  if (files.length + missing.length + links.length === 0 && !adjustments.some(Boolean)) return undefined;
  return () => {
    const states = links.map(({ name, text }) => ({ ...stateOf(name), text }));
    const owners = states.map(({ path }) => fullAdjustment(path, { kind: 'link', mode: 0o777 }, forLinks, snapshot));
    const last = [
      ...states.map(({ text, path, own }) => linkCommand('link', text, path, own)),
      ...adjustmentCommands([...adjustments, ...owners]),
    ];
    return transferWork({ root, first: folderCommands(missing, forFolders, snapshot), files, last }, args, snapshot);
  };
}

/** Copies a folder of the controller. One round trip compares it all, and one more sends what differs. */
export async function copyFolder(given: FolderCopy, source: string, context: PlanContext): Promise<Plan> {
  const args = { ...given, dest: joinPath(given.dest, '') };
  const walked = walkSource(withoutTrailingSlash(source), baseName(source), args.local_follow ?? true);
  const tree: Tree<{ content: Content; path: string }> = { ...walked, files: [] };
  for (const file of walked.files)
    tree.files.push({ ...file, content: await readContent(file.path, context.files, args.decrypt) });

  const [only] = tree.files;
  const isOneFile = tree.files.length === 1 && tree.links.length === 0;
  if (only && isOneFile && tree.folders.every((folder) => only.name.startsWith(`${folder}/`))) {
    return placeContent(withSourceMode(args, only.mode), only, context);
  }

  const root = withoutTrailingSlash(args.dest);
  const checksums = args.force ? (['sha1'] as const) : [];
  const inquiry = permissionInquiry(args, [
    ...tree.files.map(({ name }) => ({ path: joinPath(root, name), checksums })),
    ...[...tree.folders, ...tree.links.map(({ name }) => name)].map((name) => ({ path: joinPath(root, name) })),
  ]);
  const entries = inquiry.paths.map(({ path }) => path);
  const paths = [...lineageQueries(root), transferQuery(root, entries), ...inquiry.paths];
  return planOnPaths(context.target, { ...inquiry, paths }, (snapshot) => ({
    work: decide(args, tree, snapshot, context),
    result: { dest: args.dest, src: source },
  }));
}
