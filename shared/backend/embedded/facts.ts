import { decode, encode } from '../../formats/codec.ts';
import type { CachedFacts, FactCache } from '../../run/ports.ts';
import { hashedKey } from '../hashed-key.ts';
import type { Writing } from './disk.ts';
import { packRow, readRow, refresh, type Table } from './table.ts';

const rowKey = (key: string) => Buffer.from(hashedKey(key), 'hex');

export function embeddedFacts(table: Table, writing: Writing): FactCache {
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
      const rows = Array.from(entries, ([key, entry]) => [rowKey(key), pack(entry)] as const);
      await Promise.all(rows.map(([key, row]) => writing(row.length, () => table.put(key, row))));
    },
    async deleteMany(keys) {
      await Promise.all(keys.map((key) => writing(0, () => table.remove(rowKey(key)))));
    },
  };
}
