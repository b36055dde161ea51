import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { encryptVault } from '../../shared/formats/vault.ts';
import { project as cliProject } from '../support/cli.ts';
import { type Files, load, type Overrides, play, project, run, runProject, show } from './harness.ts';

const local = 'one ansible_connection=local\n';
const closedPort = 'one ansible_host=127.0.0.1 ansible_port=1\n';
const printing = (result: object) => `#!/bin/sh\n# WANT_JSON\necho '${JSON.stringify(result)}'\n`;
const notifying = (name: string) => `set_fact: {x: 1}, changed_when: true, notify: "${name}"`;
const usesCheck = [
  'debug: {msg: ran}, when: "{{ check }}"',
  'assert: {that: "{{ [check] }}"}',
  'debug: {var: "{{ check }}"}, register: r',
];

const cases: { title: string; play: string; files?: Files; overrides?: Overrides; prints: unknown[] }[] = [
  {
    title: 'ignore_errors covers a flag of include_role that is no boolean',
    play: play(['include_role: {name: r, public: maybe}, ignore_errors: true', show('1')]),
    files: { 'roles/r/tasks/main.yml': '' },
    prints: ['failed', 1],
  },
  {
    title: 'role_names lists a role that was included earlier',
    play: play(['include_role: {name: r}', show('[role_names, ansible_play_role_names]')]),
    files: { 'roles/r/tasks/main.yml': '' },
    prints: [[['r'], ['r']]],
  },
  {
    title: 'raw gets no environment',
    play: play(['raw: echo "<$WORD>", environment: {WORD: x}, register: r', show('r.stdout | trim')]),
    prints: ['<>'],
  },
  {
    title: 'ignore_unreachable does not keep a lost host from being fatal to all',
    play: play(['ping: , ignore_unreachable: true, any_errors_fatal: true', show('1')]),
    files: { 'hosts.ini': closedPort },
    prints: ['unreachable'],
  },
  {
    title: 'text that is fit for HTML is not escaped again',
    play: play([
      show("['<' | e | e, '<' | safe | e, '<' | e is escaped, '<' | e + '<', '<' | e ~ '<', '<' | e | forceescape]"),
    ]),
    prints: [['&lt;', '<', true, '&lt;&lt;', '&lt;<', '&amp;lt;']],
  },
  {
    title: 'the fallback for escaped text is escaped when the whole is',
    play: play([
      show("['' | e | default('<', true) | e, '>' | e | default('<', true) | e, '' | e | default('<', true)]"),
      show("['' | e | d(default_value='<', boolean=true) | e, '' | e | d(' <', true) | trim | e]"),
      show("['' | e | d('<' | e, true) | e, '>' | e | d(missing) | e, missing | e | d('<') | e]"),
    ]),
    prints: [
      ['&lt;', '&gt;', '<'],
      ['&lt;', '&lt;'],
      ['&lt;', '&gt;', '&lt;'],
    ],
  },
  {
    title: 'a sequence that counts down runs past its count',
    play: play([show("query('sequence', 'start=10 count=3 stride=-2')")]),
    prints: [['10', '8', '6', '4']],
  },
  {
    title: "json_query keeps a literal's type",
    play: play([show("{'a': 1} | json_query('[`1.0`, `1`, `1.0` == a]') | map('string')")]),
    prints: [['1.0', '1', 'True']],
  },
  {
    title: 'an octal escape in an INI value',
    play: play([show('v')]),
    files: { 'hosts.ini': `${local}[all:vars]\nv='a\\101\\\\101'` },
    prints: ['aA\\101'],
  },
  {
    title: 'failed_when has the last word when until runs out',
    play: play([
      'command: "true", until: false, retries: 1, delay: 0, failed_when: false, register: r',
      show('r.failed'),
    ]),
    prints: [true],
  },
  {
    title: 'failed_when notes the failure of a module that it overrules',
    play: play([
      'command: "{{ item }}", loop: ["true", "false"], failed_when: false, register: r',
      show("r.results | map(attribute='failed_when_suppressed_exception', default='none')"),
    ]),
    prints: [['none', '(traceback unavailable)']],
  },
  {
    title: "a module's warnings are in its result, and a loop's in the whole",
    play: play([
      'command: {cmd: "true", executable: /bin/sh}, register: a',
      'command: {cmd: "true", executable: /bin/sh}, loop: [1], register: b',
      show("[a.warnings | length, b.warnings | length, 'warnings' in b.results[0]]"),
    ]),
    prints: [[1, 1, false]],
  },
  {
    title: 'add_host changes once for an item that repeats',
    play: play([
      'add_host: {name: "{{ item }}"}, loop: [a, a], register: r',
      show("r.results | map(attribute='changed')"),
    ]),
    prints: [[true, false]],
  },
  {
    title: 'add_host takes any empty value for no groups',
    play: play(['add_host: {name: a, groups: {}}, register: r', show('r.add_host.groups')]),
    prints: [[]],
  },
  { title: 'an empty assertion fails', play: play(['assert: {that: }']), prints: ['failed'] },
  { title: 'a negative timeout fails', play: play(['command: "true", timeout: -1']), prints: ['failed'] },
  {
    title: 'only the variable that needs ansible_env is left out of an environment',
    play: play(
      ['shell: echo "$A$B", register: r', show('r.stdout')],
      'environment: {A: "{{ ansible_env.HOME }}", B: kept}',
    ),
    prints: ['kept'],
  },
  {
    title: 'a random delegate is drawn once, and its variables can be read',
    play: play([
      'set_fact: {same: "{{ ansible_delegated_vars[ansible_host].group_names }}", own: "{{ ansible_host }}"}, ' +
        'delegate_to: "{{ groups.all | random }}", delegate_facts: true, loop: "{{ range(20) | list }}"',
      show("groups.all | map('extract', hostvars, 'own')"),
    ]),
    prints: [['one', 'two']],
  },
  {
    title: "delegate_to may read the host's own address",
    play: play([`${show('ansible_delegated_vars | list')}, delegate_to: "{{ ansible_host }}"`]),
    prints: [['one']],
  },
  {
    title: 'an async command is skipped in check mode',
    play: play([
      'command: "false", async: 9, poll: 1, check_mode: true, vars: {ansible_async_dir: "{{ playbook_dir }}"}',
    ]),
    prints: ['skipped'],
  },
  {
    title: "a topic can be notified with its role's name",
    play: play([notifying('r : topic')], 'roles: [r]'),
    files: { 'roles/r/handlers/main.yml': '- {debug: {msg: heard}, listen: topic}' },
    prints: ['heard'],
  },
  {
    title: 'include_vars merges a folder with what is there, but not its files with each other',
    play: play(['include_vars: {dir: d, hash_behaviour: merge}', show('v | sort')], 'vars: {v: {old: 0}}'),
    files: { 'd/a.yml': 'v: {a: 1}', 'd/b.yml': 'v: {b: 2}' },
    prints: [['b', 'old']],
  },
  {
    title: 'private_role_vars set to false makes included roles public',
    play: play(['include_role: {name: r}', show('v')]),
    files: { 'roles/r/vars/main.yml': 'v: seen' },
    overrides: { settings: { privateRoleVars: false } },
    prints: ['seen'],
  },
  {
    title: 'of two modules with one name, the one that was loaded first runs everywhere',
    play: play([], 'roles: [a, b]'),
    files: {
      'roles/a/library/tell': printing({ word: 'first' }),
      'roles/b/library/tell': printing({ word: 'second' }),
      'roles/b/tasks/main.yml': `[{tell: , register: r}, {${show('r.word')}}]`,
    },
    prints: ['first'],
  },
  {
    title: "a collection's action group may list built-in modules",
    play: play(['ping: , register: r', show('r.ping')], 'module_defaults: {group/acme.tools.all: {data: grouped}}'),
    files: {
      'collections/ansible_collections/acme/tools/meta/runtime.yml': 'action_groups: {all: [ansible.builtin.ping]}',
    },
    prints: ['grouped'],
  },
  ...['linear', 'free'].map((strategy) => ({
    title: `clear_host_errors in always lets the host go on (${strategy})`,
    play: play(['block: [{fail: }], always: [{meta: clear_host_errors}]', show("'after'")], `strategy: ${strategy}`),
    prints: ['failed', 'after'],
  })),
  {
    title: 'clear_host_errors brings back a host that waits for forced handlers',
    play:
      play(
        ['command: "test {{ inventory_hostname }} = two"', 'meta: clear_host_errors'],
        'force_handlers: true',
      ).replace('hosts: one', 'hosts: all') + play([show("'back'")]),
    prints: ['failed', 'back'],
  },
  {
    title: 'local facts expand references as configparser does',
    play: play([
      'setup: {fact_path: "{{ playbook_dir }}", gather_subset: "!all,!min,local"}',
      show('[ansible_local.good.s.b, ansible_local.bad is string]'),
    ]),
    files: { 'good.fact': '[s]\na = 5\nb = %(a)s%%\n', 'bad.fact': '[s]\na = 5% off\n' },
    prints: [['5%', true]],
  },
  {
    title: "a vaulted variable that the run's secrets do not open can be tested, and opened with its own",
    play: play([show("[v is vault_encrypted, v | unvault('own')]"), show('v')], 'vars_files: [v.yml]'),
    files: { 'v.yml': `v: !vault ${JSON.stringify(encryptVault(Buffer.from('inside'), 'own'))}` },
    prints: [[true, 'inside'], 'failed'],
  },
  {
    title: 'the facts of several modules are merged in depth',
    play: play(['gather_facts: ', show('ansible_facts.d.l')], 'vars: {ansible_facts_modules: [a, b]}'),
    files: {
      'library/a': printing({ ansible_facts: { d: { l: [1, 2] } } }),
      'library/b': printing({ ansible_facts: { d: { l: [1, 3] } } }),
    },
    prints: [[2, 1, 3]],
  },
  {
    title: 'a role that could not reach its host is tried again',
    play: play([], 'ignore_unreachable: true, roles: [r, r]'),
    files: { 'hosts.ini': closedPort, 'roles/r/tasks/main.yml': '- ping:' },
    prints: ['unreachable', 'unreachable'],
  },
  {
    title: 'a host that refresh_inventory drops runs nothing more',
    play: play([
      `copy: {content: "${local.trim()}", dest: "{{ playbook_dir }}/hosts.ini"}, run_once: true`,
      'group_by: {key: g}',
      'meta: refresh_inventory',
      show('ansible_play_hosts'),
    ]).replace('hosts: one', 'hosts: all'),
    prints: [['one']],
  },
  {
    title: 'the inventory_hostnames lookup gives nothing for an unknown name, whatever the setting',
    play: play([show("query('inventory_hostnames', 'gone')")]),
    overrides: { settings: { hostPatternMismatch: 'error' } },
    prints: [[]],
  },
  ...[
    { place: 'the inventory', files: { 'hosts.ini': `${local}[all:vars]\ncheck=1 < 2` } },
    { place: 'group_vars', files: { 'group_vars/all.yml': 'check: 1 < 2' } },
    { place: 'extra variables', overrides: { extraVars: new Map([['check', '1 < 2']]) } },
  ].map(({ place, ...rest }) => ({
    ...rest,
    title: `an expression from ${place} is evaluated`,
    play: play([...usesCheck, show('r[check]')]),
    prints: ['ran', 'All assertions passed', undefined, true],
  })),
  ...[
    'debug: , when: !unsafe 1 < 2',
    'debug: , when: [true, !unsafe 1 < 2]',
    'debug: , when: !unsafe [1 < 2]',
    'debug: , vars: {c: &c !unsafe 1 < 2}, when: *c',
    'debug: , <<: {when: !unsafe 1 < 2}',
    'block: [{debug: }], when: !unsafe 1 < 2',
    'local_action: debug, when: !unsafe 1 < 2',
    'debug: , changed_when: !unsafe 1 < 2',
    'debug: , failed_when: !unsafe 1 > 2',
    'debug: , until: !unsafe 1 < 2',
    'debug: , loop: [1], loop_control: {break_when: !unsafe 1 < 2}',
    'debug: , when: "{{ c }}", vars: {c: !unsafe 1 < 2}',
    'assert: {that: !unsafe 1 < 2}',
    'assert: {that: [!unsafe 1 < 2]}',
    'assert: !unsafe that=1<2',
    'assert: , args: {that: !unsafe 1 < 2}',
    'debug: {var: !unsafe 1 < 2}',
    'action: {module: debug, var: !unsafe 1 < 2}',
  ].map((task) => ({ title: `unsafe text is no expression in ${task}`, play: play([task]), prints: ['failed'] })),
  ...[
    { place: 'group_vars', files: { 'group_vars/all.yml': 'check: !unsafe 1 < 2' } },
    { place: 'JSON', files: { 'host_vars/one.json': '{"check": {"__ansible_unsafe": "1 < 2"}}' } },
    { place: 'a variable whose text also stands untagged', vars: 'check: !unsafe 1 < 2, other: 1 < 2' },
    {
      place: 'group_vars, and untagged in the play',
      files: { 'group_vars/all.yml': 'check: !unsafe 1 < 2' },
      vars: 'other: 1 < 2',
    },
  ].map(({ place, files, vars = '' }) => ({
    title: `unsafe text from ${place} is no expression`,
    play: play(usesCheck, `ignore_errors: true, vars: {${vars}}`),
    files,
    prints: ['failed', 'failed', 'failed'],
  })),
  {
    title: 'an unsafe variable that another replaces leaves no mark',
    play: play(usesCheck.slice(0, 1)),
    files: { 'group_vars/all.yml': 'check: !unsafe 1 > 2', 'host_vars/one.yml': 'check: 1 < 2' },
    prints: ['ran'],
  },
  {
    title: 'an unsafe condition does no harm if it is not reached, or is not text',
    play: play(['debug: , when: [false, !unsafe 1 < 2]', 'debug: , when: !unsafe true', 'debug: , when: 1 < 2']),
    prints: ['skipped', 'Hello world!', 'Hello world!'],
  },
  ...[
    'add_host: {name: a, groups: {b: 1}}',
    'assert: {that: true, success_msg: 5}',
    'debug: , delegate_to: "{{ [inventory_hostname] }}"',
    'include_role: {name: r, public: maybe}',
    'include_role: {name: r, allow_duplicates: maybe}',
    'include_tasks: {file: roles/r/tasks/main.yml, apply: {always: [{debug: }]}}',
    'validate_argument_spec: {argument_spec: {d: {type: dict, apply_defaults: true, options: {n: {required: true}}}}}',
  ].map((task) => ({
    title: `${task} fails`,
    play: play([task]),
    files: { 'roles/r/tasks/main.yml': '- debug:' },
    prints: ['failed'],
  })),
  {
    title: 'an argument spec with null for choices allows any value',
    play: play(['validate_argument_spec: {argument_spec: {v: {choices: }}}', show('v')], 'vars: {v: any}'),
    prints: ['any'],
  },
  {
    title: 'text that add_host stored is never evaluated',
    play: play([`add_host: {name: one, check: "{{ 1 ~ ' < 2' }}"}`, ...usesCheck], 'ignore_errors: true'),
    prints: ['failed', 'failed', 'failed'],
  },
];

