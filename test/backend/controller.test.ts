import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { homeOf, recordHome, welcomeLater } from '../../shared/backend/stack/homecoming.ts';
import { encryptVault } from '../../shared/formats/vault.ts';
import { RunStore } from '../../shared/run/storage/run-store.ts';
import { droverBin, project } from '../support/cli.ts';
import { programIn, temporaryHome } from './project.ts';

const vaulted = (text) => encryptVault(Buffer.from(text), Buffer.from('open sesame'));

test("a stack's own password opens static files, and a write outside the project fails", async () => {
  const { root, cwd, drover } = project({
    '../password': 'open sesame\n',
    'secrets.yml': vaulted('word: hidden'),
    'roles/keep/vars/main.yml': vaulted('other: too'),
    'roles/keep/tasks/main.yml': '- copy: {content: "{{ word }} {{ other }}", dest: "{{ home }}/kept"}',
    'play.yml': `
- hosts: localhost
  gather_facts: false
  vars_files: [secrets.yml]
  roles: [keep]
  tasks:
    - {copy: {content: x, dest: /tmp/lost}, ignore_errors: true}
    - {lineinfile: {path: "{{ item }}", line: x, create: true}, loop: [../lost, /tmp/lost], ignore_errors: true}
    - {fetch: {src: /etc/passwd, dest: "{{ '/tmp' }}/lost"}, ignore_errors: true}
`,
  });
  const stack = ['--vault-password-file', join(root, 'password')];
  const { status, stdout, stderr } = await drover(['playbook', 'play.yml', '-e', `home=${cwd}`], { stack });
  assert.equal(status, 0, stdout + stderr);
  assert.equal(readFileSync(join(cwd, 'kept'), 'utf8'), 'hidden too');
  assert.equal(stdout.match(/^(fatal|failed).*cannot keep \S+lost, which is outside the project/gm)?.length, 4, stdout);
});

test('watch brings home what a run wrote after its starter left', async () => {
  const { cwd, run } = project({
    'play.yml': `
- hosts: localhost
  gather_facts: false
  tasks: [pause: {seconds: 4}, copy: {content: x, dest: written}]`,
  });
  const script = `
    "$0" "$1" playbook play.yml >../log 2>&1 & starter=$!
    until grep -q PLAY ../log; do kill -0 $starter || exit; sleep 0.1; done
    kill $starter; id=$("$0" "$1" runs | tail -n 1 | cut -d ' ' -f 1)
    (cd / && "$0" "$1" watch $id); test ! -e written && "$0" "$1" watch`;
  const { status, stderr } = await run(['sh', '-c', script, process.execPath, droverBin], { stack: [] }).ended;
  assert.equal(status, 0, stderr);
  assert.equal(stderr.match(/waiting on the stack.* --stack Local"/g)?.length, 1, stderr);
  assert.ok(existsSync(join(cwd, 'written')));
});

test('executors go through tasks that only compute without a write for each, and the output keeps its order', async () => {
  const tasks = Array.from({ length: 60 }, (_, index) => ({ name: `n${index}`, debug: { msg: `m${index}` } }));
  const { root, drover } = project({ 'play.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]) });
  const stack = ['--hosts-per-executor', '1', '--call-log', join(root, 'calls')];
  const { stdout } = await drover(['playbook', '-i', 'a,b', 'play.yml'], { stack });
  assert.deepEqual(
    stdout.match(/\b[nm]\d+\b/g),
    tasks.flatMap(({ name, debug: { msg } }) => [name, msg, msg]),
  );
  assert.ok(readFileSync(join(root, 'calls'), 'utf8').match(/PutItem|UpdateItem/g).length < 120);
});

test('files come home once, and never over a later edit', async (t) => {
  const items = new Map();
  const store = { put: async (item) => items.set(item.sort, item), get: async ({ sort }) => items.get(sort) };
  const run = new RunStore({ store, clock: Date }, 'run', 1);
  const program = programIn(temporaryHome(t, { 'project/edited': '' }));
  await recordHome(run, { ...homeOf(program), leftAt: Date.now() - 60_000 });
  const ask = (name) => welcomeLater(run, program, [{ kind: 'folder', path: join(program.cwd, name), mode: 0o755 }]);
  assert.match(await ask('edited'), /changed here since: \S+edited/);
  assert.deepEqual([await ask('first'), await ask('second')], [undefined, undefined]);
  const isHome = (name) => existsSync(join(program.cwd, name));
  assert.deepEqual([isHome('first'), isHome('second')], [true, false]);
});
