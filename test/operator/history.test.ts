import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openBackend } from '../../shared/backend/open.ts';
import { listRuns } from '../../shared/run/history.ts';
import { eventually } from '../support/cli.ts';
import { jsonOf, localProject, playbook } from './support.ts';

const failing = `- name: Write
  copy: {content: "new\\n", dest: "{{ inventory_hostname }}.conf"}
- name: Probe
  shell: 'echo {{ inventory_hostname }} is full >&2; exit 3'
  when: inventory_hostname != 'web1' and 'mended' is not exists
- name: Tolerated
  fail: {msg: no matter}
  ignore_errors: true`;

test('runs and show tell what happened, with one cause for many hosts', async () => {
  const { drover } = localProject('web[1:3]', failing);
  assert.match((await drover(['show'])).stderr, /no runs yet/);
  await drover([...playbook, '--diff']);
  await drover(['run', 'web1', '-i', 'hosts', '-m', 'ping']);
  const [ping, site] = await jsonOf(drover, ['runs']);
  assert.deepEqual([ping.status, site.status], ['ok', 'failed']);
  assert.deepEqual(site.hosts, { total: 3, changed: 3, failed: 2, unreachable: 0 });
  for (const [filter, expected] of [
    [['--status', 'failed'], [site]],
    [['--host', 'web2'], [site]],
    [['--host', 'web'], []],
    [['--trigger', 'schedule'], []],
    [['--trigger', 'user', '-n', '1'], [ping]],
  ]) {
    const found = await jsonOf(drover, ['runs', ...filter]);
    assert.deepEqual(
      found.map(({ id }) => id),
      expected.map(({ id }) => id),
      filter.join(' '),
    );
  }
  const shown = await jsonOf(drover, ['show', site.id]);
  assert.deepEqual(
    shown.failures.map(({ task, state, cause, hosts }) => [task, state, cause, hosts.sort()]),
    [
      ['Probe', 'failed', 'non-zero return code (rc 3)\n<host> is full', ['web2', 'web3']],
      ['Tolerated', 'ignored', 'no matter', ['web1']],
    ],
  );
  const { stdout } = await drover(['show', site.id]);
  assert.match(
    stdout,
    /FAILURES\nfailed on 2 hosts: Probe \(play.yml:7\)\n {2}hosts: web\[2:3\][\s\S]*DIFFS[\s\S]*\+new/,
  );
  assert.equal((await drover(['watch', site.id])).status, 2);
});

test('a cause names the assertion, the condition and every failed item', async () => {
  const tasks = `- assert: {that: [true, 1 == 2]}
- {ping: {}, failed_when: true}
- {ping: {}, until: false, retries: 1, delay: 0}
- {fail: {msg: "no {{ item }}"}, loop: "{{ range(14) | list }}"}`;
  const { drover } = localProject('web1', tasks, { keywords: '  ignore_errors: true\n' });
  await drover(playbook);
  assert.deepEqual(
    (await jsonOf(drover, ['show'])).failures.map(({ cause }) => cause.split('\n').at(-1)),
    ['Assertion failed: 1 == 2', 'failed_when is true', 'until is still false', '(item=12, 13) ... and 2 more causes'],
  );
});

test('a task is one task in all batches and under the free strategy', async () => {
  for (const keywords of ['  serial: 1\n', '  strategy: free\n']) {
    const { drover } = localProject('web[1:3]', '- debug: {msg: a}\n- debug: {msg: b}', { keywords });
    await drover(playbook);
    assert.deepEqual(
      (await jsonOf(drover, ['show'])).tasks.map(({ ok }) => ok),
      [3, 3],
    );
  }
});

test('retry repeats the command on the failed hosts, and asks again for what may be secret', async () => {
  const { drover, write, home } = localProject('web[1:3]', failing, { files: { other: 'web2\n' } });
  const env = { ANSIBLE_INVENTORY: 'hosts' };
  await drover(['playbook', 'play.yml', '-vCe', 'token=hunter2', '--skip-tags', 'x,y'], { env });
  await drover(['playbook', 'play.yml', '-ve', 'token=hunter2', '--skip-tags', 'x,y'], { env });
  assert.equal(
    (await jsonOf(drover, ['show'])).command,
    'drover playbook play.yml --skip-tags=x --skip-tags=y --verbose --extra-vars=...',
  );
  for (const name of readdirSync(home, { recursive: true })) {
    if (statSync(join(home, name)).isFile()) assert.ok(!readFileSync(join(home, name)).includes('hunter2'), name);
  }
  assert.match((await drover(['retry'], { env })).stderr, /keeps no value of --extra-vars/);
  const again = ['retry', '-e', 'token=hunter2'];
  assert.match((await drover(again, { env: { ANSIBLE_INVENTORY: 'other' } })).stderr, /setting inventory was/);
  write('mended', '');
  const { stdout, status } = await drover([...again, '--json'], { env });
  assert.equal(status, 0);
  assert.deepEqual(Object.keys(JSON.parse(stdout.trim().split('\n').at(-1)).stats).sort(), ['web2', 'web3']);
  assert.match((await drover(['retry'])).stdout, /nothing to retry/);
});

