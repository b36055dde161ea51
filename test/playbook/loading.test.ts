import assert from 'node:assert/strict';
import { relative } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { defaultSettings } from '../../shared/config/load.ts';
import { DataLoader } from '../../shared/formats/loader.ts';
import { Vault } from '../../shared/formats/vault.ts';
import { createInventory } from '../../shared/inventory/inventory.ts';
import { resolveInventory } from '../../shared/inventory/sources.ts';
import { describeTasks, listProgram, promptQuestions } from '../../shared/playbook/listing.ts';
import { isSelectedByTags } from '../../shared/playbook/load/selection.ts';
import { tasksIn } from '../../shared/playbook/model.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { duePause, watched } from '../../shared/utilities/watchdog.ts';
import { type Files, load, play, project } from './harness.ts';

const withTask = (...lines: string[]) => `- hosts: one\n  tasks:\n    - ${lines.join('\n      ')}\n`;

const refusals: [title: string, playbook: string, says: RegExp, exitCode: number, files?: Files][] = [
  ['a misspelt module', withTask('cpoy: {}'), /play.yml:3:7: .*'cpoy'.*\n.*"copy"/, 4],
  ['a misspelt task keyword', withTask('ping:', 'regster: r'), /play.yml:4:7: 'regster'.*\n.*"register"/, 4],
  ['a misspelt play keyword', '- hosts: one\n  taskz: []', /play.yml:2:3: 'taskz'.*\n.*"tasks"/, 4],
  ['two modules in a task', withTask('ping:', 'debug:'), /Conflicting action statements: ping, debug/, 4],
  ['a no-break space after a key', withTask('name:\u00a0x', 'ping:'), /Line 3 holds a no-break space/, 4],
  ['a task without a module', withTask('name: x'), /No module or action/, 4],
  ['become on a dynamic include', withTask('include_tasks: x', 'become: true'), /'become'.*\n.*"apply"/, 4],
  ['a loop on an import', withTask('import_tasks: x', 'loop: [1]'), /loops on 'import_tasks'/, 4],
  ['two loops', withTask('ping:', 'loop: [1]', 'with_items: [1]'), /Duplicate loop/, 4],
  ['a bad register name', withTask('ping:', 'register: a-b'), /Invalid variable name 'a-b'/, 4],
  ['rescue without block', withTask('rescue: [{ping: }]'), /without 'block'/, 4],
  ['the debugger', withTask('ping:', 'debugger: on_failed'), /debugger is not supported/, 4],
  ['an unknown meta action', withTask('meta: flush_handler'), /"flush_handlers"/, 1],
  ['a play without hosts', '- tasks: []', /needs 'hosts'/, 4],
  ['a playbook that is no list', 'hosts: one', /list of plays/, 4],
  ['a missing role', '- {hosts: one, roles: [gone]}', /role 'gone' was not found/, 1],
  ['an import named by a fact', withTask('import_tasks: "{{ ansible_system }}"'), /before the run starts/, 1],
  ['a playbook that imports itself', '- import_playbook: play.yml', /more than 200 deep/, 1],
  [
    'a file that imports itself',
    withTask('import_tasks: t.yml'),
    /more than 200 deep/,
    1,
    { 't.yml': '- import_tasks: t.yml' },
  ],
  [
    "tags in a role's meta file",
    '- {hosts: one, roles: [r]}',
    /'tags' is not a valid keyword/,
    4,
    { 'roles/r/meta/main.yml': 'tags: [a]' },
  ],
  [
    'a role that depends on itself',
    '- {hosts: one, roles: [r]}',
    /depends on itself/,
    1,
    { 'roles/r/meta/main.yml': 'dependencies: [r]' },
  ],
];

for (const [title, playbook, says, exitCode, files] of refusals) {
  test(`refuses ${title}`, () =>
    assert.rejects(load(project({ 'play.yml': playbook, ...files })), (error) => {
      assert.ok(error instanceof DroverError, String(error));
      assert.match(error.describe(), says);
      assert.equal(error.exitCode, exitCode);
      return true;
    }));
}

const selections: [tags: string[], runTags: string[], skipTags: string[], runs: boolean][] = [
  [[], [], [], true],
  [['never'], [], [], false],
  [['never', 'a'], ['a'], [], true],
  [['never', 'a'], ['tagged'], [], false],
  [['always'], ['a'], [], true],
  [['always'], [], ['all'], true],
  [['always'], [], ['always'], false],
  [[], ['untagged'], [], true],
  [[], ['tagged'], [], false],
  [['a'], ['a'], ['tagged'], false],
];

