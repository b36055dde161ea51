import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { after, test } from 'node:test';
import fc from 'fast-check';
import { parseOptions } from '../../../shared/modules/synchronize/options.ts';
import { Splitter } from '../../../shared/modules/synchronize/pull.ts';

const folder = mkdtempSync(join(tmpdir(), 'drover-stream-'));
after(() => rmSync(folder, { recursive: true }));

test('pulled files come apart at their marks, however the stream is cut', async () => {
  const mark = '<mark>';
  const content = fc.array(fc.constantFrom('<', '<mar', 'k', 'x'), { maxLength: 6 }).map((parts) => parts.join(''));
  const isWhole = fc.asyncProperty(
    fc.array(content, { maxLength: 4 }),
    fc.integer({ min: 1, max: 9 }),
    async (files, size) => {
      const drafts = files.map((_, index) => Buffer.from(join(folder, String(index))));
      const chunks =
        files
          .map((text) => text + mark)
          .join('')
          .match(new RegExp(`.{1,${size}}`, 'g')) ?? [];
      await pipeline(Readable.from(chunks), new Splitter(drafts, Buffer.from(mark)));
      assert.deepEqual(
        drafts.map((draft) => readFileSync(draft, 'utf8')),
        files,
      );
    },
  );
  await fc.assert(isWhole, { seed: 1, numRuns: 100 });
});

for (const [words, refusal] of [
  [['--remove-source-files'], /option --remove-source-files/],
  [['-avR'], /option -R/],
  [['--bwlimit=5'], /option --bwlimit/],
  [['--filter=:C'], /filter rule/],
  [['--filter=oops x'], /Unknown filter rule/],
  [['--filter=. itself'], /in a circle/],
  [[''], /further source/],
  [['--delete'], /does not work without --recursive/],
] as const) {
  test(`rsync_opts "${words}" is not done natively`, () =>
    assert.throws(() => parseOptions(words, () => '. itself'), refusal));
}
