// A template over hostvars is rendered once for all hosts only where that cannot be told.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { project, runProject } from './harness.ts';

const all = "groups.all | map('extract', hostvars, 'n') | list";
const show = (msg, more = {}) => ({ debug: { msg }, ...more });

async function printedBy(tasks, vars = {}) {
  const files = {
    'hosts.ini': 'a n=1\nb n=2\n',
    'length.j2': '{{ given | length if hostvars }}',
    'play.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, vars, tasks }]),
  };
  return (await runProject(project(files))).printed;
}

const lengthOfList = "{{ lookup('template', 'length.j2', template_vars={'given': l}) }}";

const cases = [
  ['gives each the same', [show(`{{ ${all} | sum }}`)], [3, 3]],
  ["reads a host's own variable", [show(`{{ ${all} | sum + n }}`)], [4, 5]],
  ['reads one through another', [show(`{{ ${all} | sum + twice }}`)], [5, 7]],
  ['reads one by a lookup', [show(`{{ ${all} | sum + lookup('vars', 'n') }}`)], [4, 5]],
  ['reads one through vars', [show(`{{ ${all} | sum + vars.n }}`)], [4, 5]],
  ['gives a list that is evaluated late', [show('{{ late[0] }}')], [2, 4]],
  ['reads an item', [show(`{{ ${all} | sum + item }}`, { loop: [1, 2], when: 'n == 1' })], [4, 5, 'skipped']],
  ['is changed by its reader', [show('{% set l = numbers %}{% set _ = l.append(n) %}{{ l | sum }}')], [4, 5]],
  [
    'is given a list that grows',
    [show(`{% set l = [] %}{% for i in 'ab' %}{{ l.append(i) or '' }}${lengthOfList}{% endfor %}`)],
    ['12', '12'],
  ],
  [
    'reads a result that changed_when changes',
    [
      show('ok', { register: 'r', changed_when: 'not isChanged', failed_when: 'not isChanged' }),
      show('{{ r.failed }}'),
    ],
    ['ok', 'ok', false, false],
  ],
  [
    'comes after a change',
    [show('{{ numbers | sum }}'), { set_fact: { n: 5 } }, show('{{ numbers | sum }}')],
    [3, 3, 10, 10],
  ],
];
const vars = {
  isChanged: '{{ r.changed if hostvars }}',
  twice: '{{ n * 2 }}',
  numbers: `{{ ${all} }}`,
  lazy: ['{{ twice }}'],
  late: '{{ lazy if hostvars }}',
};

for (const [title, tasks, prints] of cases) {
  test(`a template over hostvars that ${title}`, async () =>
    assert.deepEqual((await printedBy(tasks, vars)).sort(), prints.toSorted()));
}

test('a template over hostvars draws anew for each host', async () => {
  const [first, second] = await printedBy([show(`{{ ${all} | sum + 2147483647 | random }}`)]);
  assert.notEqual(first, second);
});
