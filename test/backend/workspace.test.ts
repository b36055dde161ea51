import assert from 'node:assert/strict';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openEmbeddedPorts } from '../../shared/backend/embedded/ports.ts';
import { bringHome } from '../../shared/backend/stack/apply-write.ts';
import { writeArchive } from '../../shared/backend/stack/archive.ts';
import { collectBundle } from '../../shared/backend/stack/pack.ts';
import { stackKey } from '../../shared/backend/stack/stack-key.ts';
import { Scratch } from '../../shared/backend/stack/working-copy.ts';
import { openStackWorkspace } from '../../shared/backend/stack/workspace.ts';
import { emptyPlay, programIn, temporaryHome } from './project.ts';

/** A packed project, and executors that each have a disk of their own. */
async function setUp(t, files = {}) {
  let ports;
  t.after(() => ports.close());
  const root = temporaryHome(t, { 'project/play.yml': emptyPlay, ...files });
  ports = await openEmbeddedPorts(join(root, 'stack'));
  const program = programIn(root);
  const { name: bundle, bytes } = writeArchive(await collectBundle(program));
  await ports.blobs.put(bundle, bytes);
  const key = stackKey(async () => 'key');
  const [one, two] = ['one', 'two'].map((name) => new Scratch(join(root, name), ports.blobs));

  async function open(scratch, run = 'run1') {
    const services = { ...ports, scratch, stackKey: key, vaultSecrets: [] };
    const workspace = await openStackWorkspace(run, { program, bundle }, services);
    return { ...workspace, path: (name) => join(workspace.options.cwd, name) };
  }
  const home = (writes) => bringHome([program.cwd], writes, ports.blobs, key);
  return { root, project: program.cwd, one, two, open, home, ports };
}

test('files, folders, links and removals reach other executors and the user, encrypted', async (t) => {
  const { project, one, two, open, home, ports } = await setUp(t, { 'project/old/a': '', 'project/swap/a': '' });
  const [writer, reader] = [await open(one), await open(two)];
  mkdirSync(writer.path('out/empty'), { recursive: true });
  writeFileSync(writer.path('out/token'), 'very secret', { mode: 0o600 });
  symlinkSync(writer.path('out/token'), writer.path('latest'));
  for (const name of ['old', 'swap']) rmSync(writer.path(name), { recursive: true });
  writeFileSync(writer.path('swap'), 'now a file');
  const writes = await writer.collectWrites();
  for (const _ of [1, 2]) await reader.applyWrites(writes);
  await home(writes);
  for (const folder of [reader.options.cwd, project]) {
    assert.deepEqual(readdirSync(folder, { recursive: true }).sort(), [
      'latest',
      'out',
      'out/empty',
      'out/token',
      'play.yml',
      'swap',
    ]);
    assert.equal(readFileSync(join(folder, 'latest'), 'utf8'), 'very secret');
    assert.equal(statSync(join(folder, 'out/token')).mode & 0o777, 0o600);
  }
  assert.deepEqual([await writer.collectWrites(), await reader.collectWrites()], [[], []]);
  const { blob } = writes.find(({ path }) => path.endsWith('token'));
  assert.ok(!(await ports.blobs.get(blob)).includes('very secret'));
});

test('executors may change a file in turn, but not at once', async (t) => {
  const { one, two, open } = await setUp(t, { 'project/log': '' });
  const both = [await open(one), await open(two)];
  const append = (workspace) => {
    appendFileSync(workspace.path('log'), `${both.indexOf(workspace)}`);
    return workspace.collectWrites();
  };
  for (const workspace of both) {
    const writes = await append(workspace);
    for (const each of both) await each.applyWrites(writes);
  }
  assert.equal(readFileSync(both[0].path('log'), 'utf8'), '01');
  const rivals = (await Promise.all(both.map(append))).flat();
  await assert.rejects(both[0].applyWrites(rivals), /changed .*project\/log in the same task/);
});

test('a generated password is the same on every executor and in later runs', async (t) => {
  const { one, two, open } = await setUp(t);
  const both = [await open(one), await open(two)];
  const [first, second] = await Promise.all(
    both.map((each, index) => each.createOnce(each.path('secrets/db'), `word${index}`)),
  );
  assert.equal(first, second);
  await both[0].close();
  assert.ok(!existsSync(both[0].path('secrets/db')));
  const later = await open(one, 'run2');
  assert.equal(await later.createOnce(later.path('secrets/db'), 'another'), first);
});

test('only the project folder may be written', async (t) => {
  const { project, one, open } = await setUp(t);
  const workspace = await open(one);
  for (const path of ['out/a', join(project, 'out/a')])
    assert.equal(workspace.forWriting(path), workspace.path('out/a'));
  for (const path of ['../a', '~/a', '/srv/a'])
    assert.throws(() => workspace.forWriting(path), /outside the project folder/);
});

test('nothing is brought home to a place outside the project', async (t) => {
  const { root, project, home } = await setUp(t, { 'outside/keep': '', 'project/mine/keep': '' });
  await home([{ kind: 'link', path: join(project, 'exit'), target: '../outside' }]);
  for (const path of [
    `${project}/../outside/keep`,
    `${project}/exit/keep`,
    `${project}2/a`,
    `${project}/.git/hooks`,
    project,
  ]) {
    await assert.rejects(home([{ kind: 'removed', path }]), /outside the project folder/);
    await assert.rejects(home([{ kind: 'folder', path, mode: 0o755 }]), /outside the project folder/);
  }
  await home([{ kind: 'removed', path: join(project, 'mine') }]);
  assert.ok(existsSync(join(root, 'outside/keep')) && existsSync(join(project, 'mine/keep')));
});

test("a journal in the project folder is not taken for the user's files", async (t) => {
  const { one, open, project } = await setUp(t);
  const workspace = await open(one);
  mkdirSync(workspace.path('.drover-0123456789abcdef/tmp'), { recursive: true });
  assert.deepEqual(await workspace.collectWrites(), []);
  assert.equal(workspace.userPaths(`see ${workspace.path('play.yml')}:1`), `see ${project}/play.yml:1`);
});
