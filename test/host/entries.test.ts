import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { entriesIn, entriesScript } from '../../shared/host/files/entries.ts';
import { sh } from '../../shared/transport/script.ts';

test('entries come with their texts, and one that cannot be read is refused', (t) => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'drover-entries-')));
  t.after(() => rmSync(folder, { recursive: true }));
  const [file, link, inner] = ['a %s\n', 'b', 'c'].map((name) => join(folder, name));
  writeFileSync(file, 'one\0two\n');
  symlinkSync(file, link);
  mkdirSync(inner);
  const { text } = entriesScript(sh`${folder}/* ${folder}/*.none`, { resolvesLinks: true });
  const list = (prelude) => entriesIn(execFileSync('sh', ['-c', prelude + text]).toString(), (name) => new Error(name));
  assert.deepEqual(list(''), [
    { name: file, path: file, text: 'one\0two\n' },
    { name: link, path: file, text: 'one\0two\n' },
    { name: inner, path: inner, text: undefined },
  ]);
  assert.throws(() => list('cat() { false; }; '), { message: file });
});
