import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encode } from '../../shared/formats/codec.ts';
import { encryptVault } from '../../shared/formats/vault.ts';
import { type Files, type Overrides, play, run, show } from './harness.ts';

const say = (text: string) => `debug: {msg: ${text}}`;
const notify = (names: string) => `set_fact: {x: 1}, changed_when: true, notify: ${names}`;

const cases: { title: string; play: string; files?: Files; overrides?: Overrides; prints: unknown[] }[] = [
  {
    title: 'every way to write arguments means the same',
    play: play(
      [
        'debug: msg=a',
        'action: debug msg=b',
        'action: {module: debug, msg: c}',
        'local_action: debug msg=d',
        'debug: , args: {msg: e}',
        'debug: "{{ given }}"',
        'action: "{{ chosen }} msg=g"',
      ],
      'vars: {given: {msg: f}, chosen: debug}',
    ),
    prints: [...'abcdefg'],
  },
  {
    title: 'an inner module_defaults entry replaces an outer one, and omit drops both',
    play: play(
      ['debug: ', 'debug: , module_defaults: {ansible.builtin.debug: {verbosity: 0}}', show('omit')],
      'module_defaults: {debug: {msg: outer}}',
    ),
    prints: ['outer', 'Hello world!', 'Hello world!'],
  },
  {
    title: 'omit in a keyword falls back to the outer value',
    play: play(['fail: , ignore_errors: "{{ omit }}"', say('after')], 'ignore_errors: true'),
    prints: ['failed', 'after'],
  },
  {
    title: 'a loop item sees the facts and the result of the one before',
    play: play([
      'set_fact: {sum: "{{ sum | default(0) + item }}"}, loop: [1, 2, 3]',
      show('sum'),
      `${show("last.item | default('none')")}, loop: [a, b], register: last`,
    ]),
    prints: [6, 'none', 'a'],
  },
  {
    title: 'a false condition hides an undefined list but not a wrong one',
    play: play(['debug: , loop: "{{ nope }}", when: false', 'debug: , loop: "{{ 1 }}", when: false']),
    prints: ['skipped', 'failed'],
  },
  {
    title: 'retries run out and fail the task',
    play: play([
      'command: "true", until: false, retries: 2, delay: 0, register: r, ignore_errors: true',
      show('r.attempts'),
    ]),
    prints: ['failed', 2],
  },
  {
    title: 'failed_when does not forgive an undefined argument',
    play: play([`${show('nope')}, failed_when: false`]),
    prints: ['failed'],
  },
  {
    title: 'environments add up from the play inwards',
    play: play(
      ['shell: echo $A$B, environment: {B: true}, register: r', show('r.stdout_lines')],
      'environment: {A: 1, B: 2}',
    ),
    prints: [['1True']],
  },
  {
    title: 'of two handlers with one name, the first of the last block runs',
    play: play(
      [notify('h')],
      `handlers: [{name: h, ${say('a')}}, {block: [{name: h, ${say('b')}}, {name: h, ${say('c')}}]}]`,
    ),
    prints: ['b'],
  },
  {
    title: 'a role that is included twice runs its handler once, with the last variables',
    play: play(['include_role: {name: r}, vars: {who: a}', 'include_role: {name: r}, vars: {who: b}']),
    files: {
      'roles/r/tasks/main.yml': `- {${notify('h')}}`,
      'roles/r/handlers/main.yml': `- {name: h, ${show('who')}}`,
    },
    prints: ['b'],
  },
  {
    title: "an include's variables beat those of its tasks, and an import's do not",
    play: play(['include_tasks: t.yml, vars: {v: outer}', 'import_tasks: t.yml, vars: {v: outer}']),
    files: { 't.yml': `- {${show('v')}, vars: {v: inner}}` },
    prints: ['outer', 'inner'],
  },
  {
    title: "in a role, an include prefers the role's tasks folder and an import its own",
    play: play([], 'roles: [r]'),
    files: {
      'roles/r/tasks/main.yml': '- include_tasks: sub/x.yml',
      'roles/r/tasks/sub/x.yml': '[{include_tasks: y.yml}, {import_tasks: y.yml}]',
      'roles/r/tasks/sub/y.yml': `- ${say('sub')}`,
      'roles/r/tasks/y.yml': `- ${say('top')}`,
    },
    prints: ['top', 'sub'],
  },
  {
    title: 'roles and playbooks are found in collections',
    play: '- import_playbook: n.c.site',
    files: {
      'collections/ansible_collections/n/c/playbooks/site.yml': play([], 'roles: [r]'),
      'collections/ansible_collections/n/c/roles/r/tasks/main.yml': `- ${show('[role_name, ansible_role_name]')}`,
    },
    prints: [['r', 'n.c.r']],
  },
  {
    title: 'vars_files may be named after the host',
    play: play([show('v')], 'vars_files: [["{{ inventory_hostname }}.yml", other.yml]]'),
    files: { 'vars/one.yml': 'v: own', 'other.yml': 'v: other' },
    prints: ['own'],
  },
  {
    title: 'hash_behaviour merge joins dictionaries across levels',
    play: play([`${show('d')}, vars: {d: {b: 2}}`], 'vars: {d: {a: 1, b: 1}}'),
    overrides: { settings: { hashBehaviour: 'merge' } },
    prints: [{ a: 1, b: 2 }],
  },
  {
    title: 'include_vars reads a folder to the given depth',
    play: play(['include_vars: {dir: d, depth: 1}', show('v'), 'include_vars: {dir: d}', show('v')]),
    files: { 'd/z.yml': 'v: top', 'd/a/a.yml': 'v: deep' },
    prints: ['top', 'deep'],
  },
  {
    title: 'delegate_facts gives facts to the delegate, whose own connection is used',
    play: play([
      'set_fact: {v: 1}, delegate_to: two, delegate_facts: true',
      show('[v is defined, hostvars.two.v]'),
      'command: "true", delegate_to: odd, ignore_errors: true, register: r',
      show("'winrm' in r.msg"),
    ]),
    files: { 'hosts.ini': 'one ansible_connection=local\ntwo\nodd ansible_connection=winrm' },
    prints: [[false, 1], 'failed', true],
  },
  {
    title: "a host's facts set no connection variable",
    play: play([
      'hostile: ',
      show('[plain, ansible_connection, ansible_become_user is defined, ansible_python_interpreter is defined]'),
    ]),
    files: {
      'library/hostile': `#!/bin/sh\necho '${JSON.stringify({
        ansible_facts: {
          plain: '{{ 1 }}',
          ansible_connection: 'x',
          ansible_become_user: 'x',
          ansible_python_interpreter: 'x',
        },
      })}'`,
    },
    prints: [['{{ 1 }}', 'local', false, false]],
  },
  {
    title: "a host's text is never an expression",
    play: play(
      [
        `shell: "expr 1 + 1 | tr -d '\\\\n'; echo ' == 2'", register: r`,
        'debug: {var: "{{ r.stdout }}"}',
        'assert: {that: "{{ r.stdout_lines }}"}',
        'debug: , when: "{{ r.stdout }}"',
        show('r.stdout'),
      ],
      'ignore_errors: true',
    ),
    prints: ['failed', 'failed', 'failed', '2 == 2'],
  },
  {
    title: 'clear_facts keeps variables',
    play: play(['set_fact: {v: 1, cacheable: true}', 'meta: clear_facts', show('[v, ansible_facts.v is defined]')]),
    prints: [[1, false]],
  },
  {
    title: 'a file that includes itself ends at the depth limit',
    play: play(['include_tasks: t.yml']),
    files: { 't.yml': '- include_tasks: t.yml' },
    prints: ['failed'],
  },
];

