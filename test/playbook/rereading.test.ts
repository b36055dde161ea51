// When the controller reads its files. The expected values are those of ansible-core 2.20.3.
import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { encryptVault } from '../../shared/formats/vault.ts';
import { project as cliProject } from '../support/cli.ts';
import { play, project, run, runProject, show } from './harness.ts';

const write = (path, text) => `shell: "echo '${text}' >${path}"`;
const onTwo = (tasks, keywords?) => play(tasks, keywords).replace('hosts: one', 'hosts: two');

const cases = [
  {
    title: 'vars_files are read for each task, also when a write keeps the size and the time',
    play: play(
      [show('v'), write('v.yml', 'v: 2'), show('v'), write('v.yml', 'v: 3'), show('v')],
      'vars_files: [v.yml]',
    ),
    files: { 'v.yml': 'v: 1\n' },
    prints: [1, 2, 3],
  },
  {
    title: 'an alternative in vars_files that appears later wins',
    play: play([write('new.yml', 'v: 2')]) + onTwo([show('v')], 'vars_files: [[new.yml, v.yml]]'),
    files: { 'v.yml': 'v: 1' },
    prints: [2],
  },
  {
    title: "a host's files are read when it first plays, though hostvars has seen them",
    play:
      play([
        show('hostvars.two.h'),
        write('host_vars/two.yml', 'h: 2'),
        write('group_vars/new.yml', 'g: 2'),
        show('hostvars.two.h'),
        'add_host: {name: two, groups: new}',
      ]) + onTwo([show('[h, g]')]),
    files: { 'host_vars/two.yml': 'h: 1', 'group_vars/other.yml': '' },
    prints: [1, 2, [2, 2]],
  },
  {
    title: 'a host keeps the files that it began with, also after refresh_inventory',
    play: play([write('host_vars/one.yml', 'h: 2'), show('h'), 'meta: refresh_inventory', show('h')]),
    files: { 'host_vars/one.yml': 'h: 1' },
    prints: [1, 1],
  },
  {
    title: 'a task file stays as it was first included',
    play: play(['include_tasks: a.yml', write('a.yml', '- debug: msg=new'), 'include_tasks: a.yml']),
    files: { 'a.yml': '- debug: msg=old' },
    prints: ['old', 'old'],
  },
];
for (const { title, play, files, prints } of cases) {
  test(title, async () => assert.deepEqual((await run({ 'play.yml': play, ...files })).printed, prints));
}

for (const stack of [undefined, ['--hosts-per-executor', '1', '--concurrency', '1']]) {
  test(`a vaulted vars_files entry stays as its play found it, ${stack ? 'on a stack' : 'embedded'}`, async () => {
    const vaulted = (word) => encryptVault(Buffer.from(`v: ${word}`), Buffer.from('pw'));
    const rewrite = (from) => `command: cp ${from} v.yml, run_once: true`;
    const tasks = [rewrite('third'), `assert: {that: "v == 'second'"}`];
    const { drover } = cliProject({
      hosts: 'one\ntwo\n[all:vars]\nansible_connection=local\n',
      password: 'pw',
      'v.yml': vaulted('first'),
      second: vaulted('second'),
      third: vaulted('third'),
      'play.yml': play([rewrite('second')]) + play(tasks, 'vars_files: [v.yml]').replace('hosts: one', 'hosts: all'),
    });
    const args = ['playbook', '-i', 'hosts', '--vault-password-file', 'password', 'play.yml'];
    const { status, stdout, stderr } = await drover(args, { stack });
    assert.equal(status, 0, stdout + stderr);
  });
}

test('so does one that only another executor has read', async () => {
  const vaulted = (word) => encryptVault(Buffer.from(`v: ${word}`), Buffer.from('pw'));
  const tasks = [
    `command: cp later v.yml, when: inventory_hostname == 'one'`,
    ...[1, 2].map(() => `assert: {that: "v | default('first') == 'first'"}`),
    `set_fact: {file: v.yml}`,
    `assert: {that: "v == 'first'"}`,
  ];
  const { drover } = cliProject({
    hosts: 'one file=v.yml\ntwo file=plain.yml\n[all:vars]\nansible_connection=local\n',
    password: 'pw',
    'v.yml': vaulted('first'),
    'plain.yml': 'w: 1',
    later: vaulted('later'),
    'play.yml': play(tasks, 'vars_files: ["{{ file }}"]').replace('hosts: one', 'hosts: all'),
  });
  const args = ['playbook', '-i', 'hosts', '--vault-password-file', 'password', 'play.yml'];
  const { status, stdout, stderr } = await drover(args, { stack: ['--hosts-per-executor', '1', '--concurrency', '1'] });
  assert.equal(status, 0, stdout + stderr);
});

