import { ModuleFailure } from '../../../host/failure.ts';
import type { Adjustment, Installation, Permissions } from '../../../host/files/effects.ts';
import { folderCommands, folderWork } from '../../../host/files/folders.ts';
import { linkCommand } from '../../../host/files/links.ts';
import { folderOf, lineage } from '../../../host/files/names.ts';
import { followed, type PathState, type Snapshot } from '../../../host/files/path-state.ts';
import { adjustmentCommands, comparePermissions, fullAdjustment } from '../../../host/files/permissions.ts';
import { hashesFunction, standInFunction } from '../../../host/files/stand-ins.ts';
import type { FileKind } from '../../../host/files/status.ts';
import { transferWork } from '../../../host/files/transfer.ts';
import { type Command, failsOnlyInEarnest, type Plan, type Work } from '../../../host/plan.ts';
import type { Content } from '../../../modules/files/support/content.ts';
import { contentDiff } from '../../../modules/files/support/diff.ts';
import { Script, sh } from '../../../transport/script.ts';
import { type Change, type Host, telling } from '../resource.ts';

/** One path as it should be. Without a kind, only the owner and mode of what is there are managed. */
export interface Entry {
  readonly path: string;
  readonly kind: 'present' | 'absent' | 'file' | 'directory' | 'link' | undefined;
  readonly content?: Content | undefined;
  /** A file of the host that has the content. */
  readonly copies?: { readonly path: string; readonly sha1: string };
  readonly target?: string | undefined;
  /** It was found in a recursive folder, and no source names it. */
  readonly isStray?: boolean;
}

export interface FileRules {
  readonly permissions: Permissions;
  readonly replace: boolean;
  readonly force: boolean;
  readonly followsLinks: boolean;
  /** A suffix that starts with a dot, or else the name of a filebucket. */
  readonly backup: string | undefined;
  /** The pieces of a command, between which the new file's path goes. */
  readonly validation: readonly string[] | undefined;
  /** Where that command finds the new file, if not beside the old one. */
  readonly staging: string | undefined;
  readonly showsDiff: boolean;
  readonly skipsUsualLabel: boolean;
}

/** In a folder, a numeric mode lets whoever may read also search. A link has no mode. */
function permissionsFor(kind: FileKind, { permissions }: FileRules): Permissions {
  const { mode } = permissions;
  if (kind === 'link') return { ...permissions, mode: undefined };
  if (kind !== 'directory' || typeof mode !== 'string' || !/^\d+$/.test(mode)) return permissions;
  const bits = Number.parseInt(mode, 8);
  return { ...permissions, mode: BigInt(bits | ((bits & 0o444) >> 2)) };
}

function backupCommands({ path, own }: PathState, { backup }: FileRules): Command[] {
  if (backup === undefined || !own || own.kind === 'link') return [];
  if (backup.startsWith('.')) return [{ script: sh`rm -rf -- ${path + backup} && cp -pR -- ${path} ${path + backup}` }];
  const keep = sh`${standInFunction}\n${hashesFunction}
for file do sum=$(hashes sha256 <"$file") && cp -p -- "$file" "$0/\${sum%% *}" || exit; done`.text;
  const script = sh`bucket=$HOME/.drover-bucket; mkdir -p -m 700 "$bucket" &&
find ${path} -type f -exec sh -c ${keep} "$bucket" {} +`;
  return [{ script }];
}

/** As in Puppet, the command sees the content beside the file, where its relative includes resolve. */
function validationCommand(pieces: readonly string[], staged: Script, folder: string): Command {
  const [first = '', ...rest] = pieces;
  const command = Script.verbatim(
    [sh`${first}`, ...rest.map((piece) => sh`"$checked"${piece}`)].map(({ text }) => text).join(''),
  );
  // The command may quote the path or not, so it gets one that needs no quotes.
  const place = /^[\w/.@+-]+$/.test(folder) ? folder : sh`"$DROVER_TMP"`;
  return {
    script: sh`(checked=$(mktemp -u ${place}/.drover-checked.XXXXXX) || exit; trap 'rm -f "$checked"' EXIT
(umask 77; set -C; cat ${staged} >"$checked") && (PATH=$PATH:/sbin:/usr/sbin; eval ${command}) >&2 </dev/null)`,
    failure: ({ rc, stderr }) => new ModuleFailure(`validate_cmd returned ${rc}${stderr && `: ${stderr.trim()}`}`),
  };
}

