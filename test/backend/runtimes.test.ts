import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openEmbeddedPorts } from '../../shared/backend/embedded/ports.ts';
import { readArchive, writeArchive } from '../../shared/backend/stack/archive.ts';
import { publishRuntime, RuntimeFolders } from '../../shared/backend/stack/runtimes.ts';
import { temporaryHome } from './project.ts';

const archiveWith = (text: string, project = '/a') =>
  writeArchive({
    projects: [project],
    entries: [],
    runtimes: [{ name: 'lisp', files: new Map([['lib/core', Buffer.from(text)]]) }],
  });

async function setUp(t) {
  let ports;
  t.after(() => ports.close());
  const root = temporaryHome(t, {});
  ports = await openEmbeddedPorts(join(root, 'stack'));
  const calls: string[] = [];
  const blobs = {
    get: (name) => calls.push('get') && ports.blobs.get(name),
    put: (name, bytes) => calls.push('put') && ports.blobs.put(name, bytes),
  };
  async function publish({ runtimes }) {
    const [[blob, bytes]] = runtimes;
    await publishRuntime({ store: ports.store, blobs }, blob, bytes);
    return blob;
  }
  return { calls, publish, folders: new RuntimeFolders(join(root, 'runtimes'), blobs) };
}

test('two projects share one upload of a runtime, which is repeated before the bucket drops it', async (t) => {
  const { calls, publish } = await setUp(t);
  const archive = archiveWith('one');
  const blob = await publish(archive);
  assert.deepEqual(readArchive(archive.bytes, archive.name).runtimes, { lisp: blob });
  assert.equal(await publish(archiveWith('one', '/b')), blob);
  assert.deepEqual(calls, ['put']);
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() + 21 * 3_600_000 });
  await publish(archive);
  assert.deepEqual(calls, ['put', 'put']);
});

test('a function fetches a runtime once, again if a task has changed it, and keeps the last four', async (t) => {
  const { calls, publish, folders } = await setUp(t);
  const blob = await publish(archiveWith('one'));
  const file = join(await folders.fetch(blob), 'lib/core');
  await folders.fetch(blob);
  assert.deepEqual(calls, ['put', 'get']);
  rmSync(file);
  await folders.fetch(blob);
  assert.equal(readFileSync(file, 'utf8'), 'one');
  for (const text of ['2', '3', '4', '5']) {
    assert.ok(existsSync(file));
    await folders.fetch(await publish(archiveWith(text)));
  }
  assert.ok(!existsSync(file));
});
