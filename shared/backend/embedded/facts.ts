import { decode, encode } from '../../formats/codec.ts';
import type { CachedFacts, FactCache } from '../../run/ports.ts';
import { hashedKey } from '../hashed-key.ts';
import { packRow, readRow, refresh, type Table } from './table.ts';

const rowKey = (key: string) => Buffer.from(hashedKey(key), 'hex');

export function embeddedFacts(table: Table): FactCache {
  return {
    async getMany(keys) {
      refresh(table);
      return keys.map((key) => {
        const row = readRow(table, rowKey(key));
        return row && decode<CachedFacts>(Buffer.from(row.body).toString());
      });
    },
    async putMany(entries, expiresAt) {
      const pack = (entry: CachedFacts) => packRow({ expiresAt, tag: '', body: Buffer.from(encode(entry)) });
      await Promise.all([...entries].map(([key, entry]) => table.put(rowKey(key), pack(entry))));
    },
    async deleteMany(keys) {
      await Promise.all(keys.map((key) => table.remove(rowKey(key))));
    },
  };
}
