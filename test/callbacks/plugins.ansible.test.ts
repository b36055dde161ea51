import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { runPlaybook } from '../../library/index.ts';
import { encryptVault } from '../../shared/formats/vault.ts';
import { eventually, project } from '../support/cli.ts';

const fixture = (name) => readFileSync(new URL(`./fixtures/${name}`, import.meta.url), 'utf8');
const storedText = `node --import ${import.meta.resolve('tsx')} ${fileURLToPath(new URL('../support/stored-text.ts', import.meta.url))}`;

const hosts =
  'a port=1 token=HIDDEN-inventory\nb\n[all:vars]\nansible_connection=local\nansible_python_interpreter=/usr/bin/python3\n';
const play = (tasks, keywords = '') => `- {hosts: all, gather_facts: false, ${keywords} tasks: [${tasks}]}\n`;
const plugin = (method, body) => `import os, sys
from ansible import context
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    def v2_${method}(self, subject, **keywords):
        ${body}
`;
const playbook = ['playbook', '-i', 'hosts', 'play.yml'];
const inline = (text) => `!vault ${JSON.stringify(encryptVault(Buffer.from(text), Buffer.from('phrase')))}`;

const traced = {
  hosts,
  'play.yml': fixture('traced.yml'),
  'part.yml': '- {name: Included, debug: }',
  'roles/web/tasks/main.yml': '- {name: Change, debug: , changed_when: true, notify: Reload}',
  'roles/web/handlers/main.yml': '- {name: Reload, debug: }',
  'roles/web/callback_plugins/trace.py': fixture('trace.py'),
};

const setter = {
  hosts: `${hosts}[staging]\na\n[web]\na\nb\n`,
  phrase: 'phrase',
  'ansible.cfg': '[defaults]\ncallback_plugins = lib\n',
  'lib/setter.py': fixture('setter.py'),
  'group_vars/staging.yml': `tier: staging\nsite: {name: "{{ tier }}-site", key: ${inline('opened')}}`,
  'group_vars/web.yml': 'tier: web\nsite: {name: other}',
  'host_vars/b.yml': 'mark: from-file',
};
const showVariables = `copy: {dest: "{{ out }}-{{ ansible_play_name }}-{{ inventory_hostname }}", content: "{{ [tier | default(0), seen | default(0), copied | default(0), mark, literal, late, options] | to_json }}"}`;

