import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, realpathSync, statfsSync } from 'node:fs';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';

// lmdb maps its files into memory, where a full disk or a missing page is a SIGBUS. So these are looked for first.

export const elsewhere = 'Set DROVER_HOME to a folder of your own on a local disk.';
const resuming = 'A run that has begun goes on with "drover resume".';

/** Linux's numbers for file systems. */
const networkTypes = new Map([
  [0x6969, 'NFS'],
  [0x517b, 'SMB'],
  [0xff534d42, 'SMB'],
  [0xfe534d42, 'SMB'],
  [0x00c36400, 'Ceph'],
  [0x5346414f, 'AFS'],
  [0x6b414653, 'AFS'],
  [0x0bd00bd0, 'Lustre'],
]);
const fuseType = 0x65735546;

/** Only the table of mounts tells a remote FUSE file system from a local one. */
export function remoteFuseAt(path: string, mounts: string): string | undefined {
  const [, , name = ''] =
    mounts
      .split('\n')
      .map((line) => line.split(' '))
      .filter(([, point]) => point && `${path}/`.startsWith(`${point.replaceAll('\\040', ' ')}/`))
      .at(-1) ?? [];
  return /^fuse\.(sshfs|glusterfs|ceph-fuse|s3fs|gcsfuse|rclone)$/.exec(name)?.[1];
}

export function requireLocalDisk(folder: string, type = statfsSync(folder).type): void {
  const name =
    type === fuseType
      ? remoteFuseAt(realpathSync(folder), readFileSync('/proc/self/mounts', 'utf8'))
      : networkTypes.get(type);
  if (!name) return;
  throw new DroverError(`The store in ${folder} is on a network file system (${name}), which cannot keep it whole.`, {
    remedy: `${elsewhere} To keep your history, copy the old folder there. ${resuming}`,
  });
}

const diskFull = (folder: string) =>
  new DroverError(`The disk that holds the store in ${folder} is full.`, { remedy: `Free some space. ${resuming}` });

/** For the lock file, and for the pages that a write copies. */
const spareBytes = 256 * 1024;

export function requireRoom(folder: string, bytes = 0): void {
  const { blocks, bfree, bavail, bsize } = statfsSync(folder);
  const free = (process.geteuid?.() === 0 ? bfree : bavail) * bsize;
  // A file system without a size reports no blocks.
  if (blocks > 0 && free < bytes + spareBytes) throw diskFull(folder);
}

/** Runs a write of about this many bytes. */
export type Writing = <T>(bytes: number, write: () => Promise<T>) => Promise<T>;

export const writingTo =
  (folder: string): Writing =>
  async (bytes, write) => {
    requireRoom(folder, bytes);
    try {
      return await write();
    } catch (error) {
      // lmdb gives the cause as a second promise, which ends the process if nobody listens to it.
      const { commitError, syscall } = error as { commitError?: Promise<never>; syscall?: string };
      if (!commitError && !syscall) throw error;
      commitError?.catch(() => {});
      const cause = commitError ? 'the disk or your quota is full, or the disk has failed' : describeError(error);
      throw new DroverError(`The store in ${folder} cannot be written: ${cause}.`, {
        remedy: `Free some space, or repair the disk. ${resuming}`,
      });
    }
  };

/** Places in each of the two header pages of an lmdb file. */
const header = { magic: 24, pageSize: 48, lastPage: 144, length: 152 };
const lmdbMagic = 0xbeefc0de;

function inspect(file: number): 'whole' | 'short' | 'broken' {
  const { size } = fstatSync(file);
  if (size === 0) return 'whole';
  const page = Buffer.alloc(header.length);
  let [position, needed] = [0, 0];
  for (let count = 0; count < 2; count++) {
    const isRead = readSync(file, page, 0, page.length, position) === page.length;
    if (!isRead || page.readUInt32LE(header.magic) !== lmdbMagic) return 'broken';
    position = page.readUInt32LE(header.pageSize);
    needed = Math.max(needed, (Number(page.readBigUInt64LE(header.lastPage)) + 1) * position);
  }
  return size < needed ? 'short' : 'whole';
}

const readEverything = `
const database = require('lmdb').open({ path: process.argv[1], overlappingSync: false, maxReaders: 1024 });
for (const name of [...database.getKeys()]) {
  const table = database.openDB({ name, encoding: 'binary', keyEncoding: 'binary' });
  for (const row of table.getRange());
  table.transactionSync(() => {
    table.putSync(Buffer.of(0), Buffer.of(0));
    table.removeSync(Buffer.of(0));
  });
}`;

/** A sound file may lack last pages that are free. Only using it tells, which a process of its own can risk. */
const survivesUse = (path: string): boolean =>
  spawnSync(process.execPath, ['-e', readEverything, path], { cwd: import.meta.dirname, stdio: 'ignore' }).status === 0;

export function requireWhole(folder: string, path: string): void {
  if (!existsSync(path)) return;
  const file = openSync(path, 'r');
  const state = inspect(file);
  closeSync(file);
  if (state === 'whole' || (state === 'short' && survivesUse(path))) return;
  throw new DroverError(`The store in ${folder} is damaged: ${path} is cut short or overwritten.`, {
    remedy:
      'Restore the folder from a backup, and "drover resume" can go on with an interrupted run. ' +
      'Or move the folder away, to start with no history.',
  });
}
