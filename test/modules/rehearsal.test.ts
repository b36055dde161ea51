import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { inspect } from '../../shared/host/files/inspect.ts';
import { Lookahead } from '../../shared/modules/rehearsal.ts';
import { sh } from '../../shared/transport/script.ts';
import { localTarget } from '../support/local-target.ts';
import { moduleContext } from '../support/module-context.ts';

async function start(t) {
  const folder = mkdtempSync(join(tmpdir(), 'drover-rehearsal-'));
  const { target, close } = await localTarget();
  t.after(() => close().then(() => rmSync(folder, { recursive: true })));
  const reads = t.mock.method(target, 'read').mock;
  const context = moduleContext({ target });
  /** Gives each step's outcome, and the steps that ran in earnest. */
  async function runSteps(count, step) {
    const ahead = new Lookahead(target, count, (index, confine) => step(index, confine(context)));
    const [outcomes, earnest] = [[], []];
    for (let index = 0; index < count; index++) {
      const rehearsed = await ahead.outcomeOf(index);
      outcomes.push(rehearsed ?? (await step(index, context)));
      if (rehearsed !== undefined) continue;
      earnest.push(index);
      ahead.ranInEarnest(false);
    }
    return { outcomes, earnest };
  }
  return { folder, target, reads, runSteps };
}

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

test('steps that only read share round trips, and each gets its own reply', async (t) => {
  const { reads, runSteps } = await start(t);
  const { outcomes } = await runSteps(84, async (index, { target }) => {
    const { rc, stdout, stderr } = await target.read(
      sh`printf '%s\\000' "$x"${index}; x=leak; echo e${index} >&2; exit ${index}`,
    );
    return [rc, String(stdout), String(stderr)];
  });
  assert.deepEqual(
    outcomes,
    upTo(84).map((index) => [index, `${index}\0`, `e${index}\n`]),
  );
  assert.equal(reads.callCount(), 3);
});

test('a step sees the change of the one before it, which is made once', async (t) => {
  const { folder, runSteps } = await start(t);
  const log = join(folder, 'log');
  const { outcomes, earnest } = await runSteps(6, async (index, { target }) => {
    const { stdout } = await target.read(sh`cat ${log}`);
    if (index === 2) await target.change(sh`printf x >>${log}`);
    return String(stdout);
  });
  assert.deepEqual(outcomes, ['', '', '', 'x', 'x', 'x']);
  assert.deepEqual(earnest, [2]);
});

for (const [name, ask] of Object.entries({
  "runs a user's command": ({ target }) => target.read(sh`true`, { ownPipes: true }),
  'uses a scratch file': ({ target }) => target.read(sh`ls "$DROVER_TMP"`),
  'reads twice at once': ({ target }) => Promise.all([target.read(sh`true`), target.read(sh`false`)]),
  warns: ({ warn }) => warn('Look out'),
  'draws random bytes': ({ randomBytes }) => randomBytes(1),
  'reads the clock': ({ now }) => now(),
})) {
  test(`a step that ${name} runs in earnest`, async (t) => {
    const { runSteps } = await start(t);
    const step = async (index, context) => [index === 1 && (await ask(context))];
    assert.deepEqual((await runSteps(4, step)).earnest, [1]);
  });
}

test('many files that are read together keep their own content', async (t) => {
  const { folder, target } = await start(t);
  const contents = ['', 'no newline', 'a\0b\n', '', '\n', undefined, 'last'];
  const paths = contents.map((_, index) => join(folder, `it's $a\n${index}`));
  for (const [index, content] of contents.entries()) if (content !== undefined) writeFileSync(paths[index], content);
  const snapshot = await inspect(target, { paths: [folder, ...paths].map((path) => ({ path, content: true })) });
  assert.deepEqual(
    paths.map((path) => snapshot.at(path).content?.toString()),
    contents,
  );
  assert.equal(snapshot.at(folder).content, undefined);
});
