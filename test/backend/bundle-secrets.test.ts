import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { collectBundle } from '../../shared/backend/stack/pack.ts';
import { jsonOf, localProject, playbook } from '../operator/support.ts';
import { programIn, temporaryHome } from './project.ts';

const empty = (names) => Object.fromEntries(names.map((name) => [name, '']));

/** Packs a project, and checks which of its files go and which stay. */
async function assertPacked(t, { others, go = [], stay = [], options, prepare }) {
  const files = Object.entries({ ...empty([...go, ...stay]), ...others });
  const root = temporaryHome(t, Object.fromEntries(files.map(([name, text]) => [join('project', name), text])));
  const project = join(root, 'project');
  prepare?.(project);
  const { entries } = await collectBundle(programIn(root, options?.(project)));
  const sent = entries.filter(({ kind }) => kind === 'file').map(({ path }) => relative(project, path));
  assert.deepEqual(
    [...go, ...stay].filter((name) => sent.includes(name)),
    go,
  );
}

test('usual secrets stay, whatever comments, hosts and other tools say of them', (t) =>
  assertPacked(t, {
    others: {
      'play.yml': `# See ../customer, and .env
- hosts: all
  tasks:
    - name: .env
      template: {src: env.j2, dest: "{{ app }}/.env"} # .env
    - shell: cat .env ../customer/list
    - copy: {src: compose.yml, dest: .env}
    - slurp: src=kubeconfig
    - copy: {src: .netrc, dest: /a, remote_src: true}`,
      'env.j2': "{# {{ lookup('file', '.env') }} #} .env",
      'compose.yml': 'env_file: .env',
      'other.yml': '- {hosts: all, vars_files: [../customer/list]}',
      cluster: `client-key-data: ${'A'.repeat(60)}`,
    },
    prepare: (project) => symlinkSync('.env', join(project, 'alias')),
    go: ['env.j2', 'files/motd', 'roles/vault_passwords/tasks/main.yml'],
    stay: [
      '.env',
      '.env.prod',
      'a/terraform.tfstate.backup',
      'kubeconfig',
      'cluster',
      '.netrc',
      '.aws/credentials',
      '.vault_pass_prod',
      '../customer/list',
    ],
  }));

test("git's rules hold at every level, but not for roles and collections", (t) =>
  assertPacked(t, {
    others: {
      'play.yml': '- hosts: all\n  tasks:\n    - include_role: {name: "{{ chosen }}"}',
      '../.git/info/exclude': 'private\n',
      '../.config/git/ignore': '*.orig\n',
      '../.gitignore': '\ufeff*.log\r\n!keep.log\r\n**/roles/*\r\ncollections/\r\nbuild/\r\n',
      'sub/.gitignore': '/here\n!again.log\n',
      '.droverignore': '!build/wanted\n!*.p12\n',
    },
    go: [
      'keep.log',
      'sub/again.log',
      'here',
      'roles/galaxy/tasks/main.yml',
      'roles/galaxy/files/a.log',
      'collections/ansible_collections/a/b/roles/c/tasks/main.yml',
      'build/wanted',
      'files/site.p12',
    ],
    stay: ['a.log', 'sub/here', 'private', 'a.orig', 'build/other', 'roles/galaxy/.env'],
  }));

test('what git tracks is not ignored', (t) =>
  assertPacked(t, {
    others: { '.gitignore': '*.conf\nbuild/\ndist/\n', 'play.yml': '- {hosts: all, tasks: [copy: src=dist/ dest=/a]}' },
    prepare(cwd) {
      execFileSync('git', ['init', '-q'], { cwd });
      execFileSync('git', ['add', '-f', 'a.conf', 'build/in/a', 'build/.env', 'build/.aws', 'dist/.keep'], { cwd });
    },
    go: ['a.conf', 'build/in/a', 'dist/.keep', 'dist/built'],
    stay: ['b.conf', 'build/b', 'build/in/b', 'build/.env', 'build/.aws/config'],
  }));

