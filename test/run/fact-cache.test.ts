import assert from 'node:assert/strict';
import { test } from 'node:test';
import { project } from '../support/cli.ts';

const show = (text) => `  tasks:\n    - debug: {msg: "${text}"}\n`;
const files = {
  hosts: 'a\nb\n[all:vars]\nansible_connection=local\n',
  staging: 'a ansible_host=staging ansible_connection=local\n',
  'gather.yml': `- hosts: all\n  gather_subset: min\n${show('system={{ ansible_facts.system }} lang={{ ansible_env.LC_ALL }}')}`,
  'outside.yml': `- hosts: a\n  gather_facts: false\n${show(
    "own={{ ansible_facts.system | default('none') }} other={{ hostvars.b.ansible_facts.system | default('none') }}",
  )}`,
  // These reach no host: set_fact needs no connection.
  remote: 'db ansible_host="{{ address }}"\nweb\n',
  'note.yml': '- {hosts: db, gather_facts: false, tasks: [set_fact: {note: "{{ text }}", cacheable: true}]}',
  'read.yml': `- hosts: web\n  gather_facts: false\n${show("note={{ hostvars.db.note | default('none') }}")}`,
  'moved.yml': `- hosts: db\n  gather_facts: false\n  port: 2222\n${show("note={{ note | default('none') }}")}`,
  'drover.yml': `schedules:
  cached: {schedule: rate(1 day), playbook: outside.yml, inventory: hosts, factCaching: true}
  plain: {schedule: rate(1 day), playbook: outside.yml, inventory: hosts}
`,
};
const smart = 'ANSIBLE_GATHERING=smart';
const cache = `${smart} ANSIBLE_CACHE_PLUGIN=jsonfile`;
const play = (env, args, inventory = 'hosts') => `${env} drover playbook -i ${inventory} ${args}`;
const remote = (args) => play(cache, args, 'remote');
const gathers = /Gathering Facts[\s\S]*system=\w+ lang=C.UTF-8/;
const skipsGathering = /^(?![\s\S]*Gathering Facts)[\s\S]*system=\w+ lang=C.UTF-8/;
const aliasTo = (host) => `mkdir -p ~/.ssh; printf 'Host alias\\n  Hostname ${host}\\n' >~/.ssh/config;`;

const steps = [
  ['the first run gathers', play(smart, 'gather.yml'), gathers],
  ['without a cache, smart gathers again', play(smart, 'gather.yml'), gathers],
  ['and hostvars knows nothing', play('', 'outside.yml'), /own=none other=none/],
  ['but the facts are on record', 'drover facts b -i hosts --json', /"ansible_env": "\*+"[\s\S]*"ansible_system": "\w/],
  ['a cache starts empty', play(cache, 'gather.yml'), gathers],
  ['then smart skips fresh facts, which the play sees whole', play(cache, 'gather.yml'), skipsGathering],
  ['the record still hides the environment', 'drover facts b -i hosts --json', /"ansible_env": "\*+"/],
  ['a run without the cache sees none of it', play(smart, 'gather.yml'), gathers],
  ['and leaves it as it was', play(cache, 'outside.yml'), /own=[A-Z]\w+ other=[A-Z]/],
  ['a trigger sees no cache', 'drover trigger plain', /own=none other=none/],
  ['unless it turns it on', 'drover trigger cached', /own=[A-Z]\w+ other=[A-Z]/],
  ['the memory plugin shows none', play('ANSIBLE_CACHE_PLUGIN=memory', 'outside.yml'), /other=none/],
  ['another machine of the same name has its own', play(cache, 'gather.yml', 'staging'), gathers],
  ['old facts are gathered again', play(`sleep 1; ${cache} ANSIBLE_CACHE_PLUGIN_TIMEOUT=1`, 'gather.yml'), gathers],
  ['--flush-cache forgets', play(cache, 'outside.yml --flush-cache'), /other=none/],
  ['and it stays forgotten', play(cache, 'gather.yml'), gathers],
  ['a fact is cached', `${aliasTo('one')} ${remote('note.yml -e address=alias -e text=first')}`, /ok=1/],
  ['an extra variable leads to another machine', remote('read.yml -e address=other'), /note=none/],
  ['which has facts of its own', remote('note.yml -e address=other -e text=second'), /ok=1/],
  ['a bastion leads to another', remote('read.yml -e address=alias --ssh-common-args=-Jgate'), /note=none/],
  ["so does the play's port", remote('moved.yml -e address=alias'), /note=none/],
  ['an address that is not known has no facts', remote('read.yml'), /note=none/],
  ['the first machine has kept its own', remote('read.yml -e address=alias'), /note=first/],
  ['until ssh_config leads elsewhere', `${aliasTo('two')} ${remote('read.yml -e address=alias')}`, /note=none/],
  ['the record names a fact that was not shown', 'drover facts db -i remote --json', /"note": "\*+"/],
] as const;

for (const [backend, stack] of [
  ['embedded', undefined],
  ['on a stack', ['--hosts-per-executor', '1']],
]) {
  test(`a run sees earlier facts only from a cache, and only of its own machines, ${backend}`, async () => {
    const script = steps.map(([, command]) => `${command} 2>&1; echo ===`).join('\n');
    const outputs = (await project(files).shell(script, { stack })).stdout.split('===\n');
    for (const [index, [title, , shows]] of steps.entries())
      assert.match(outputs[index], shows, `${title}\n${outputs[index]}`);
  });
}
