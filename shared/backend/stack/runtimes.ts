// How a runtime gets from the caller's machine into a function's scratch space.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Blobs, Ports } from '../../run/ports.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { readArchive } from './archive.ts';
import { isUnchanged, type Snapshot, takeSnapshot } from './snapshot.ts';

/** The bucket keeps a blob for at least a day more than the longest run takes, counted from its last write. */
const freshSeconds = 20 * 3600;

const markOf = (blob: string) => ({ partition: `runtime#1#${basename(blob)}`, sort: 'uploaded' });

/** Uploads a runtime, unless anyone has done so lately. */
export async function publishRuntime(
  { store, blobs }: Pick<Ports, 'store' | 'blobs'>,
  blob: string,
  bytes: () => Promise<Buffer> | Buffer,
): Promise<void> {
  const key = markOf(blob);
  const now = Math.floor(Date.now() / 1000);
  if (((await store.get(key))?.expiresAt ?? 0) > now) return;
  await blobs.put(blob, await bytes());
  await store.put({ ...key, token: randomUUID(), data: Buffer.of(1), expiresAt: now + freshSeconds });
}

const keptRuntimes = 4;

/** The runtimes that a function has unpacked. They outlast a run, so one that a task has changed is fetched again. */
export class RuntimeFolders {
  /** By blob, the least recently used first. */
  private readonly unpacked = new Map<string, Snapshot>();

  constructor(
    private readonly root: string,
    private readonly blobs: Blobs,
  ) {
    // A process that Lambda has ended may have left some behind.
    rmSync(root, { recursive: true, force: true });
  }

  async fetch(blob: string): Promise<string> {
    const folder = this.folderOf(blob);
    const known = this.unpacked.get(blob);
    this.unpacked.delete(blob);
    this.unpacked.set(blob, known && isUnchanged([folder], known) ? known : await this.unpack(blob));
    for (const old of [...this.unpacked.keys()].slice(0, -keptRuntimes)) {
      this.unpacked.delete(old);
      rmSync(this.folderOf(old), { recursive: true, force: true });
    }
    return folder;
  }

  private folderOf(blob: string): string {
    return join(this.root, basename(blob));
  }

  private async unpack(blob: string): Promise<Snapshot> {
    const bytes = await this.blobs.get(blob);
    if (!bytes) {
      throw new DroverError(`The stack no longer has the runtime ${blob}`, {
        remedy: `Delete the item ${markOf(blob).partition} from the runs table, and start the run again.`,
      });
    }
    const folder = this.folderOf(blob);
    rmSync(folder, { recursive: true, force: true });
    for (const entry of readArchive(bytes, blob).entries) {
      if (entry.kind !== 'file') continue;
      const path = join(folder, resolve('/', entry.path));
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(path, entry.content, { mode: entry.mode });
    }
    return takeSnapshot([folder]);
  }
}
