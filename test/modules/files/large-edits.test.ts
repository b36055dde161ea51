import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { blockinfile } from '../../../shared/modules/files/blockinfile.ts';
import { lineinfile } from '../../../shared/modules/files/lineinfile.ts';
import { replace } from '../../../shared/modules/files/replace.ts';
import { sealTranscript, unsealTranscript } from '../../../shared/transport/journal/transcript.ts';
import { toDict } from '../../../shared/values/plain.ts';
import { localTarget } from '../../support/local-target.ts';
import { moduleContext } from '../../support/module-context.ts';

// Wide characters and a stray byte fall on the borders of the pieces in which a large text travels.
const bytesOf = (word, count) =>
  Buffer.concat(Array(count).fill(Buffer.concat([Buffer.from(`${word} ${'😀'.repeat(40)}é`), Buffer.of(0xff, 10)])));
const count = 110_000;

test('a large file is edited byte for byte', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'drover-large-edit-'));
  const { target, close } = await localTarget();
  t.after(() => close().then(() => rmSync(folder, { recursive: true })));
  const path = join(folder, 'file');
  const [before, after] = [bytesOf('old', count), bytesOf('newer', count)];
  const block = '# BEGIN ANSIBLE MANAGED BLOCK\nx\n# END ANSIBLE MANAGED BLOCK\n';
  writeFileSync(path, before);
  for (const [module, args, expected] of [
    [lineinfile, { line: 'top', insertbefore: 'BOF' }, ['top\n', before]],
    [replace, { regexp: '^old', replace: 'newer' }, ['top\n', after]],
    [blockinfile, { block: 'x', insertafter: '^top' }, ['top\n', block, after]],
    [lineinfile, { regexp: '^(top|x)$', state: 'absent' }, [block.replace('x\n', ''), after]],
  ]) {
    const result = await module.run(toDict({ path, ...args }), moduleContext({ target }));
    assert.equal(result.get('changed'), true, result.get('msg'));
    assert.ok(
      readFileSync(path).equals(Buffer.concat(expected.map((piece) => Buffer.from(piece)))),
      JSON.stringify(args),
    );
  }
});

test("a claim holds a large file's read whole", () => {
  const book = { seal: (bytes) => bytes, unseal: (bytes) => bytes };
  const outcome = { rc: 0, stdout: bytesOf('"\\\0', 20_000), stderr: Buffer.from('"note"') };
  const exchanges = ['a', 'b'].map((hash) => ({ hash, outcome }));
  const transcript = { first: 2, exchanges, claimed: 'c' };
  assert.deepEqual(unsealTranscript(book, sealTranscript(book, transcript)), transcript);
});
