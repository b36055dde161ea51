// EXPLAIN_SEEDS=200 compares more projects than the default.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { explain, runPlaybook } from '../../library/index.ts';
import { project } from '../support/cli.ts';
import { jsonOf, localProject, playbook } from './support.ts';
import { names, variableProject } from './variable-projects.ts';

test("explain's winner is the value that each task of a run sees", async () => {
  for (let seed = 1; seed <= Number(process.env.EXPLAIN_SEEDS ?? 12); seed += 1) {
    const { cwd, home } = project(variableProject(seed));
    const options = { cwd, env: { HOME: home }, extraVarsFiles: ['extra.yml'] };
    const seen = [];
    for await (const event of runPlaybook('site.yml', options))
      if (event.kind === 'result' && event.task.name.includes('probe')) seen.push(event);
    assert.equal(seen.length, 7, `seed ${seed}`);
    for (const name of names) {
      const explanation = await explain('h1', name, { ...options, playbook: 'site.yml' });
      assert.deepEqual(explanation.value ?? 'undefined', seen.at(-1).result.msg[name], `seed ${seed}, ${name}`);
      for (const { task, result } of seen) {
        const label = `seed ${seed}, ${name}, ${task.name}`;
        const sight =
          explanation.elsewhere.find(({ tasks }) => tasks.some((each) => each.name === task.name)) ?? explanation;
        assert.deepEqual(sight.value ?? 'undefined', result.msg[name], label);
        if (sight.state === 'undefined') continue;
        const { file, line } = sight.definitions.find(({ verdict }) => verdict === 'wins');
        const [mark] = /d\d+d/.exec(result.msg[name].own ?? result.msg[name]);
        const lines = readFileSync(file, 'utf8')
          .split('\n')
          .slice(line - 1, line + Number(name === 'conf'));
        assert.ok(lines[0].includes(name) && lines.join().includes(mark), `${label}: ${file}:${line}`);
      }
    }
  }
});

test('explain lists the definitions weakest first, and follows references', async () => {
  const { drover } = project({
    hosts: '[web]\nweb1 port=81\n[all:vars]\nport=80\n',
    'more.toml': '[web.vars]\nother = 1\nport = 82\n',
    'group_vars/web.yml': 'domain: example.org\nport: 8080\n',
    'roles/web/defaults/main.yml': 'port: 1\nurl: "{{ domain }}:{{ port }}"\n',
    'site.yml': '- hosts: web\n  roles: [web]\n',
  });
  const inventory = ['-i', 'hosts', '-i', 'more.toml'];
  const { stdout, status } = await drover(['explain', 'web1', 'url', ...inventory, 'site.yml']);
  assert.equal(status, 0);
  assert.equal(
    stdout.replace(/ +/g, ' '),
    `url = "example.org:81"
 roles/web/defaults/main.yml:2 role web, defaults "{{ domain }}:{{ port }}" <- wins
It refers to domain:
 group_vars/web.yml:1 group_vars "example.org" <- wins
It refers to port:
 roles/web/defaults/main.yml:1 role web, defaults 1
 hosts:4 inventory, group all 80
 more.toml:3 inventory, group web 82
 group_vars/web.yml:2 group_vars 8080
 hosts:2 inventory, host 81 <- wins
`,
  );
  assert.equal((await jsonOf(drover, ['explain', 'web1', 'port', ...inventory, '-e', 'port=9'])).value, '9');
  const typo = await drover(['explain', 'web1', 'prot', ...inventory]);
  assert.deepEqual([typo.status, typo.stdout], [1, 'prot is not defined\n\nDid you mean port?\n']);
  assert.match((await drover(['explain', 'web2', 'port', ...inventory])).stderr, /no host web2[\s\S]*web1/);
});

