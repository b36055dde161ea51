import { randomBytes, randomUUID } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Catalog } from '../catalog/api.ts';
import type { CatalogStore, NodeExports } from '../catalog/apply/stored.ts';
import { decode, encode } from '../formats/codec.ts';
import { maxItemBytes, type Ports } from '../run/ports.ts';
import { RunKey } from '../run/storage/seal.ts';
import { once } from '../utilities/cache.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import { hashedKey } from './hashed-key.ts';
import { never } from './stack/kept.ts';

type Storage = Pick<Ports, 'store' | 'blobs'>;

// The 1 in each name is the version of the format. No lifecycle rule and no sweep covers `catalogs/`.
const exportsPartition = (scope: string, trial: boolean) => `${trial ? 'trial-' : ''}exports#1#${hashedKey(scope)}`;
const exportsKey = (scope: string, node: string, trial: boolean) => ({
  partition: exportsPartition(scope, trial),
  sort: hashedKey(node),
});
const scopeKey = (scope: string, node: string) => ({
  partition: `scopes#1#${hashedKey(node)}`,
  sort: hashedKey(scope),
});
const blobName = (scope: string, node: string) => `catalogs/1/${hashedKey(scope)}/${hashedKey(node)}`;

const trialSeconds = 7 * 86_400;

/** Catalogs hold files' contents and Sensitive values, so all of them are sealed. */
export function catalogStore({ store, blobs }: Storage, key: () => Promise<RunKey>, isShared: boolean): CatalogStore {
  const seal = async (data: unknown) => (await key()).seal(gzipSync(encode(data)));
  const unseal = async <T>(bytes: Uint8Array) => decode<T>(gunzipSync((await key()).unseal(bytes)).toString());
  return {
    isShared,
    async saveExports(scope, exported, trial) {
      const { node } = exported;
      const data = await seal(exported);
      if (data.length > maxItemBytes) {
        throw new DroverError(`The exports of ${node} take more than ${maxItemBytes} bytes when compressed.`, {
          remedy: 'Export a file with "source" instead of "content".',
        });
      }
      const lasting = { token: randomUUID(), expiresAt: never };
      const expiresAt = trial ? Math.ceil(Date.now() / 1000) + trialSeconds : never;
      // First what `forget` goes by, so that no export is ever out of its reach.
      if (!trial) await store.put({ ...scopeKey(scope, node), ...lasting, data: Buffer.from(scope) });
      await store.put({ ...exportsKey(scope, node, trial), ...lasting, data, expiresAt });
    },
    async exportsIn(scope, trial) {
      const items = await store.query(exportsPartition(scope, trial));
      return Promise.all(items.map(({ data }) => unseal<NodeExports>(data)));
    },
    saveCatalog: async (scope, catalog) => blobs.put(blobName(scope, catalog.node), await seal(catalog)),
    async catalogOf(scope, node) {
      const bytes = await blobs.get(blobName(scope, node));
      return bytes && unseal<Catalog>(bytes);
    },
    async scopesOf(node) {
      const items = await store.query(scopeKey('', node).partition);
      return items.map(({ data }) => Buffer.from(data).toString()).sort();
    },
    async forget(scope, node) {
      await store.delete(exportsKey(scope, node, false));
      await blobs.delete(blobName(scope, node));
      await store.delete(scopeKey(scope, node));
    },
  };
}

/** The embedded store makes its own key, once. */
export function embeddedKey(storage: Storage): () => Promise<RunKey> {
  const place = { partition: 'catalog-key#1', sort: 'key' };
  return once(async () => {
    for (;;) {
      const kept = await storage.store.get(place);
      if (kept) return new RunKey(Buffer.from(kept.data));
      await storage.store.putIf({ ...place, token: randomUUID(), data: randomBytes(32), expiresAt: never }, undefined);
    }
  });
}

export const embeddedCatalogs = (storage: Storage): CatalogStore => catalogStore(storage, embeddedKey(storage), false);
