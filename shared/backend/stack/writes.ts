import { createHmac } from 'node:crypto';
import { readFileSync, readlinkSync, type Stats } from 'node:fs';
import type { FileWrite } from '../../run/api.ts';
import type { Blobs } from '../../run/ports.ts';
import { journalPrefix } from '../../transport/shell/source.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { isWithin, withFile } from '../../utilities/files.ts';
import { applyWrite, isGitPath, readWritten } from './apply-write.ts';
import { statLink } from './paths.ts';
import { markOf, type Snapshot, takeSnapshot } from './snapshot.ts';
import type { StackKey } from './stack-key.ts';
import type { StackDisk } from './synchronize/stack-disk.ts';
import type { WorkingCopy } from './working-copy.ts';

const maxWrittenBytes = 200 * 2 ** 20;

/** The journal and scratch folders of local commands may go to the home folder, which may be the project. */
const isJournal = (path: string) => new RegExp(`/\\${journalPrefix}[^/]{16}(/|$)`).test(path);

const conflict = (path: string) =>
  new DroverError(`Hosts on different executors changed ${path} in the same task`, {
    remedy: 'Write a file for each host, or write this one in a task with run_once.',
  });

/** Carries changes to the project folder between one working copy and the others. Writes name the user's paths. */
export class WriteExchange {
  private readonly snapshot: Snapshot;
  /** The blob that each written file on this disk equals. */
  private readonly onDisk = new Map<string, string>();
  /** The blob that the run as a whole last agreed on. */
  private readonly agreed = new Map<string, string>();
  private readonly applied = new Set<string>();
  /** Since writes were last agreed on: the paths that this executor wrote, and those that it was shown. */
  private readonly unsettled = new Map<string, 'own' | 'shown'>();

  constructor(
    private readonly run: string,
    private readonly copy: WorkingCopy,
    private readonly blobs: Blobs,
    private readonly stackKey: StackKey,
    private readonly disk?: StackDisk,
  ) {
    this.snapshot = takeSnapshot(copy.projects);
  }

  async collect(): Promise<FileWrite[]> {
    const current = takeSnapshot(this.copy.projects);
    const attributes = this.disk?.takeWrites() ?? [];
    const removed = [...this.snapshot.keys()].filter((path) => !current.has(path)).sort();
    const changed = [...current.keys()].filter((path) => current.get(path) !== this.snapshot.get(path));
    const writes: FileWrite[] = [];
    for (const path of [...removed.reverse(), ...changed]) {
      // The real file behind a stand-in never came here, so nothing here may remove it.
      if (isGitPath(path) || isJournal(path) || (this.copy.leftOut.has(path) && !current.has(path))) continue;
      if (this.unsettled.get(path) === 'shown') throw conflict(this.copy.mirror.atHome(path));
      this.unsettled.set(path, 'own');
      const write = await this.describe(path);
      if (write) writes.push(write);
    }
    return [...writes, ...attributes];
  }

  async apply(writes: readonly FileWrite[]): Promise<void> {
    this.unsettled.clear();
    for (const write of writes) {
      const path = this.copy.mirror.here(write.path);
      if (write.kind === 'attributes') {
        this.disk?.adopt(write);
        this.notice(path, statLink(path), this.onDisk.get(write.path));
        continue;
      }
      this.agree(write);
      if (write.kind === 'file' && this.onDisk.get(write.path) === write.blob && this.modeOf(path) === write.mode)
        continue;
      this.carryOut(write, await this.contentOf(write));
    }
  }

  /** For writes of a step that is not over. What this executor has changed itself stays, and `apply` judges it. */
  async show(writes: readonly FileWrite[], isOpen: () => boolean): Promise<void> {
    for (const write of writes.filter(({ kind }) => kind !== 'attributes')) {
      const path = this.copy.mirror.here(write.path);
      const content = await this.contentOf(write);
      if (!isOpen()) return;
      const status = statLink(path);
      if (this.unsettled.get(path) === 'own' || (status && markOf(status)) !== this.snapshot.get(path)) continue;
      this.unsettled.set(path, 'shown');
      this.carryOut(write, content);
    }
  }

  private async contentOf(write: FileWrite): Promise<Buffer | undefined> {
    return write.kind === 'file' ? readWritten(write.blob, this.blobs, this.stackKey) : undefined;
  }

  private carryOut(write: FileWrite, content: Buffer | undefined): void {
    const { mirror, projects } = this.copy;
    const path = mirror.here(write.path);
    const isInside = write.kind === 'link' && projects.some((project) => isWithin(project, mirror.here(write.target)));
    applyWrite({ ...write, path, ...(isInside && { target: mirror.here(write.target) }) }, content, projects);
    this.notice(path, statLink(path), write.kind === 'file' ? write.blob : undefined);
  }

  private modeOf(path: string): number {
    return (statLink(path)?.mode ?? 0) & 0o777;
  }

  /** Two executors that change one file each start from their own copy, so one change would be lost. */
  private agree(write: FileWrite): void {
    if (write.kind !== 'file') {
      this.agreed.delete(write.path);
      return;
    }
    const change = JSON.stringify([write.path, write.replaces, write.blob]);
    const agreed = this.agreed.get(write.path);
    if (agreed !== undefined && agreed !== write.blob && agreed !== write.replaces && !this.applied.has(change))
      throw conflict(write.path);
    this.agreed.set(write.path, write.blob);
    this.applied.add(change);
  }

  private notice(path: string, status: Stats | undefined, blob?: string): void {
    if (status) this.snapshot.set(path, markOf(status));
    else this.snapshot.delete(path);
    if (blob) this.onDisk.set(this.copy.mirror.atHome(path), blob);
    else this.onDisk.delete(this.copy.mirror.atHome(path));
  }

  private async describe(file: string): Promise<FileWrite | undefined> {
    const { mirror } = this.copy;
    const path = mirror.atHome(file);
    const replaces = this.onDisk.get(path);
    const status = statLink(file);
    const mode = (status?.mode ?? 0) & 0o777;
    if (!status?.isFile()) {
      this.notice(file, status);
      if (!status) return { kind: 'removed', path };
      if (status.isSymbolicLink()) return { kind: 'link', path, target: mirror.atHome(readlinkSync(file)) };
      return status.isDirectory() ? { kind: 'folder', path, mode } : undefined;
    }
    if (status.size > maxWrittenBytes)
      throw new DroverError(
        `${path} is over the ${maxWrittenBytes / 2 ** 20} MiB that a stack keeps of a written file`,
      );
    const content = withFile('read', file, () => readFileSync(file));
    const key = await this.stackKey();
    const blob = `runs/${this.run}/file-${createHmac('sha256', key.derive('names', 32)).update(content).digest('hex')}`;
    await this.blobs.put(blob, key.seal(content));
    this.notice(file, status, blob);
    return { kind: 'file', path, mode, blob, replaces };
  }
}
