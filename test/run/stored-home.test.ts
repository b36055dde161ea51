import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { open } from 'lmdb';
import { project } from '../support/cli.ts';

// The rows and blobs of a DROVER_HOME as release 0.1.0 wrote them, with the project. It is never written again.
// The runs took their folder to be /proc/self/cwd, so that they can be resumed from any folder.
const fixture = JSON.parse(readFileSync(new URL('fixtures/home-0.1.0.json', import.meta.url), 'utf8'));
const [finished, applied, interrupted] = [
  '20270102-164827656-5d150529',
  '20270102-164828200-d73cc34d',
  '20270102-164828963-2cb12644',
];
const expiryOffset = 1;

async function restore() {
  const { cwd, home, drover } = project(fixture.project);
  const store = join(home, 'store');
  for (const [name, bytes] of Object.entries(fixture.blobs)) {
    mkdirSync(dirname(join(store, 'blobs', name)), { recursive: true });
    writeFileSync(join(store, 'blobs', name), String(bytes), 'base64');
  }
  const database = open({ path: join(store, 'data.mdb') });
  for (const [name, rows] of Object.entries(fixture.tables)) {
    const table = database.openDB({ name, encoding: 'binary', keyEncoding: 'binary' });
    for (const [key, bytes] of Object.entries(rows as object)) {
      const row = Buffer.from(bytes, 'base64');
      row.writeDoubleBE(Date.now() / 1000 + 86_400, expiryOffset);
      table.putSync(Buffer.from(key, 'base64'), row);
    }
  }
  await database.close();
  async function output(line, env = {}, exitCode = 0) {
    const { status, stdout, stderr } = await drover(line.split(' '), { env: { DROVER_HOME: home, ...env } });
    assert.equal(status, exitCode, stdout + stderr);
    return stdout;
  }
  return { cwd, output };
}

const eventsIn = (text) => text.trim().split('\n').map(JSON.parse);

test('the finished runs of 0.1.0 open whole', async () => {
  const { output } = await restore();
  const events = eventsIn(await output(`watch ${finished} --json`, {}, 2));
  assert.deepEqual(events.flatMap(({ result }) => result?.stdout ?? []).sort(), ['spoken by a', 'spoken by b']);
  assert.deepEqual(
    events.filter(({ kind, host }) => kind === 'progress' && host === 'a').map(({ progress }) => progress.result.msg),
    ['item 1', 'item two'],
  );
  assert.equal(events.at(-1).stats.b.failures, 1);
  assert.match(await output(`watch ${finished}`, { ANSIBLE_SHOW_CUSTOM_STATS: '1' }, 2), /"answer": 42/);
  assert.match(await output(`show ${finished}`), /b is broken/);
  assert.match(await output(`watch ${applied}`), /"msg": "hello"/);
});

test('its facts and catalogs open whole', async () => {
  const { cwd, output } = await restore();
  const { a, b } = JSON.parse(await output('facts all -i a,b, --json'));
  assert.deepEqual([a.facts.ansible_system, b.facts.ansible_system], ['Linux', 'Linux']);
  const { resources } = JSON.parse(await output('catalog --stored a'));
  assert.equal(resources.find(({ title }) => title === 'greeting').parameters.message, 'hello');
  writeFileSync(join(cwd, 'use.yml'), '- {hosts: a, gather_facts: no, tasks: [debug: {var: ansible_system}]}');
  const cache = { ANSIBLE_CACHE_PLUGIN: 'jsonfile', ANSIBLE_CACHE_PLUGIN_TIMEOUT: '0' };
  assert.match(await output('playbook -i a,b, -c local use.yml', cache), /"ansible_system": "Linux"/);
  writeFileSync(join(cwd, 'collect.pp'), 'Notify <<| |>>');
  assert.match(await output('apply collect.pp -i b, -c local --scope fixture'), /Notify\[from a\]/);
});

test('its interrupted run goes on to the end, with its variables and handlers, and repeats nothing', async () => {
  const { cwd, output } = await restore();
  const shown = await output(`resume ${interrupted}`);
  assert.match(
    shown,
    /TASK \[Before\][\s\S]*TASK \[After\][\s\S]*RUNNING HANDLER \[Handle\][\s\S]*b +: ok=\d+ +changed=4/,
  );
  for (const host of ['a', 'b'])
    assert.equal(readFileSync(join(cwd, `${host}.log`), 'utf8'), 'before\nincluded\nafter early remembered\nhandled\n');
  assert.equal(await output(`watch ${interrupted}`), shown);
});
