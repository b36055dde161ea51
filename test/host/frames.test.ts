import assert from 'node:assert/strict';
import { test } from 'node:test';
import { framed } from '../../shared/host/frames.ts';
import { outcomeOf } from '../../shared/host/outcome.ts';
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

test('pooled complaints go to the script that fails, and never to a later one', async (t) => {
  const { target, close } = await localTarget();
  t.after(close);
  for (const send of [target.read, target.change]) {
    const run = async (some, pooled) => {
      const { script, split } = framed(some, pooled);
      return split(await send(script)).map(outcomeOf);
    };
    assert.deepEqual((await run(scripts, 2)).slice(2), outcomes.slice(2));
    assert.deepEqual(
      await run(scripts, 4),
      outcomes.map((outcome) => ({ ...outcome, stderr: '' })),
    );
    const ended = await run([scripts[1], sh`printf fault >&2; exit 3`, scripts[0]], 3);
    assert.deepEqual(ended.at(-1), { rc: 3, stdout: '', stderr: 'warning\nfault' });
  }
});
