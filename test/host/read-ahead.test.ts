import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { ModuleFailure } from '../../shared/host/failure.ts';
import { inspect } from '../../shared/host/files/inspect.ts';
import { readTextFile } from '../../shared/host/files/text-file.ts';
import { queryEach } from '../../shared/host/queries.ts';
import { ReadAhead } from '../../shared/host/read-ahead/read-ahead.ts';
import { sh } from '../../shared/transport/script.ts';
import { localTarget } from '../support/local-target.ts';

async function start(t) {
  const folder = mkdtempSync(join(tmpdir(), 'drover-read-ahead-'));
  const { target, close } = await localTarget();
  t.after(() => close().then(() => rmSync(folder, { recursive: true })));
  const reads = t.mock.method(target, 'read').mock;
  /** Gives each item's outcome, and the items that had to wait for their turn. */
  async function runItems(length, item) {
    const waited = [];
    const ahead = new ReadAhead(target, {
      length,
      async run(index, turn) {
        const outcome = await item(index, { target: turn.share(target), turn });
        if (turn.hasCome) waited.push(index);
        return outcome;
      },
    });
    const outcomes = [];
    for (let index = 0; index < length; index++) outcomes.push(await ahead.run(index));
    return { outcomes, waited };
  }
  return { folder, target, reads, runItems };
}

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

test('items that only read share round trips, and each gets its own reply', async (t) => {
  const { reads, runItems } = await start(t);
  const { outcomes } = await runItems(84, async (index, { target }) => {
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

test('an item sees the change of the one before it, which is made once', async (t) => {
  const { folder, runItems } = await start(t);
  const log = join(folder, 'log');
  const { outcomes, waited } = await runItems(6, async (index, { target }) => {
    const { stdout } = await target.read(sh`cat ${log}`);
    if (index === 2) await target.change(sh`printf x >>${log}`);
    return String(stdout);
  });
  assert.deepEqual(outcomes, ['', '', '', 'x', 'x', 'x']);
  assert.deepEqual(waited, [2]);
});

for (const [name, ask] of Object.entries({
  "runs a user's command": ({ target }) => target.read(sh`true`, { ownPipes: true }),
  'uses a scratch file': ({ target }) => target.read(sh`ls "$DROVER_TMP"`),
  'reads twice at once': ({ target }) => Promise.all([target.read(sh`true`), target.read(sh`false`)]),
  pauses: ({ turn }) => turn.wait(),
})) {
  test(`an item that ${name} waits for its turn`, async (t) => {
    const { runItems } = await start(t);
    const item = async (index, context) => [index === 1 && (await ask(context))];
    assert.deepEqual((await runItems(4, item)).waited, [1]);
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

test('a query runs once for all items, and a word that breaks it fails only its own item', async (t) => {
  const { folder, reads, runItems } = await start(t);
  const command = sh`list() { echo >>${join(folder, 'runs')}; case $* in *bad*) return 2;; esac; echo "$*"; }; list`;
  const check = ({ rc }) => {
    if (rc !== 0) throw new ModuleFailure('refused');
  };
  const askAbout = (words) =>
    runItems(words.length, (index, { target }) =>
      queryEach(target, [{ command, words: [words[index]], check }]).then(
        ([{ stdout }]) => stdout.trim().split(' ').includes(words[index]),
        ({ message }) => message,
      ),
    );
  assert.deepEqual((await askAbout(upTo(100).map(String))).outcomes, Array(100).fill(true));
  assert.deepEqual([reads.callCount(), readFileSync(join(folder, 'runs'), 'utf8')], [1, '\n']);
  assert.deepEqual((await askAbout(['a', 'bad', 'c', 'd'])).outcomes, [true, 'refused', true, true]);
});

test('items that read one file each get the output of their own probes, though these have one name', async (t) => {
  const { folder, reads, runItems } = await start(t);
  const { outcomes } = await runItems(3, async (index, { target }) => {
    const { probes } = await readTextFile(target, join(folder, 'fstab'), { point: sh`echo ${index}` });
    return probes.point;
  });
  assert.deepEqual([outcomes, reads.callCount()], [['0', '1', '2'], 1]);
});

test('items that inspect one path with different probes of one name ask one by one', async (t) => {
  const { folder, runItems } = await start(t);
  const { outcomes } = await runItems(3, async (index, { target }) => {
    const snapshot = await inspect(target, { paths: [{ path: folder, probes: { point: sh`echo ${index}` } }] });
    return snapshot.at(folder).probes.point;
  });
  assert.deepEqual(outcomes, ['0', '1', '2']);
});
