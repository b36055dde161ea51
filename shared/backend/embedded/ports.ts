import { chmodSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { open } from 'lmdb';
import type { Ports } from '../../run/ports.ts';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';
import { systemClock } from '../clock.ts';
import { lazySecrets } from '../lazy-secrets.ts';
import { embeddedBlobs, removeOldBlobs } from './blobs.ts';
import { embeddedFacts } from './facts.ts';
import { embeddedStore } from './store.ts';
import { removeExpiredRows, type Table } from './table.ts';

export type EmbeddedPorts = Omit<Ports, 'queue'> & { close(): Promise<void> };

const dayMilliseconds = 86_400_000;

function openDatabase(folder: string) {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, 0o700);
    const options = { path: join(folder, 'data.mdb'), permissionsMode: 0o600, maxReaders: 1024 };
    // lmdb's overlapping sync can spin for ever at exit when another process was killed while it wrote.
    return open({ ...options, overlappingSync: false, noMetaSync: true });
  } catch (error) {
    throw new DroverError(`The store in ${folder} cannot be opened: ${describeError(error)}`, {
      remedy: 'Set DROVER_HOME to a folder of your own on a local disk.',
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

  async function sweep(now: number): Promise<void> {
    for (const rows of [items, sets, facts]) await removeExpiredRows(rows, now / 1000);
    // A day later than the items that name them.
    await removeOldBlobs(blobFolder, now - (retentionDays + 1) * dayMilliseconds);
  }

  return {
    store: embeddedStore(items, sets),
    facts: embeddedFacts(facts),
    blobs: embeddedBlobs(blobFolder),
    secrets: lazySecrets(),
    clock: systemClock,
    async close() {
      if (claimSweep(join(folder, 'swept'), Date.now())) await sweep(Date.now());
      await database.close();
    },
  };
}
