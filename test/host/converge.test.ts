import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { converge } from '../../shared/host/converge.ts';
import { ModuleFailure, NotNative } from '../../shared/host/failure.ts';
import { nativeModules } from '../../shared/modules/native.ts';
import { sh } from '../../shared/transport/script.ts';
import { localTarget } from '../support/local-target.ts';
import { moduleContext, runLoop, runModule } from '../support/module-context.ts';

const root = mkdtempSync(join(tmpdir(), 'drover-converge-'));
const { target: local, close } = await localTarget();
const target = { ...local, isLocal: false };
after(() => close().then(() => rmSync(root, { recursive: true })));

const newPath = () => join(mkdtempSync(join(root, 'case-')), 'file');
const appending = (path, word) => () => ({ commands: [{ script: sh`printf %s ${word} >>${path}` }] });

for (const [checkMode, content, fields] of [
  [false, 'ab', { changed: true, known: 1, done: 2, later: 3, diff: 'shown' }],
  [true, undefined, { changed: true, known: 1, later: 3, diff: 'shown' }],
]) {
  test(`a chain of plans is ${checkMode ? 'only reported in check mode' : 'carried out in order'}`, async () => {
    const path = newPath();
    const plan = {
      work: appending(path, 'a'),
      result: { known: 1 },
      diff: () => 'shown',
      done: () => ({ result: { done: 2 } }),
      next: () => ({ work: appending(path, 'b'), result: { later: 3 } }),
    };
    assert.deepEqual(await converge(() => plan, moduleContext({ target, checkMode, diffMode: true })), fields);
    assert.equal(existsSync(path) ? readFileSync(path, 'utf8') : undefined, content);
  });
}

test('a tool may tell afterwards that nothing changed, and a diff needs diff mode', async () => {
  const plan = { work: appending(newPath(), 'a'), diff: () => 'shown', done: () => ({ changed: false }) };
  assert.deepEqual(await converge(() => plan, moduleContext({ target })), { changed: false });
});

test('a plan may undo its failed work', async () => {
  const path = newPath();
  const plan = {
    work: () => ({ commands: [{ script: sh`false`, failure: () => new ModuleFailure('refused') }] }),
    failed: (failure) => ({ work: appending(path, 'undone'), next: () => Promise.reject(failure) }),
  };
  await assert.rejects(
    converge(() => plan, moduleContext({ target })),
    { message: 'refused' },
  );
  assert.equal(readFileSync(path, 'utf8'), 'undone');
});

test('a plan cleans up before its task goes to the bridge', async () => {
  const path = newPath();
  writeFileSync(path, 'scratch');
  const plan = { next: () => Promise.reject(new NotNative('needs curl')), ended: () => rmSync(path) };
  await assert.rejects(
    converge(() => plan, moduleContext({ target })),
    NotNative,
  );
  assert.equal(existsSync(path), false);
});

/** A target on which someone else edits the file just before each of our first changes. */
function contended(edit, times = 1) {
  let changes = 0;
  const change = (...request) => {
    if (++changes <= times) edit(changes);
    return target.change(...request);
  };
  return { ...target, change };
}

const key = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl';
for (const [module, args, ours] of [
  ['lineinfile', { line: 'ours', create: true, backup: true }, /ours/],
  ['blockinfile', { block: 'ours', create: true }, /ours/],
  ['community.general.ini_file', { option: 'ours', value: '1' }, /ours/],
  ['known_hosts', { name: 'ours', key: `ours ${key}` }, /ours/],
]) {
  for (const before of [undefined, '# old\n']) {
    test(`${module} keeps what another writer has just put into ${before ? 'the' : 'a new'} file`, async () => {
      const path = newPath();
      if (before) writeFileSync(path, before);
      const theirs = (count) => writeFileSync(path, `# theirs ${count}\n`, { flag: 'a' });
      const result = await runModule(module, { path, ...args }, { target: contended(theirs, 3) });
      assert.equal(result.changed, true);
      const text = readFileSync(path, 'utf8');
      for (const pattern of [ours, /theirs 1\n# theirs 2\n# theirs 3/]) assert.match(text, pattern);
      assert.equal(readdirSync(join(path, '..')).length, args.backup ? 2 : 1);
    });
  }
}

test('copy without force leaves a file that another writer has just made', async () => {
  const dest = newPath();
  const racing = contended(() => writeFileSync(dest, 'theirs'));
  assert.equal((await runModule('copy', { dest, content: 'ours', force: false }, { target: racing })).changed, false);
  assert.equal(readFileSync(dest, 'utf8'), 'theirs');
});

test('a joined loop that meets another writer in its second folder makes each edit once', async () => {
  const [first, second] = [newPath(), newPath()];
  for (const path of [first, second]) writeFileSync(path, 'x\n');
  const items = [first, second, second].map((path) => ({ path, regexp: 'x$', replace: '+x' }));
  const racing = contended(() => writeFileSync(second, 'theirs\nx\n'));
  const results = await runLoop(await nativeModules.get('ansible.builtin.replace')(), items, { target: racing });
  assert.deepEqual(
    results.map(({ changed }) => changed),
    [true, true, true],
  );
  assert.deepEqual([readFileSync(first, 'utf8'), readFileSync(second, 'utf8')], ['+x\n', 'theirs\n++x\n']);
});

test('a file that never holds still fails the task, and is left alone', async () => {
  const path = newPath();
  const racing = contended((count) => writeFileSync(path, `${count}\n`), Infinity);
  const result = await runModule('lineinfile', { path, line: 'ours', create: true }, { target: racing, sleep() {} });
  assert.equal(result.msg, `Could not edit ${path}: something else keeps changing it.`);
  assert.doesNotMatch(readFileSync(path, 'utf8'), /ours/);
});