test('on a stack, a path outside the project is not taken for absent', async () => {
  const looks = [
    "lookup('first_found', [beside ~ '/a.yml', 'hosts'])",
    "query('fileglob', beside ~ '/*.yml')",
    "(beside ~ '/a.yml') is exists",
    "lookup('file', '~/settings', errors='ignore')",
  ];
  const absent =
    "query('first_found', ['../vars/x', playbook_dir ~ '/../x', playbook_dir ~ '/a/b', '/tmp/no/x'], skip=true)";
  const tasks = [...looks, absent].map((look) => `- debug: {msg: "{{ ${look} }}"}\n  ignore_errors: true`);
  const files = { '../settings/a.yml': '', 'group_vars/all.yml': 'beside: "{{ playbook_dir | dirname }}/settings"' };
  const { shell } = localProject('web1', tasks.join('\n'), { files });
  const { stdout } = await shell(`drover ${playbook.join(' ')}`, { stack: [] });
  assert.equal(stdout.match(/^fatal.*\n?.*settings\S* lies outside of what was sent/gm)?.length, looks.length, stdout);
  assert.match(stdout, /"msg": \[\]/);
});

test('what a task, a role, a variable or a setting names travels, and its neighbours do not', (t) =>
  assertPacked(t, {
    others: {
      '.gitignore': 'local/\ndist/\n*.txt\nhosts\n',
      '.droverignore': 'barred.txt\n',
      'play.yml': `
- hosts: all
  vars_files: [local/vars.yml]
  roles: [app]
  tasks:
    - copy: src=.env dest=/srv
    - copy: {src: dist/, dest: /srv}
    - copy: {src: barred.txt, dest: /srv}
    - debug: {msg: "{{ lookup('file', playbook_dir ~ '/local/token') }}"}
    - command: kubectl --kubeconfig kubeconfig apply
      delegate_to: localhost`,
      'local/vars.yml': 'licence: "{{ playbook_dir }}/licence.txt"',
      hosts: 'web1 motd=motd.txt # old=old.txt',
      'roles/app/tasks/main.yml': '- template: {src: a.j2, dest: /a}',
      'roles/app/templates/a.j2': "{{ lookup('file', 'own.txt') }}",
    },
    options: (project) => ({ settings: { inventory: [join(project, 'hosts')] } }),
    go: [
      '.env',
      'dist/a.txt',
      'local/token',
      'licence.txt',
      'kubeconfig',
      'hosts',
      'motd.txt',
      'roles/app/files/own.txt',
    ],
    stay: ['local/other', 'old.txt', 'barred.txt', 'dist/.env'],
  }));

test('a manifest takes the ignored modules, and the ignored files that it names', (t) =>
  assertPacked(t, {
    others: {
      '.gitignore': '*.txt\nmodules/forge\n',
      'site.pp': "file { '/a': source => 'puppet:///modules/app/a.txt' } # 'app/b.txt'",
    },
    options: () => ({ source: { manifest: { path: 'site.pp' } } }),
    go: ['modules/app/files/a.txt', 'modules/forge/manifests/init.pp'],
    stay: ['modules/app/files/b.txt', '.env'],
  }));

test('an upload takes all that its source holds', (t) =>
  assertPacked(t, {
    others: { '.gitignore': 'build/\n' },
    options: () => ({ source: { upload: { pattern: 'all', source: 'site', destination: '/srv' } } }),
    go: ['site/.env', 'site/build/a', 'site/build/.env'],
    stay: ['.env'],
  }));

