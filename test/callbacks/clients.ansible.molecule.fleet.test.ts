// Real tools, which find Drover on the PATH under Ansible's names.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { startFleet } from '../support/fleet.ts';
import { linkedProject } from './support.ts';

const fleet = await startFleet('clients');
after(() => fleet.stop());

const titles = async (drover) => JSON.parse((await drover(['runs', '--json'])).stdout).map(({ title }) => title);

test('"molecule test" converges a role over SSH, finds it idempotent and verifies it', async () => {
  const instance = (hosts) => `
- hosts: localhost
  gather_facts: false
  no_log: "{{ molecule_no_log }}"
  tasks:
    - copy: {dest: "{{ molecule_instance_config }}", content: "{{ instances | to_json | from_json | to_yaml }}", mode: "0600"}
      vars: {instances: ${JSON.stringify(hosts)}}
`;
  const { tool, links, drover } = linkedProject(
    {
      'tasks/main.yml': '- {name: Greet, copy: {dest: /etc/greeting, content: "hello {{ ansible_facts.system }}"}}',
      'molecule/default/molecule.yml': `
driver:
  name: default
  ssh_connection_options: ["-F ${fleet.folder}/ssh_config"]
platforms: [{name: h1}]
prerun: false
`,
      'molecule/default/create.yml': instance([
        { instance: 'h1', address: 'h1', user: 'ops', port: 22, identity_file: join(fleet.folder, 'key') },
      ]),
      'molecule/default/destroy.yml': instance([]),
      'molecule/default/converge.yml': `- {hosts: all, become: true, roles: ["{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"]}`,
      'molecule/default/verify.yml':
        '- {hosts: all, gather_facts: false, tasks: [command: grep -q hello /etc/greeting]}',
    },
    { fleet },
  );
  const PATH = [links, process.env.MOLECULE_PROGRAMS, process.env.PATH].join(delimiter);
  const { status, stdout, stderr } = await tool('molecule', ['test'], { PATH });
  assert.equal(status, 0, stdout + stderr);
  assert.equal(await fleet.shell('h1', 'cat /etc/greeting'), 'hello Linux');
  const played = (await titles(drover)).map((title) => /(\w+)\.yml$/.exec(title)[1]).reverse();
  assert.deepEqual(played, ['destroy', 'create', 'converge', 'converge', 'verify', 'destroy']);
});

test('ansible-runner gets its events, their output and the stats', async () => {
  const { tool, drover, write } = linkedProject(
    {
      'inventory/hosts': readFileSync(fleet.inventory, 'utf8'),
      'project/play.yml': `
- name: Deploy
  hosts: h1
  gather_facts: false
  tasks:
    - {name: Speak, command: "echo {{ word }}"}
    - {name: Hide, command: echo example-token, no_log: true}
    - {name: Pass, debug: , when: false}
    - {name: Report, set_stats: {data: {release: 7}}}
    - {name: Break, fail: {msg: broken}}
`,
    },
    { fleet },
  );
  write('env/extravars', 'word: hi');
  write(
    'project/drive.py',
    `import ansible_runner, json
run = ansible_runner.run(private_data_dir='.', playbook='play.yml', ident='one', quiet=True)
print(json.dumps(dict(status=run.status, rc=run.rc, stats=run.stats, events=list(run.events))))`,
  );
  const { stdout, stderr } = await tool('/usr/bin/python3', ['project/drive.py']);
  assert.ok(stdout, stderr);
  const { status, rc, stats, events } = JSON.parse(stdout);
  assert.deepEqual([status, rc], ['failed', 2], stdout);
  assert.deepEqual(
    [stats.ok, stats.changed, stats.skipped, stats.failures],
    [{ h1: 3 }, { h1: 2 }, { h1: 1 }, { h1: 1 }],
  );
  const ofTask = (end) => ['playbook_on_task_start', 'runner_on_start', `runner_on_${end}`];
  const named = events.filter(({ event }) => /^(playbook|runner)_/.test(event));
  assert.deepEqual(
    named.map(({ event }) => event),
    [
      'playbook_on_start',
      'playbook_on_play_start',
      ...['ok', 'ok', 'skipped', 'ok', 'failed'].flatMap(ofTask),
      'playbook_on_stats',
    ],
  );
  const { event_data: spoken, stdout: line } = named[4];
  assert.deepEqual([spoken.play, spoken.task, spoken.host, spoken.res.stdout], ['Deploy', 'Speak', 'h1', 'hi']);
  assert.match(line, /changed: \[h1\]/);
  assert.deepEqual(named.at(-1).event_data.artifact_data, { release: 7 });
  assert.doesNotMatch(stdout, /example-token/);
  assert.deepEqual(await titles(drover), ['playbook play.yml']);
});