for (const { title, play, files, overrides, prints } of cases) {
  test(title, async () => assert.deepEqual((await run({ 'play.yml': play, ...files }, overrides)).printed, prints));
}

test('text from an inventory script is never evaluated', async () => {
  const listing = { all: ['one'], _meta: { hostvars: { one: { check: '1 < 2' } } } };
  const options = project({
    'play.yml': play(usesCheck, 'ignore_errors: true'),
    'hosts.ini': `#!/bin/sh\necho '${JSON.stringify(listing)}'\n`,
  });
  chmodSync(join(options.cwd, 'hosts.ini'), 0o755);
  assert.deepEqual((await runProject(options)).printed, ['failed', 'failed', 'failed']);
});

test('a task that fails without a word has a message for its rescue', async () => {
  const rescued =
    'block: [{set_fact: {a: 1}, failed_when: true}], rescue: [debug: {msg: "{{ ansible_failed_result.msg }}"}]';
  const { printed } = await runProject(project({ 'play.yml': play([rescued]) }));
  assert.match(JSON.stringify(printed), /Task failed: Action failed: Unknown error\./);
});

for (const plugin of ['connection_plugins/ssh.py', 'roles/r/become_plugins/sudo.py']) {
  test(`${plugin} is refused by name`, async () => {
    const options = project({ 'play.yml': play([], 'roles: [r]'), 'roles/r/tasks/main.yml': '', [plugin]: '' });
    await assert.rejects(async () => load(options), new RegExp(`${plugin} replaces Ansible's`));
  });
}

