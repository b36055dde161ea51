import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually, project } from '../support/cli.ts';

const hosts = 'one ansible_connection=local\ntwo ansible_connection=local\n';

/** `body` is that of `run`, with `args`, `me` and `sh(line)` at hand. */
const plugin = (body) => `import os, time
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        args, me = self._task.args, task_vars['inventory_hostname']
        sh = lambda line: self._low_level_execute_command('cd %s && %s' % (task_vars['playbook_dir'], line))['stdout']
${body.replace(/^/gm, '        ')}
`;

function projectWith(plugins, tasks) {
  const files = Object.entries(plugins).map(([name, body]) => [`action_plugins/${name}.py`, plugin(body)]);
  const play = `- {hosts: all, gather_facts: false, tasks: [${tasks.map((task) => `{${task}}`)}]}`;
  const made = project({ hosts, 'play.yml': play, ...Object.fromEntries(files) });
  const read = (name) => (existsSync(join(made.cwd, name)) ? readFileSync(join(made.cwd, name), 'utf8') : '');
  return { ...made, read, args: ['playbook', '-i', 'hosts', 'play.yml'] };
}

async function killWhen(made, isDue) {
  const { child, ended } = made.launch(made.args);
  await eventually(isDue);
  child.kill('SIGKILL');
  await ended;
}

test('a plugin that is killed in the midst of its changes resumes, and repeats none', async () => {
  const steps = `folder = self._make_tmp_path()
sh('echo command >> ' + me)
self._execute_module('command', {'_raw_params': 'echo module >> %s/%s' % (task_vars['playbook_dir'], me), '_uses_shell': True})
self._transfer_data(folder + 'note', 'sent\\n')
said = sh('echo began >> %s; until [ -e go ]; do sleep 0.05; done; cat %snote' % (me, folder))
sh('echo %s >> %s' % (said.strip(), me))
return dict(changed=True)`;
  const made = projectWith({ steps }, ['steps: ']);
  await killWhen(made, () => ['one', 'two'].every((host) => made.read(host).includes('began')));
  made.write('go', '');
  const { status, stdout } = await made.drover(['resume']);
  assert.equal(status, 0, stdout);
  for (const host of ['one', 'two']) assert.equal(made.read(host), 'command\nmodule\nbegan\nsent\n');
});

test('a plugin that has written on the controller is not run again, and its Python ends with the CLI', async () => {
  const writes = `with open(me, 'a') as file: print(os.getpid(), file=file)
time.sleep(600)`;
  const made = projectWith({ writes }, ['writes: ']);
  await killWhen(made, () => made.read('one') && made.read('two'));
  const before = made.read('one');
  await eventually(() => !existsSync(`/proc/${before.trim()}`));
  const { status, stdout } = await made.drover(['resume']);
  assert.equal(stdout.match(/fatal: \[\w+\].*Outcome unknown.*acted on the controller/g)?.length, 2, stdout);
  assert.equal(status, 2);
  assert.equal(made.read('one'), before);
});

test('a plugin sees its play, conditions, the extra variables and the inventory as it does in Ansible', async () => {
  const looks = `task = self._task.copy()
manager, play = task.get_variable_manager(), task._parent._play
web = manager._inventory.groups['web']
seen = [play.name, play.hosts, play.vars, task.get_play().name, task.when, manager.extra_vars['word'], web.vars,
    [host.name for host in manager._inventory.get_hosts('all')], manager.get_vars(host=web.hosts[0])['tier']]
return dict(msg='seen ' + repr(seen), _ansible_verbose_always=True)`;
  const made = projectWith({ looks, pries: 'self._task.get_variable_manager()._fact_cache' }, ['pries: ']);
  made.write('groups', '[web]\ntwo\n[web:vars]\ntier=front\n');
  const keywords = 'name: "Say {{ word }}", hosts: all, gather_facts: false, vars: {size: 2}';
  made.write('look.yml', `- {${keywords}, tasks: [{looks: , when: size == 2}]}`);
  const flags = '-i hosts -i groups -l one -e word=hi look.yml';
  const runs = await Promise.all([
    made.shell(`ansible-playbook ${flags}`),
    made.shell(`drover playbook ${flags}`),
    made.drover(made.args),
  ]);
  const [theirs, ours] = runs.map(({ stdout }) => /"seen .*/.exec(stdout)?.[0]);
  assert.match(theirs, /Say hi.*front/);
  assert.equal(ours, theirs, runs[1].stdout);
  assert.match(runs[2].stdout, /cannot use the variable manager's _fact_cache/);
});

test('a plugin reads the command line, chooses handlers and a Python, and calls synchronize', async () => {
  const steers = `from ansible import context
task = self._task.copy()
task.args = dict(src='library/', dest=task_vars['playbook_dir'] + '/copied')
self._shared_loader_obj.action_loader.get('ansible.posix.synchronize', task=task, connection=self._connection,
    play_context=self._play_context, loader=self._loader, templar=self._templar, shared_loader_obj=None).run(task_vars=task_vars)
python = self._execute_module('which_python', {}, task_vars=dict(task_vars, ansible_python_interpreter='/no/python'))
seen = [context.CLIARGS['subset'], context.CLIARGS['args'][0], python['failed'], self._connection.has_option('nope')]
return dict(changed=True, msg='seen %s' % seen, _ansible_verbose_always=True, _ansible_notify=['Chosen'])`;
  const made = projectWith({ steers }, []);
  made.write('library/which_python.py', '#!/usr/bin/python\n# WANT_JSON\nprint("{}")\n');
  made.write('play.yml', '- {hosts: all, gather_facts: false, tasks: [steers: ], handlers: [{name: Chosen, debug: }]}');
  const { stdout } = await made.drover([...made.args, '-l', 'one']);
  assert.match(stdout, /seen \['one', '[^']*play.yml', True, False\].*HANDLER \[Chosen\]/s);
  assert.equal(made.read('copied/which_python.py'), made.read('library/which_python.py'));
});

test('a plugin that hangs, exits or breaks fails its own task, and no_log hides what one says', async () => {
  const made = projectWith(
    {
      hangs: 'time.sleep(600)',
      exits: 'os._exit(7)',
      broken: 'return (',
      empty: 'return None',
      tells: `self._display.warning(args['word'])\nself._display.display(args['word'])\nreturn dict(msg=args['word'])`,
      hides: `self._task.no_log = True\nreturn dict(failed=True, msg='hush' + 'hush')`,
    },
    [
      ...['hangs: , timeout: 1', 'exits: ', 'broken: ', 'empty: ', 'hides: '].map(
        (task) => `${task}, ignore_errors: true`,
      ),
      'tells: {word: "{{ 1234 * 1001 }}"}, no_log: true',
      'tells: {word: audible}',
    ],
  );
  const { status, stdout, stderr } = await made.drover([...made.args, '-v']);
  assert.equal(status, 0, stdout + stderr);
  const failures = [
    /Timed out after 1 second/,
    /stopped: exit code 7/,
    /never closed/,
    /returned NoneType/,
    /censored/,
  ];
  const lines = stdout.split('\n').filter((line) => line.startsWith('fatal: [one]'));
  assert.equal(lines.length, failures.length, stdout);
  for (const [index, failure] of failures.entries()) assert.match(lines[index], failure);
  assert.doesNotMatch(stdout + stderr, /1235234|hushhush/);
  assert.match(stderr, /audible/);
  await eventually(() =>
    readdirSync(join(made.home, '.ansible/tmp')).every((name) => !name.startsWith('ansible-local')),
  );
});
