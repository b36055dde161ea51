import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { frameSource, ReplySplitter } from '../../shared/transport/shell/frames.ts';
import { serveProgram } from '../../shared/transport/shell/source.ts';
import { project } from '../support/cli.ts';

test('replies come apart the same however the stream is cut', () => {
  const marker = 'abab1234';
  const payload = fc
    .array(fc.constantFrom('a', 'ab', 'abab123', '\n', '\0', 'x'.repeat(100)))
    .map((parts) => parts.join(''));
  const replies = fc.array(fc.tuple(payload, fc.constantFrom('done 0', 'stderr', 'gone')));
  const property = fc.property(replies, fc.infiniteStream(fc.integer({ min: 1, max: 120 })), (sent, sizes) => {
    const received: string[][] = [];
    let text = '';
    const splitter = new ReplySplitter(Buffer.from(marker), {
      payload(bytes) {
        text += bytes.toString();
      },
      status(line) {
        received.push([text, line]);
        text = '';
      },
    });
    let rest = Buffer.from(sent.map(([bytes, status]) => `${bytes}${marker}${status}\n`).join(''));
    for (const size of sizes) {
      if (rest.length === 0) break;
      splitter.push(rest.subarray(0, size));
      rest = rest.subarray(size);
    }
    assert.deepEqual(received, sent);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

for (const shell of ['dash', 'bash --posix', 'busybox ash']) {
  test(`${shell} runs no part of a long request that is cut short, nor the one before it again`, () => {
    const { cwd } = project({});
    const feed = 'cat first; until [ -s log ]; do sleep 0.01; done; cat second';
    for (const padding of ['x'.repeat(200), 'é'.repeat(20_000)]) {
      const request = (name) => frameSource(`echo ${name} >>log; : '${padding}'`, false);
      const second = request('second');
      for (const length of [second.indexOf('\n') + 1, second.indexOf(": '"), -12, -4, second.length]) {
        writeFileSync(join(cwd, 'first'), request('first'));
        writeFileSync(join(cwd, 'second'), second.subarray(0, length));
        execFileSync('sh', ['-c', `rm -f log; { ${feed}; } | ${shell} -c "$0"; true`, serveProgram('')], { cwd });
        assert.equal(readFileSync(join(cwd, 'log'), 'utf8'), length === second.length ? 'first\nsecond\n' : 'first\n');
      }
    }
  });
}
