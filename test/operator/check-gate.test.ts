import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { project } from '../support/cli.ts';

const role = (tasks: string) => ({
  hosts: 'a way=rsync\nb\n[all:vars]\nansible_connection=local\n',
  'play.yml': '- hosts: all\n  gather_facts: false\n  roles: [r]\n',
  'group_vars/all.yml': 'unit: web\n',
  'roles/r/defaults/main.yml': 'way: copy\nhook: ""\npicked: none\n',
  'roles/r/handlers/main.yml':
    '- {name: "restart {{ unit }}", ping: {}, listen: web changed}\n- {name: "stop {{ ansible_hostname }}", ping: {}}\n',
  'roles/r/templates/web.j2': '{{ 1 | no_filter }}\n',
  'roles/r/tasks/main.yml': tasks,
  ...Object.fromEntries(
    ['one', 'by-copy', 'by-rsync'].map((name) => [`roles/r/tasks/${name}.yml`, `- no_${name.replace('-', '_')}:\n`]),
  ),
});

async function check(tasks: string) {
  const { stdout } = await project(role(tasks)).drover(['check', 'play.yml', '-i', 'hosts', '--json']);
  const { findings, notRead } = JSON.parse(stdout);
  const faults = findings.filter(({ embedded }) => embedded === 'unsupported');
  return { faults: faults.map(({ file, line, kind, name }) => `${basename(file)}:${line} ${kind} ${name}`), notRead };
}

test('check follows includes by role_path, defaults, each host and loops, and counts the rest', async () => {
  const found = await check(`- include_tasks: "{{ role_path }}/tasks/{{ item }}.yml"
  loop: [one]
- include_tasks: "by-{{ way }}.yml"
- include_tasks: "{{ unit }}.yml"
- include_tasks: "{{ ansible_os_family }}.yml"
- {include_tasks: "{{ hook }}.yml", when: hook != ''}
- set_fact: {picked: one}
- include_tasks: "{{ picked }}.yml"`);
  assert.deepEqual(found, {
    faults: [
      'by-copy.yml:1 module no_by_copy',
      'by-rsync.yml:1 module no_by_rsync',
      'main.yml:4 include include_tasks',
      'one.yml:1 module no_one',
    ],
    notRead: { include: 3 },
  });
});

test('check finds unknown arguments, missing templates and missing handlers, and only those', async () => {
  const found = await check(`- file: {dest: /a, stat: absent}
- debug: {message: hi}
- template: {src: "{{ item }}.j2", dest: /a}
  loop: [web, gone]
- {template: {src: "{{ ansible_hostname }}.j2", dest: /a}, notify: [restart web, "r : restart web", web changed, stop a]}
- {command: ls chdir=/, notify: restart db}
- synchronize: {src: a, dest: b, rsync_opts: [--chmod=oops]}
- synchronize: {src: a, dest: b, rsync_opts: [--backup]}
- set_fact: {anything: 1}`);
  assert.deepEqual(found, {
    faults: [
      'main.yml:1 argument stat',
      'main.yml:2 argument message',
      'main.yml:3 template gone.j2',
      'main.yml:6 handler restart db',
      'main.yml:7 argument rsync options',
      'web.j2:1 filter no_filter',
    ],
    notRead: { template: 1 },
  });
});

test('a baseline accepts its findings when lines move, and no further one', async () => {
  const { cwd, write, drover } = project(role('- nope:\n'));
  const run = (...flags: string[]) => drover(['check', 'play.yml', '--baseline', 'accepted.json', ...flags]);
  assert.match((await run()).stderr, /no baseline accepted.json/);
  assert.equal((await run('--update-baseline')).status, 0);
  assert.doesNotMatch(readFileSync(join(cwd, 'accepted.json'), 'utf8'), /"\//);
  write('roles/r/tasks/main.yml', '- ping:\n- nope:\n- nope:\n');
  const { status, stdout } = await run();
  assert.equal(status, 2);
  assert.match(stdout, /Accepted in the baseline \(1\)\n.*main.yml:2 .*\n\nUnsupported \(1\)\n.*main.yml:3 /);
});

test('a run names the tasks that it cannot run before its first one, also in an included file', async () => {
  const tasks = `- ping:
- {ping: {}, become: true, become_method: pbrun, when: false}
- {include_tasks: "{{ role_path }}/tasks/one.yml", when: false}`;
  const { status, stdout } = await project(role(tasks)).shell('drover playbook -i hosts play.yml 2>&1');
  const [before = ''] = stdout.split('TASK [');
  assert.equal(status, 0, stdout);
  assert.match(before, /will fail if it is reached.*main.yml:2:.*"pbrun" is not supported/);
  assert.match(before, /will fail if it is reached.*one.yml:1:.*no_one/);
  assert.equal(stdout.match(/will fail/g)?.length, 2);
});
