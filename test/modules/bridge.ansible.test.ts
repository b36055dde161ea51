import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, before, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { defaultSettings } from '../../shared/config/load.ts';
import { bridgeSources, sourcesVariable } from '../../shared/modules/bridge/bundle.ts';
import { createModuleResolver } from '../../shared/modules/resolver.ts';
import { TimeoutError } from '../../shared/transport/api.ts';
import { toDict } from '../../shared/values/plain.ts';
import { localTarget } from '../support/local-target.ts';
import { moduleContext, runModule, toLiteral } from '../support/module-context.ts';
import { localSettings } from '../support/transport.ts';

const folder = fileURLToPath(new URL('fixtures/bridge', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'drover-bridge-'));
const variables = { ansible_python_interpreter: '/usr/bin/python3', ansible_async_dir: join(scratch, 'jobs') };
let local;
before(async () => {
  local = await localTarget();
});
after(async () => {
  await local.close();
  rmSync(scratch, { recursive: true });
});

const run = (name, args = {}, options = {}) =>
  runModule(name, args, { target: local.target, folder, variables, ...options });
const targetWith = (environment, deadline = undefined) =>
  local.session.target({
    connection: localSettings,
    become: undefined,
    environment: new Map(Object.entries(environment)),
    deadline,
  });

async function until(condition) {
  for (let tries = 0; tries < 200 && !(await condition()); tries++) await setTimeout(50);
  assert.ok(await condition());
}
const isGone = (pid) => !existsSync(`/proc/${pid}`) || readFileSync(`/proc/${pid}/cmdline`).length === 0;

test('a module gets its utilities, its arguments and check mode, and hides its secrets', async () => {
  const { greeting, said, checking, changed } = await run(
    'probe',
    { name: 'ü "x"', secret: 'hush' },
    { checkMode: true },
  );
  assert.deepEqual([greeting, said, checking, changed], ['hello ü "x"', 'the word is ********', true, false]);
});

test('later tasks cost one request, in one interpreter, each with its own environment', async () => {
  const first = await run('probe', {}, { target: targetWith({ COLOUR: 'red\nish' }) });
  let requests = 0;
  const target = {
    change(...request) {
      requests++;
      return local.target.change(...request);
    },
  };
  const second = await run('probe', {}, { target });
  assert.deepEqual([first.colour, second.colour, second.parent, requests], ['red\nish', null, first.parent, 1]);
});

test('a variable that Python reads at its start takes effect', async () => {
  await run('probe');
  const { module_stderr: errors } = await run('probe', {}, { target: targetWith({ PYTHONHOME: '/no/such' }) });
  assert.match(errors, /no\/such/);
});

test('a killed interpreter is replaced, and the last ends with the run', async () => {
  const own = await localTarget();
  const { parent } = await run('probe', {}, { target: own.target });
  process.kill(parent, 'SIGKILL');
  await until(() => isGone(parent));
  const next = await run('probe', {}, { target: own.target });
  assert.equal(next.greeting, 'hello world');
  await own.close();
  await until(() => isGone(next.parent));
});

test("a task's timeout kills the module", async () => {
  await run('probe');
  const file = join(scratch, 'pid');
  await assert.rejects(
    run('probe', { do: 'hang', pid_file: file }, { target: targetWith({}, Date.now() + 2000) }),
    TimeoutError,
  );
  await until(() => isGone(readFileSync(file, 'utf8')));
});

test('a file that a module leaves open is written out', async () => {
  const file = join(scratch, 'left-open');
  await run('probe', { do: 'leave open', pid_file: file });
  assert.equal(readFileSync(file, 'utf8'), 'unflushed');
});

test('exceptions, warnings and a second start under another Python', async () => {
  assert.equal((await run('probe', { do: 'raise' })).msg, 'Task failed: Module failed: no good');
  const warnings = [];
  await run('probe', { do: 'warn' }, { warnings });
  assert.deepEqual(warnings, ['careful']);
  assert.equal((await run('probe', { do: 'respawn' })).respawned, true);
});

test('Python is discovered, and a missing one is named', async () => {
  const found = await run(
    'probe',
    {},
    { variables: { ansible_interpreter_python_fallback: ['no-such', '/usr/bin/python3'] } },
  );
  assert.equal(found.ansible_facts.discovered_interpreter_python, '/usr/bin/python3');
  const missing = await run('probe', {}, { variables: { ansible_python_interpreter: '/no/python' } });
  assert.match(missing.msg, /interpreter '\/no\/python' was not found/);
});

