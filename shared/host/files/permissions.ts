import { type Script, sh } from '../../transport/script.ts';
import { groupBy } from '../../utilities/groups.ts';
import type { Plain } from '../../values/plain.ts';
import { ModuleFailure } from '../failure.ts';
import type { Command, CommandFault, Work } from '../plan.ts';
import { systemError } from '../system-errors.ts';
import type { Adjustment, Permissions } from './effects.ts';
import { formatMode, resolveMode, setgid, setuid } from './mode.ts';
import { inBatches, operand } from './names.ts';
import type { Inquiry, PathQuery, Snapshot } from './path-state.ts';
import { type FileStatus, hasSelinux } from './status.ts';

/** The arguments that every module which writes a file takes. */
export const permissionOptions = {
  mode: { type: 'raw' },
  owner: {},
  group: {},
  seuser: {},
  serole: {},
  setype: {},
  selevel: {},
  attributes: { aliases: ['attr'] },
  unsafe_writes: { type: 'bool', default: false },
} as const;

export interface Comparison {
  /** Undefined if all is as wanted. */
  readonly adjustment: Adjustment | undefined;
  readonly before: Record<string, Plain>;
  readonly after: Record<string, Plain>;
}

const isId = (account: string) => /^\s*\d+\s*$/.test(account);
const labelParts = (wanted: Permissions) => [wanted.seuser, wanted.serole, wanted.setype, wanted.selevel];

export function splitLabel(label: string): string[] {
  const [user = '', role = '', type = '', ...level] = label.split(':');
  return [user, role, type, ...(level.length > 0 ? [level.join(':')] : [])];
}

/** Adds to the queries what comparing their paths with `wanted` needs. */
export function permissionInquiry(wanted: Permissions, queries: readonly PathQuery[]): Inquiry {
  const named = (account: string | undefined) => (account === undefined || isId(account) ? [] : [account]);
  const probes = {
    ...(wanted.attributes !== undefined && { flags: sh`lsattr -d "$path" 2>/dev/null` }),
    ...(labelParts(wanted).includes('_default') && { defaultLabel: sh`${hasSelinux} && matchpathcon -n "$path"` }),
  };
  const paths = needsProbes(wanted)
    ? queries.map((query) => ({ ...query, probes: { ...query.probes, ...probes } }))
    : queries;
  return { paths, users: named(wanted.owner), groups: named(wanted.group) };
}

/** Whether a file's status alone is too little to compare it with `wanted`. */
export const needsProbes = (wanted: Permissions): boolean =>
  wanted.attributes !== undefined || labelParts(wanted).includes('_default');

/** Whether `wanted` asks for no label and no attributes. */
export const isOwnershipOnly = (wanted: Permissions): boolean =>
  [wanted.attributes, ...labelParts(wanted)].every((part) => part === undefined);

export function accountIds({ owner, group }: Permissions, snapshot: Snapshot, path: string) {
  const idOf = (account: string | undefined, ids: ReadonlyMap<string, number>, complaint: string) => {
    if (account === undefined) return undefined;
    const id = isId(account) ? Number(account) : ids.get(account);
    if (id === undefined) throw new ModuleFailure(`${complaint} ${account}`, { path });
    return id;
  };
  return {
    uid: idOf(owner, snapshot.users, 'chown failed: failed to look up user'),
    gid: idOf(group, snapshot.groups, 'chgrp failed: failed to look up group'),
  };
}

/** As much of a status as permissions depend on. A file that is yet to be made has no known owner. */
export type Current = Pick<FileStatus, 'kind' | 'mode'> & Partial<Pick<FileStatus, 'uid' | 'gid' | 'label'>>;

/** The mode that remains when the kernel has dropped the set-id bits for a new owner. */
const afterChown = ({ kind, mode }: Current) =>
  kind === 'directory' ? mode : mode & ~setuid & ~(mode & 0o010 ? setgid : 0);

/** All that `wanted` sets on a path, whether or not it is so already. */
export function fullAdjustment(path: string, current: Current, wanted: Permissions, snapshot: Snapshot): Adjustment {
  const { uid, gid } = accountIds(wanted, snapshot, path);
  const changesHands = (uid ?? current.uid) !== current.uid || (gid ?? current.gid) !== current.gid;
  const base = { mode: changesHands ? afterChown(current) : current.mode, umask: snapshot.umask };
  let mode: number | undefined;
  try {
    if (wanted.mode !== undefined) mode = resolveMode(wanted.mode, { ...base, isFolder: current.kind === 'directory' });
  } catch (error) {
    throw error instanceof ModuleFailure ? new ModuleFailure(error.message, { path, ...error.fields }) : error;
  }
  const defaults = splitLabel(snapshot.at(path).probes.defaultLabel ?? '');
  const label = labelParts(wanted).map((part, index) => (part === '_default' ? defaults[index] || undefined : part));
  const isLink = current.kind === 'link';
  return {
    path,
    uid,
    gid,
    mode: isLink ? undefined : mode,
    label: snapshot.selinux && label.some(Boolean) ? label : undefined,
    attributes: wanted.attributes?.replace(/^(?![-+=])/, '='),
  };
}

