import type { Item, Key, Query, Store } from '../../run/ports.ts';
import { checkItemSize } from '../limits.ts';
import type { Writing } from './disk.ts';
import { packRow, type Row, readRow, refresh, type Table, unpackRow } from './table.ts';

const rowKey = ({ partition, sort }: Key) => Buffer.from(`${partition}\0${sort}`);
const toItem = ({ partition, sort }: Key, { tag, body, expiresAt }: Row): Item => ({
  partition,
  sort,
  token: tag,
  data: body,
  expiresAt,
});

function fromItem(item: Item): Buffer {
  checkItemSize(item);
  return packRow({ expiresAt: item.expiresAt, tag: item.token, body: item.data });
}

function query(items: Table, partition: string, { after, before, descending = false, limit }: Query): Item[] {
  const prefix = rowKey({ partition, sort: '' });
  // Neither bound is the key of an item that is wanted.
  const low = after === undefined ? prefix : rowKey({ partition, sort: after });
  const high = before === undefined ? Buffer.from(`${partition}\x01`) : rowKey({ partition, sort: before });
  if (Buffer.compare(low, high) >= 0) return [];
  const [start, end] = descending ? [high, low] : [low, high];
  const found: Item[] = [];
  for (const { key, value } of items.getRange({ start, end, reverse: descending, exclusiveStart: true })) {
    if (found.length === limit) break;
    found.push(toItem({ partition, sort: key.toString('utf8', prefix.length) }, unpackRow(value)));
  }
  return found;
}

export function embeddedStore(items: Table, sets: Table, writing: Writing): Store {
  function readItem(key: Key): Item | undefined {
    const row = readRow(items, rowKey(key));
    return row && toItem(key, row);
  }

  function readSet(key: Key): Set<string> {
    const row = readRow(sets, rowKey(key));
    return new Set<string>(row && JSON.parse(Buffer.from(row.body).toString()));
  }

  return {
    async get(key) {
      refresh(items);
      return readItem(key);
    },
    async getMany(keys) {
      refresh(items);
      return keys.map(readItem);
    },
    async query(partition, options = {}) {
      refresh(items);
      return query(items, partition, options);
    },
    async put(item) {
      await writing(item.data.length, () => items.put(rowKey(item), fromItem(item)));
    },
    async putIf(item, expected) {
      const row = fromItem(item);
      return writing(row.length, () =>
        items.transaction(() => {
          const stored = readItem(item)?.token;
          if (stored === expected) items.putSync(rowKey(item), row);
          return stored === expected || stored === item.token;
        }),
      );
    },
    async createAll(all) {
      const rows = all.map((item) => [rowKey(item), fromItem(item)] as const);
      const [first] = rows;
      const bytes = rows.reduce((sum, [, row]) => sum + row.length, 0);
      // Unlike a transaction's callback, this needs no turn of the main thread, which is preparing the next task.
      return (
        !first ||
        writing(bytes, () =>
          items.ifNoExists(first[0], () => {
            for (const [key, row] of rows) void items.put(key, row);
          }),
        )
      );
    },
    async delete(key) {
      await writing(0, () => Promise.all([items.remove(rowKey(key)), sets.remove(rowKey(key))]));
    },
    addMember: (key, member, expiresAt) =>
      writing(0, () =>
        sets.transaction(() => {
          const members = readSet(key).add(member);
          sets.putSync(rowKey(key), packRow({ expiresAt, tag: '', body: Buffer.from(JSON.stringify([...members])) }));
          return members;
        }),
      ),
    async members(key) {
      refresh(sets);
      return readSet(key);
    },
  };
}
