import { type Adjustment, type FileEffect, type Installation, pathOf } from '../files/effects.ts';
import { newFolder } from '../files/folders.ts';
import { mayBeNarrowed } from '../files/keeping.ts';
import { setgid } from '../files/mode.ts';
import { baseName, folderOf, withoutTrailingSlash } from '../files/names.ts';
import type { PathState, Snapshot } from '../files/path-state.ts';
import { comparePermissions, fullAdjustment } from '../files/permissions.ts';
import { type FileStatus, identityOf } from '../files/status.ts';

/** Only the host could tell, once it has been changed. */
export class Unforeseeable extends Error {}

interface Rewritten {
  /** Undefined if a later task cannot be told what the file will be like. */
  readonly status: FileStatus | undefined;
  readonly file: Installation;
}

const unknownId = -1;
/** These decide what an owner's name means. */
const accountFiles = new Set(['passwd', 'group', 'nsswitch.conf']);
/** What bash, sshd, PAM and sudo read at a login that runs no code of the user's. */
const loginFiles =
  /(^|\/)(\.bashrc|bash\.bashrc|sshrc|\.ssh\/rc|environment|login\.defs|sudoers|(sudoers\.d|pam\.d|security)\/.*)$/;
const letsOwnerIn = (mode: number) => (mode & 0o700) === 0o700;
/** Some file systems take several spellings for one name. */
const folded = (place: string) => place.normalize().toLowerCase();

function foresee(isKnown: unknown): asserts isKnown {
  if (!isKnown) throw new Unforeseeable();
}

/**
 * The host as it will be after some effects. Links and mounts give an entry many paths, so one that exists is known by
 * its inode, and a new one by its place: the inode of the nearest folder that exists, and the names below that.
 */
export class Forecast {
  readonly snapshot: Snapshot;
  private readonly touched = new Set<string>();
  /** By folded place. Only a folder whose settings do not bear on what is made in it has a status. */
  private readonly created = new Map<string, { place: string; status: FileStatus | undefined }>();
  /** By path. Several contents for one file come down to the last. */
  private readonly rewritten = new Map<string, Rewritten>();
  /** The path of an effect after which a new login may differ, as in its umask. */
  private loginChangedAt: string | undefined;

  constructor(private readonly before: Snapshot) {
    this.snapshot = { ...before, at: (path) => this.at(path) };
  }

  /** What the effects leave in the file that a path leads to, if one writes it. */
  fileAt(path: string): Installation | undefined {
    return this.rewritten.get(this.before.at(path).resolved)?.file;
  }

  /** Gives the files to write, by path. A plan that looks at `snapshot` again then sees what was really read. */
  close(): Map<string, Installation> {
    const files = new Map([...this.rewritten].map(([path, { file }]) => [path, file]));
    for (const foreseen of [this.touched, this.created, this.rewritten]) foreseen.clear();
    return files;
  }

  /** Throws `Unforeseeable`, and then leaves the files to write as they were, if the effect might bear on others in unknown ways. */
  record(effect: FileEffect): void {
    const path = pathOf(effect);
    foresee(this.loginChangedAt === undefined || (effect.kind === 'install' && path === this.loginChangedAt));
    if (this.before.isLoginScripted || loginFiles.test(path)) this.loginChangedAt = path;
    if (effect.kind === 'install') this.install(effect.file);
    else if (effect.kind === 'remove') this.remove(effect.path);
    else if (effect.kind === 'link') this.create(effect.path);
    else if (effect.kind === 'adjust') this.adjust(effect.adjustment);
    else for (const folder of effect.folders) this.makeFolder(folder);
  }

  private at(path: string): PathState {
    const state = this.before.at(path);
    const { own, target } = state;
    if (!target) return this.created.size === 0 ? state : this.amongCreated(state);
    if (![own, target].some((status) => status && this.touched.has(identityOf(status)))) return state;
    const { status, file } = this.rewritten.get(state.resolved) ?? {};
    foresee(status && Buffer.isBuffer(file?.source) && state.checksums.sha1 === undefined);
    foresee(own === target || (own && !this.touched.has(identityOf(own))));
    return { ...state, own: own === target ? status : own, target: status, content: file.source };
  }

  private amongCreated(state: PathState): PathState {
    const place = this.placeOf(state.path);
    const entry = this.created.get(folded(place));
    if (!entry) return state;
    foresee(entry.status && entry.place === place);
    return { ...state, own: entry.status, target: entry.status, readable: true, writable: true, executable: true };
  }

  private placeOf(path: string): string {
    const entry = withoutTrailingSlash(path);
    const [folder, name] = [folderOf(entry), baseName(entry)];
    // A dangling link may come to lead to anything new.
    foresee(this.before.covers(entry) && !this.before.at(entry).own && !['', '.', '..'].includes(name));
    const { target } = this.before.at(folder);
    if (target) return `${identityOf(target)}/${name}`;
    const above = this.placeOf(folder);
    // A new link may lead anywhere.
    foresee(!this.created.has(folded(above)) || this.created.get(folded(above))?.status);
    return `${above}/${name}`;
  }

  private folderAbove(path: string): FileStatus | undefined {
    return this.at(folderOf(withoutTrailingSlash(path))).target;
  }

  private create(path: string, status?: FileStatus): void {
    const place = this.placeOf(path);
    foresee(this.folderAbove(path)?.kind === 'directory');
    foresee(!this.created.has(folded(place)) && !accountFiles.has(baseName(path)));
    this.created.set(folded(place), { place, status });
  }

  /** To replace or remove anything but a file would change where other paths lead. */
  private touch(path: string, kind?: 'file'): FileStatus {
    const { own } = this.before.at(path);
    foresee(own && own.kind === (kind ?? own.kind) && !this.touched.has(identityOf(own)));
    foresee(!accountFiles.has(baseName(path)));
    this.touched.add(identityOf(own));
    return own;
  }

  private remove(path: string): void {
    // A new link may lead to it.
    foresee(this.created.size === 0);
    this.touch(path, 'file');
  }

  private adjust({ path, mode }: Adjustment): void {
    const old = this.touch(path);
    foresee(old.kind !== 'directory' || (letsOwnerIn(old.mode) && letsOwnerIn(mode ?? old.mode)));
  }

  private makeFolder({ path, mode }: Adjustment): void {
    const made = newFolder(path, this.snapshot);
    const final = mode ?? made.mode;
    const above = this.folderAbove(path);
    const isPlain = above && letsOwnerIn(final) && !((final | made.mode) & setgid);
    this.create(path, isPlain ? { ...above, mode: final, uid: unknownId, gid: unknownId } : undefined);
  }

  private install(file: Installation): void {
    const { path, wanted, replaces } = file;
    const earlier = this.rewritten.get(path);
    if (earlier) {
      foresee(!mayBeNarrowed(file, this.before));
      foresee(earlier.status && !comparePermissions(path, earlier.status, wanted, this.before).adjustment);
      this.rewritten.set(path, { ...earlier, file: { ...earlier.file, source: file.source } });
    } else if (replaces) {
      const old = this.touch(path, 'file');
      // The old owner is kept only where the login may give files away.
      const { uid = unknownId, gid = unknownId, mode = old.mode } = fullAdjustment(path, old, wanted, this.before);
      const isPlain = mode & 0o400 && (mode | old.mode) <= 0o777 && !mayBeNarrowed(file, this.before);
      this.rewritten.set(path, { file, status: isPlain ? { ...old, uid, gid, mode, links: 1 } : undefined });
    } else {
      this.create(path);
      this.rewritten.set(path, { file, status: undefined });
    }
  }
}
