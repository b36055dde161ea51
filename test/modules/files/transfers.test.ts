import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openHost } from './harness.ts';

const sandbox = await openHost();

test('a folder costs one read and one change, and then one read', async () => {
  const { run, calls } = sandbox(
    'for d in 1 2 3; do mkdir -p in/$d; for f in 1 2 3; do seq $d$f >in/$d/$f; done; done',
  );
  await run('copy', { src: 'in', dest: '$D/out', mode: 'u=rwX,go=' });
  await run('copy', { src: 'in', dest: '$D/out', mode: 'u=rwX,go=' });
  assert.deepEqual(calls, ['read', 'change', 'read']);
});

test("one folder's default access list stays out of the files of another", async () => {
  const { run, shell } = sandbox(
    'mkdir -p in/a in/b out/a out/b; echo 1 >in/a/x; echo 2 >in/b/y; setfacl -dm u:1:rw out/a',
  );
  await run('copy', { src: 'in/', dest: '$D/out' });
  assert.equal(shell('cat out/b/y; getfacl --skip-base out/b/y'), '2\n');
});

test('a folder that is mended from within the host costs one change', async () => {
  const { run, shell, calls } = sandbox('mkdir in out; for f in 1 2 3; do echo new >in/$f; echo old >out/$f; done');
  await run('copy', { src: '$D/in/', dest: '$D/out', remote_src: true });
  shell('diff -r in out');
  assert.deepEqual(calls, ['read', 'read', 'read', 'change']);
});

test('an edit creates the file at the end of a chain of links', async () => {
  const { run, shell } = sandbox('ln -s m l; ln -s f m');
  await run('lineinfile', { path: '$D/l', line: 'a', create: true });
  assert.equal(shell('cat f'), 'a\n');
});

test('a vaulted source is decrypted unless the task says not to', async () => {
  const { run, shell, folder } = sandbox(`echo '$ANSIBLE_VAULT;1.1;AES256' >v`);
  const files = { find: () => `${folder}/v`, decrypted: () => Buffer.from('plain\n') };
  await run('copy', { src: 'v', dest: '$D/a' }, { files });
  await run('copy', { src: 'v', dest: '$D/b', decrypt: false }, { files });
  assert.equal(shell('cat a b'), 'plain\n$ANSIBLE_VAULT;1.1;AES256\n');
});

test('a diff under no_log shows no content', async () => {
  const { run } = sandbox('echo old-secret >a');
  const result = await run('copy', { dest: '$D/a', content: 'new-secret' }, { diffMode: true, noLog: true });
  assert.equal(result.changed, true);
  assert.doesNotMatch(JSON.stringify(result), /secret/);
});

test('an upload cut midway leaves the old file whole', async () => {
  const { run, shell, folder } = sandbox('echo old >a; head -c 3000000 /dev/zero >big');
  const { target } = (await openHost())();
  const cut = (stdin) => ({
    length: stdin.length,
    async *open() {
      yield Buffer.alloc(1_000_000);
      throw new Error('The line went dead.');
    },
  });
  const broken = { ...target, change: (script, { stdin }) => target.change(script, { stdin: cut(stdin) }) };
  await assert.rejects(run('copy', { src: 'big', dest: `${folder}/a` }, { target: broken }));
  assert.equal(shell('cat a; ls -A'), 'old\na\nbig\n');
});

test('a download cut midway leaves the old file whole', async () => {
  const { run, shell, target } = sandbox('echo new >a; mkdir out; echo old >out/a');
  const download = async (_script, openSink) => {
    await new Promise((resolve) => openSink().write('ne', resolve));
    throw new Error('The line went dead.');
  };
  await assert.rejects(run('fetch', { src: '$D/a', dest: 'out/', flat: true }, { target: { ...target, download } }));
  assert.equal(shell('cat out/a; ls -A out'), 'old\na\n');
});

test("a host's name cannot lead a fetch out of dest", async () => {
  const { run, shell } = sandbox('touch a');
  assert.match((await run('fetch', { src: '$D/a', dest: 'out/in' }, { host: '..' })).msg, /directory traversal/);
  assert.equal(shell('ls'), 'a\n');
});
