import { ModuleFailure } from '../../../host/failure.ts';
import type { Basis, Installation, Permissions, Temporary } from '../../../host/files/effects.ts';
import { folderCommands, lineageQueries, missingFolders } from '../../../host/files/folders.ts';
import { absenceProbe } from '../../../host/files/inspect.ts';
import { type InstallOptions, installOptions, installWork } from '../../../host/files/install.ts';
import { folderOf, joinPath } from '../../../host/files/names.ts';
import { followed, type Inquiry, type PathState, type Snapshot } from '../../../host/files/path-state.ts';
import {
  adjustmentWork,
  comparePermissions,
  isOwnershipOnly,
  permissionInquiry,
  permissionOptions,
} from '../../../host/files/permissions.ts';
import { type Plan, precededBy, type Work, workOf } from '../../../host/plan.ts';
import { reasonIn } from '../../../host/system-errors.ts';
import type { PlainObject } from '../../../values/plain.ts';
import type { Value } from '../../../values/value.ts';
import type { PlanContext } from '../../api.ts';
import type { Content } from './content.ts';
import { contentDiff, diffLimit } from './diff.ts';
import { planOnPaths, writingBeforeOwner } from './planning.ts';

/** The arguments of the modules that put a whole file in place. */
export const placementOptions = {
  ...permissionOptions,
  ...installOptions,
  dest: { type: 'path' },
  force: { type: 'bool', default: true },
  follow: { type: 'bool', default: false },
  directory_mode: { type: 'raw' },
  checksum: {},
} as const;

export interface Placement extends Permissions, InstallOptions {
  /** With a slash at the end, a folder that is made if need be. */
  readonly dest: string;
  readonly force: boolean;
  readonly follow: boolean;
  readonly directory_mode?: Value | undefined;
  /** The SHA-1 that the content must have. */
  readonly checksum?: string | undefined;
  /** The content was made from files on the host, so it must not replace what another writer made from newer ones. */
  readonly isDerived?: boolean | undefined;
}

export const folderPermissions = (args: Placement): Permissions => ({ ...args, mode: args.directory_mode });

/** `name` is the file's name inside `dest`, if that is a folder. */
export function placementInquiry(args: Placement, name: string | undefined, content: number | false = false): Inquiry {
  const { dest } = args;
  const paths = name === undefined ? [dest] : [dest, joinPath(dest, name)];
  const queries = paths.map((path) => ({ path, content, checksums: args.force ? (['sha1'] as const) : [] }));
  const above = dest.endsWith('/')
    ? lineageQueries(folderOf(joinPath(dest, name ?? '')))
    : [{ path: folderOf(dest), probes: { absence: absenceProbe } }];
  const inquiry = permissionInquiry(args, queries);
  return { ...inquiry, paths: [...inquiry.paths, ...above] };
}

/** The entry that will be compared and written. */
export function destinationOf(args: Placement, name: string | undefined, snapshot: Snapshot): PathState {
  const isFolder = args.dest.endsWith('/') || snapshot.at(args.dest).target?.kind === 'directory';
  if (isFolder && name === undefined) throw new ModuleFailure('can not use content with a dir as dest');
  const state = snapshot.at(isFolder ? joinPath(args.dest, name ?? '') : args.dest);
  return args.follow && state.target ? followed(state) : state;
}

export const holds = (state: PathState, sha1: string | undefined): boolean =>
  state.own?.kind === 'file' && state.checksums.sha1 === sha1;

/** `copy` replaces a file that it cannot read. The modules that must compare it do not. */
export function refuseToOverwrite({ path, own, readable }: PathState, mustCompare = false): void {
  if (own?.kind === 'directory') throw new ModuleFailure(`Destination ${path} is a directory`);
  if (mustCompare && own?.kind === 'file' && !readable) throw new ModuleFailure(`Destination ${path} not readable`);
}

function requireWritableFolder({ path, target, writable, probes }: PathState, args: Placement): void {
  if (!target) {
    const isHidden = reasonIn(probes.absence ?? '') === 'Permission denied';
    throw new ModuleFailure(`Destination directory ${path} ${isHidden ? 'is not accessible' : 'does not exist'}`);
  }
  if (!writable && !args.unsafe_writes) throw new ModuleFailure(`Destination ${path} not writable`);
}