/** Puppet makes a new link as its owner, so it gets that account's group. */
const loginGroupCommands = ({ path, linkText }: PathState, { owner, group }: Permissions): Command[] =>
  linkText === undefined && owner !== undefined && group === undefined
    ? [{ script: sh`! gid=$(id -g -- ${owner} 2>/dev/null) || chgrp -h "$gid" ${path}` }]
    : [];

/** Decides on the entries of one resource, given in an order where each folder comes before what it holds. */
export class EntryPlanner {
  private readonly changes: Change[] = [];
  /** These fail a real run, but not a preview: an earlier resource may remove the folder or make the account. */
  private readonly obstacles: { readonly failure: ModuleFailure; readonly warnsInPreview: boolean }[] = [];
  private readonly removals: Command[] = [];
  private readonly folders: string[] = [];
  private readonly files: Installation[] = [];
  private readonly links: Entry[] = [];
  private readonly adjustments: (Adjustment | undefined)[] = [];
  /** Whatever the snapshot shows below these will be gone. */
  private readonly cleared = new Set<string>();

  constructor(
    private readonly entries: readonly Entry[],
    private readonly rules: FileRules,
    private readonly snapshot: Snapshot,
    private readonly host: Host,
  ) {
    for (const entry of entries) this.decide(entry);
  }

  plan(): Plan {
    const told = telling('ensure', ...this.changes);
    const [obstacle] = this.obstacles;
    if (!obstacle) return this.changes.length > 0 ? { ...told, work: () => this.work() } : {};
    const preview = () => {
      for (const { failure, warnsInPreview } of this.obstacles) if (warnsInPreview) this.host.warn(failure.message);
      return told;
    };
    return { ...failsOnlyInEarnest(obstacle.failure, told), preview };
  }

  /** All that the work does, if it does one simple thing to one path. */
  private effect(): Work['effect'] {
    const { rules, entries } = this;
    const [[entry], [file], [link], [adjustment]] = [entries, this.files, this.links, this.adjustments];
    if (!entry || entries.length > 1 || rules.backup !== undefined || rules.validation) return undefined;
    if (rules.skipsUsualLabel && this.snapshot.selinux) return undefined;
    const { path } = entry;
    if (this.removals.length > 0) return entry.kind === 'absent' ? { kind: 'remove', path } : undefined;
    if (file) return { kind: 'install', file };
    if (adjustment) return { kind: 'adjust', adjustment };
    if (!link) return folderWork(this.folders, permissionsFor('directory', rules), this.snapshot).effect;
    const isOnlyNew = !this.snapshot.at(path).own && (rules.permissions.owner ?? rules.permissions.group) === undefined;
    return isOnlyNew ? { kind: 'link', path, source: link.target ?? '' } : undefined;
  }

  private work(): Work[] {
    const { rules, snapshot, files } = this;
    const root = this.entries[0]?.path ?? '/';
    if (!snapshot.at(root).own && !snapshot.at(folderOf(root)).target) {
      throw new ModuleFailure(`Cannot create ${root}; parent directory ${folderOf(root)} does not exist`);
    }
    const forLinks = permissionsFor('link', rules);
    const owners = this.links.map(({ path }) =>
      fullAdjustment(path, { kind: 'link', mode: 0o777 }, forLinks, snapshot),
    );
    const first = [...this.removals, ...folderCommands(this.folders, permissionsFor('directory', rules), snapshot)];
    const last = [
      ...this.links.map(({ path, target = '' }) => linkCommand('link', target, path, this.stateOf(path).own)),
      ...adjustmentCommands([...this.adjustments, ...owners]),
      ...this.links.flatMap(({ path }) => loginGroupCommands(this.stateOf(path), forLinks)),
    ];
    const { validation, skipsUsualLabel } = rules;
    const validate =
      validation &&
      ((staged: Script, path: string) => validationCommand(validation, staged, rules.staging ?? folderOf(path)));
    return transferWork({ root, first, files, last }, { validate, skipsUsualLabel }, snapshot).map((work) => ({
      ...work,
      effect: this.effect(),
    }));
  }

