import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';
import { project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('contended');
after(() => fleet.stop());

const count = 12;
const key = (name) => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5${name}`;
const hosts = `[many]\nn[1:${count}] ansible_host=h1\n${readFileSync(fleet.inventory, 'utf8').replace(
  '[fleet:vars]',
  '[fleet:children]\nmany\n[fleet:vars]',
)}`;
const who = '{{ inventory_hostname }}';

/** A task, and the command that prints what it edits. */
const edits = [
  [{ lineinfile: { path: '/srv/edits/lines', line: `entry ${who}`, create: true } }, 'cat /srv/edits/lines'],
  [{ replace: { path: '/srv/edits/list', regexp: '^end$', replace: `entry ${who}\nend` } }, 'cat /srv/edits/list'],
  [{ cron: { name: who, job: 'true entry', special_time: 'yearly' } }, 'crontab -l'],
  [{ cron: { name: who, job: 'true entry', user: 'root', cron_file: 'edits' } }, 'cat /etc/cron.d/edits'],
  [
    { authorized_key: { user: 'daemon', path: '/srv/edits/ssh/keys', key: `${key(who)} entry` } },
    'cat /srv/edits/ssh/keys',
  ],
  [{ mount: { path: `/mnt/${who}`, src: 'entry', fstype: 'tmpfs', state: 'present' } }, 'cat /etc/fstab'],
  [{ append: { path: '/srv/edits/own', line: `entry ${who}` } }, 'cat /srv/edits/own'],
  [{ sysctl: { name: `entry.${who}`, value: '1', reload: false } }, 'cat /etc/sysctl.conf'],
  [
    { apt_repository: { repo: `deb file:/entry/${who} ./`, filename: 'edits', update_cache: false } },
    'cat /etc/apt/sources.list.d/edits.list',
  ],
];

const ownModule = `#!/usr/bin/python
import os, time
from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule(argument_spec=dict(path={}, line={}))
path = module.params['path']
old = open(path).read() if os.path.exists(path) else ''
open(path + '.open', 'w').close()
time.sleep(0.05)
with open(path, 'w') as file:
    file.write(old + module.params['line'] + '\\n')
module.exit_json(changed=True)
`;

const manifest = `$who = $trusted['certname']
file_line { $who: path => '/srv/edits/list', line => "entry \${who}" }
host { "entry-\${who}": ip => '192.0.2.1', target => '/srv/edits/hosts' }
cron { $who: command => 'true entry', special => 'yearly' }
ssh_authorized_key { "entry-\${who}": user => 'daemon', target => '/srv/edits/keys', type => 'ed25519', key => "AAAA\${who}" }
mount { "/mnt/\${who}": ensure => defined, device => 'entry', fstype => 'tmpfs' }`;

const clean = `crontab -r; rm -rf /srv/edits /etc/cron.d/edits /etc/apt/sources.list.d/edits.list
mkdir /srv/edits; echo end >/srv/edits/list; : >/etc/fstab; : >/etc/sysctl.conf`;

async function assertAllKept(commands) {
  for (const command of commands) {
    assert.equal(Number(await fleet.shell('h1', `${command} | grep -c entry`)), count, command);
  }
}

for (const { title, options } of [
  { title: 'embedded', options: {} },
  { title: 'on four executors', options: { stack: ['--hosts-per-executor', '3'] } },
]) {
  describe(title, () => {
    test('no edit is lost when many hosts edit the files of one delegate', async () => {
      await fleet.shell('h1', clean);
      const tasks = edits.map(([task]) => ({ ...task, delegate_to: 'h1' }));
      const play = JSON.stringify([{ hosts: 'many', become: true, gather_facts: false, tasks }]);
      const { drover } = project({ hosts, 'play.yml': play, 'library/append.py': ownModule }, { fleet });
      const { status, stdout, stderr } = await drover(['playbook', '-i', 'hosts', 'play.yml'], options);
      assert.equal(status, 0, stdout + stderr);
      assert.equal(stdout.match(/^changed/gm).length, count * edits.length);
      await assertAllKept(edits.map(([, command]) => command));
    });

    test('bridged and native edits of one file take turns', async () => {
      await fleet.shell('h1', clean);
      const args = { path: '/srv/edits/list', line: `entry ${who}` };
      const tasks = [
        { append: args, when: 'inventory_hostname in groups.many[::2]' },
        {
          wait_for: { path: '/srv/edits/list.open', sleep: 0, timeout: 60 },
          when: 'inventory_hostname in groups.many[1::2]',
        },
        { lineinfile: args, when: 'inventory_hostname in groups.many[1::2]' },
      ].map((task) => ({ ...task, delegate_to: 'h1' }));
      const play = JSON.stringify([{ hosts: 'many', strategy: 'free', become: true, gather_facts: false, tasks }]);
      const { drover } = project({ hosts, 'play.yml': play, 'library/append.py': ownModule }, { fleet });
      const { status, stdout, stderr } = await drover(['playbook', '-i', 'hosts', 'play.yml'], options);
      assert.equal(status, 0, stdout + stderr);
      await assertAllKept(['cat /srv/edits/list']);
    });

    test('no edit is lost when many nodes of a manifest share a machine', async () => {
      await fleet.shell('h1', clean);
      const { drover } = project({ hosts, 'site.pp': manifest }, { fleet });
      const args = ['apply', 'site.pp', '-i', 'hosts', '--become', '--limit', 'many'];
      const { status, stdout, stderr } = await drover(args, options);
      assert.equal(status, 0, stdout + stderr);
      await assertAllKept([
        'cat /srv/edits/list',
        'cat /srv/edits/hosts',
        'crontab -l',
        'cat /srv/edits/keys',
        'cat /etc/fstab',
      ]);
    });
  });
}