export function comparePermissions(
  path: string,
  current: Current,
  wanted: Permissions,
  snapshot: Snapshot,
): Comparison {
  const full = fullAdjustment(path, current, wanted, snapshot);
  const before: Comparison['before'] = {};
  const after: Comparison['after'] = {};
  const differs = (field: string, from: Plain | undefined, to: Plain | undefined) => {
    if (to === undefined || String(from) === String(to)) return false;
    if (from !== undefined) [before[field], after[field]] = [from, to];
    return true;
  };
  const oldLabel = current.label === undefined ? undefined : splitLabel(current.label);
  const newLabel = full.label && (oldLabel?.map((part, index) => full.label?.[index] ?? part) ?? []);
  const label = differs('secontext', oldLabel, newLabel) ? full.label : undefined;
  const uid = differs('owner', current.uid, full.uid) ? full.uid : undefined;
  const gid = differs('group', current.gid, full.gid) ? full.gid : undefined;
  const modeDiffers = differs(
    'mode',
    formatMode(current.mode),
    full.mode === undefined ? undefined : formatMode(full.mode),
  );
  const chownDropsBits = (uid ?? gid) !== undefined && afterChown(current) !== current.mode;
  const mode = modeDiffers || chownDropsBits ? full.mode : undefined;

  // Ansible compares the letters as text, so that a removal always counts as a change.
  const flags = snapshot.at(path).probes.flags?.split(' ')[0]?.replaceAll('-', '') ?? '';
  const flagsMatch = full.attributes?.slice(1) === flags && !full.attributes.startsWith('-');
  const attributes = flagsMatch ? undefined : full.attributes;
  differs('attributes', flags, attributes);

  const changes = [label, uid, gid, mode, attributes].some((change) => change !== undefined);
  return { adjustment: changes ? { path, uid, gid, mode, label, attributes } : undefined, before, after };
}

type Spelling = (path: string) => Script | string;

/** One process for all paths that get the same value. */
function groupedCommands(
  adjustments: readonly Adjustment[],
  commandOf: (adjustment: Adjustment) => Script | undefined,
  failure: (path: string, fault: CommandFault, first: Adjustment) => ModuleFailure,
  spell: Spelling,
): Command[] {
  return [...groupBy(adjustments, (adjustment) => commandOf(adjustment)?.text).values()].flatMap(([first, ...rest]) => {
    const command = first && commandOf(first);
    if (!first || !command) return [];
    return inBatches([first, ...rest].map(({ path }) => path)).map((paths) => ({
      script: sh`${command} ${paths.map(spell)}`,
      failure: (fault) => failure(paths.findLast((path) => fault.stderr.includes(path)) ?? first.path, fault, first),
    }));
  });
}

/** Sets owners, then modes. `spell` redirects the commands to a staged copy of each path. */
export function ownershipCommands(adjustments: readonly Adjustment[], spell: Spelling = operand): Command[] {
  const chown = ({ uid, gid }: Adjustment) =>
    (uid ?? gid) === undefined ? undefined : sh`chown -h ${`${uid ?? ''}${gid === undefined ? '' : `:${gid}`}`}`;
  // GNU chmod keeps a folder's set-id bits unless the mode has five digits.
  const chmod = ({ mode }: Adjustment) =>
    mode === undefined ? undefined : sh`chmod ${mode.toString(8).padStart(5, '0')}`;
  const chownFailure = (path: string, { reason }: CommandFault, { uid }: Adjustment) =>
    new ModuleFailure(uid === undefined ? 'chgrp failed' : 'chown failed', { path, details: reason });
  const chmodFailure = (path: string, { reason }: CommandFault) =>
    new ModuleFailure(`chmod failed: ${systemError(reason, path)}`, { path });
  return [
    ...groupedCommands(adjustments, chown, chownFailure, spell),
    // Innermost first, as a folder's new mode may lock us out of it.
    ...groupedCommands(adjustments.toReversed(), chmod, chmodFailure, spell),
  ];
}

/** Sets SELinux labels and attributes. A file must be in place first: an immutable one cannot be renamed. */
export function markingCommands(adjustments: readonly Adjustment[]): Command[] {
  const chcon = ({ label }: Adjustment) =>
    label && sh`chcon -h ${label.flatMap((part, index) => (part ? [`-${'urtl'[index]}`, part] : []))}`;
  const chattr = ({ attributes }: Adjustment) => (attributes === undefined ? undefined : sh`chattr ${attributes}`);
  const failure = (message: string) => (path: string, fault: CommandFault) =>
    new ModuleFailure(message, { path, details: fault.stderr });
  return [
    ...groupedCommands(adjustments, chcon, failure('invalid selinux context'), operand),
    ...groupedCommands(adjustments, chattr, failure('chattr failed'), operand),
  ];
}

export function adjustmentCommands(adjustments: readonly (Adjustment | undefined)[]): Command[] {
  const needed = adjustments.filter((adjustment) => adjustment !== undefined);
  return [...ownershipCommands(needed), ...markingCommands(needed)];
}

export const adjustmentWork = (adjustment: Adjustment | undefined): Work => ({
  commands: adjustmentCommands([adjustment]),
  effect: adjustment && { kind: 'adjust', adjustment },
});