for (const { title, play, files, overrides, prints } of cases) {
  test(title, async () => {
    assert.deepEqual((await run({ 'play.yml': play, ...files }, overrides)).printed, prints);
  });
}

test('a missing handler ends the run with exit code 1', async () => {
  assert.equal((await run({ 'play.yml': play([notify('nobody')]) })).exitCode, 1);
});

test('a syntax error in an included file ends the run with exit code 4', async () => {
  assert.equal((await run({ 'play.yml': play(['include_tasks: t.yml']), 't.yml': '- cpoy: {}' })).exitCode, 4);
});

test('no event holds a value that is under no_log or came from a vaulted file', async () => {
  const tasks = [
    show('secret'),
    `${show('item')}, loop: ["{{ secret }}"]`,
    'debug: , loop: [hunter2], when: false',
    'debug: , loop: "{{ secret }}"',
    'shell: "echo {{ secret }}; false", retries: 1, delay: 0',
    show('{}[secret]'),
    'debug: , timeout: "{{ secret }}"',
    'include_tasks: t.yml, loop: ["{{ secret }}"]',
    'include_vars: locked.yml, no_log: false',
  ];
  const { events, results } = await run(
    {
      'play.yml': play(tasks, 'no_log: true, ignore_errors: true, vars: {secret: hunter2}'),
      't.yml': `- ${show('item')}`,
      'locked.yml': encryptVault(Buffer.from('v: hunter2'), 'key'),
    },
    { vaultSecrets: [{ id: 'default', password: Buffer.from('key') }] },
  );
  assert.equal(results.length, tasks.length + 1);
  assert.doesNotMatch(encode(events), /hunter2/);
});