test('explain hides what is vaulted or under no_log, and what is made of it', async () => {
  const { shell, cwd, home } = localProject(
    'web1\nweb2',
    '- set_fact: {quiet: FAKE-quiet}\n  no_log: true\n- set_fact: {copied: "{{ whole | reverse }}"}',
    {
      files: {
        pass: 'x',
        'group_vars/all/a.yml': 'whole: FAKE-whole\n',
        'note.txt': 'FAKE-note',
        'e.yml': 'given: FAKE-given',
      },
    },
  );
  await shell(`export ANSIBLE_VAULT_PASSWORD_FILE=pass; drover vault encrypt group_vars/all/a.yml note.txt e.yml
    { drover vault encrypt_string FAKE-inline -n inline; echo 'made: "{{ inline | upper }}"'
      echo 'far: "{{ hostvars.web2.whole | upper }}"'; echo 'by_name: "{{ vars.given | upper }}"'
      echo "read: \\"{{ lookup('file', 'note.txt') }}\\""; } >group_vars/all/b.yml`);
  const options = {
    cwd,
    env: { HOME: home },
    inventory: 'hosts',
    playbook: 'play.yml',
    extraVarsFiles: ['e.yml'],
    vaultPasswords: { default: 'x' },
  };
  for (const name of ['whole', 'inline', 'made', 'far', 'given', 'by_name', 'read', 'quiet', 'copied']) {
    const explanation = await explain('web1', name, options);
    assert.doesNotMatch(JSON.stringify(explanation), /FAKE|EKAF/, name);
    assert.ok(explanation.state === 'hidden' || explanation.value === '********', name);
  }
});

test('explain says what only a run can tell, and starts nothing', async () => {
  const { cwd, home } = localProject(
    'web1 flavour=plain',
    `- command: touch ran
  register: answer
- set_fact: {flavour: deb}
  when: ansible_os_family == 'Debian'
- set_fact: {piped: "{{ lookup('pipe', 'touch ran') }}"}
- include_vars: "{{ ansible_distribution }}.yml"
- {debug: {var: each}, loop: [1], vars: {each: "{{ item }}", minute: "{{ 60 | random }}"}}`,
    {
      keywords:
        '  vars: {cores: "{{ ansible_processor_vcpus | default(1) }}", direct: "{{ lookup(\'pipe\', \'touch ran\') }}"}\n',
    },
  );
  const ask = (name) => explain('web1', name, { cwd, env: { HOME: home }, inventory: 'hosts', playbook: 'play.yml' });
  for (const name of ['answer', 'flavour', 'piped', 'cores', 'direct', 'ansible_kernel', 'each', 'minute'])
    assert.equal((await ask(name)).state, 'unknown', name);
  const { definitions, notes } = await ask('flavour');
  assert.deepEqual(
    definitions.map(({ line, verdict }) => [line, verdict]),
    [
      [1, 'wins'],
      [8, 'may win'],
    ],
  );
  assert.match(notes.join(), /play.yml:11:7: only a run can tell what this include_vars reads/);
  assert.ok(!existsSync(join(cwd, 'ran')));
});

test("an undefined variable's error points at the line of the typo", async () => {
  const defaults = `first: "{{ second | upper }}"
second: "x{{ prot }}"
listed: "{{ [1, prot] }}"
block: |
  one {{ 1 }}
  two {{ prot }}
key: "{{ {'a': 1}.b }}"
`;
  const tasks = [
    'debug: {msg: "{{ first }}"}',
    'debug: {msg: "{{ listed }}"}',
    'template: {src: t.j2, dest: out}',
    '{debug: {}, when: key}',
  ];
  const { drover } = localProject('web1', '- import_role: {name: r}\n  ignore_errors: true', {
    files: {
      'roles/r/defaults/main.yml': defaults,
      'roles/r/templates/t.j2': '\n{{ block }}',
      'roles/r/tasks/main.yml': tasks.map((task) => `- ${task}\n`).join(''),
    },
  });
  const { stdout } = await drover(playbook);
  assert.deepEqual(stdout.match(/(?<=defaults\/main.yml:)\d+/g), ['2', '3', '6', '7'], stdout);
});
