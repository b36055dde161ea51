import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { nativeModules } from '../../../shared/modules/native.ts';
import { fleetTarget, startFleet } from '../../support/fleet.ts';
import { runLoop, runModule } from '../../support/module-context.ts';

const fleet = await startFleet('fileowners', { python: false });
await fleet.shell('h1', 'usermod -aG staff ops');
const { target, close } = await fleetTarget(fleet, 'h1');
after(() => close().then(() => fleet.stop()));

const path = '/home/ops/file';
const prepare = (owner, mode) =>
  fleet.shell('h1', `rm -f ${path}; echo old >${path}; chown ${owner} ${path}; chmod ${mode} ${path}`);
const outcome = () => fleet.shell('h1', `stat --printf '%U:%G %a' ${path}`);

for (const [owner, mode, args, expected] of [
  ['ops:ops', '640', {}, 'ops:ops 640'],
  ['ops:staff', '660', {}, 'ops:staff 660'],
  ['root:staff', '640', {}, 'ops:staff 600'],
  ['root:root', '644', {}, 'ops:ops 600'],
  ['ops:adm', '640', {}, 'ops:ops 600'],
  ['ops:adm', '604', {}, 'ops:ops 600'],
  ['ops:adm', '640', { mode: 'u+x' }, 'ops:ops 700'],
  ['ops:adm', '640', { mode: '0640' }, 'ops:ops 640'],
  ['ops:staff', '4750', {}, 'ops:staff 4750'],
  ['root:staff', '4755', {}, 'ops:staff 600'],
  ['root:root', '2755', {}, 'ops:ops 600'],
]) {
  test(`an edit without root ${JSON.stringify(args)} turns ${owner} ${mode} into ${expected}`, async () => {
    await prepare(owner, mode);
    assert.equal((await runModule('lineinfile', { path, line: 'new', ...args }, { target })).changed, true);
    assert.equal(await outcome(), expected);
  });
}

test("a loop's later item sees the mode that a lost group left", async () => {
  await prepare('ops:adm', '640');
  const lineinfile = await nativeModules.get('ansible.builtin.lineinfile')();
  const items = [{ line: 'a' }, { line: 'b', mode: '0640' }].map((item) => ({ path, ...item }));
  await runLoop(lineinfile, items, { target });
  assert.equal(await outcome(), 'ops:ops 640');
});

test('a cron_file that loses its group is closed to the new one', async () => {
  await prepare('ops:adm', '640');
  await runModule('cron', { name: 'a', job: 'true', user: 'ops', cron_file: path }, { target });
  assert.equal(await outcome(), 'ops:ops 600');
});

for (const [owner, mode, becomesUnprivileged, expected] of [
  ['ops:ops', '644', false, 'ops:ops 644'],
  ['root:root', '644', false, 'ops:ops 700'],
  ['root:root', '600', false, 'ops:ops 700'],
  ['ops:ops', '644', true, 'ops:ops 650'],
  // Ansible's 0650 would let the group in.
  ['ops:ops', '600', true, 'ops:ops 600'],
]) {
  test(`a copy${becomesUnprivileged ? ' as an unprivileged account' : ''} turns ${owner} ${mode} into ${expected}`, async () => {
    await prepare(owner, mode);
    await runModule('copy', { dest: path, content: 'new' }, { target, becomesUnprivileged });
    assert.equal(await outcome(), expected);
  });
}

test('a refused owner fails the task after the write, which withholds what the mode would have', async () => {
  for (const [module, args, expected] of [
    ['copy', { dest: path, content: 'new', owner: 'root' }, 'ops:ops 644 new'],
    ['copy', { dest: path, content: 'new', owner: 'absent', mode: '0700' }, 'ops:ops 600 new'],
    ['copy', { dest: path, content: 'new', group: 'absent', mode: '0640' }, 'ops:ops 600 new'],
    ['copy', { dest: path, content: 'new', owner: 'root', validate: 'true %s' }, 'ops:ops 644 old\n'],
    ['lineinfile', { path, line: 'new', group: 'absent' }, 'ops:ops 644 old\nnew\n'],
  ]) {
    await prepare('ops:ops', '644');
    assert.match((await runModule(module, args, { target })).msg, /^ch(own|grp) failed/);
    assert.equal(`${await outcome()} ${await fleet.shell('h1', `cat ${path}`)}`, expected);
  }
});

