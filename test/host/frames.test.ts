import assert from 'node:assert/strict';
import { test } from 'node:test';
import { perform } from '../../shared/host/perform.ts';
import { askEach } from '../../shared/host/reading.ts';
import { sh } from '../../shared/transport/script.ts';
import { localTarget } from '../support/local-target.ts';

const scripts = [sh`printf one`, sh`echo two; echo warning >&2`, sh`:`, sh`printf fault >&2; (exit 3)`];
const outcomes = [
  { rc: 0, stdout: 'one', stderr: '' },
  { rc: 0, stdout: 'two\n', stderr: 'warning\n' },
  { rc: 0, stdout: '', stderr: '' },
  { rc: 3, stdout: '', stderr: 'fault' },
];

test('each script of a request has its own status, output and complaints', async (t) => {
  const { target, close } = await localTarget();
  t.after(close);
  assert.deepEqual(await askEach(target, scripts), outcomes);
  assert.deepEqual(await askEach(target, scripts.toReversed()), outcomes.toReversed());
  const commands = scripts.map((script) => ({ script }));
  assert.deepEqual((await perform(target, { commands: commands.slice(0, 3) })).outcomes, outcomes.slice(0, 3));
  await assert.rejects(perform(target, { commands: commands.toReversed() }), { message: 'fault' });
  await assert.rejects(perform(target, { commands }), { message: 'fault' });
});
