import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { facilityOf, logLines } from '../../shared/transport/host-log.ts';

const run = { id: 'r1', startedAt: 0, startedBy: 'ann' };

test('any text gives short single lines that start with the run', () => {
  const property = fc.property(fc.string({ unit: 'binary', minLength: 1, maxLength: 3000, size: 'max' }), (text) => {
    for (const line of logLines(run, text)) {
      assert.match(line, /^run r1 \(started by ann\): \P{Cc}+$/u);
      assert.ok(Buffer.byteLength(line) < 1000);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('only a known facility reaches the host', () => {
  assert.deepEqual(['LOG_LOCAL3', 'LOG_X; id', undefined].map(facilityOf), ['local3', 'user', 'user']);
});
