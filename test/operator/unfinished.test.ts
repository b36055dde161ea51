import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually } from '../support/cli.ts';
import { jsonOf, localProject, play, playbook } from './support.ts';

const waiting = '- shell: touch begun; until [ -e go ]; do sleep 0.1; done';
const mark = (word) => `- shell: echo ${word} >>marks`;
const marksIn = (cwd) => readFileSync(join(cwd, 'marks'), 'utf8').trim().split('\n');

async function interrupt({ launch, cwd, write }, signal, args = playbook) {
  const running = launch(args);
  try {
    await eventually(() => existsSync(join(cwd, 'begun')));
    running.child.kill(signal);
    await running.ended;
  } finally {
    write('go', '');
  }
}

for (const [strategy, signal] of [
  ['linear', 'SIGINT'],
  ['free', 'SIGKILL'],
]) {
  test(`resume names each loaded file that has changed (${strategy}, ${signal})`, async () => {
    const files = {
      'steps.yml': `${mark('one')}\n- include_role: {name: app}\n${mark('three')}`,
      'roles/app/tasks/main.yml': `- include_vars: read.yml\n${waiting}\n${mark('two')}\n- include_tasks: later.yml`,
      'roles/app/handlers/main.yml': '[]',
      'roles/app/defaults/main.yml': 'a: 1',
      'group_vars/all.yml': 'b: 1',
      'web1.yml': 'c: 1',
    };
    const keywords = `  strategy: ${strategy}\n  vars_files: ["{{ inventory_hostname }}.yml"]\n`;
    const project = localProject('web1', '- include_tasks: steps.yml', { files, keywords });
    const { drover, write, cwd } = project;
    write('read.yml', 'd: 1');
    await interrupt(project, signal);
    const added = 'roles/app/meta/main.yml';
    for (const [name, text] of Object.entries(files)) write(name, `${text}\n# edited`);
    write(added, 'dependencies: []');
    const refused = await drover(['resume']);
    assert.equal(refused.status, 1);
    for (const name of [...Object.keys(files), added]) assert.ok(refused.stderr.includes(join(cwd, name)), name);

    for (const [name, text] of Object.entries(files)) write(name, text);
    rmSync(join(cwd, added));
    write('read.yml', 'd: 2');
    write('roles/app/tasks/later.yml', mark('d={{ d }}'));
    const resumed = await drover(['resume']);
    assert.equal(resumed.status, 0, resumed.stdout + resumed.stderr);
    assert.deepEqual(marksIn(cwd), ['one', 'two', 'd=1', 'three']);
  });
}

test('resume goes on after the run itself rewrote a vars file and added host_vars', async () => {
  const rewrite = '- shell: |\n    echo "v: 2" >v.yml; touch host_vars/new.yml\n  tags: "{{ tag }}"';
  const first = play(rewrite, '  vars: {tag: a}\n  vars_files: [v.yml]\n');
  const last = play(mark('{{ v }}'), '  vars_files: [v.yml]\n');
  const files = { 'v.yml': 'v: 1', 'host_vars/other.yml': '', 'play.yml': first + play(waiting) + last };
  const project = localProject('web1', '', { files });
  await interrupt(project, 'SIGINT');
  const resumed = await project.drover(['resume']);
  assert.equal(resumed.status, 0, resumed.stdout + resumed.stderr);
  assert.deepEqual(marksIn(project.cwd), ['2']);
});

test("resume refuses after an edit to a manifest's module", async () => {
  const project = localProject('web1', '', { files: { 'site.pp': 'include app' } });
  const command = `/bin/sh -c 'touch begun; until [ -e go ]; do sleep 0.1; done'`;
  project.write('modules/app/manifests/init.pp', `class app { exec { "${command}": cwd => '${project.cwd}' } }`);
  await interrupt(project, 'SIGINT', ['apply', 'site.pp', '-i', 'hosts']);
  project.write('modules/app/manifests/init.pp', 'class app {}');
  assert.match((await project.drover(['resume'])).stderr, /has changed .*modules\/app\/manifests\/init.pp/);
});

const breaks = `- fail:\n  when: inventory_hostname == 'web2' and not mended`;
const deploys = `${breaks}\n${mark('{{ inventory_hostname }}')}`;
const later = play(mark('{{ inventory_hostname }}')).replace('all', 'db');
const rollout = (keywords) => ({
  files: { 'play.yml': play(deploys, keywords).replace('all', 'web') + later, 'group_vars/all.yml': 'mended: false' },
});
const hosts = '[web]\nweb[1:3]\n[db]\ndb1';
const everyHost = ['db1', 'web1', 'web2', 'web3'];

