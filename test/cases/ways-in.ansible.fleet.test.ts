import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { droverBin, project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('reached', { hosts: 2 });
after(() => fleet.stop());

const reachedBy = fileURLToPath(new URL('../fleet/reached-by', import.meta.url));
const play = `- hosts: all
  become: true
  tasks:
    - shell: echo once >>/srv/{{ way }}; cat /srv/{{ way }}
      register: written
    - debug: {msg: "{{ [written.stdout, ansible_userspace_bits, ansible_hostname != ''] | to_json }}"}
`;

async function runThrough(way, ...options) {
  const words = ['playbook', '-i', `${fleet.folder}/inventory.ini`, '-e', `way=${way}`, 'play.yml'];
  const command = [reachedBy, fleet.name, way, ...options, process.execPath, droverBin, ...words];
  const { status, stdout, stderr } = await project({ 'play.yml': play }, { fleet }).run(command).ended;
  assert.equal(status, 0, stdout + stderr);
  assert.equal(stdout.replaceAll('\\', '').split('["once", "64", true]').length, 3, stdout);
  return stderr;
}

test('a stack reaches hosts through faulty sessions with pushed keys, and ends each session', async () => {
  const sessions = JSON.parse(/sessions: (.*)/.exec(await runThrough('stack-sessions', '--faults', '1'))[1]);
  assert.deepEqual([sessions.started, sessions.signed, sessions.open], [2, 2, 0]);
  assert.ok(sessions.repeated && sessions.late);
});

test('a chroot without /proc has true facts', () => runThrough('chroot'));
