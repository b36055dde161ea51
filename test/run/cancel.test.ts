import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cancelRun } from '../../shared/run/orchestrator.ts';
import { RunStore } from '../../shared/run/storage/run-store.ts';
import { memoryStorage, portsThrough } from '../simulation/cloud.ts';

test('once a cancel has returned, an executor sees it, however lately it looked', async () => {
  let now = 0;
  const sleep = async (milliseconds) => {
    now += milliseconds;
  };
  const ports = { ...portsThrough(memoryStorage(), async (effect) => effect()), clock: { now: () => now, sleep } };
  const executor = new RunStore(ports, 'run', 1);
  assert.deepEqual([...(await executor.recentSignals())], []);
  await cancelRun(ports, 'run', 1);
  assert.deepEqual([...(await executor.recentSignals())], ['cancel']);
});