test('retry repeats an option that was given under another name once', async () => {
  const { drover } = localProject('web1', '- fail:');
  await drover(['playbook', 'play.yml', '--inventory-file', 'hosts']);
  const { status, stdout } = await drover(['retry']);
  assert.equal(status, 2);
  assert.match(stdout, /^Retrying web1: drover playbook play.yml --inventory=hosts$/m);
});

test('a run is running, then interrupted, and watch says so', async () => {
  const { drover, launch, cwd, write } = localProject(
    'web1',
    '- shell: touch begun; until [ -e go ]; do sleep 0.1; done',
  );
  const running = launch(playbook);
  try {
    await eventually(() => existsSync(join(cwd, 'begun')));
    assert.equal((await jsonOf(drover, ['runs']))[0].status, 'running');
    assert.match((await drover(['retry'])).stderr, /is not over/);
    running.child.kill('SIGINT');
    await running.ended;
    assert.equal((await jsonOf(drover, ['runs']))[0].status, 'interrupted');
    const watched = await drover(['watch']);
    assert.equal(watched.status, 99);
    assert.match(watched.stderr, /drover resume/);
    await drover(['report', '--junit', 'run.xml']);
    assert.match(readFileSync(join(cwd, 'run.xml'), 'utf8'), /<error type="interrupted"/);
  } finally {
    write('go', '');
  }
  assert.equal((await drover(['resume', '--json'])).status, 0);
});

test('a run is listed until its time is up', async () => {
  const { drover, home } = localProject('web1', '- debug:');
  await drover(playbook);
  const backend = await openBackend({ env: { HOME: home } });
  const isListedAfter = async (days) => {
    const clock = { ...backend.ports.clock, now: () => Date.now() + days * 86_400_000 };
    return !(await listRuns({ ...backend.ports, clock }).next()).done;
  };
  assert.deepEqual([await isListedAfter(29), await isListedAfter(31)], [true, false]);
  await backend.close();
});

test('facts answers from the cache', async () => {
  const { drover } = localProject('web[1:2]', '- setup: {gather_subset: min}');
  await drover([...playbook, '-l', 'web1']);
  const { web1, web2 } = await jsonOf(drover, ['facts', 'all', '-i', 'hosts', '--filter', 'system']);
  assert.deepEqual([web1.facts, web1.stale, web2], [{ ansible_system: 'Linux' }, false, null]);
  assert.match((await drover(['facts', 'all', '-i', 'hosts'])).stdout, /^web1 .* ago .*\nweb2 +no cached facts\n$/);
  await drover(['upload', 'web1', '-i', 'hosts', '--content', 'a', '--destination', 'a', '--flush-cache']);
  assert.equal((await jsonOf(drover, ['facts', 'all', '-i', 'hosts'])).web1, null);
});

test('the history works on a stack', async () => {
  const tasks = `- setup: {gather_subset: min}\n- fail: {msg: "{{ why }}"}\n  when: inventory_hostname == 'web2' and why != 'none'`;
  const { cwd, shell } = localProject('web[1:2]', tasks, { files: { 'why.yml': 'why: broken' } });
  const script = `
    drover ${playbook.join(' ')} -e @why.yml >/dev/null
    drover show --json >show.json; drover facts all -i hosts --json >facts.json
    echo 'why: none' >why.yml; drover retry >/dev/null; drover runs --host web2 --json >runs.json
    drover doctor --json >doctor.json; drover watch`;
  const { status, stderr } = await shell(script, { stack: [] });
  assert.equal(status, 0, stderr);
  const read = (name) => JSON.parse(readFileSync(join(cwd, `${name}.json`), 'utf8'));
  assert.deepEqual(
    read('show').failures.map(({ cause, hosts }) => [cause, hosts]),
    [['broken', ['web2']]],
  );
  assert.equal(read('facts').web1.facts.ansible_system, 'Linux');
  assert.deepEqual(
    read('runs').map((run) => [run.status, run.hosts.total]),
    [
      ['ok', 1],
      ['failed', 2],
    ],
  );
  assert.deepEqual(
    read('doctor').steps.map(({ name, state }) => `${name} ${state}`),
    ['settings ok', 'stack ok', 'concurrency ok', 'routes skipped', 'tables ok', 'functions ok'],
  );
});
