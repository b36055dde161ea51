import { accessSync, constants, existsSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { ProgramOptions } from '../../engine/api.ts';
import { cached } from '../../utilities/cache.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { listFolder, withFile } from '../../utilities/files.ts';
import { globFiles } from '../../utilities/glob.ts';
import { embeddedHome } from '../embedded/home.ts';
import type { Entry } from './archive.ts';
import { gitIgnoreJudge, ignoreFile, type Rules, readRules, ruling, trackedFileFinder } from './ignore-rules.ts';
import { isBroad, realPath, statLink } from './paths.ts';
import { looksSecret, secretFileJudge } from './secret-files.ts';

export const bundleLimits = { bytes: 200 * 2 ** 20, entries: 100_000 };

const toolFolders = new Set(['.git', '.hg', '.svn', '.terraform', '.tox', 'cdk.out', 'node_modules']);
const gitIgnoresIt = 'git ignores it';
const systemFolder = /^\/(dev|proc|sys)(\/|$)/;

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** Roles, collections, plugins and Puppet modules are often installed, and so ignored by git. */
function holdsCode(folder: string): boolean {
  const isNamedSo = /\/(roles|collections|library|module_utils|\w+_plugins|ansible_collections(\/\w+){0,2})$/.test(
    folder,
  );
  return isNamedSo || ['tasks', 'meta', 'manifests', 'metadata.json'].some((name) => existsSync(join(folder, name)));
}

const foldersAbove = (path: string): string[] => (path === '/' ? [] : [dirname(path), ...foldersAbove(dirname(path))]);

/** Gathers the entries of a bundle from this machine's disk. */
export class Collector {
  /** By path. Entries added during a loop over it are met by that loop. */
  readonly entries = new Map<string, Entry>();
  private readonly walked = new Set<string>();
  /** What a task is known to send, and to exclude. */
  private readonly chosen = new Set<string>();
  private readonly unneeded = new Set<string>();
  private readonly secretReason: ReturnType<typeof secretFileJudge>;
  private readonly isGitIgnored: ReturnType<typeof gitIgnoreJudge>;
  private readonly trackedAt: ReturnType<typeof trackedFileFinder>;
  private readonly ownRules: Rules[];
  private readonly home: string;
  private readonly embeddedStore: string;
  private bytes = 0;

  constructor(
    private readonly program: ProgramOptions,
    projects: readonly string[],
  ) {
    this.secretReason = secretFileJudge(program);
    this.isGitIgnored = gitIgnoreJudge(program);
    this.trackedAt = trackedFileFinder(program);
    // A manifest or an upload has no project folder.
    const folders = projects.length > 0 ? projects : [realPath(program.cwd)];
    this.ownRules = folders.flatMap((folder) => readRules(folder, join(folder, ignoreFile)));
    this.home = realPath(program.env.HOME || '/');
    this.embeddedStore = realPath(resolve(embeddedHome(program.env), 'store'));
  }

  /** Adds a file or a whole folder, if it exists, and the links that lead to it. */
  add(path: string, isNamed = true): void {
    if (systemFolder.test(path) || !existsSync(path)) return;
    const place = join(this.addWayTo(dirname(path)), basename(path));
    if (!place.split('/').includes('.git')) this.visit(place, isNamed);
  }

  /** For what the user asks to be sent as it is. It must be the first thing added. */
  addWhole(path: string): void {
    this.add(path);
    // Entries that get added on the way are met too.
    for (const entry of this.entries.values()) if (entry.kind === 'leftOut' && entry.unlessNamed) this.add(entry.path);
  }

  /** For a task that sends some of a tree, outer paths first. Secrets, `.git` and the user's own list still stay. */
  addChosen(sent: readonly string[], excluded: readonly string[]): void {
    const folders = new Map<string, string>();
    const placeOf = (path: string) =>
      join(
        cached(folders, dirname(path), () => realPath(dirname(path))),
        basename(path),
      );
    const places = sent.map(placeOf).filter((path) => !path.split('/').includes('.git'));
    for (const path of places) this.chosen.add(path);
    for (const path of excluded) this.unneeded.add(placeOf(path));
    if (sent[0] !== undefined) this.addMentioned(sent[0], true);
    for (const path of places) if (this.entries.get(path)?.kind === 'leftOut') this.visit(path, false);
  }

  /** Whether the path lies in what has been packed or left out so far. */
  covers(path: string): boolean {
    const real = realPath(path);
    return [real, ...foldersAbove(real)].some((place) => this.walked.has(place));
  }

  /** For a path found in the project's text, which is no reason to overrule the user's own list. */
  addMentioned(path: string, mayBeFolder: boolean): void {
    if (!existsSync(path)) return;
    const real = realPath(path);
    const status = statLink(real);
    if (!status || (status.isDirectory() && !mayBeFolder) || this.reasonToSkip(real, status)) return;
    const isBarred = (folder: string) => {
      const entry = this.entries.get(folder);
      return entry?.kind === 'leftOut' && !entry.unlessNamed;
    };
    if (!foldersAbove(real).some(isBarred)) this.add(path);
  }

  /** Adds what the lines with "!" name, also inside a folder that stays. */
  addWanted(): void {
    for (const { folder, lines } of this.ownRules) {
      for (const line of lines.filter((each) => each.startsWith('!')))
        for (const path of globFiles(join(folder, line.slice(1).trim()))) this.addMentioned(path, true);
    }
  }

  /** All entries. A folder that stays but for some named files gets an entry for each other thing in it. */
  finish(): Entry[] {
    const onTheWay = new Set([...this.entries.keys()].flatMap(foldersAbove));
    const open = (entry: Entry): Entry[] => {
      const { path } = entry;
      if (entry.kind !== 'leftOut' || !entry.unlessNamed || !onTheWay.has(path)) return [entry];
      const others = listFolder(path)
        .map((name) => join(path, name))
        .filter((inner) => !this.entries.has(inner));
      return [{ kind: 'folder', path, mode: 0o700 }, ...others.flatMap((inner) => open({ ...entry, path: inner }))];
    };
    return [...this.entries.values()].flatMap(open);
  }

  /** The key is not read. A task may still refer to it, as by a link, and the stack's own key then logs in. */
  addKeyStandIn(key: string): void {
    if (!existsSync(key) || this.covers(key) || this.entries.has(realPath(key))) return;
    this.keep({ kind: 'leftOut', path: realPath(key), reason: 'it is an SSH key' });
  }

  addEmptyFolder(folder: string): void {
    const path = this.addWayTo(folder);
    if (!this.entries.has(path)) this.keep({ kind: 'folder', path, mode: 0o755 });
  }

  /** Adds the links on the way to a folder, and gives its real path. */
  private addWayTo(folder: string): string {
    if (folder === '/') return folder;
    const place = join(this.addWayTo(dirname(folder)), basename(folder));
    const real = realPath(place);
    if (real !== place) this.keep({ kind: 'link', path: place, target: real, isPacked: true });
    return real;
  }

  /** Adds a file that is no part of the project, under another name. */
  addCopy(source: string, path: string): void {
    const content = withFile('read', source, () => readFileSync(source));
    this.count(source, content.length);
    this.keep({ kind: 'file', path, mode: 0o644, content });
  }

  /** Adds a file that exists only in the bundle. */
  addText(text: string, path: string): void {
    this.keep({ kind: 'file', path, mode: 0o644, content: Buffer.from(text) });
  }

  private keep(entry: Entry): void {
    this.entries.set(entry.path, entry);
  }

  private count(path: string, bytes: number): void {
    this.bytes += bytes;
    if (this.bytes <= bundleLimits.bytes && this.entries.size < bundleLimits.entries) return;
    const limit = `${bundleLimits.bytes / 2 ** 20} MiB or ${bundleLimits.entries} files`;
    throw new DroverError(`The project is too large for a stack: at ${path} it passes ${limit}`, {
      remedy: `Keep the playbook in a folder of its own, or list what the run does not need in ${ignoreFile}.`,
    });
  }

  private reasonToSkip(path: string, status: Stats): string | undefined {
    if (ruling(this.ownRules, path, status.isDirectory()) === 'ignored') return `${ignoreFile} lists it`;
    const isOfTool = toolFolders.has(basename(path)) || (status.isDirectory() && existsSync(join(path, 'pyvenv.cfg')));
    if (isOfTool && !this.chosen.has(path)) return 'it belongs to another tool';
    if (dirname(path) === this.home && basename(path).startsWith('.')) return 'it is a hidden file of the home folder';
    return path === this.embeddedStore ? 'it is the embedded store' : undefined;
  }

  /** Why it stays unless something names it. */
  private reasonToHoldBack(path: string, status: Stats): string | undefined {
    const isFolder = status.isDirectory();
    if (ruling(this.ownRules, path, isFolder) === 'wanted') return undefined;
    if (looksSecret(path, status)) return 'such files usually hold secrets';
    if (this.chosen.has(path)) return undefined;
    if (this.unneeded.has(path)) return 'the task that synchronizes its folder excludes it';
    const isCode = () => (isFolder || status.isSymbolicLink()) && holdsCode(path);
    const isIgnored = this.isGitIgnored(path, isFolder) && !isCode() && !this.trackedAt(path).includes(path);
    return isIgnored ? gitIgnoresIt : undefined;
  }

  /** Of a folder that git ignores. */
  private visitTracked(folder: string): void {
    const tracked = this.trackedAt(folder);
    for (const path of new Set(tracked.map((file) => join(folder, relative(folder, file).split('/')[0] ?? '')))) {
      const status = statLink(path);
      if (!status?.isDirectory()) this.visit(path, false);
      else if (!this.reasonToSkip(path, status) && !looksSecret(path, status)) this.visitTracked(path);
    }
  }

  private visit(path: string, isNamed: boolean): void {
    const status = statLink(path);
    if (!status) return;
    if (this.walked.has(path)) {
      if (isNamed && status.isSymbolicLink()) this.visitLink(path, true);
      return;
    }
    const reason = isNamed ? undefined : this.reasonToSkip(path, status);
    const heldBack = isNamed || reason ? undefined : this.reasonToHoldBack(path, status);
    const why = reason ?? heldBack;
    if (why) {
      this.keep({ kind: 'leftOut', path, reason: why, ...(heldBack && { unlessNamed: true }) });
      if (why === gitIgnoresIt) this.visitTracked(path);
      return;
    }
    this.walked.add(path);
    this.count(path, status.size);
    if (status.isSymbolicLink()) this.visitLink(path, isNamed);
    else this.keep(this.read(path, status));
    if (this.entries.get(path)?.kind !== 'folder') return;
    for (const name of listFolder(path)) this.visit(join(path, name), false);
  }

  private read(path: string, status: Stats): Entry {
    const mode = status.mode & 0o777;
    if (!(status.isFile() || status.isDirectory()) || !isReadable(path))
      return { kind: 'leftOut', path, reason: 'it cannot be read as a file' };
    if (status.isDirectory()) return { kind: 'folder', path, mode };
    const content = withFile('read', path, () => readFileSync(path));
    const reason = this.secretReason(path, content);
    return reason ? { kind: 'leftOut', path, reason } : { kind: 'file', path, mode, content };
  }

  private visitLink(path: string, isNamed: boolean): void {
    const target = readlinkSync(path);
    const destination = resolve(dirname(path), target);
    const isPacked = existsSync(path) && !systemFolder.test(destination);
    this.keep({ kind: 'link', path, target, isPacked });
    if (!isPacked || isBroad(realPath(path), this.program)) return;
    // A link is no reason to send a secret, but what it leads to may lie anywhere, also in another tool's folder.
    const status = statLink(destination);
    this.add(destination, isNamed || !status || !this.reasonToHoldBack(destination, status));
  }
}