const saying = (word) => `#!/bin/sh\n# WANT_JSON\necho '{"word": "${word}"}'\n`;

test('a module that is not Python is read for each task', async () => {
  const uses = ['say: , register: r', show('r.word')];
  const files = { 'library/say': saying('old'), new: saying('newer') };
  const { printed } = await run({ ...files, 'play.yml': play([...uses, 'command: cp new library/say', ...uses]) });
  assert.deepEqual(printed, ['old', 'newer']);
});

test("an included role's module serves what is included later", async () => {
  const { printed } = await run({
    'play.yml': play(['include_role: {name: r}']) + onTwo(['include_tasks: later.yml']),
    'later.yml': `[{say: , register: r}, {${show('r.word')}}]`,
    'roles/r/library/say': saying('hello'),
  });
  assert.deepEqual(printed, ['hello']);
});

test('an executor that joins later keeps to what the run first read', async () => {
  const steps = [
    '- shell: |\n    echo "[]" >steps.yml; echo "g: new" >group_vars/all.yml; echo "v: new" >v.yml\n  run_once: true',
    '- copy: {content: "{{ g }} {{ v }}", dest: "{{ inventory_hostname }}.out"}',
  ];
  const { drover, cwd } = cliProject({
    hosts: 'a\nb\nc\n[all:vars]\nansible_connection=local\n',
    'play.yml': '- {hosts: all, gather_facts: false, vars_files: [v.yml], tasks: [include_tasks: steps.yml]}',
    'steps.yml': steps.join('\n'),
    'group_vars/all.yml': 'g: old',
    'v.yml': 'v: old',
  });
  const stack = ['--hosts-per-executor', '1', '--concurrency', '1'];
  const { status, stdout, stderr } = await drover(['playbook', '-i', 'hosts', 'play.yml'], { stack });
  assert.equal(status, 0, stdout + stderr);
  for (const host of 'abc') assert.equal(readFileSync(join(cwd, `${host}.out`), 'utf8'), 'old new');
});

test('a later playbook that an earlier one changed is refused by name', async () => {
  const files = {
    'play.yml': play([write('roles/r/tasks/main.yml', '- debug: msg=new')]),
    'next.yml': play([], 'roles: [r]'),
    'roles/r/tasks/main.yml': '- debug: msg=old',
  };
  const { printed, events } = await run(files, { source: { playbooks: ['play.yml', 'next.yml'] } });
  assert.deepEqual(printed, []);
  assert.match(events.find(({ kind }) => kind === 'end').end.error, /next.yml .* has changed since: \S+main.yml/);
});

for (const [kind, start] of [
  ['a #! line', (python) => `#!${python} -E\n`],
  ["pip's wrapper", (python) => `#!/bin/sh\n'''exec' "${python}" "$0" "$@"\n' '''\n`],
]) {
  test(`the implicit localhost has the Python of Ansible's command, named by ${kind}`, async () => {
    const pythons =
      '[ansible_playbook_python, ansible_python_interpreter, hostvars.localhost.ansible_python_interpreter]';
    const options = project({
      'play.yml': play([show(pythons)]).replace('hosts: one', 'hosts: localhost'),
      'group_vars/all.yml': 'ansible_python_interpreter: /usr/bin/python3',
    });
    const bin = join(options.cwd, 'bin');
    const python = join(bin, 'python3.12');
    mkdirSync(bin);
    for (const file of [python, join(bin, 'ansible-playbook')]) {
      writeFileSync(file, start(python));
      chmodSync(file, 0o755);
    }
    const { printed } = await runProject({ ...options, env: { ...options.env, PATH: `${bin}:/usr/bin:/bin` } });
    assert.deepEqual(printed, [[python, python, python]]);
  });
}
