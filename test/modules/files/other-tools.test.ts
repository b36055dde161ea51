import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testFileModules } from './behaviours.ts';
import { openHost } from './harness.ts';

const sandbox = await openHost('other');
testFileModules(sandbox);

test('a replaced file keeps its access list without GNU cp', async () => {
  const { run, shell } = sandbox('echo a >a; setfacl -m u:1:rw a');
  assert.ok((await run('lineinfile', { path: '$D/a', line: 'b' })).changed);
  assert.match(shell('getfacl -n a'), /^user:1:rw-$/m);
});

const withoutPython = await openHost('other, without Python');
test('a tool for which nothing can stand in is named, and nothing is changed', async () => {
  const { run, state } = withoutPython('echo a >a');
  const before = state();
  for (const [name, args] of [
    ['stat', { path: '$D/a' }],
    ['find', { paths: '$D' }],
    ['copy', { content: 'b', dest: '$D/a' }],
    ['lineinfile', { path: '$D/a', line: 'b' }],
    ['file', { path: '$D/a', state: 'absent' }],
  ]) {
    const { failed, msg } = await run(name, args);
    assert.ok(failed, name);
    assert.match(msg, /^The host's (find or )?stat is missing or of another kind/);
  }
  assert.equal(state(), before);
});
