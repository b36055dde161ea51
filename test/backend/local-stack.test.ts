import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { isAllowed } from '../stack/policy.ts';
import { synthesize } from '../stack/synth.ts';
import { Deployment } from '../stack/template.ts';
import { droverBin, project } from '../support/cli.ts';

/** Runs tasks through the built functions, on two hosts that are both the executor itself. */
async function runOnStack(tasks, { flags = [], files = {} } = {}) {
  const { root, drover } = project({ 'play.yml': `- hosts: all\n  gather_facts: false\n  tasks:${tasks}`, ...files });
  const logs = ['--call-log', join(root, 'calls'), '--function-log', join(root, 'log')];
  const { status, stdout, stderr } = await drover(['playbook', '-i', 'a,b', '-c', 'local', 'play.yml'], {
    env: { STAGE: 'a private stage' },
    stack: ['--hosts-per-executor', '1', ...logs, ...flags],
  });
  return { root, status, output: stdout + stderr, read: (name) => readFileSync(join(root, name), 'utf8') };
}

test('executors share written files, see the environment without credentials, and log neither', async () => {
  const { status, output, read } = await runOnStack(`
    - shell: env > {{ playbook_dir }}/{{ inventory_hostname }}.env
    - shell: echo {{ inventory_hostname }} >> {{ playbook_dir }}/order
      throttle: 1
    - assert:
        that:
          - lookup('env', 'STAGE') == 'a private stage'
          - lookup('env', 'AWS_SECRET_ACCESS_KEY') == ''
          - "'STAGE' in lookup('file', 'a.env') and 'STAGE' in lookup('file', 'b.env')"
`);
  assert.equal(status, 0, output);
  assert.equal(read('project/order'), 'a\nb\n');
  assert.match(read('project/b.env'), /STAGE=a private stage/);
  assert.doesNotMatch(read('project/b.env'), /AWS_(ACCESS|SECRET|SESSION)|DROVER_SETTINGS/);
  assert.doesNotMatch(read('log'), /private stage/);
  const calls = read('calls')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  assert.ok(
    calls.some(
      ({ caller, action, writeUnits }) => /Executor/.test(caller) && action === 'dynamodb:PutItem' && writeUnits,
    ),
  );
  const deployment = new Deployment(await synthesize({ hostsPerExecutor: 1 }));
  assert.deepEqual(
    calls.filter((call) => call.caller !== 'cli' && !isAllowed(deployment, call)),
    [],
  );
  assert.ok(!isAllowed(deployment, { ...calls.find(({ caller }) => caller !== 'cli'), action: 'dynamodb:Scan' }));
});

test('hosts that change one file from different executors end the run', async () => {
  const { status, output } = await runOnStack('\n    - shell: echo {{ inventory_hostname }} >> {{ playbook_dir }}/log');
  assert.equal(status, 1, output);
  assert.match(output, /different executors changed .*project\/log in the same task/);
});

test('a task that needs a file which was left out is told why', async () => {
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  const tasks = `
    - copy: {src: tls/, dest: "{{ playbook_dir }}/out/"}
      ignore_errors: true
    - debug: {msg: "{{ lookup('file', 'tls/site.key') }}"}
`;
  const { status, output } = await runOnStack(tasks, { files: { 'files/tls/site.key': key } });
  assert.equal(status, 2, output);
  assert.equal(
    output.match(/^fatal.*site.key was not sent to the stack, because it holds a private key/gm)?.length,
    4,
    output,
  );
});

test('a run finishes with one executor at a time', async () => {
  const { status, output } = await runOnStack('\n    - command: "true"'.repeat(3), { flags: ['--concurrency', '1'] });
  assert.equal(status, 0, output);
  assert.equal(output.match(/changed=3/g)?.length, 2);
});

test("templates and local commands have the caller's time zone, and its environment is as it was", async () => {
  const { run } = project({
    'play.yml': `
- hosts: localhost
  gather_facts: false
  tasks:
    - {command: date +%z, register: local}
    - debug:
        msg: >-
          {{ '%H %Z' | strftime(0) }} {{ (now().hour - now(utc=true).hour) % 24 }}
          {{ lookup('pipe', 'date +%z') }} {{ local.stdout }} ({{ lookup('env', 'TZ') }})`,
  });
  // As on a machine whose zone is not set through TZ, the run's environment lacks it.
  const script = `require(${JSON.stringify(join(dirname(droverBin), 'library.cjs'))})
    .runPlaybook('play.yml', { env: { ...process.env, TZ: undefined } })
    .result.then(({ contacted }) => console.log(contacted.localhost.result.msg))`;
  const { stdout, stderr } = await run([process.execPath, '-e', script], { env: { TZ: 'Asia/Tokyo' }, stack: [] })
    .ended;
  assert.equal(stdout, '09 JST 9 +0900 +0900 ()\n', stderr);
});

test("a diff names the user's files, not the executor's copies", async () => {
  const tasks = `
    - template: {src: a.j2, dest: "{{ playbook_dir }}/out"}
      check_mode: true
      diff: true
    - copy: {src: "{{ item }}", dest: "{{ playbook_dir }}/out"}
      loop: [b]
      check_mode: true
      diff: true
`;
  const files = { 'templates/a.j2': 'a\n', 'files/b': 'b\n', out: 'old\n' };
  const { status, output, root } = await runOnStack(tasks, { files });
  assert.equal(status, 0, output);
  const headers = Array.from(output.matchAll(/^(?:--- before|\+\+\+ after): (.*)$/gm), ([, path]) => path);
  assert.deepEqual(
    [...new Set(headers)].sort(),
    ['files/b', 'out', 'templates/a.j2'].map((name) => join(root, 'project', name)),
  );
});
