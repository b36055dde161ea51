import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { test } from 'node:test';
import { jsonOf, localProject } from './support.ts';

const files = {
  'library/mine.py': '#!/usr/bin/python\n',
  'templates/site.j2': 'one\n{% if x %}\n{{ x | no_filter }}\n{% endif %}\n',
  'more.yml': '- ping:\n  connection: winrm\n  become_method: pbrun\n',
  'group_vars/all.yml': 'a: 1\nb: "{{ lookup(\'no_lookup\') }}"\n',
};
const tasks = `- template: {src: site.j2, dest: /etc/site}
- mine:
- include_tasks: more.yml
- include_tasks: "{{ name }}.yml"
- pause: {prompt: Sure}
- {command: make, delegate_to: localhost}
- {mine: {}, delegate_to: localhost}
- {ping: {}, when: x is no_test}
- debug: {msg: "{{ x | map('no_mapped') | default(lookup('pipe', 'id')) }}"}
- fetch: {src: /etc/hosts, dest: /srv/hosts}`;

test('check names each thing with its line and how it runs on each back end', async () => {
  const { drover } = localProject('a', tasks, { files });
  const { findings } = await jsonOf(drover, ['check', 'play.yml', '-i', 'hosts']);
  assert.deepEqual(
    findings.map(({ file, line, name, embedded, stack }) => `${basename(file)}:${line} ${name} ${embedded} ${stack}`),
    [
      'all.yml:2 no_lookup unsupported unsupported',
      'more.yml:1 ping native native',
      'more.yml:1 winrm unsupported unsupported',
      'more.yml:1 pbrun unsupported unsupported',
      'play.yml:5 template native native',
      'play.yml:6 mine bridge bridge',
      'play.yml:7 include_tasks native native',
      'play.yml:8 include_tasks unknown unknown',
      'play.yml:9 pause native unsupported',
      'play.yml:10 command native limited',
      'play.yml:11 mine bridge unsupported',
      'play.yml:12 ping native native',
      'play.yml:12 no_test unsupported unsupported',
      'play.yml:13 debug native native',
      'play.yml:13 no_mapped unsupported unsupported',
      'play.yml:13 pipe native limited',
      'play.yml:14 fetch native unsupported',
      'site.j2:3 no_filter unsupported unsupported',
    ],
  );
});

for (const [title, written, flags, status, shown] of [
  ['what runs', '- ping:', [], 0, /Native \(1\)\n {2}play.yml:5 {2}ping/],
  ['a prompt, embedded', '- pause:', [], 0, /Unsupported on a stack \(1\)/],
  ['a prompt, on a stack', '- pause:', ['--stack', 'Nowhere'], 2, /no terminal/],
  ['an unknown filter', '- debug: {msg: "{{ 1 | nope }}"}', [], 2, /play.yml:5 +filter nope/],
  ['each unknown module', '- nope:\n- my.own.thing: a=1', [], 2, /play.yml:5 +nope .*\n.*play.yml:6 +my.own.thing/],
  ['broken YAML', '- [', [], 4, /play.yml:\d/],
]) {
  test(`check exits with ${status} for ${title}`, async () => {
    const result = await localProject('a', written).drover(['check', 'play.yml', ...flags]);
    assert.equal(result.status, status);
    assert.match(result.stdout + result.stderr, shown);
  });
}