test('tags select tasks', () => {
  for (const [tags, runTags, skipTags, runs] of selections) {
    assert.equal(
      isSelectedByTags(tags, { ...defaultSettings, runTags, skipTags }),
      runs,
      `${tags}|${runTags}|${skipTags}`,
    );
  }
});

test('name=value text gives the arguments that were written', async () => {
  const word = fc.stringMatching(/^[a-z0-9 =/.:-]{0,12}$/);
  await fc.assert(
    fc.asyncProperty(word, word, async (first, second) => {
      const line = JSON.stringify(`a="${first}" b='${second}'`);
      const [loaded] = (await load(project({ 'play.yml': play([`set_fact: ${line}`]) }))).plays;
      const task = tasksIn(loaded?.body ?? []).find(({ implicit }) => !implicit);
      assert.deepEqual(Object.fromEntries(task?.args ?? []), { a: first, b: second });
    }),
    { seed: 1, numRuns: 50 },
  );
});

const site = {
  'play.yml': `
- hosts: [one, two]
  tags: p
  vars_prompt: [{name: release, default: '1.0', private: false}, {name: given}]
  roles: [{role: r, tags: b}]
  tasks:
    - block: [{name: inside, ping: , tags: a}]
      rescue: [{name: unlisted, ping: }]
    - include_tasks: more.yml
    - include_tasks: "{{ later }}"
`,
  'roles/r/tasks/main.yml': '[{name: named, ping: }, {debug: }]',
  'more.yml': '[{command: id}, {include_tasks: more.yml}]',
};

test('lists tasks, tags and hosts as Ansible does', async () => {
  const options = project(site);
  const loader = new DataLoader(new Vault([]));
  const data = await resolveInventory({ ...options, sources: options.settings.inventory, loader, warn() {} });
  const inventory = createInventory(data, { loader, settings: options.settings });
  const text = listProgram(await load(options), {
    tasks: true,
    tags: true,
    hosts: true,
    inventory,
    limit: new Set(['two']),
  });
  assert.deepEqual(text.split('\n'), [
    '',
    'playbook: play.yml',
    '',
    '  play #1 (one,two): one,two\tTAGS: [p]',
    "    pattern: ['one', 'two']",
    '    hosts (1):',
    '      two',
    '    tasks:',
    '      r : named\tTAGS: [b, p]',
    '      debug\tTAGS: [b, p]',
    '      inside\tTAGS: [a, p]',
    '      include_tasks\tTAGS: [p]',
    '      include_tasks\tTAGS: [p]',
    '      TASK TAGS: [a, b, p]',
    '',
  ]);
});

test('describes tasks through includes whose target is plain text', async () => {
  const options = project(site);
  const { tasks, folders } = describeTasks(await load(options));
  assert.deepEqual(
    tasks.slice(-4).map(({ kind, module, notFollowed }) => notFollowed ?? module?.name ?? kind),
    ['include', 'ansible.builtin.command', 'include', 'templated'],
  );
  assert.deepEqual(
    folders.map((folder) => relative(options.cwd, folder)),
    ['', 'roles/r'],
  );
});

test('asks only what the extra variables leave open', async () => {
  const questions = promptQuestions(await load(project(site, { extraVars: new Map([['given', 'x']]) })));
  assert.deepEqual(
    questions.map(({ question, echo, valueFor }) => [question, echo, valueFor(''), valueFor(undefined), valueFor('2')]),
    [['release [1.0]: ', true, '1.0', '1.0', '2']],
  );
});

test('the fingerprint follows the files, not their place', async () => {
  const fingerprint = async (files: Files) => (await load(project(files))).fingerprint;
  assert.equal(await fingerprint(site), await fingerprint(site));
  assert.notEqual(await fingerprint(site), await fingerprint({ ...site, 'roles/r/tasks/main.yml': '[]' }));
});

test('a name can be evaluated while loading, though a slow regular expression has made a pause due', async () => {
  const options = project({ 'play.yml': withTask(`import_tasks: "{{ 'more.yml' }}"`), 'more.yml': '- ping:\n' });
  watched('A slow match', 1e6, () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250));
  assert.ok(duePause());
  assert.equal((await load(options)).plays.length, 1);
});
