import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Blobs } from '../../run/ports.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { replaceByDraft } from '../../utilities/draft.ts';
import { isWithin } from '../../utilities/files.ts';
import { type Archived, type Entry, type LeftOut, readArchive } from './archive.ts';
import { ignoreFile } from './ignore-rules.ts';
import { Mirror } from './mirror.ts';
import { realPath, statLink } from './paths.ts';
import { RuntimeFolders } from './runtimes.ts';
import { isUnchanged, type Snapshot, takeSnapshot } from './snapshot.ts';
import { type Originals, restoreTimes } from './synchronize/originals.ts';

export interface WorkingCopy {
  readonly mirror: Mirror;
  /** As paths in the mirror. */
  readonly projects: readonly string[];
  readonly originals: Originals | undefined;
  /** The blob of each runtime that came along, by its name. */
  readonly runtimes: Readonly<Record<string, string>>;
  /** Why files are missing and what to do, by their paths in the mirror. */
  readonly leftOut: ReadonlyMap<string, string>;
  /** The same for any path that leads to one, or into one. */
  whyMissing(path: string): string | undefined;
  /** Why nobody can tell here whether an absolute path exists on the user's machine, if that is so. */
  whyUnknown(path: string, home: string | undefined): string | undefined;
}

const cachedBundles = 3;

/** Makes every read of a file that was left out fail. If it were just missing, a copy of its folder would succeed. */
function writeStandIn(path: string): void {
  if (process.getuid?.() === 0) symlinkSync(basename(path), path);
  else writeFileSync(path, '', { mode: 0 });
}

/** A task may have put a file of its own in its place. */
function isStandIn(path: string): boolean {
  const status = statLink(path);
  if (status?.isSymbolicLink()) return readlinkSync(path) === basename(path);
  return status?.size === 0 && (status.mode & 0o777) === 0;
}

function noteOn({ path, reason, unlessNamed }: LeftOut, projects: readonly string[]): string {
  const note = `${path} was not sent to the stack, because ${reason}.`;
  if (!unlessNamed) return `${note} If the run needs it as it is, run without --stack.`;
  const project = projects.find((folder) => isWithin(folder, path));
  const line = project ? relative(project, path) : basename(path);
  return `${note} To send it, name it in a task without a template, or add a line "!${line}" to ${ignoreFile}.`;
}

const maxLinks = 40;

function unpack({ projects, entries, originals, runtimes = {} }: Archived, mirror: Mirror): WorkingCopy {
  const place = (path: string) => join(mirror.root, resolve('/', path));
  const leftOut = new Map<string, string>();
  const parents = new Set(entries.map(({ path }) => dirname(path)));
  for (const folder of [...projects, ...parents]) mkdirSync(place(folder), { recursive: true });

  function create(entry: Entry, path: string): void {
    if (entry.kind === 'file') writeFileSync(path, entry.content);
    if (entry.kind === 'folder') mkdirSync(path, { recursive: true });
    if (entry.kind === 'link') symlinkSync(entry.isPacked ? mirror.here(entry.target) : entry.target, path);
    else if (entry.kind !== 'leftOut') chmodSync(path, entry.mode | (entry.kind === 'file' ? 0o400 : 0o700));
    // A folder that was left out exists all the same if a setting names a file in it.
    else if (!existsSync(path)) {
      writeStandIn(path);
      leftOut.set(path, noteOn(entry, projects));
    }
  }

  for (const entry of entries) create(entry, place(entry.path));
  if (originals) restoreTimes(originals, mirror, 'files');
  const links = new Set(entries.filter(({ kind }) => kind === 'link').map(({ path }) => place(path)));

  function whyMissing(written: string, linksLeft = maxLinks): string | undefined {
    const whole = resolve(written);
    for (let path = whole; path.length > mirror.root.length; path = dirname(path)) {
      if (leftOut.has(path) && isStandIn(path)) return leftOut.get(path);
      if (linksLeft > 0 && links.has(path) && statLink(path)?.isSymbolicLink())
        return whyMissing(resolve(dirname(path), readlinkSync(path), relative(path, whole)), linksLeft - 1);
    }
    return undefined;
  }

  const packedFolders = entries.filter(({ kind }) => kind === 'folder').map(({ path }) => resolve(place(path)));
  const ownProjects = projects.map((folder) => resolve(place(folder)));

  function whyUnknown(written: string, home: string | undefined): string | undefined {
    // Packing has looked for these two kinds, so they are missing at home too.
    if (!written.startsWith('/') || written.includes('/../') || written.endsWith('.pub')) return undefined;
    const path = realPath(mirror.here(written));
    const known = [...ownProjects, ...packedFolders.filter((folder) => folder !== home)];
    if (known.some((folder) => isWithin(realPath(folder), path))) return undefined;
    const atHome = mirror.atHome(resolve(written));
    const top = `/${atHome.split('/')[1]}`;
    // In /tmp, tasks look for what they have made themselves.
    const isScratch = top === '/tmp' && !isWithin(mirror.root, written);
    if (isScratch || !(existsSync(top) || existsSync(mirror.here(top)))) return undefined;
    return `${atHome} lies outside of what was sent to the stack, so it cannot be looked for. Move it into the project, or run without --stack.`;
  }

  return { mirror, projects: ownProjects, originals, leftOut, runtimes, whyMissing, whyUnknown };
}

