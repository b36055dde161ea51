import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openHost } from './harness.ts';

const sandbox = await openHost();

test('a fetch that is replayed after it wrote its file is still a change', async () => {
  const { run } = sandbox('echo new >a');
  const answers = [];
  const record = async (look) => {
    if (answers.length === 0) answers.push(await look());
    return answers[0];
  };
  const changes = async (options) => (await run('fetch', { src: '$D/a', dest: 'b', flat: true }, options)).changed;
  assert.deepEqual([await changes({ record }), await changes({ record }), await changes()], [true, true, false]);
});
