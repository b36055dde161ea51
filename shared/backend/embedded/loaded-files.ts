// A run stores its place as positions in the loaded files, so it can go on only while those are as they were.
// A stack needs none of this: its runs read a bundle, which cannot be edited.
import { createHash, randomUUID } from 'node:crypto';
import { packPart } from '../../run/storage/records.ts';
import type { RunStore } from '../../run/storage/run-store.ts';
import type { RunKey } from '../../run/storage/seal.ts';
import { DroverError, undefinedOnFault } from '../../utilities/diagnostic.ts';
import { type LoadListener, listFolder, readSourceFile, statIfPresent } from '../../utilities/files.ts';

/** Of a file that the run may rewrite, only the version with the highest `order` counts. */
type Version = readonly [path: string, digest: string, order?: number];

/** Few enough to fit into an item. A blob would be written later than the results. */
const versionsPerItem = 200;

const partitionOf = ({ id }: RunStore): string => `${id}#loaded`;
const hashOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('base64url');

/** What an editor leaves behind does not count. */
const mayHoldVariables = (name: string): boolean => !/^[.#]|(~|\.(bak|orig|swp|md))$/.test(name);

function digestOnDisk(path: string): string {
  const status = statIfPresent(path);
  if (path.endsWith('/')) return hashOf(Buffer.from(status ? listFolder(path).filter(mayHoldVariables).join('/') : ''));
  if (!status) return 'absent';
  return status.isFile() ? hashOf(readSourceFile(path)) : 'no file';
}

/** Notes each version of a file that a project loads, and stores the notes once the run exists. */
export class LoadedFiles {
  private readonly seen = new Set<string>();
  /** The latest digests of the files that the run may rewrite. */
  private readonly rewritable = new Map<string, string>();
  private order = 0;
  private readonly unsaved: Version[] = [];
  private readonly writes: Promise<void>[] = [];
  private target: { readonly run: RunStore; readonly key: RunKey } | undefined;

  readonly onLoad: LoadListener = (path, bytes, mayBeRewritten) => {
    // What came from a pipe cannot be read again.
    const digest = bytes && statIfPresent(path)?.isFile() ? hashOf(bytes) : digestOnDisk(path);
    if (mayBeRewritten) this.noteLatest(path, digest);
    else if (!this.seen.has(digest + path)) {
      this.seen.add(digest + path);
      this.note([path, digest]);
    }
  };

  /** Call it after a task has worked on the controller, so that what the run itself wrote does not count as an edit. */
  acceptRewrites(): void {
    for (const path of this.rewritable.keys()) {
      // The next task that needs the file reports a fault.
      undefinedOnFault(() => this.noteLatest(path, digestOnDisk(path)));
    }
  }

  private noteLatest(path: string, digest: string): void {
    if (this.rewritable.get(path) === digest) return;
    this.rewritable.set(path, digest);
    this.order = Math.max(this.order + 1, Date.now());
    this.note([path, digest, this.order]);
  }

  private note(version: Version): void {
    // The store keeps writes in order, so the note is there before any result that rests on the file.
    if (this.unsaved.push(version) === 1) queueMicrotask(() => this.save());
  }

  keepIn(run: RunStore, key: RunKey): void {
    this.target = { run, key };
    this.save();
  }

  async untilSaved(): Promise<void> {
    await Promise.all(this.writes);
  }

  private save(): void {
    if (!this.target) return;
    const { run, key } = this.target;
    while (this.unsaved.length > 0) {
      const part = packPart(this.unsaved.splice(0, versionsPerItem), key);
      const write = run.put({ partition: partitionOf(run), sort: randomUUID() }, [part]);
      // `untilSaved` reports it.
      write.catch(() => {});
      this.writes.push(write);
    }
  }
}

export async function refuseChangedFiles(run: RunStore, key: RunKey): Promise<void> {
  const items = await run.ports.store.query(partitionOf(run));
  const versions = (await Promise.all(items.map((item) => run.open(item).read<Version[]>(0, key)))).flat();
  const latest = new Map<string, number>();
  for (const [path, , order = 0] of versions) latest.set(path, Math.max(order, latest.get(path) ?? 0));
  const binding = versions.filter(([path, , order]) => order === undefined || order === latest.get(path));
  const changed = new Set(binding.filter(([path, digest]) => digestOnDisk(path) !== digest).map(([path]) => path));
  if (changed.size === 0) return;
  const files = [...changed].sort().join(', ');
  throw new DroverError(`The project has changed since run ${run.id} began, so its place in it is lost: ${files}`, {
    remedy: 'Put the files back as they were and resume it, or cancel it and retry.',
  });
}