for (const [keyword, notReached] of [
  ['serial: 1', ['web3', 'db1']],
  ['max_fail_percentage: 10', ['web1', 'web3', 'db1']],
  ['any_errors_fatal: true', ['web1', 'web3', 'db1']],
  ['strategy: linear', []],
]) {
  test(`retry finishes a rollout with ${keyword}`, async () => {
    const { drover, write, cwd } = localProject(hosts, '', rollout(`  ${keyword}\n`));
    await drover(playbook);
    const shown = await jsonOf(drover, ['report', '--html', 'run.html', '--junit', 'run.xml']);
    assert.deepEqual(shown.notReached, notReached);
    if (notReached.length > 0) {
      assert.match((await drover(['show', '--host', 'db1'])).stdout, /NOT REACHED\n.* 1 host: db1/);
      assert.match(readFileSync(join(cwd, 'run.html'), 'utf8'), /before it was done with .*db1/);
      assert.match(readFileSync(join(cwd, 'run.xml'), 'utf8'), /classname="not reached" name="db1"/);
    }
    write('group_vars/all.yml', 'mended: true');
    assert.equal((await drover(['retry'])).status, 0);
    assert.deepEqual(marksIn(cwd).sort(), everyHost);
  });
}

const lastTask = `- shell: test {{ inventory_hostname }} != web2 -o {{ mended }} = True && echo {{ inventory_hostname }} >>marks`;
const handler = '  handlers: [{name: restart, debug: }]\n';
for (const [name, keywords, tasks, notReached] of [
  ['max_fail_percentage', '  max_fail_percentage: 0\n', lastTask, ['web3']],
  ['any_errors_fatal', '  any_errors_fatal: true\n', lastTask, ['web3']],
  ['a handler left', `  max_fail_percentage: 0\n${handler}`, `${lastTask}\n  notify: restart`, ['web1', 'web3']],
  ['a rollback', '  any_errors_fatal: true\n', `- block:\n  ${lastTask}\n  rescue: [fail: ]`, ['web3']],
]) {
  test(`retry repeats no host that was done when its neighbour failed: ${name}`, async () => {
    const files = { 'group_vars/all.yml': 'mended: false' };
    const { drover, write, cwd } = localProject('web[1:3]', tasks, { keywords: `  serial: 2\n${keywords}`, files });
    await drover(playbook);
    assert.deepEqual((await jsonOf(drover, ['show'])).notReached, notReached);
    write('group_vars/all.yml', 'mended: true');
    await drover(['retry']);
    const again = /handler|rollback/.test(name) ? ['web1'] : [];
    assert.deepEqual(marksIn(cwd).sort(), [...again, 'web1', 'web2', 'web3']);
  });
}

test('resume refuses a new variable file, and a new role that hides the one in use', async () => {
  const files = { 'app/tasks/main.yml': waiting, 'group_vars/web/a.yml': 'a: 1' };
  const project = localProject('[web]\nweb1', '- include_role: {name: app}', { files });
  await interrupt(project, 'SIGINT');
  for (const name of ['group_vars/web/b.yml', 'group_vars/all.yml', 'host_vars/web1.yml', 'roles/app/tasks/main.yml']) {
    project.write(name, '');
    assert.match((await project.drover(['resume'])).stderr, RegExp(`has changed .*/${name.split('/')[0]}`), name);
    rmSync(join(project.cwd, name));
  }
  rmSync(join(project.cwd, 'roles/app'), { recursive: true });
  project.write('group_vars/.all.yml.swp', '');
  const { status, stderr } = await project.shell('cd group_vars/web; drover resume');
  assert.equal(status, 0, stderr);
});

test('a cancelled run names the hosts it did not reach, whether or not it was running', async () => {
  const files = { 'play.yml': play(`${waiting}\n- debug:`, '  serial: 1\n').replace('all', 'web') + later };
  const stopped = localProject(hosts, '', { files });
  await interrupt(stopped, 'SIGINT');
  await stopped.drover(['cancel']);
  assert.deepEqual((await jsonOf(stopped.drover, ['show'])).notReached, ['web2', 'web3', 'db1']);

  const { launch, drover, cwd, write } = localProject(hosts, '', { files });
  const running = launch(playbook);
  await eventually(() => existsSync(join(cwd, 'begun')));
  await drover(['cancel']);
  write('go', '');
  await running.ended;
  assert.deepEqual((await jsonOf(drover, ['show'])).notReached, ['web1', 'web2', 'web3', 'db1']);
});

for (const stack of [undefined, ['--hosts-per-executor', '2']]) {
  test(`without an id, commands mean this project's latest run (${stack ? 'on a stack' : 'embedded'})`, async () => {
    const { shell, cwd } = localProject(hosts, '', rollout('  serial: 1\n'));
    const script = `
      mkdir ../empty; cp -r . ../prod; ln -s project ../link
      drover ${playbook.join(' ')}; (cd ../prod; drover ${playbook.join(' ')})
      for command in retry resume cancel show watch 'report --json'; do (cd ../empty; drover $command 2>&1); done >../refusals
      cd ../link; drover show --json >../show.json
      echo 'mended: true' >group_vars/all.yml; drover retry`;
    const { status, stderr } = await shell(script, { stack });
    assert.equal(status, 0, stderr);
    const read = (name) => readFileSync(join(cwd, '..', name), 'utf8');
    assert.equal(read('refusals').match(/no runs yet of the project in .*empty/g).length, 6);
    assert.deepEqual(JSON.parse(read('show.json')).notReached, ['web3', 'db1']);
    assert.deepEqual(marksIn(cwd).sort(), everyHost);
    assert.equal(read('prod/marks'), 'web1\n');
  });
}
