import assert from 'node:assert/strict';
import { test } from 'node:test';
import { awsSecrets } from '../../shared/backend/aws/secrets.ts';
import { startCloud } from '../support/cloud.ts';

test('equal lookups share a request, and a later one asks again', async (t) => {
  const values = new Map(Object.entries({ a: 'old', b: 'other' }));
  let requests = 0;
  const { server, env } = await startCloud(values, () => requests++);
  t.after(() => server.close().closeAllConnections());
  const cloud = awsSecrets(env);
  const found = await Promise.all(['a', 'b', 'a', 'none', 'a'].map((name) => cloud.parameter(name, {})));
  assert.deepEqual([found, requests], [['old', 'other', 'old', undefined, 'old'], 3]);
  values.set('a', 'new');
  assert.deepEqual([await cloud.parameter('a', {}), await cloud.secret('a', {})], ['new', 'new']);
});
