import { accessSync, constants, existsSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { ProgramOptions } from '../../playbook/api.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { listFolder, withFile } from '../../utilities/files.ts';
import { matchesGlob } from '../../utilities/glob.ts';
import { embeddedHome } from '../backend.ts';
import type { Entry } from './archive.ts';
import { isBroad, isWithin, realPath, statLink } from './paths.ts';
import { secretFileJudge } from './secret-files.ts';

export const bundleLimits = { bytes: 200 * 2 ** 20, entries: 100_000 };

const ignoreFile = '.droverignore';
const toolFolders = new Set(['.git', '.hg', '.svn', '.terraform', '.tox', 'cdk.out', 'node_modules']);
const systemFolder = /^\/(dev|proc|sys)(\/|$)/;

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

function readIgnoreRules(project: string): (path: string) => boolean {
  const file = join(project, ignoreFile);
  const text = existsSync(file) ? withFile('read', file, () => readFileSync(file, 'utf8')) : '';
  const patterns = text
    .split('\n')
    .map((line) => line.trim().replace(/\/$/, ''))
    .filter((line) => line !== '' && !line.startsWith('#'));
  const matches = (pattern: string, path: string) =>
    matchesGlob(pattern.replace(/^\//, ''), pattern.includes('/') ? relative(project, path) : basename(path));
  return (path) => patterns.some((pattern) => isWithin(project, path) && matches(pattern, path));
}

/** Gathers the entries of a bundle from this machine's disk. */
export class Collector {
  /** By path. Entries added during a loop over it are met by that loop. */
  readonly entries = new Map<string, Entry>();
  private readonly walked = new Set<string>();
  private readonly secretReason: ReturnType<typeof secretFileJudge>;
  private readonly ignoreRules: ((path: string) => boolean)[];
  private readonly home: string;
  private readonly embeddedStore: string;
  private bytes = 0;

  constructor(
    private readonly program: ProgramOptions,
    projects: readonly string[],
  ) {
    this.secretReason = secretFileJudge(program);
    this.ignoreRules = projects.map(readIgnoreRules);
    this.home = realPath(program.env.HOME || '/');
    this.embeddedStore = realPath(resolve(embeddedHome(program.env), 'store'));
  }

  /** Adds a file or a whole folder, if it exists, and the links that lead to it. */
  add(path: string): void {
    if (systemFolder.test(path) || !existsSync(path)) return;
    const place = join(this.addWayTo(dirname(path)), basename(path));
    if (!place.split('/').includes('.git')) this.visit(place, true);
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
    if (this.ignoreRules.some((isIgnored) => isIgnored(path))) return `${ignoreFile} lists it`;
    if (toolFolders.has(basename(path)) || (status.isDirectory() && existsSync(join(path, 'pyvenv.cfg'))))
      return 'it belongs to another tool';
    if (dirname(path) === this.home && basename(path).startsWith('.')) return 'it is a hidden file of the home folder';
    return path === this.embeddedStore ? 'it is the embedded store' : undefined;
  }

  private visit(path: string, isNamed: boolean): void {
    const status = statLink(path);
    if (!status || this.walked.has(path)) return;
    const reason = isNamed ? undefined : this.reasonToSkip(path, status);
    if (reason) {
      this.keep({ kind: 'leftOut', path, reason });
      return;
    }
    this.walked.add(path);
    this.count(path, status.size);
    if (status.isSymbolicLink()) this.visitLink(path);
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

  private visitLink(path: string): void {
    const target = readlinkSync(path);
    const destination = resolve(dirname(path), target);
    const isPacked = existsSync(path) && !systemFolder.test(destination);
    this.keep({ kind: 'link', path, target, isPacked });
    if (isPacked && !isBroad(realPath(path), this.program)) this.add(destination);
  }
}