  private stateOf(path: string): PathState {
    const state = this.snapshot.at(path);
    const isGone = this.cleared.size > 0 && lineage(path).some((above) => this.cleared.has(above));
    return isGone ? { ...state, own: undefined, target: undefined, linkText: undefined, content: undefined } : state;
  }

  private tell({ path }: Entry, message: string, diff?: Change['diff']): void {
    this.changes.push({ message: path === this.entries[0]?.path ? message : `${path}: ${message}`, diff });
  }

  private decide(entry: Entry): void {
    const given = this.stateOf(entry.path);
    const follows = this.rules.followsLinks && given.target && entry.kind !== 'absent' && entry.kind !== 'link';
    const state = follows ? followed(given) : given;
    const found = state.own?.kind;
    const kind = entry.kind === 'present' ? (found ?? 'file') : entry.kind;
    if (kind === undefined || (found && !this.rules.replace)) this.adjust(entry, state);
    else if (kind === 'absent') this.remove(entry, state);
    else if (kind === found && this.isAsWanted(entry, state)) this.adjust(entry, state);
    else this.replace(entry, kind, state);
  }

  private replace(entry: Entry, kind: FileKind, state: PathState): void {
    const found = state.own?.kind;
    if (found === 'directory' && !this.rules.force) {
      this.obstacles.push({ failure: new ModuleFailure(needsForce(state.path)), warnsInPreview: true });
    }
    this.removals.push(...backupCommands(state, this.rules));
    if (found && (found === 'directory' || kind === 'directory')) this.clear(state);
    this.create(entry, kind, state, found);
  }

  private isAsWanted({ kind, content, copies, target }: Entry, state: PathState): boolean {
    if (kind === 'link') return state.linkText === target;
    const sha1 = (content ?? copies)?.sha1;
    return state.own?.kind !== 'file' || sha1 === undefined || sha1 === state.checksums.sha1;
  }

  private create(entry: Entry, kind: FileKind, state: PathState, found: FileKind | undefined): void {
    const { path } = state;
    const { content, copies } = entry;
    const how = found === undefined ? 'created' : `ensure changed '${found}' to '${kind}'`;
    if (kind === 'directory') this.folders.push(path);
    else if (kind === 'link') this.links.push(entry);
    else {
      const source = copies
        ? (staged: Script) => sh`cat ${copies.path} >${staged}`
        : (content?.data ?? Buffer.alloc(0));
      const replaces = found === 'file' ? state.own : undefined;
      // The resource would leave alone a file that has appeared since it looked.
      const sparesExisting = !this.rules.replace || !(content ?? copies);
      const basis = sparesExisting && found === undefined ? 'absent' : undefined;
      this.files.push({ path, source, replaces, wanted: this.rules.permissions, basis });
    }
    const diff = content && this.rules.showsDiff ? contentDiff(state, content, path, this.host) : undefined;
    const again = kind === 'link' ? `target changed '${state.linkText}' to '${entry.target}'` : 'content changed';
    this.tell(entry, kind === found ? again : how, diff);
  }

  private clear({ path, own }: PathState): void {
    this.removals.push({ script: sh`rm ${own?.kind === 'directory' ? '-rf' : '-f'} -- ${path}` });
    this.cleared.add(path);
  }

  private remove(entry: Entry, state: PathState): void {
    if (!state.own) return;
    const seen = this.rules.followsLinks ? state.target : state.own;
    if (seen?.kind === 'directory' && !this.rules.force) {
      if (!entry.isStray) this.host.warn(needsForce(state.path));
      return;
    }
    this.removals.push(...backupCommands(state, this.rules));
    this.clear(state);
    this.tell(entry, 'removed');
  }

  private adjust(entry: Entry, { path, own }: PathState): void {
    if (!own) return;
    const wanted = permissionsFor(own.kind, this.rules);
    try {
      const { adjustment, before, after } = comparePermissions(path, own, wanted, this.snapshot);
      this.adjustments.push(adjustment);
      const told = Object.keys(after).map((name) => `${name} changed '${before[name]}' to '${after[name]}'`);
      if (adjustment) this.tell(entry, told.join(', ') || 'permissions changed');
    } catch (error) {
      if (!(error instanceof ModuleFailure)) throw error;
      this.obstacles.push({ failure: error, warnsInPreview: false });
      this.tell(entry, 'owner or group changed');
    }
  }
}

const needsForce = (path: string) => `Not removing the directory ${path}; use 'force' to override.`;