function removeTree(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // A task may have made a folder read-only.
    spawnSync('chmod', ['-R', 'u+rwx', folder]);
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * An executor's scratch space. It serves one invocation at a time, so the working copy can have one path on all
 * executors and in all runs, and text that holds `playbook_dir` does not change from run to run.
 */
export class Scratch {
  /** For the temporary files of plugins. */
  readonly temporary: string;
  readonly runtimes: RuntimeFolders;
  private readonly mirror: Mirror;
  private readonly cache: string;
  private unpacked: { readonly bundle: string; readonly copy: WorkingCopy; readonly pristine: Snapshot } | undefined;

  constructor(
    folder: string,
    private readonly blobs: Blobs,
  ) {
    this.mirror = new Mirror(join(folder, 'files'));
    this.cache = join(folder, 'bundles');
    this.temporary = join(folder, 'temporary');
    this.runtimes = new RuntimeFolders(join(folder, 'runtimes'), blobs);
  }

  async checkOut(bundle: string): Promise<WorkingCopy> {
    this.discardIfChanged();
    if (this.unpacked?.bundle !== bundle) {
      const archive = readArchive(await this.download(bundle), bundle);
      this.discard();
      const copy = unpack(archive, this.mirror);
      this.unpacked = { bundle, copy, pristine: takeSnapshot([this.mirror.root]) };
    }
    return this.unpacked.copy;
  }

  /** What a run wrote may be secret, and the disk outlives the invocation. */
  discardIfChanged(): void {
    if (this.unpacked && !isUnchanged([this.mirror.root], this.unpacked.pristine)) this.discard();
  }

  private discard(): void {
    this.unpacked = undefined;
    removeTree(this.mirror.root);
  }

  private async download(bundle: string): Promise<Buffer> {
    const file = join(this.cache, basename(bundle));
    if (existsSync(file)) return readFileSync(file);
    const bytes = await this.blobs.get(bundle);
    if (!bytes) throw new DroverError(`The stack no longer has ${bundle}`, { remedy: 'Start the run again.' });
    mkdirSync(this.cache, { recursive: true, mode: 0o700 });
    const newestFirst = readdirSync(this.cache)
      .map((name) => join(this.cache, name))
      .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
    for (const old of newestFirst.slice(cachedBundles - 1)) rmSync(old);
    replaceByDraft(file, (draft) => writeFileSync(draft, bytes));
    return bytes;
  }
}