for (const stack of [undefined, ['--hosts-per-executor', '1']]) {
  test(`unsafe text stays so in what a run stores, ${stack ? 'on a stack' : 'embedded'}`, async () => {
    const names = ['listed', 'included', 'given'];
    const uses = names.map((name) => `debug: , when: "{{ ${name} }}"`);
    const { drover } = cliProject({
      'hosts.yml': 'all: {hosts: {one: {listed: !unsafe 1 < 2, ansible_connection: local}}}',
      'included.yml': 'included: !unsafe 1 < 3',
      'play.yml': play(['include_vars: included.yml', ...uses], 'ignore_errors: true'),
    });
    const { stdout, stderr } = await drover(
      ['playbook', '-i', 'hosts.yml', '-e', '{given: !unsafe 1 < 4}', 'play.yml'],
      { stack },
    );
    assert.match(stdout, /ignored=3/, stdout + stderr);
    assert.doesNotMatch(stdout, /Hello world/);
  });
}

test('an action group that its collection lacks is refused by name', async () => {
  const options = project({
    'play.yml': play([], 'module_defaults: {group/acme.tools.al: {}}'),
    'collections/ansible_collections/acme/tools/meta/runtime.yml': 'action_groups: {all: []}',
  });
  await assert.rejects(async () => load(options), /module_defaults group acme.tools.al\./);
});

test('a byte order mark that hides the header of a template is named', async () => {
  const files = {
    'play.yml': play([show("lookup('template', 't.j2')")]),
    't.j2': '\ufeff#jinja2: trim_blocks: False\n',
  };
  const warning = (await run(files)).events.find((event) => event.kind === 'warning');
  assert.match(warning.message, /t.j2 starts with a byte order mark/);
});

test('a no_log loop over nothing shows no results, and registers them', async () => {
  const { results, printed } = await run({
    'play.yml': play(['ping: , loop: [], no_log: true, register: r', show('r.results')]),
  });
  assert.deepEqual([results[0].result.has('results'), results[0].result.has('censored')], [false, true]);
  assert.deepEqual(printed, ['skipped', []]);
});
