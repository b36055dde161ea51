import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { project } from '../support/cli.ts';

const playbook = ['playbook', '-i', 'a,b', '-c', 'local', 'play.yml'];
const play = `
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - {name: Quick, debug: {msg: HIDDEN}, no_log: true}
    - {name: Slow, command: sleep 0.2}
`;

test('profile_tasks, timer and log_path start no Python, nor does a plugin that is not enabled', async () => {
  const { shell, cwd } = project({
    'play.yml': play,
    'ansible.cfg': `[defaults]
callbacks_enabled = ansible.posix.profile_tasks, timer
log_path = run.log
[callback_profile_tasks]
task_output_limit = 1`,
    'callback_plugins/idle.py': 'class CallbackModule:\n    CALLBACK_NEEDS_ENABLED = True\n',
    'bin/python3': '#!/bin/sh\n: > started\n',
    'bin/ansible-playbook': '#!/bin/sh\n',
  });
  const { status, stdout, stderr } = await shell(
    `chmod +x bin/*; PATH=$PWD/bin:$PATH; drover ${playbook.join(' ')} && test ! -e started`,
  );
  assert.deepEqual([status, stderr], [0, '']);
  const lap = /^\w+day \d\d \w+ \d{4} {2}[\d:]{8} [+-]\d{4} \(0:00:[\d.]{6}\) {7}0:00:[\d.]{6} \*+ $/gm;
  assert.equal(stdout.match(lap).length, 5);
  const [, seconds] =
    /^=+ \nSlow -+ (\d+\.\d\d)s\n\nPLAYBOOK RECAP \*+\nPlaybook run took 0 days, 0 hours, 0 minutes, \d+ seconds/m.exec(
      stdout,
    );
  assert.ok(Number(seconds) >= 0.39, 'both batches count');
  const log = readFileSync(join(cwd, 'run.log'), 'utf8');
  assert.match(log, /^[\d-]{10} [\d:]{8},\d{3} p=\d+ u=\S+ n=ansible INFO\| changed: \[b\]$/m);
  assert.doesNotMatch(log, /HIDDEN/);
});

test('without Ansible, a plugin of the project is refused, and a missing one is passed over as Ansible does', async () => {
  const { drover, write } = project({ 'play.yml': '- {hosts: all, gather_facts: false, tasks: [debug: ]}' });
  const env = { PATH: '/nowhere', ANSIBLE_CALLBACKS_ENABLED: 'community.general.slack', ANSIBLE_LOG_PATH: 'no/folder' };
  const passed = await drover(playbook, { env });
  assert.equal(passed.status, 0);
  assert.match(passed.stderr, /no\/folder cannot be written[\s\S]*Skipping callback plugin 'community.general.slack'/);
  write('callback_plugins/own.py', '');
  const { status, stdout, stderr } = await drover(playbook, { env });
  assert.deepEqual([status, stdout], [1, '']);
  assert.match(stderr, /callback_plugins\/own\.py needs Ansible/);
});