test('modules in other languages get their arguments, which are then removed', async () => {
  const value = { text: `it's "$&" ü`, list: [1, 2.5, null] };
  const json = await run('wants_json', { value });
  assert.deepEqual([json.given.value, existsSync(json.file)], [value, false]);
  assert.deepEqual((await run('inline', { value })).given.value, value);
  assert.deepEqual(await run('pairs', { text: "a 'b' $c" }), { changed: false, length: 8, checking: 'False' });
  const { failed, module_stdout: output } = await run('pairs', { text: 'garble' });
  assert.deepEqual([failed, output], [true, 'noise\n']);
});

test('a binary module is run with its arguments file', async () => {
  cpSync('/bin/cat', join(scratch, 'library/echoes'), { dereference: true });
  assert.equal((await run('echoes', { word: 'back' }, { folder: scratch })).word, 'back');
});

test('a native module asked to run async is bridged as a job', async () => {
  const { ansible_job_id: jid } = await run('ping', { data: 'later' }, { asyncSeconds: 30 });
  await until(async () => (await run('async_status', { jid })).finished);
  assert.equal((await run('async_status', { jid })).ping, 'later');
});

test('remote files are kept on request', async () => {
  const options = { target: targetWith({ HOME: scratch }), settings: { keepRemoteFiles: true } };
  assert.equal((await run('probe', { name: 'kept' }, options)).greeting, 'hello kept');
  const [kept] = readdirSync(join(scratch, '.ansible/tmp'));
  assert.match(readFileSync(join(scratch, '.ansible/tmp', kept, 'input'), 'utf8'), /kept/);
});

test("the installation's short names and action groups are followed", () => {
  const resolver = createModuleResolver({ settings: defaultSettings, env: process.env, cwd: folder });
  const resolve = (name) => resolver.resolve(name, { folders: [], collections: [] });
  assert.deepEqual([resolve('xfconf').name, resolve('xfconf').how], ['community.general.xfconf', 'bridge']);
  const groups = ['community.docker.docker', 'ansible.builtin.docker', 'docker', 'aws'];
  assert.deepEqual(groups.filter(resolve('docker_container').isInGroup), groups.slice(0, 3));
  assert.equal(resolve('patch').how, 'plugin');
  assert.deepEqual(['xfconff', 'community.general.xfconff', 'no.such.module'].map(resolve), [
    undefined,
    undefined,
    undefined,
  ]);
});

test("the installation's roles are found, and come with a copy of the sources", async () => {
  const options = { settings: defaultSettings, env: process.env, cwd: folder };
  const role = join(createModuleResolver(options).findCollection('community.sops', []), 'roles/install');
  const copy = await bridgeSources([], options, [folder, role]);
  assert.equal(copy.get('ansible_collections/community/sops/roles/install/tasks/main.yml'), `${role}/tasks/main.yml`);
  assert.ok([...copy.values()].every((file) => file.startsWith(role)));
});

test('two utilities of one name and size do not share their compiled code', async () => {
  const words = [];
  for (const word of ['one', 'two']) {
    const text = `from ansible.module_utils.basic import *\nfrom ansible.module_utils.own import word\nAnsibleModule({}).exit_json(word=word)\n`;
    for (const [path, content] of [
      ['library/tell.py', text],
      ['module_utils/own.py', `word = '${word}'\n`],
    ]) {
      mkdirSync(dirname(join(scratch, word, path)), { recursive: true });
      writeFileSync(join(scratch, word, path), content);
    }
    words.push((await run('tell', {}, { folder: join(scratch, word) })).word);
  }
  assert.deepEqual(words, ['one', 'two']);
});

test('a copy of the needed sources stands in for the installation', async () => {
  const names = ['probe', 'acme.tools.mallet', 'xfconf'];
  const uses = names.map((name) => ({ name, search: { folders: [folder], collections: [] } }));
  const copy = join(scratch, 'copy');
  for (const [path, file] of await bridgeSources(uses, { settings: defaultSettings, env: process.env, cwd: folder })) {
    cpSync(file, join(copy, path));
  }
  // A collection's roles and metadata travel in their own place, without its modules.
  const meta = 'ansible_collections/acme/tools/meta';
  cpSync(join(copy, meta), join(scratch, 'own', meta), { recursive: true });
  const settings = { ...defaultSettings, collectionsPath: [join(scratch, 'own')] };
  const resolver = createModuleResolver({ settings, env: { [sourcesVariable]: copy }, cwd: scratch });
  const context = moduleContext({ target: local.target, variables });
  const results = [];
  for (const name of names) {
    results.push(
      toLiteral(await resolver.resolve(name, { folders: [], collections: [] }).module.run(toDict({}), context)),
    );
  }
  assert.deepEqual([results[0].greeting, results[1].nails], ['hello world', 12]);
  assert.match(results[2].msg, /missing required arguments/);
});
