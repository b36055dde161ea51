import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Blobs } from '../../run/ports.ts';
import { storePlaces } from '../../utilities/descriptors.ts';
import { replaceByDraft } from '../../utilities/draft.ts';
import { checkBlobName } from '../limits.ts';
import type { Writing } from './disk.ts';

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** One file for each blob: a database would keep deleted keys in its free pages. */
export function embeddedBlobs(folder: string, writing: Writing): Blobs {
  function pathOf(name: string): string {
    checkBlobName(name);
    return join(folder, name);
  }

  return {
    get: async (name) =>
      storePlaces()
        .run(() => readFile(pathOf(name)))
        .catch(ignoreMissing),
    async put(name, bytes) {
      const path = pathOf(name);
      await writing(bytes.length, async () => {
        await mkdir(dirname(path), { recursive: true, mode: 0o700 });
        await replaceByDraft(path, (draft) =>
          storePlaces().run(() => writeFile(draft, bytes, { mode: 0o600, flush: true })),
        );
      });
    },
    delete: async (name) => rm(pathOf(name), { force: true }),
  };
}

/** Removes the keys and the folders of runs that were last written before `cutoff`. */
export async function removeOldBlobs(folder: string, cutoff: number): Promise<void> {
  for (const parent of [join(folder, 'runs'), join(folder, 'keys')]) {
    for (const name of (await readdir(parent).catch(ignoreMissing)) ?? []) {
      const status = await stat(join(parent, name)).catch(ignoreMissing);
      if (status && status.mtimeMs < cutoff) await rm(join(parent, name), { recursive: true, force: true });
    }
  }
}
