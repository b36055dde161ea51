import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const fleet = await startFleet('looplogins');
after(() => fleet.stop());

const hardening = { content: 'umask 077\n' };
/** The item that changes the umask, and the task's keywords. A backup keeps an item from being joined. */
const loops = {
  'a .bashrc': [{ dest: '/home/ops/.bashrc', ...hardening }, {}],
  'a .bashrc, with a backup': [{ dest: '/home/ops/.bashrc', backup: true, ...hardening }, {}],
  sudoers: [{ dest: '/etc/sudoers.d/more', content: 'Defaults umask=0077\n', mode: '0440' }, { become: true }],
  'a file that a profile reads': [
    { dest: '/srv/settings', ...hardening },
    { become: true, become_flags: '-i' },
  ],
};

for (const [name, [first, keywords]] of Object.entries(loops)) {
  test(`a loop's later items get the umask that an earlier one sets in ${name}`, async () => {
    await fleet.shell(
      'h1',
      `rm -f /tmp/usual /tmp/shared /etc/sudoers.d/more; cp /etc/skel/.bashrc /home/ops
      : >/srv/settings; echo '. /srv/settings' >/root/.profile`,
    );
    const loop = [first, { dest: '/tmp/shared', content: 'x', mode: 'g+w' }, { dest: '/tmp/usual', content: 'x' }];
    const copy = Object.fromEntries(
      ['dest', 'content', 'mode', 'backup'].map((key) => [key, `{{ item.${key} | default(omit) }}`]),
    );
    const play = [{ hosts: 'h1', gather_facts: false, tasks: [{ copy, loop, ...keywords }] }];
    const { drover } = project({ 'play.yml': JSON.stringify(play) }, { fleet });
    const { status, stdout } = await drover(['playbook', '-i', fleet.inventory, 'play.yml']);
    assert.equal(status, 0, stdout);
    assert.equal(await fleet.shell('h1', 'stat -c %a /tmp/shared /tmp/usual'), '620\n600\n');
  });
}
