import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { inspect, inspection } from '../../shared/host/files/inspect.ts';
import { mergeableIn, replyWithPart, surveyReading } from '../../shared/host/reading.ts';
import { localTarget } from '../support/local-target.ts';

test("a task's part of a merged answer is what it would have read, and holds nothing of other tasks' files", async (t) => {
  const { target, close } = await localTarget();
  const folder = mkdtempSync(join(tmpdir(), 'parts-'));
  t.after(() => close().then(() => rmSync(folder, { recursive: true })));
  const [file, link, other, missing] = ['file', 'link', 'other', 'missing'].map((name) => join(folder, name));
  writeFileSync(file, Buffer.of(0, 255, 10));
  writeFileSync(other, 'of another task');
  symlinkSync('file', link);
  const inquiry = { paths: [{ path: link, content: true, checksums: ['sha1'] }, { path: missing }], users: ['root'] };
  const seen = (snapshot) => [
    [snapshot.umask, snapshot.users.get('root'), snapshot.covers(file), snapshot.covers(other)],
    [link, file, missing].map(snapshot.at).map(({ own, target, ...rest }) => [own?.inode, target?.mode, rest]),
  ];
  const { script, read } = surveyReading(inspection, [{ paths: [{ path: other, content: true }] }, inquiry]);
  const merged = read(await target.read(script));
  const answering = {
    async read(own) {
      const reply = replyWithPart(mergeableIn(own), merged);
      assert.ok(!reply.stdout.includes('of another task'));
      return reply;
    },
  };
  assert.deepEqual(seen(await inspect(answering, inquiry)), seen(await inspect(target, inquiry)));
});
