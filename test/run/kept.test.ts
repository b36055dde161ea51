import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { encryptVault } from '../../shared/formats/vault.ts';
import { project } from '../support/cli.ts';

// Each text that must not be kept is HIDDEN-something, and each that must is SHOWN-something.
const vaulted = (text) => encryptVault(Buffer.from(text), Buffer.from('pass phrase'));
const inline = (text) => `!vault |\n${vaulted(text).replace(/^(?=.)/gm, '  ')}`;
const far = Array.from({ length: 8 }, (_, line) => `line ${line}\n`).join('');

const files = {
  hosts: 'a\nb\n[all:vars]\nansible_connection=local\n',
  password: 'pass phrase',
  'host_vars/a.yml': `only_a: ${inline('HIDDEN-inline')}`,
  'vault.yml': vaulted('nested: {token: HIDDEN-file}\n'),
  'extra.yml': vaulted('extra: HIDDEN-extra\n'),
  token: 'HIDDEN-output',
  'app.env': 'MODE=plain\r\nDB_PASSWORD="HIDDEN-setting"\r\nURL=db://app:HIDDEN-url@db\r\n',
  sealed: vaulted('HIDDEN-unvault'),
  'library/own': `#!/bin/sh\n# WANT_JSON\necho '{"changed": true, "diff": {"before": "HIDDEN-unasked", "after": ""}}'\n`,
  'old.conf': `HIDDEN-far\n${far}`,
  'site.yml': `- name: Play {{ extra }}
  hosts: all
  gather_subset: min
  vars_files: [vault.yml]
  tasks:
    - {command: cat token, register: token}
    - slurp: {src: token}
    - set_fact: {copied: "{{ only_a | default('') }}", cached: "{{ token.stdout }}", cacheable: true}
    - {name: "Name {{ nested.token }}", debug: {msg: "SHOWN-debug {{ hostvars.a.copied }}"}}
    - {debug: {msg: "{{ lookup('pipe', 'echo HIDDEN-$0') | b64encode }}"}}
    - {command: "true {{ item.key }}", loop: [{name: SHOWN-label, key: HIDDEN-item}], loop_control: {label: "{{ item.name }}"}}
    - {debug: {msg: item}, loop: ["{{ extra }}"]}
    - {include_tasks: empty.yml, loop: ["{{ nested.token }}"], vars: {passed: HIDDEN-include}}
    - {shell: "echo SHOWN-failure {{ nested.token }}; exit 3", ignore_errors: true}
    - {lineinfile: {path: old.conf, line: "SHOWN-diff={{ extra }}"}, check_mode: true, diff: true}
    - {slurp: {src: sealed}, register: sealed}
    - own:
    - {own: , loop: [1]}
    - set_stats: {data: {stat: "{{ token.stdout }}"}}
    - debug: {var: ansible_env}
    - debug: {msg: "Has {{ ansible_env }}"}
    - {copy: {content: "{{ lookup('file', 'app.env') }}", dest: copied.env}, check_mode: true, diff: true}
    - debug: {msg: "{{ sealed.content | b64decode | unvault('pass phrase') }}"}
    - {shell: "touch waiting; until [ -e go ]; do sleep 0.1; done"}
    - debug: {msg: last}
`,
  'empty.yml': '- meta: noop\n',
};

const storedText = fileURLToPath(new URL('../support/stored-text.ts', import.meta.url));
const dump = `node --import ${import.meta.resolve('tsx')} ${storedText}`;
const play = `LC_SECRET=HIDDEN-environment ANSIBLE_CACHE_PLUGIN=jsonfile \\
  drover playbook -i hosts site.yml --vault-password-file password -e @extra.yml -e typed=HIDDEN-typed`;
const history = `drover watch --json; drover watch; drover show --json; drover runs --json; drover facts all -i hosts --json
  drover report --html run.html --junit run.xml; cat run.html run.xml`;
const marksIn = (text, kind) => [...new Set(text.match(RegExp(`${kind}-[a-z/]+`, 'g')))].sort();

function assertKeepsOnlyWhatWasShown(text) {
  assert.deepEqual(marksIn(text, 'HIDDEN'), []);
  assert.doesNotMatch(text, /SElEREVO/, 'nor in base64');
  assert.deepEqual(marksIn(text, 'SHOWN'), ['SHOWN-debug', 'SHOWN-diff', 'SHOWN-failure', 'SHOWN-label']);
}

for (const [backend, stack] of [
  ['embedded', undefined],
  ['on a stack', ['--hosts-per-executor', '1']],
]) {
  const runIn = async (script) => {
    const { cwd, shell } = project(files);
    const { stdout, stderr } = await shell(script, { stack });
    return { printed: stdout + stderr, read: (name) => readFileSync(join(cwd, name), 'utf8') };
  };

  test(`a run's follower gets whole results, and the history what was shown, ${backend}`, async () => {
    const { read } = await runIn(`touch go; ANSIBLE_STDOUT_CALLBACK=json ${play} >../live
      { ${history}; } >history 2>&1; ${dump} >store`);
    const { plays, global_custom_stats } = JSON.parse(read('../live'));
    assert.equal(plays[0].play.name, 'Play HIDDEN-extra');
    assert.equal(plays[0].tasks[1].hosts.b.stdout, 'HIDDEN-output');
    assert.equal(plays[0].tasks[4].hosts.b.msg, 'SHOWN-debug HIDDEN-inline');
    assert.match(global_custom_stats.stat, /HIDDEN-output/);
    assertKeepsOnlyWhatWasShown(read('history'));
    assertKeepsOnlyWhatWasShown(read('store'));
    assert.match(read('history'), /^\+SHOWN-diff=\*{8}$/m);
    assert.match(read('history'), /\+MODE=plain/);
    assert.match(read('history'), /TASK \[Name \*{8}\]/);
  });

  test(`-v and an ad hoc command keep the output that they showed, ${backend}`, async () => {
    const { printed } = await runIn(`touch go; ${play} -v >/dev/null 2>&1; drover watch --json
      drover run a -i hosts -m shell -a 'echo SHOWN-adhoc # HIDDEN-arguments' >/dev/null; drover watch --json`);
    assert.deepEqual(marksIn(printed, 'HIDDEN'), ['HIDDEN-item', 'HIDDEN-output']);
    assert.match(printed, /"stdout": "SHOWN-adhoc"/);
  });
}

test('a run that was interrupted gives whole results until it is cancelled', async () => {
  const { cwd, shell } = project(files);
  const { stdout } = await shell(`(${play} >/dev/null 2>&1) &
    until [ -e waiting ]; do sleep 0.1; done
    kill -9 $(cat /proc/$!/task/$!/children); wait; touch go
    drover watch --json >live; drover cancel; { ${history}; ${dump}; } 2>&1`);
  assert.match(readFileSync(join(cwd, 'live'), 'utf8'), /"stdout": "HIDDEN-output"/);
  assert.match(stdout, /cancelled/);
  assertKeepsOnlyWhatWasShown(stdout);
});