/** Writes the destination, after making the folders that a `dest` with a slash at the end asks for. */
export function placementWork(
  args: Placement,
  old: PathState,
  file: Installation,
  sha1: string | undefined,
  snapshot: Snapshot,
): Work {
  if (args.checksum && args.checksum !== sha1) {
    const message = 'Copied file does not match the expected checksum. Transfer failed.';
    throw new ModuleFailure(message, { checksum: sha1, expected_checksum: args.checksum });
  }
  refuseToOverwrite(old, args.isDerived);
  const folder = folderOf(old.path);
  const missing = args.dest.endsWith('/') && !old.own ? missingFolders(folder, snapshot) : [];
  if (old.path === args.dest) requireWritableFolder(snapshot.at(folder), args);
  return precededBy(folderCommands(missing, folderPermissions(args), snapshot), installWork([file], args, snapshot));
}

/** Most whole files are written whatever was there, so that the last writer wins and nothing needs a guard. */
export function basisFor(
  { force, isDerived }: Placement,
  { target, checksums: { sha1 } }: PathState,
): Basis | undefined {
  if (force && !isDerived) return undefined;
  return target ? (sha1 === undefined ? undefined : { sha1 }) : 'absent';
}

export const replacedBy = ({ own }: PathState) => (own?.kind === 'file' ? own : undefined);

/** For a file whose content is right already. */
export function permissionsPlan(state: PathState, wanted: Permissions, snapshot: Snapshot, result: PlainObject) {
  const { path, own } = state;
  const { adjustment, before, after } = own
    ? comparePermissions(path, own, wanted, snapshot)
    : { before: {}, after: {}, adjustment: undefined };
  const plan: Plan = { work: workOf(adjustmentWork(adjustment)), result, subject: state };
  return { plan, diff: { before: { path, ...before }, after: { path, ...after } } };
}

export interface ControllerSource {
  readonly content: Content;
  /** Undefined if the content came from no file, and so cannot go into a folder. */
  readonly name?: string | undefined;
  readonly path?: string | undefined;
  /** That of the file which Ansible would send. Default: a private one. */
  readonly mode?: number | undefined;
}

/** What Ansible makes of a file that it sends. A local copy does not take the source's mode. */
export function uploaded(mode: number, { target, becomesUnprivileged }: PlanContext): Temporary {
  const sent = target.isLocal ? 0o644 : mode & 0o755;
  return { mode: sent | 0o700, lentMode: becomesUnprivileged ? sent | 0o050 : undefined };
}

export function contentPlan(args: Placement, source: ControllerSource, snapshot: Snapshot, context: PlanContext): Plan {
  const { content, name } = source;
  const checksum = content.sha1;
  const old = destinationOf(args, name, snapshot);
  const dest = old.path;
  const src = source.path ?? dest;
  if (old.own && !args.force) return { result: { dest: args.dest, src } };
  if (holds(old, checksum)) {
    const { plan, diff } = permissionsPlan(old, args, snapshot, { checksum, dest, path: dest, diff: [] });
    return { ...plan, diff: () => diff };
  }
  const shown = snapshot.at(args.dest).resolved === dest ? args.dest : dest;
  const diff = contentDiff({ ...old, path: shown }, content, source.path ?? shown, context);
  const file = {
    path: dest,
    source: content.data,
    replaces: replacedBy(old),
    wanted: args,
    basis: basisFor(args, old),
    temporary: args.isDerived ? { mode: 0o600 } : uploaded(source.mode ?? 0o600, context),
  };
  return {
    work: () => placementWork(args, old, file, checksum, snapshot),
    result: { diff },
    subject: old,
    done: () => ({ result: { dest, src, md5sum: content.md5(), checksum } }),
    preview: () => ({ result: { diff } }),
    failed({ message, fields }) {
      throw new ModuleFailure(message, { checksum, diff, ...fields });
    },
  };
}

/** Puts bytes from the controller into one file, as `copy` and `template` do. */
export function placeContent(args: Placement, source: ControllerSource, context: PlanContext): Promise<Plan> {
  const inquiry = { ...placementInquiry(args, source.name, diffLimit(context)), isForeseeable: isOwnershipOnly(args) };
  const plan = (wanted: Placement) =>
    planOnPaths(context.target, inquiry, (snapshot) => contentPlan(wanted, source, snapshot, context));
  // Ansible sets the owner of what it validates, and so fails before it writes.
  return args.validate ? plan(args) : writingBeforeOwner(context.target, args, plan);
}
