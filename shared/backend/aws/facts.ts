import { gunzipSync, gzipSync } from 'node:zlib';
import { decode, encode } from '../../formats/codec.ts';
import { type Blobs, type CachedFacts, type FactCache, maxItemBytes } from '../../run/ports.ts';
import { hashedKey } from '../hashed-key.ts';
import { inParallel } from './call.ts';
import { expiringFacts } from './resources.ts';
import { BatchWriteItemCommand, type WriteRequest } from './sdk.ts';
import { type Attributes, expiry, readMany, type Table } from './table.ts';

const version = '1';
const keyAttributes = (key: string): Attributes => ({ pk: { S: hashedKey(key) } });
const blobName = (key: string, expires: boolean) => `${expires ? expiringFacts.prefix : 'facts/'}${hashedKey(key)}`;

/** An item without a body stands for an entry in the bucket. */
export function awsFacts(table: Table, blobs: Blobs): FactCache {
  const { name, client, caller } = table;

  async function readItems(keys: readonly string[]): Promise<[string, Attributes][]> {
    const items = await readMany(table, keys.map(keyAttributes), ({ pk }) => pk?.S ?? '');
    return keys.flatMap((key, index) => {
      const item = items[index];
      return item?.version?.N === version ? [[key, item]] : [];
    });
  }

  const write = (requests: readonly WriteRequest[]) =>
    caller.drain(`write to the table ${name}`, requests, 25, async (batch) => {
      const reply = await client.send(new BatchWriteItemCommand({ RequestItems: { [name]: batch } }));
      return reply.UnprocessedItems?.[name] ?? [];
    });

  return {
    async getMany(keys) {
      const found = new Map<string, CachedFacts>();
      await inParallel(await readItems(keys), async ([key, { body, blobExpires }]) => {
        const bytes = body?.B ?? (await blobs.get(blobName(key, blobExpires?.BOOL === true)));
        if (bytes) found.set(key, decode(gunzipSync(bytes).toString()));
      });
      return keys.map((key) => found.get(key));
    },
    async putMany(entries, expiresAt) {
      const requests: WriteRequest[] = [];
      const blobExpires = expiresAt < Date.now() / 1000 + expiringFacts.days * 86_400;
      await inParallel([...entries], async ([key, entry]) => {
        const bytes = gzipSync(encode(entry));
        const heading = { ...keyAttributes(key), version: { N: version }, expiresAt: expiry(expiresAt) };
        const isLarge = bytes.length > maxItemBytes;
        if (isLarge) await blobs.put(blobName(key, blobExpires), bytes);
        const content: Attributes = isLarge ? { blobExpires: { BOOL: blobExpires } } : { body: { B: bytes } };
        requests.push({ PutRequest: { Item: { ...heading, ...content } } });
      });
      await write(requests);
    },
    async deleteMany(keys) {
      const distinct = [...new Set(keys)];
      const spilled = (await readItems(distinct)).filter(([, { body }]) => !body);
      await write(distinct.map((key) => ({ DeleteRequest: { Key: keyAttributes(key) } })));
      const names = spilled.flatMap(([key]) => [blobName(key, true), blobName(key, false)]);
      await inParallel(names, (blob) => blobs.delete(blob));
    },
  };
}