test('on a stack, each way to need a file that stayed fails by its name', async () => {
  const needs = {
    'conf/b.local': `debug: {msg: "{{ query('fileglob', 'conf/*') }}"}`,
    'first.local': `debug: {msg: "{{ lookup('first_found', ['first' ~ suffix, 'conf/a']) }}"}`,
    'there.local': `debug: {msg: "{{ (playbook_dir ~ '/there' ~ suffix) is exists }}"}`,
    'quiet.local': `debug: {msg: "{{ lookup('file', 'quiet' ~ suffix, errors='ignore') }}"}`,
    'site/b.local': 'copy: {src: site, dest: "{{ playbook_dir }}/out"}',
    'parts/b.local': 'assemble: {src: parts, dest: "{{ playbook_dir }}/whole", remote_src: false}',
    'more/b.local.yml': 'include_vars: {dir: more}',
    'hidden/b': `debug: {msg: "{{ lookup('file', 'hidden/a') }}{{ query('fileglob', 'hidden/*') }}"}`,
    'cat.local': 'command: cat cat{{ suffix }}',
  };
  const tasks = Object.values(needs).map((task) => `- ${task}\n  ignore_errors: true`);
  const files = {
    ...empty([...Object.keys(needs), 'conf/a', 'site/a', 'hidden/a', 'group_vars/all/junk.local']),
    '.gitignore': '*.local\n*.local.yml\nhidden/\n',
    'host_vars/web2/x.local.yml': '',
    'group_vars/all/main.yml': 'suffix: .local',
  };
  const { shell, drover } = localProject('web[1:2]', tasks.join('\n'), { files });
  const script = `drover ${playbook.join(' ')} -l web1 >&2; drover show --json; drover ${playbook.join(' ')} -l web2 >&2`;
  const { stdout, stderr } = await shell(script, { stack: [] });
  const causes = JSON.parse(stdout).failures.map(({ cause }) => cause);
  const remedy = (name) => `add a line "!${name}" to .droverignore`;
  for (const name of Object.keys(needs))
    assert.ok(
      causes.some((cause) => cause.includes(`/${name} was not sent`) && cause.includes(remedy(name))),
      `${name}: ${causes.join('\n')}`,
    );
  assert.match(stderr, /host_vars\/web2\/x.local.yml was not sent to the stack, because git ignores it/);

  const { sent, leftOut } = await jsonOf(drover, ['check', 'play.yml', '--stack', 'Drover']);
  assert.ok(sent.some(({ path }) => path === 'hidden/a'));
  assert.deepEqual(
    leftOut.find(({ path }) => path === 'hidden/b'),
    { path: 'hidden/b', reason: 'git ignores it' },
  );
  const listed = await drover(['check', 'play.yml', '--stack', 'Drover']);
  assert.match(
    listed.stdout,
    /Sent to the stack[\s\S]*conf\/a\n[\s\S]*Left at home[\s\S]*conf\/b.local +git ignores it/,
  );
});

test('on a stack, ignored litter that nothing needs is in no way', async () => {
  const litter = [
    'library',
    'filter_plugins',
    'roles',
    'roles/app/defaults',
    'group_vars',
    'modules',
    'modules/app/manifests',
    'modules/app/files',
    'data',
    '.',
  ];
  const files = {
    ...empty(litter.flatMap((folder) => [`${folder}/.DS_Store`, `${folder}/__pycache__/a.pyc`, `${folder}/a.orig`])),
    '.gitignore': '.DS_Store\n__pycache__\n*.orig\n',
    'library/own': `#!/bin/sh\n# WANT_JSON\necho '{"changed": false}'\n`,
    'filter_plugins/own.py': 'class FilterModule:\n    def filters(self):\n        return {}\n',
    'roles/app/tasks/main.yml': `- own:\n- debug: {msg: "{{ query('fileglob', '*.yml') | length }}"}`,
    'modules/app/manifests/init.pp': "class app { notify { lookup('word', undef, undef, 'hello'): } }",
    'site.pp': 'include app',
  };
  const { shell } = localProject('web1', '- include_role: {name: app}', { files });
  const { status, stdout, stderr } = await shell(`drover ${playbook.join(' ')} && drover apply site.pp -i hosts`, {
    stack: [],
  });
  assert.equal(status, 0, stdout + stderr);
});
