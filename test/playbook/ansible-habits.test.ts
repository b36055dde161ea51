import assert from 'node:assert/strict';
import { test } from 'node:test';
import { play, run, show } from './harness.ts';

// Habits of Ansible's on which a condition, or the hosts of a later play, can depend.

const printing = (result: object) => `#!/bin/sh\n# WANT_JSON\necho '${JSON.stringify(result)}'\n`;

const cases = [
  {
    title: 'role_names lists a role each time that it is included',
    play: play([...['b', 'b', 'a'].map((name) => `include_role: {name: ${name}}`), show('role_names')], 'roles: [a]'),
    files: { 'roles/a/tasks/main.yml': '[]', 'roles/b/tasks/main.yml': '[]' },
    prints: [['a', 'b', 'b', 'a']],
  },
  {
    title: 'ansible_failed_task has the evaluated arguments and the keywords',
    play: play([
      `block: [{fail: {msg: "no {{ 2 }}"}, register: r, changed_when: false}], rescue: [{${show(
        "['args', 'register', 'changed_when', 'poll', 'become'] | map('extract', ansible_failed_task)",
      )}}]`,
    ]),
    prints: ['failed', [{ msg: 'no 2' }, 'r', [false], 15, false]],
  },
  {
    title: 'a host whose include could not be loaded is rescued, but joins no later play',
    play: play([`block: [{include_tasks: none.yml}], rescue: [{${show(1)}}]`, show(2)]) + play([show(3)]),
    prints: ['failed', 1, 2],
  },
  {
    title: 'gather_facts runs all its modules, and refuses a network device',
    play: play([
      'gather_facts: , vars: {ansible_facts_modules: [bad, worse]}, register: r, ignore_errors: true',
      show('r.failed_modules | list'),
      'gather_facts: , vars: {ansible_network_os: ios}',
    ]),
    files: { 'library/bad': printing({ failed: true }), 'library/worse': printing({ failed: true }) },
    prints: ['failed', ['bad', 'worse'], 'failed'],
  },
  {
    title: 'a mark that has left its expression is refused only where it would matter',
    play: play(
      [
        `debug: {msg: "{% set a = '<' | e %}{{ a | e }}"}`,
        `debug: {msg: "{% set a = 'x' | safe %}{{ a | upper + '<' }}"}`,
        show("['<' | safe][0] | e"),
        show("('<' | e).upper() | e"),
        show("('{}' | safe).format('<')"),
        show("'' | e | default('<', true) + '>'"),
        `debug: {msg: "{% set a = ['<'] | tojson %}{{ 'x=' + a }} {{ '<' ~ a }} {{ '<' | e }}"}`,
        `debug: {msg: "{{ '<' | safe }}{{ '<' | e }}"}`,
      ],
      'ignore_errors: true',
    ),
    prints: [...Array(6).fill('failed'), 'x=["\\u003c"] <["\\u003c"] &lt;', '<&lt;'],
  },
  {
    title: 'unicode_escape reads octal codes',
    play: play([show("v.encode().decode('unicode_escape')")], "vars: {v: 'a\\101\\\\101'}"),
    prints: ['aA\\101'],
  },
];

for (const { title, play, files, prints } of cases) {
  test(title, async () => assert.deepEqual((await run({ 'play.yml': play, ...files })).printed, prints));
}
