import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { DroverError, runModule, runPlaybook } from '../../library/index.ts';
import { startFleet } from '../../scripts/demo/fleet.mjs';
import { encryptVault } from '../../shared/formats/vault.ts';
import { droverBin, project } from '../support/cli.ts';

const play = (tasks, keywords = '') => `- hosts: all\n  gather_facts: false\n${keywords}  tasks:\n${tasks}`;

function optionsFor(files = {}, env = {}) {
  const { cwd, home } = project(files);
  return { cwd, env: { PATH: process.env.PATH, HOME: home, ...env }, inventory: 'a,', connection: 'local' };
}

async function eventsOf(run) {
  const events = [];
  for await (const event of run) events.push(event);
  return events;
}

test('events are plain values, and a late reader gets them all', async () => {
  const tasks = `
    - name: Count
      debug: {msg: "{{ {'n': item, 'half': item / 2, 'huge': 2 ** 70} }}"}
      loop: [1]
    - command: echo hidden
      no_log: true
    - set_stats: {data: {total: 3}}
    - fail: {msg: stop}`;
  const run = runPlaybook('site.yml', optionsFor({ 'site.yml': play(tasks) }));
  const result = await run.result;
  const events = await eventsOf(run);
  assert.equal(events.map(({ kind }) => kind).join(' '), `play task item result${' task result'.repeat(3)} end`);
  const { task, host, label, result: fields } = events[2];
  assert.deepEqual([task.name, task.module, task.at.line, host, label], ['Count', 'debug', 5, 'a', 1]);
  assert.deepEqual(fields.msg, { n: 1, half: 0.5, huge: 2n ** 70n });
  assert.deepEqual(Object.keys(events[5].result).sort().slice(0, 2), ['censored', 'changed']);
  assert.deepEqual(events.at(-1).result, result);
  const { id, verdict, exitCode, contacted, customStats } = result;
  assert.deepEqual([id, verdict, exitCode, customStats], [run.id, 'failed', 2, { _run: { total: 3 } }]);
  assert.deepEqual([contacted.a.stats.failures, contacted.a.result.msg], [1, 'stop']);
});

test('hosts over SSH are told apart as contacted and unreachable', async (t) => {
  const options = optionsFor();
  const fleet = await startFleet(options.cwd, ['web1']);
  t.after(() => fleet.stop());
  const overSsh = { inventory: 'web1,gone', connection: 'ssh', sshCommonArgs: `-F ${fleet.sshConfig}`, timeout: 3 };
  const run = runModule('all', { ...options, ...overSsh, module: 'ping' });
  const { verdict, contacted, unreachable } = await run.result;
  assert.deepEqual([verdict, Object.keys(contacted), Object.keys(unreachable)], ['unreachable', ['web1'], ['gone']]);
  assert.equal(contacted.web1.result.ping, 'pong');
  assert.match(unreachable.gone.result.msg, /gone/);
});

test('variables and arguments given as values stay text', async () => {
  const options = optionsFor({ 'site.yml': play('    - debug: {msg: "{{ word }}"}') });
  const content = '{{ 6 * 7 }} $(id) "quoted"';
  const [said] = await Promise.all([
    runPlaybook('site.yml', { ...options, extraVars: { word: content } }).result,
    runModule('a', { ...options, module: 'copy', args: { dest: join(options.cwd, 'out'), content } }).result,
  ]);
  assert.deepEqual([said.contacted.a.result.msg, readFileSync(join(options.cwd, 'out'), 'utf8')], [content, content]);
});

test('options reach the run', async () => {
  const tasks = `
    - debug: {msg: "{{ [secret, asked, ansible_check_mode, ansible_play_hosts, lookup('env', 'COLOUR')] }}"}
      tags: chosen
    - fail:`;
  const files = {
    'site.yml': play(tasks, '  vars_prompt: [{name: asked, default: fallback}]\n'),
    'secret.yml': encryptVault(Buffer.from('secret: sesame'), Buffer.from('pass')),
  };
  const run = runPlaybook(['site.yml'], {
    ...optionsFor(files, { COLOUR: 'blue' }),
    inventory: ['a,', 'b,'],
    limit: 'b',
    check: true,
    tags: ['other, chosen'],
    extraVarsFiles: ['secret.yml'],
    vaultPasswords: { default: 'pass' },
  });
  assert.deepEqual((await run.result).contacted.b.result.msg, ['sesame', 'fallback', true, ['b'], 'blue']);
  assert.match((await eventsOf(run))[0].message, /Not prompting for "asked"/);
});

test('cancelling stops a run before its next task', async () => {
  const tasks = '    - shell: until [ -e go ]; do sleep 0.05; done; sleep 1\n    - command: touch late';
  const options = optionsFor({ 'site.yml': play(tasks) });
  const run = runPlaybook('site.yml', options);
  for await (const { kind } of run) if (kind === 'task') break;
  const cancelled = run.cancel();
  writeFileSync(join(options.cwd, 'go'), '');
  assert.deepEqual([(await cancelled).verdict, existsSync(join(options.cwd, 'late'))], ['cancelled', false]);
});

test('a run that is cancelled at once touches no host', async () => {
  const options = optionsFor({ 'site.yml': play('    - command: touch early') });
  const { verdict, contacted } = await runPlaybook('site.yml', options).cancel();
  assert.deepEqual([verdict, contacted, existsSync(join(options.cwd, 'early'))], ['cancelled', {}, false]);
});

const circular = {};
circular.self = circular;
const refusals = [
  { title: 'a misspelt option', options: { checkMode: true }, message: /Unrecognized key: "checkMode"/ },
  { title: 'an option of the wrong type', options: { check: 'no' }, message: /options\.check/ },
  { title: 'an empty limit', options: { limit: '' }, message: /options\.limit/ },
  { title: 'a date among the variables', options: { extraVars: { now: new Date() } }, message: /JSON values/ },
  { title: 'circular variables', options: { extraVars: circular }, message: /100 levels/ },
  { title: 'a missing folder', options: { cwd: '/dev/null/a' }, message: /no folder \/dev\/null\/a/ },
  { title: 'a broken playbook', files: { 'site.yml': '- hosts: all\n  taks: []' }, message: /taks/ },
  { title: 'a password prompt', env: { ANSIBLE_ASK_PASS: 'true' }, message: /SSH password.*cannot prompt/ },
  { title: 'a vault prompt', env: { ANSIBLE_ASK_VAULT_PASS: 'true' }, message: /Vault password.*cannot prompt/ },
];
for (const { title, files = { 'site.yml': play('    - ping:') }, env, options, message } of refusals) {
  test(`${title} is refused, in the loop and in the result`, async () => {
    const run = runPlaybook('site.yml', { ...optionsFor(files, env), ...options });
    for (const outcome of [eventsOf(run), run.result])
      await assert.rejects(outcome, (error) => error instanceof DroverError && message.test(error.message));
  });
}

test('the built library runs on a stack, printing nothing', async () => {
  const { run, home } = project({ 'site.yml': play('    - debug: {msg: "{{ word }}"}') });
  const script = `require(${JSON.stringify(join(dirname(droverBin), 'library.cjs'))})
    .runPlaybook('site.yml', { inventory: 'a,', connection: 'local', extraVars: { word: '{{ far }}' } })
    .result.then(({ contacted }) => console.log(contacted.a.result.msg))`;
  const { status, stdout, stderr } = await run([process.execPath, '-e', script], { stack: [] }).ended;
  assert.deepEqual([status, stdout, stderr], [0, '{{ far }}\n', '']);
  assert.equal(existsSync(join(home, '.local/state/drover')), false);
});