test("a refused owner leaves no right of the folder's access list that the mode withholds", async () => {
  await fleet.shell('h1', 'install -d -o ops /home/ops/team; setfacl -d -m g::rw,o::r /home/ops/team');
  await runModule('copy', { dest: '/home/ops/team/a', content: 'new', owner: 'absent', mode: '0644' }, { target });
  assert.equal(await fleet.shell('h1', 'stat --printf %a /home/ops/team/a'), '644');
});

test('a refused group gives no set-id bit to the new owner', async (context) => {
  const asRoot = await fleetTarget(fleet, 'h1', { become: { method: 'sudo', user: 'root' } });
  context.after(() => asRoot.close());
  await prepare('ops:ops', '4755');
  const args = { dest: path, content: 'new', owner: 'root', group: 'absent', mode: '0700' };
  await runModule('copy', args, { target: asRoot.target });
  assert.equal(await outcome(), 'root:ops 711');
});

test('a file that cannot be read is replaced by a private one, unless a backup is wanted', async () => {
  await prepare('root:adm', '640');
  const { msg } = await runModule('copy', { dest: path, content: 'new', backup: true }, { target });
  assert.match(msg, /^Could not make backup/);
  assert.equal(await fleet.shell('h1', `cat ${path}`), 'old\n');
  await runModule('copy', { dest: path, content: 'new' }, { target });
  assert.equal(await outcome(), 'ops:ops 700');
});

test('ini_file makes the folder of a file in which it has nothing to remove', async () => {
  const args = { path: '/home/ops/made/a.ini', section: 's', option: 'o', state: 'absent' };
  assert.equal((await runModule('community.general.ini_file', args, { target })).changed, false);
  assert.equal(await fleet.shell('h1', 'find /home/ops/made'), '/home/ops/made\n');
});

test('a dangling link cannot be touched', async () => {
  await fleet.shell('h1', `ln -sf nowhere ${path}`);
  for (const checkMode of [true, false]) {
    const { msg } = await runModule('file', { path, state: 'touch' }, { target, checkMode });
    assert.match(msg, /^Error while updating modification or access time/);
  }
});

test('blockinfile makes the folder of a file in which it has nothing to remove', async () => {
  const args = { path: '/home/ops/block/a', create: true, state: 'absent' };
  assert.equal((await runModule('blockinfile', args, { target })).changed, false);
  assert.equal(await fleet.shell('h1', 'find /home/ops/block'), '/home/ops/block\n');
});

test("a new folder's mode decides whether the one in it gets the group from above", async () => {
  await fleet.shell('h1', 'install -d -o ops -g staff -m 2775 /home/ops/shared');
  for (const mode of ['0755', '2755'])
    await runModule('file', { path: `/home/ops/shared/${mode}/in`, state: 'directory', mode }, { target });
  const made = await fleet.shell('h1', 'cd /home/ops/shared; stat -c %G:%a 0755 0755/in 2755 2755/in | xargs');
  assert.equal(made, 'staff:755 ops:755 staff:2755 staff:2755\n');
});

test('a link in a folder of another group is replaced by a private file, whatever group is asked for', async () => {
  await fleet.shell('h1', 'install -d -o ops -g adm -m 2777 /home/ops/foreign; ln -s /etc/passwd /home/ops/foreign/a');
  await runModule('copy', { dest: '/home/ops/foreign/a', content: 'new', group: 'ops' }, { target });
  assert.equal(await fleet.shell('h1', 'stat --printf %G:%a /home/ops/foreign/a'), 'ops:700');
});