describe('callback plugins', { concurrency: 3 }, () => {
  test('a plugin gets the calls and objects that Ansible gives it, embedded and from a stack', async () => {
    const { shell, cwd } = project(traced);
    const run = (name, command, options?) =>
      shell(
        `keep() { drover playbook "$@"; ${storedText}; }; TRACE=${name} ${command} -i hosts play.yml -e word=hi`,
        options,
      );
    const runs = await Promise.all([
      run('ansible.txt', 'ansible-playbook'),
      run('embedded.txt', 'keep'),
      run('stack.txt', 'keep', { stack: [] }),
    ]);
    const [theirs, ...ours] = ['ansible', 'embedded', 'stack'].map((name) =>
      readFileSync(join(cwd, `${name}.txt`), 'utf8'),
    );
    assert.match(theirs, /handler_task_start .*web : Reload[\s\S]*on_stats/);
    for (const trace of ours) assert.equal(trace, theirs, runs.map(({ stderr }) => stderr).join());
    assert.doesNotMatch(theirs, /HIDDEN-task/);
    for (const { stdout } of runs.slice(1)) {
      assert.match(stdout, /"kind":"task"/);
      assert.doesNotMatch(stdout, /HIDDEN-/);
    }
  });

  test('variables that a plugin sets as a play starts are those that Ansible gives', async () => {
    const { shell, cwd } = project({
      ...setter,
      'play.yml': `${play(showVariables, 'name: one,').replace('all', 'localhost')}${play(showVariables, 'name: two, serial: 1,')}`,
    });
    const flags = '-i hosts play.yml -T 7 --vault-password-file phrase -e env=staging';
    const runs = await Promise.all([
      shell(`ansible-playbook ${flags} -e out=./theirs`),
      shell(`drover playbook ${flags} -e out=./ours`),
    ]);
    for (const { status, stdout, stderr } of runs) assert.equal(status, 0, stdout + stderr);
    const read = (name) => JSON.parse(readFileSync(join(cwd, name), 'utf8'));
    for (const name of ['one-localhost', 'two-a', 'two-b'])
      assert.deepEqual(read(`ours-${name}`), read(`theirs-${name}`));
    assert.deepEqual(read('ours-two-a').slice(0, 5), [
      'staging',
      'staging',
      { name: 'staging-site', key: 'opened' },
      'two',
      '{{ 6 * 7 }}',
    ]);
  });

  test('a plugin that sets variables is refused before a run on a stack, and in a trigger', async () => {
    const { shell } = project({
      ...setter,
      'play.yml': play('debug: '),
      'guard.py': plugin('playbook_on_play_start', 'sys.exit(1)'),
      'drover.yml': 'schedules: {nightly: {schedule: rate(1 day), playbook: play.yml, inventory: hosts}}',
    });
    const run = 'drover playbook -i hosts play.yml';
    const script = `${run}; drover trigger nightly; mv guard.py lib/setter.py; ${run}; drover runs --json`;
    const { stdout, stderr } = await shell(script, { stack: [] });
    assert.match(stderr, /lib\/setter\.py:\d+:1: This callback plugin sets variables, but a run on a stack/);
    assert.match(stderr, /lib\/setter\.py:\d+:1: This callback plugin sets variables, but nobody watches a trigger/);
    assert.match(stderr, /lib\/setter\.py:7:1: This callback plugin may stop the run in its course/);
    assert.deepEqual(JSON.parse(stdout), []);
  });

  const attempts = [
    ['playbook_on_task_start', "subject.args['cmd'] = 'true'", /changes the task at .*play\.yml:1 \(args\)/],
    ['playbook_on_play_start', "subject.vars['x'] = 1", /changes the play \(vars\)/],
    [
      'playbook_on_play_start',
      "subject.get_variable_manager()._inventory.add_host('c')",
      /changes the inventory's hosts/,
    ],
    ['playbook_on_start', "os.environ['STAGE'] = 'x'", /changes the environment \(STAGE\)/],
    ['playbook_on_start', 'subject.get_plays()[0].tasks.clear()', /changes the playbook \(tasks of play 1\)/],
    ['playbook_on_play_start', "input('Sure?')", /asks the user a question/],
    [
      'playbook_on_start',
      'from ansible.plugins.action import ActionBase; ActionBase.run = lambda self: 0',
      /replaces Ansible's ActionBase\.run/,
    ],
    ['playbook_on_play_start', "context.CLIARGS['subset'] or sys.exit(7)", /has stopped the run/, 7],
  ] as const;
  for (const [method, body, message, exitCode = 1] of attempts) {
    test(`the run stops before its first task at: ${body}`, async () => {
      const files = {
        hosts,
        'play.yml': play('command: {cmd: touch ran}'),
        'callback_plugins/odd.py': plugin(method, body),
      };
      const { drover, cwd } = project(files);
      const { status, stderr } = await drover(playbook);
      assert.match(stderr, new RegExp(`callback_plugins/odd\\.py ${message.source}`));
      assert.deepEqual([status, existsSync(join(cwd, 'ran'))], [exitCode, false]);
    });
  }

  test("a collection's stdout callback prints in place of Drover, and a fault in a plugin is a warning", async () => {
    const { drover } = project({
      hosts,
      'ansible.cfg': '[defaults]\nstdout_callback = acme.tools.terse\ncallback_plugins = lib\n',
      'play.yml': play('debug: {msg: hi}'),
      'lib/team/faulty.py': plugin('playbook_on_play_start', '1 / 0'),
      'collections/ansible_collections/acme/tools/plugins/callback/terse.py': plugin(
        'runner_on_ok',
        "self._display.display(subject._host.name + ' ' + subject._result['msg'])",
      ),
    });
    const { status, stdout, stderr } = await drover([...playbook, '-l', 'b']);
    assert.deepEqual([status, stdout], [0, 'b hi\n']);
    assert.match(stderr, /WARNING.*faulty.*division by zero/s);
  });

  test('a resumed run has its plugins again, and tells them no result twice', async () => {
    const body =
      "subject._host.vars['last'] = subject._task.name; print('told', subject._task.name, subject._result.get('msg'))";
    const wait = 'shell: "touch began; until test -e go; do sleep 0.05; done"';
    const { launch, drover, cwd, write } = project({
      hosts,
      'play.yml': play(`{name: one, debug: }, {name: two, ${wait}}, {name: three, debug: {msg: "{{ last }}"}}`),
      'callback_plugins/tell.py': plugin('runner_on_ok', body),
    });
    const { child, ended } = launch([...playbook, '-l', 'a']);
    await eventually(() => existsSync(join(cwd, 'began')));
    child.kill('SIGINT');
    assert.deepEqual((await ended).stdout.match(/^told.*/gm), ['told one Hello world!']);
    write('go', '');
    assert.deepEqual((await drover(['resume'])).stdout.match(/^told.*/gm), ['told two ', 'told three two']);
  });

  test("the library's runs have plugins too", async () => {
    const { cwd, home } = project({
      'play.yml': play('assert: {that: given == 5}'),
      'callback_plugins/give.py': plugin(
        'playbook_on_play_start',
        "subject.get_variable_manager().set_host_variable('a', 'given', 5)",
      ),
    });
    const options = { cwd, env: { PATH: process.env.PATH, HOME: home }, inventory: 'a,', connection: 'local' };
    assert.equal((await runPlaybook('play.yml', options).result).verdict, 'ok');
  });
});
