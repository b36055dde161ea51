import { chmodSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { open } from 'lmdb';
import type { Ports } from '../../run/ports.ts';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';
import { systemClock } from '../clock.ts';
import { lazySecrets } from '../lazy-secrets.ts';
import { embeddedBlobs, removeOldBlobs } from './blobs.ts';
import { elsewhere, requireLocalDisk, requireRoom, requireWhole, writingTo } from './disk.ts';
import { embeddedFacts } from './facts.ts';
import { embeddedStore } from './store.ts';
import { removeExpiredRows, type Table } from './table.ts';

export type EmbeddedPorts = Omit<Ports, 'queue'> & { close(): Promise<void> };

const dayMilliseconds = 86_400_000;

function openDatabase(folder: string) {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, 0o700);
    const path = join(folder, 'data.mdb');
    requireLocalDisk(folder);
    requireRoom(folder);
    requireWhole(folder, path);
    // The build leaves out lmdb's own encoder.
    const options = { path, permissionsMode: 0o600, maxReaders: 1024, encoding: 'binary' as const };
    // lmdb's overlapping sync can spin for ever at exit when another process was killed while it wrote.
    // Its batching by event turn makes promises that nobody can listen to, which end the process if a write fails.
    return open({ ...options, overlappingSync: false, eventTurnBatching: false, noMetaSync: true });
  } catch (error) {
    if (error instanceof DroverError) throw error;
    throw new DroverError(`The store in ${folder} cannot be opened: ${describeError(error)}`, {
      remedy: elsewhere,
    });
  }
}

/** True once a day. */
function claimSweep(marker: string, now: number): boolean {
  const lastSweep = statSync(marker, { throwIfNoEntry: false })?.mtimeMs;
  if (lastSweep !== undefined && now - lastSweep < dayMilliseconds) return false;
  writeFileSync(marker, String(now), { mode: 0o600 });
  return true;
}

/** A write is visible to other processes, and survives a kill, once it resolves. A power cut may undo the last one. */
export async function openEmbeddedPorts(home: string, retentionDays = 30): Promise<EmbeddedPorts> {
  const folder = join(home, 'store');
  const database = openDatabase(folder);
  const table = (name: string): Table => database.openDB({ name, encoding: 'binary', keyEncoding: 'binary' });
  const [items, sets, facts] = [table('items'), table('sets'), table('facts')];
  const blobFolder = join(folder, 'blobs');
  const writing = writingTo(folder);

  async function sweep(now: number): Promise<void> {
    for (const rows of [items, sets, facts]) await removeExpiredRows(rows, now / 1000);
    // A day later than the items that name them.
    await removeOldBlobs(blobFolder, now - (retentionDays + 1) * dayMilliseconds);
  }

  return {
    store: embeddedStore(items, sets, writing),
    facts: embeddedFacts(facts, writing),
    blobs: embeddedBlobs(blobFolder, writing),
    secrets: lazySecrets(),
    clock: systemClock,
    async close() {
      // A full disk must not change how a command ends. A later command sweeps instead.
      await writing(0, async () => claimSweep(join(folder, 'swept'), Date.now()) && sweep(Date.now())).catch(
        (error: unknown) => {
          if (!(error instanceof DroverError)) throw error;
        },
      );
      await database.close();
    },
  };
}
