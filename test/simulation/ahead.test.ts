// Tasks that change nothing run ahead of the slice's log.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadSimulator } from './load.ts';

const simulator = await loadSimulator();
const isLog = ({ partition }) => partition.includes('#log#');

/** For the platform of each executor, with its number. */
function perExecutor(spoil) {
  let count = 0;
  return (platform, { kind }) => kind === 'slice' && spoil(platform, count++);
}

/** The first executor stores this many entries of its log. Its next write hangs for a second, and fails. */
const losingAfter = (entries) =>
  perExecutor(({ store, clock }, number) => {
    const { putIf } = store;
    if (number > 0) return;
    store.putIf = async (item, expected) => {
      if (!isLog(item) || Number(item.sort) < entries) return putIf(item, expected);
      await clock.sleep(1000);
      throw new Error('The service failed.');
    };
  });

// As when embedded. On a stack, these tasks are scouted and have no steps of their own.
test('the arrivals of several steps share one write', async () => {
  const sizes = [];
  const spoil = ({ store }) => {
    const { createAll } = store;
    store.createAll = (items) => createAll(items).finally(() => sizes.push(items.length));
  };
  const { fleet } = await simulator.playCalmly({
    playbook: 'ahead',
    sharesWrites: true,
    hostsPerExecutor: Infinity,
    spoil,
  });
  assert.deepEqual(fleet.host('h1').lines.slice(-4), ['round 3', 'total 333', '333 5', 'restarted after 333']);
  assert.ok(Math.max(...sizes) >= 3, sizes.join());
});

test("a successor does not go on with old variables when its predecessor's last writes arrive late", async () => {
  const { lines } = (await simulator.playCalmly({ playbook: 'ahead' })).fleet.host('h1');
  for (let entries = 1; entries < 12; entries += 1) {
    const late = [];
    const spoil = perExecutor(({ store }, number) => {
      const { putIf, query } = store;
      store.putIf = (item, expected) => {
        if (number > 0 || !isLog(item) || Number(item.sort) < entries) return putIf(item, expected);
        late.push(item);
        return Promise.reject(new Error('The service failed.'));
      };
      store.query = async (partition, options) => {
        if (number > 0 && partition.endsWith('#decisions')) for (const item of late.splice(0)) await putIf(item);
        return query(partition, options);
      };
    });
    const { fleet } = await simulator.playCalmly({ playbook: 'ahead', spoil });
    assert.deepEqual([late, fleet.host('h1').lines], [[], lines], `after ${entries} entries`);
  }
});

test('a replayed task does not see the password file that a later one makes', async (context) => {
  const folder = mkdtempSync(join(tmpdir(), 'password-'));
  context.after(() => rmSync(folder, { recursive: true }));
  for (const entries of [0, 1, 2]) {
    const variables = { path: join(folder, String(entries)) };
    const { fleet } = await simulator.playCalmly({ playbook: 'password', variables, spoil: losingAfter(entries) });
    assert.deepEqual(fleet.host('h1').lines, [true]);
  }
});

for (const clears of [false, true]) {
  test(`a successor sees the facts of earlier runs, though later tasks ${clears ? 'clear' : 'renew'} them`, async () => {
    for (const entries of [0, 1, 2, 3, 4]) {
      const { events } = await simulator.playCalmly({
        playbook: 'cached',
        variables: { clears },
        settings: { factCaching: 'jsonfile' },
        cachedFacts: { h1: { kept: 'old', renewed: 'old' } },
        spoil: losingAfter(entries),
      });
      assert.deepEqual(
        events.flatMap(({ result }) => result?.get('msg')?.join(' ') ?? []).slice(0, 2),
        ['kept,old renewed,old', 'added,new kept,old renewed,new'],
        `after ${entries} entries`,
      );
    }
  });
}
