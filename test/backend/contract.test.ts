import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { connectStack } from '../../shared/backend/aws/client.ts';
import { systemClock } from '../../shared/backend/clock.ts';
import { openEmbeddedPorts } from '../../shared/backend/embedded/ports.ts';
import { maxItemBytes } from '../../shared/run/ports.ts';
import { appendEntries } from '../../shared/run/storage/log.ts';
import { packPart } from '../../shared/run/storage/records.ts';
import { RunStore } from '../../shared/run/storage/run-store.ts';
import { startLocalStack } from '../stack/stack.ts';

const expiresAt = 4_000_000_000;
const item = (partition, sort, text = sort) => ({
  partition,
  sort,
  token: randomUUID(),
  data: Buffer.from(text),
  expiresAt,
});

const backEnds = {
  async embedded() {
    const home = mkdtempSync(join(tmpdir(), 'drover-'));
    const ports = await openEmbeddedPorts(home);
    return { ports, close: () => ports.close().then(() => rmSync(home, { recursive: true })) };
  },
  async aws() {
    const stack = await startLocalStack();
    const client = await connectStack(stack.env.DROVER_STACK, stack.env);
    return { ports: client.ports, close: () => client.close().then(stack.stop) };
  },
};

for (const [name, open] of Object.entries(backEnds)) {
  describe(`the ${name} ports`, () => {
    let store;
    let facts;
    let blobs;
    let close;
    before(async () => {
      ({
        ports: { store, facts, blobs },
        close,
      } = await open());
    });
    after(() => close());

    test('give back an item as it was put, until it is deleted', async () => {
      for (const data of [Buffer.alloc(0), randomBytes(maxItemBytes)]) {
        const stored = { ...item('plain', 'é#1'), data };
        await store.put(stored);
        assert.deepEqual(await store.get(stored), stored);
        await store.delete(stored);
        assert.equal(await store.get(stored), undefined);
      }
    });

    test('refuse an item over the limit', async () => {
      const large = { ...item('plain', 'large'), data: Buffer.alloc(maxItemBytes + 1) };
      await assert.rejects(store.put(large), RangeError);
      await assert.rejects(store.putIf(large, undefined), RangeError);
    });

    test('read many items in order, with gaps and repeats', async () => {
      const items = Array.from({ length: 130 }, (_, index) => item(`many${index % 3}`, `${index}`));
      await Promise.all(items.map((each) => store.put(each)));
      const keys = [...items.toReversed(), item('many', 'missing'), items[0]];
      assert.deepEqual(await store.getMany(keys), [...items.toReversed(), undefined, items[0]]);
      assert.deepEqual(await store.getMany([]), []);
    });

    test('query one partition between bounds', async () => {
      for (const partition of ['q', 'q#', 'q1']) for (const sort of 'badce') await store.put(item(partition, sort));
      const cases = [
        [undefined, 'abcde'],
        [{ after: 'b' }, 'cde'],
        [{ after: '' }, 'abcde'],
        [{ before: 'c' }, 'ab'],
        [{ after: 'a', before: 'e' }, 'bcd'],
        [{ after: 'a', before: 'e', limit: 2 }, 'bc'],
        [{ after: 'a', before: 'e', descending: true, limit: 1 }, 'd'],
        [{ after: 'aa', before: 'dd', descending: true }, 'dcb'],
        [{ descending: true, limit: 2 }, 'ed'],
        [{ after: 'c', before: 'c' }, ''],
        [{ after: 'd', before: 'b' }, ''],
        [{ limit: 0 }, ''],
      ];
      for (const [query, expected] of cases) {
        const sorts = (await store.query('q', query)).map(({ sort }) => sort);
        assert.equal(sorts.join(''), expected, JSON.stringify(query));
      }
    });

    test('query past one megabyte', async () => {
      for (const sort of '12345') await store.put({ ...item('pages', sort), data: Buffer.alloc(300_000) });
      assert.equal((await store.query('pages')).length, 5);
    });

    test('let exactly one of many conditional writes win', async () => {
      let holder;
      for (let round = 0; round < 3; round++) {
        const rivals = Array.from({ length: 10 }, () => item('race', 'lease'));
        const won = await Promise.all(rivals.map((rival) => store.putIf(rival, holder)));
        assert.equal(won.filter(Boolean).length, 1);
        holder = (await store.get(rivals[0])).token;
        assert.equal(holder, rivals[won.indexOf(true)].token);
      }
    });

    test('count a repeated conditional write as a success, and a stale one as a failure', async () => {
      const [first, second] = [item('repeat', 'a'), item('repeat', 'a')];
      assert.equal(await store.putIf(first, 'no such token'), false);
      for (const _ of [1, 2]) assert.equal(await store.putIf(first, undefined), true);
      for (const _ of [1, 2]) assert.equal(await store.putIf(second, first.token), true);
      assert.equal(await store.putIf(first, undefined), false);
    });

    test('let one of several rivals append its entries to a log, and none of the others', async () => {
      const run = new RunStore({ store, blobs, clock: systemClock }, 'rivals', 1);
      const entriesOf = (rival) => [0, 1, 2].map((number) => ({ number, parts: [packPart(rival)] }));
      const won = await Promise.all(['a', 'b', 'c'].map((rival) => appendEntries(run, 0, entriesOf(rival))));
      assert.equal(won.filter(Boolean).length, 1);
      const stored = await Promise.all((await store.query(run.log(0))).map((entry) => run.open(entry).read(0)));
      assert.deepEqual(stored, Array(3).fill('abc'[won.indexOf(true)]));
    });

    test('show the whole set to the last member that joins', async () => {
      const key = { partition: 'barrier', sort: '1' };
      assert.deepEqual(await store.members(key), new Set());
      const ids = [...'abcdefgh'];
      const seen = await Promise.all(ids.map((id) => store.addMember(key, id, expiresAt)));
      assert.equal(seen.filter((members) => members.size === ids.length).length, 1);
      assert.deepEqual(await store.addMember(key, 'a', expiresAt), new Set(ids));
      assert.deepEqual(await store.query('barrier'), []);
      await store.delete(key);
      assert.deepEqual(await store.members(key), new Set());
    });

    test('keep facts of any size, under names of any length', async () => {
      const entry = (value) => ({
        facts: new Map([
          ['b', value],
          ['a', 2n ** 70n],
        ]),
        storedAt: 5,
      });
      const entries = new Map(Array.from({ length: 60 }, (_, index) => [`host${index}`, entry(`${index}`)]));
      entries.set('h'.repeat(3000), entry(randomBytes(600_000).toString('hex')));
      for (const until of [expiresAt, Date.now() / 1000 + 3600]) {
        await facts.putMany(entries, until);
        assert.deepEqual(await facts.getMany([...entries.keys(), 'other']), [...entries.values(), undefined]);
        await facts.deleteMany([...entries.keys(), 'host1', 'other']);
        assert.deepEqual((await facts.getMany([...entries.keys()])).filter(Boolean), []);
      }
    });

    test('keep blobs until they are deleted', async () => {
      for (const bytes of [randomBytes(3_000_000), Buffer.alloc(0)]) {
        await blobs.put('runs/1/blob', bytes);
        assert.deepEqual(await blobs.get('runs/1/blob'), bytes);
      }
      for (const _ of [1, 2]) await blobs.delete('runs/1/blob');
      assert.equal(await blobs.get('runs/1/blob'), undefined);
      await assert.rejects(blobs.get('runs/../../data.mdb'), RangeError);
    });
  });
}
