import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Option } from 'commander';
import { applyManifest, listRuns, readRun, retry, runModule, runPlaybook, upload } from '../../library/index.ts';
import { openBackend } from '../../shared/backend/open.ts';
import { allOptions } from '../../shared/config/run-options.ts';
import { readRun as readRecord } from '../../shared/run/history.ts';
import { packPart } from '../../shared/run/storage/records.ts';
import { RunStore } from '../../shared/run/storage/run-store.ts';
import { jsonOf, localProject } from '../operator/support.ts';

function setUp() {
  const tasks = `- fail:\n  when: inventory_hostname == 'b' and not mended\n- shell: echo {{ inventory_hostname }}{{ word }} >>marks`;
  const project = localProject('a\nb\nc', tasks, { keywords: '  serial: 1\n', files: { 'vars.yml': 'mended: false' } });
  const place = { cwd: project.cwd, env: { PATH: process.env.PATH, HOME: project.home } };
  const options = { ...place, inventory: 'hosts', extraVarsFiles: ['vars.yml'], extraVars: { word: 1 } };
  return { ...project, place, options, read: (name) => readFileSync(join(project.cwd, name), 'utf8') };
}

test('each option has the name of its flag', () => {
  for (const [name, { flag }] of Object.entries(allOptions)) assert.equal(new Option(flag).attributeName(), name);
});

test('a program applies a manifest and uploads a file', async () => {
  const { place, write, read, cwd } = setUp();
  const options = { ...place, inventory: 'hosts', limit: 'a' };
  write('site.pp', `file { '${cwd}/made': content => 'by Puppet' }`);
  const tried = await applyManifest('site.pp', { ...options, noop: true }).result;
  assert.equal(tried.verdict, 'ok');
  assert.throws(() => read('made'), /ENOENT/);
  await applyManifest('site.pp', options).result;
  await upload('all', { ...options, content: '{{ text }}', destination: join(cwd, 'sent') }).result;
  assert.deepEqual([read('made'), read('sent')], ['by Puppet', '{{ text }}']);
  await assert.rejects(upload('all', { ...options, content: 'a' }).result, /needs a --destination/);
  await assert.rejects(applyManifest('site.pp', { ...options, startAtTask: 'a' }).result, /startAtTask/);
  await assert.rejects(applyManifest('site.pp', { ...options, modulePath: ['a'] }).result, /modulePath/);
  await assert.rejects(runModule('a', { ...options, module: 'ping', lock: false }).result, /lock/);
});

test('a program reads the history, and retries with what that does not keep', async () => {
  const { place, options, write, read } = setUp();
  const first = await runPlaybook('play.yml', { ...options, becomePassword: 'sesame' }).result;
  assert.deepEqual([first.verdict, first.notReached], ['failed', ['c']]);
  const stored = await readRun(undefined, place);
  assert.deepEqual([stored.id, stored.status, stored.result.notReached], [first.id, 'failed', ['c']]);
  assert.equal(stored.events.filter(({ status }) => status === 'failed').length, 1);

  write('vars.yml', 'mended: true');
  const again = { ...place, extraVars: { word: 2 }, becomePassword: 'sesame' };
  await assert.rejects(retry(first.id, place).result, { remedy: /keeps no value of --extra-vars/ });
  await assert.rejects(retry(first.id, { ...again, becomePassword: undefined }).result, { remedy: /becomePassword/ });
  await assert.rejects(retry(first.id, { ...again, args: 'a' }).result, { remedy: /Leave out --args/ });
  await assert.rejects(retry(first.id, { ...again, extraVarsFiles: ['more.yml'] }).result, {
    remedy: /Leave out extraVarsFiles/,
  });
  const second = await retry(first.id, again).result;
  assert.equal(read('marks'), 'a1\nb2\nc2\n');
  assert.deepEqual((await retry(second.id, place).result).contacted, {});
  const ids = async (filter) => (await listRuns({ ...place, ...filter })).map(({ id }) => id);
  assert.deepEqual(await ids({}), [second.id, first.id]);
  assert.deepEqual(await ids({ status: 'failed' }), [first.id]);
  assert.deepEqual(await ids({ host: 'c' }), [second.id]);
});

test("the CLI retries a program's run", async () => {
  const { options, write, read, drover } = setUp();
  await runPlaybook('play.yml', options).result;
  write('vars.yml', 'mended: true');
  assert.equal((await drover(['retry', '-e', 'word=2'])).status, 0);
  assert.equal(read('marks'), 'a1\nb2\nc2\n');
});

test('a run whose flags were stored as words, as by release 0.1.0, is retried', async () => {
  const { place, write, read, drover } = setUp();
  const words = [
    '--skip-tags=x',
    '--skip-tags=y',
    '--inventory=hosts',
    '--extra-vars=@vars.yml',
    '--verbose',
    '--verbose',
    '--diff',
    '--forks=2',
  ];
  await drover(['playbook', 'play.yml', ...words]);
  const { id } = await jsonOf(drover, ['show']);
  const backend = await openBackend(place);
  const { invocation, ...record } = await readRecord(backend.ports, id);
  const run = new RunStore(backend.ports, id, 1);
  const old = { ...record, folders: undefined, invocation: { ...invocation, values: undefined, options: words } };
  await run.put(run.listing, [packPart(old)]);
  await backend.close();
  write('vars.yml', '{mended: true, word: 3}');
  assert.equal((await drover(['retry'])).status, 0);
  assert.equal(read('marks'), 'a3\nb3\nc3\n');
  assert.equal((await jsonOf(drover, ['show'])).command, `drover playbook play.yml ${words.join(' ')}`);
});

test("the history keeps a command's output only if the command line printed it", async () => {
  const { place, drover } = setUp();
  const kept = async () => (await readRun(undefined, place)).result.contacted.a.result.stdout;
  const { contacted } = await runModule('a', { ...place, inventory: 'hosts', args: 'echo word' }).result;
  assert.deepEqual([contacted.a.result.stdout, await kept()], ['word', undefined]);
  await drover(['run', 'a', '-i', 'hosts', '-a', 'echo word']);
  assert.equal(await kept(), 'word');
});
