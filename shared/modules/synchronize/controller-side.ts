import { randomUUID } from 'node:crypto';
import {
  accessSync,
  constants,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { folderOf, joinPath } from '../../host/files/names.ts';
import type { ByteSource } from '../../transport/api.ts';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import { refuseLeftOut } from '../../utilities/left-out.ts';
import { checksumsOfFile, contentOf, largestHeldFile, streamedFile } from '../files/support/content.ts';
import type { Account, Addition, Adjustment, Changes, Entry, Removal, Side } from './api.ts';
import type { ControllerDisk } from './controller-disk.ts';
import { nameIn, pathOf } from './folders.ts';

/** A sender's file, and the new file on this machine that is to hold its content. */
export interface Delivery {
  readonly source: string;
  readonly size: number;
  readonly draft: Buffer;
}

function allows(file: Buffer, access: number): boolean {
  try {
    accessSync(file, access);
    return true;
  } catch {
    return false;
  }
}

const collect = <T>(paths: readonly string[], answer: (path: string) => T | undefined): Map<string, T> =>
  new Map(
    paths.flatMap((path) => {
      const value = answer(path);
      return value === undefined ? [] : [[path, value] as const];
    }),
  );

/** The end of a transfer that is on the controller. */
export class ControllerSide implements Side {
  constructor(private readonly disk: ControllerDisk) {}

  private file(path: string): Buffer {
    return encodeText(this.disk.place(path));
  }

  private entryAt(path: string): Entry | undefined {
    const entry = this.disk.entryAt(path);
    const resolved = entry?.kind === 'link' && !entry.whyMissing ? this.disk.resolve(path) : undefined;
    if (entry && resolved !== undefined) return { ...entry, target: this.entryAt(resolved) };
    return entry?.kind === 'file' && !allows(this.file(path), constants.R_OK)
      ? { ...entry, isUnreadable: true }
      : entry;
  }

  async look(paths: readonly string[]) {
    return collect(paths, (path) =>
      allows(this.file(folderOf(path)), constants.X_OK) ? this.entryAt(path) : undefined,
    );
  }

  async lookAsReceiver(paths: readonly string[]): Promise<[ReadonlyMap<string, Entry>, Account]> {
    return [await this.look(paths), this.disk.account()];
  }

  async list(folders: readonly string[]) {
    return collect(folders, (folder) =>
      allows(this.file(folder), constants.R_OK | constants.X_OK)
        ? readdirSync(this.file(folder), 'buffer').map(decodeText)
        : undefined,
    );
  }

  readonly textOf = (path: string): string => {
    refuseLeftOut(this.disk.place(path));
    return decodeText(readFileSync(this.file(path)));
  };

  async read(paths: readonly string[]) {
    const found = await this.look(paths);
    return collect(paths, (path) => {
      const entry = found.get(path);
      return (entry?.target ?? entry)?.kind === 'file' ? this.textOf(path) : undefined;
    });
  }

  async checksums(paths: readonly string[]) {
    const sums = new Map<string, string>();
    for (const path of paths) {
      const file = this.file(path);
      if (!allows(file, constants.R_OK)) continue;
      const isSmall = statSync(file).size <= largestHeldFile;
      sums.set(path, (isSmall ? contentOf(readFileSync(file)) : await checksumsOfFile(file)).sha1);
    }
    return sums;
  }

  readonly contentOf = ({ source, size }: Addition): Buffer | ByteSource =>
    size <= largestHeldFile ? readFileSync(this.file(source)) : streamedFile(this.file(source), size);

  readonly deliver = async (deliveries: readonly Delivery[]): Promise<void> => {
    for (const { source, draft } of deliveries) copyFileSync(this.file(source), draft);
  };

  /** `deliver` is the sender's. Several hosts may be pulling into the same folders. */
  async apply(changes: Changes, deliver: (deliveries: readonly Delivery[]) => Promise<void>): Promise<void> {
    const { root, makesRoot, unlocked, obstacles, additions, removals, adjustments } = changes;
    const fileAt = (name: string) => this.file(pathOf(root, name));
    const adjust = (each: Adjustment) => this.disk.adjust(joinPath(root, each.name), each);
    const remove = ({ name, kind }: Removal) =>
      kind === 'directory' ? rmdirSync(fileAt(name)) : rmSync(fileAt(name), { force: true });
    if (makesRoot && !this.disk.entryAt(root)) mkdirSync(this.file(root), { recursive: makesRoot !== 'alone' });
    for (const name of unlocked)
      adjust({ name, kind: 'directory', mode: (this.disk.entryAt(pathOf(root, name))?.mode ?? 0) | 0o700 });

    const newFolders = new Map(
      additions.flatMap(({ kind, name, mode }) => (kind === 'directory' ? [[name, mode]] : [])),
    );
    for (const obstacle of obstacles) if (newFolders.has(obstacle.name)) remove(obstacle);
    for (const [name, mode] of newFolders) mkdirSync(fileAt(name), { recursive: true, mode: mode | 0o700 });
    const stamp = `.drover-${randomUUID()}`;
    const drafts = additions
      .filter(({ name }) => !newFolders.has(name))
      .map((addition, index) => ({
        ...addition,
        draft: fileAt(nameIn(folderOf(addition.name), `${stamp}-${index}`)),
      }));
    try {
      for (const { linkText, draft } of drafts) if (linkText !== undefined) symlinkSync(encodeText(linkText), draft);
      await deliver(drafts.filter(({ kind }) => kind === 'file'));
      for (const obstacle of obstacles) if (!newFolders.has(obstacle.name)) remove(obstacle);
      for (const { draft, name } of drafts) renameSync(draft, fileAt(name));
    } catch (error) {
      for (const { draft } of drafts) rmSync(draft, { force: true });
      throw error;
    }
    for (const removal of removals) remove(removal);
    for (const each of [...additions.toReversed(), ...adjustments.toReversed()]) adjust(each);
  }
}
