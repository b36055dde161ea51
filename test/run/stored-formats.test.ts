import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { followRun } from '../../shared/run/follow.ts';
import { readRun } from '../../shared/run/history.ts';
import { StoredRecord } from '../../shared/run/storage/records.ts';
import { RunStore } from '../../shared/run/storage/run-store.ts';
import { readSubmission, submit } from '../../shared/run/storage/submission.ts';
import { memoryStorage, portsThrough } from '../simulation/cloud.ts';

// Each fixture holds the items of one finished run as a release wrote them. It is never written again.
function open(fixture) {
  const storage = memoryStorage();
  for (const item of JSON.parse(readFileSync(new URL(`fixtures/${fixture}`, import.meta.url), 'utf8'))) {
    storage.store.put({ ...item, data: Buffer.from(item.data, 'base64') });
  }
  return { ...portsThrough(storage, async (effect) => effect()), clock: { now: () => Date.UTC(2030, 0, 1) } };
}

test('a run of format 1 opens whole', async () => {
  const ports = open('run-format-1.json');
  const { title, end } = await readRun(ports, 'simulated');
  assert.deepEqual(
    [title, end.verdict, end.hosts],
    ['lockstep', 'failed', { total: 4, changed: 4, failed: 1, unreachable: 0 }],
  );
  const events = [];
  for await (const event of followRun(ports, 'simulated', { wait: false })) events.push(event);
  const outputs = events
    .filter(({ kind, host }) => kind === 'result' && host === 'h1')
    .map(({ result }) => result.get('stdout'));
  assert.equal(outputs[0], 'first h1 added');
  assert.equal(outputs.at(-1), "batch ['h1'] nothing, once after first h4 added added added");
  assert.equal(events.at(-1).stats.get('h3').rescued, 1);
});

test('a later format is refused by name', () => {
  assert.throws(() => new StoredRecord(undefined, Buffer.of(3)), /format 3/);
});

test('a request that was stored before a setting existed gets its default', async () => {
  const run = new RunStore(open('run-format-1.json'), 'older', 1);
  await submit(run, { program: { settings: { timeout: 3 } } });
  const { timeout, remoteTmp } = (await readSubmission(run)).request.program.settings;
  assert.deepEqual([timeout, remoteTmp], [3, '~/.ansible/tmp']);
});
