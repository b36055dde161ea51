import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { parseArguments } from '../../../shared/modules/arguments.ts';
import { withEntry, withoutEntry } from '../../../shared/modules/system/fstab.ts';
import { groupCommand, groupOptions } from '../../../shared/modules/system/group.ts';
import { decideMount, mountOptions } from '../../../shared/modules/system/mount.ts';
import { unitServices } from '../../../shared/modules/system/service-facts.ts';
import { planSysctl, sysctlOptions } from '../../../shared/modules/system/sysctl.ts';
import { parseProperties, systemdOptions, unitVerbs } from '../../../shared/modules/system/systemd-plan.ts';
import { decideUser, looksHashed, userOptions } from '../../../shared/modules/system/user-plan.ts';
import { countConnections, tcpStates } from '../../../shared/modules/waiting/connections.ts';
import { rebootOptions, rebootWords } from '../../../shared/modules/waiting/reboot.ts';
import { toDict } from '../../../shared/values/plain.ts';

const parse = (options, args) => parseArguments('module', { options }, toDict(args));

const account = { name: 'ann', password: 'x', uid: 1500, gid: 1500, comment: '', home: '/home/ann', shell: '/bin/sh' };
const shadow = { password: '$1$old', min: 0, max: 99999, warn: 7, expires: -1 };
const groups = [
  { name: 'ann', gid: 1500, members: [] },
  { name: 'adm', gid: 4, members: ['bob', 'ann'] },
  { name: 'staff', gid: 50, members: ['anna'] },
];

for (const [title, args, command, password] of [
  ['leaves what matches', { uid: 1500, group: 1500, groups: '4', password: '$1$old', expires: -1 }],
  ['replaces the groups', { groups: 'staff' }, 'usermod -G staff'],
  ['clears the groups', { groups: '' }, 'usermod -G '],
  ['appends a group', { groups: ['staff'], append: true }, 'usermod -a -G staff'],
  ['appends nothing', { groups: [], append: true }],
  ['moves the home', { home: '/srv/ann', move_home: true }, 'usermod -d /srv/ann -m'],
  ['sets the day of expiry', { expires: 1900000000 }, 'usermod -e 2030-03-17'],
  ['locks', { password_lock: true }, 'usermod -L'],
  ['keeps a new hash out of the command', { password: '$1$new' }, undefined, '$1$new'],
  ['locks a new hash', { password: '$1$new', password_lock: true }, undefined, '!$1$new'],
  ['keeps the hash under on_create', { password: '$1$new', update_password: 'on_create' }],
  ['removes', { state: 'absent', remove: true, force: true }, 'userdel -f -r'],
]) {
  test(`user ${title}`, () => {
    const plan = decideUser(parse(userOptions, { name: 'ann', ...args }), { account, shadow, groups });
    assert.deepEqual([plan.command?.join(' '), plan.password], [command, password]);
  });
}

test('user makes no second group of its name, and refuses an unknown one', () => {
  const plan = (args) => decideUser(parse(userOptions, { name: 'ann', ...args }), { groups });
  assert.equal(plan({ system: true, create_home: false }).command.join(' '), 'useradd -N -M -r');
  assert.throws(() => plan({ groups: 'adm,wheel' }), /Group wheel does not exist/);
});

test('user tells a hash from a password', () => {
  const texts = ['*', '!', `$6$salt$${'a'.repeat(86)}`, '$y$j9T$salt$abc', 'hunter2', '$6$salt$short', 'pa$s'];
  assert.deepEqual(texts.map(looksHashed), [true, true, true, true, false, false, false]);
});

for (const [args, current, command] of [
  [{ gid: 7, system: true }, undefined, 'groupadd -g 7 -r'],
  [{ gid: 7, non_unique: true }, groups[1], 'groupmod -g 7 -o'],
  [{ gid: 4 }, groups[1], undefined],
  [{ state: 'absent' }, groups[1], 'groupdel'],
  [{ state: 'absent' }, undefined, undefined],
]) {
  test(`group ${JSON.stringify(args)} runs ${command ?? 'nothing'}`, () => {
    assert.equal(groupCommand(parse(groupOptions, { name: 'adm', ...args }), current)?.join(' '), command);
  });
}

for (const [args, ActiveState, rc, stdout, verbs] of [
  [{ state: 'started', enabled: true }, 'inactive', 1, 'disabled', ['enable', 'start']],
  [{ state: 'started', enabled: true }, 'activating', 0, 'static', []],
  [{ state: 'reloaded' }, 'failed', 0, 'enabled', ['start']],
  [{ state: 'restarted' }, 'active', 0, 'enabled', ['restart']],
  [{ state: 'stopped', enabled: false }, 'deactivating', 0, 'enabled', ['disable', 'stop']],
  [{ enabled: true }, 'active', 0, 'enabled-runtime', ['enable']],
]) {
  test(`systemd ${JSON.stringify(args)} on a unit that is ${ActiveState} and ${stdout}`, () => {
    const unit = { status: { ActiveState }, enablement: { rc, stdout }, exists: true, hasStartLink: false };
    assert.deepEqual(unitVerbs(parse(systemdOptions, { name: 'web', ...args }), unit), verbs);
  });
}

test('systemd reads a command that runs over several lines', () => {
  const shown = 'Description={ odd\nExecStart={ argv[]=a\nb=c }\nId=web\n';
  assert.deepEqual(parseProperties(shown), { Description: '{ odd', ExecStart: '{ argv[]=a\nb=c }', Id: 'web' });
});

test('service_facts keeps a failure over the status of the file', () => {
  const units = 'a.service loaded active running A\nb.service loaded failed failed B\n';
  const found = unitServices(units, 'a.service enabled -\nb.service enabled -\nc@.service static -\n');
  assert.deepEqual(
    found.map(({ state, status }) => `${state} ${status}`),
    ['running enabled', 'stopped failed', 'unknown static'],
  );
});

for (const [title, args, live, expected] of [
  ['leaves a match', { value: '1 2' }, '1\t2', [false, undefined, undefined]],
  ['reloads for the kernel', { value: '1 2' }, '0', [true, undefined, undefined]],
  ['ignores the kernel without reload', { value: '1 2', reload: false }, '0', [false, undefined, undefined]],
  ['sets a boolean', { value: true, sysctl_set: true }, '0', [true, 'a=1', '# note\na=1\nb=2\n']],
  ['removes', { state: 'absent' }, '0', [true, undefined, '# note\nb=2\n']],
]) {
  test(`sysctl ${title}`, () => {
    const plan = planSysctl(parse(sysctlOptions, { name: 'a', ...args }), '# note\na = 1 2\nb = 2\n', live);
    assert.deepEqual([plan.changed, plan.assignment, plan.text], expected);
  });
}

const table = '/dev/a  /a  ext4  defaults # data\n';
for (const [args, isMounted, expected] of [
  [{ state: 'mounted' }, true, [undefined, []]],
  [{ state: 'mounted' }, false, [undefined, ['mount']]],
  [{ state: 'mounted', boot: false }, true, ['/dev/a /a ext4 defaults,noauto 0 0\n', ['remount']]],
  [{ state: 'absent' }, true, ['', ['unmount', 'remove folder']]],
  [{ state: 'absent_from_fstab' }, true, ['', []]],
  [{ state: 'unmounted' }, false, [undefined, []]],
]) {
  test(`mount ${JSON.stringify(args)} when ${isMounted ? '' : 'not '}mounted`, () => {
    const given = parse(mountOptions, { path: '/a', src: '/dev/a', fstype: 'ext4', ...args });
    const plan = decideMount(given, { table, isMounted, hasSource: true, missingFolders: [] });
    assert.deepEqual([plan.table, plan.actions], expected);
  });
}

test('any mount point is listed once, and removed without a trace', () => {
  const points = fc.string({ unit: fc.constantFrom(...'b #&\\\t\n/é') }).map((tail) => `/x${tail}`);
  const property = fc.property(points, (name) => {
    const entry = { src: 'tmpfs', name, fstype: 'tmpfs', opts: 'ro', dump: '0', passno: '0' };
    const listed = withEntry(table, entry);
    assert.equal(withEntry(listed, entry), undefined);
    assert.equal(withoutEntry(listed, name, undefined), table);
  });
  fc.assert(property, { seed: 1 });
});

test('reboot counts its delay in minutes, and leaves a given command alone', () => {
  const words = (args) => rebootWords(parse(rebootOptions, args), false).map((word) => word.text ?? word);
  assert.deepEqual(words({ pre_reboot_delay: 130, msg: '$(x)' }), ['shutdown', "-r '2' '$(x)'"]);
  assert.deepEqual(words({ reboot_command: 'systemctl kexec' }), ['systemctl', ' kexec']);
});

test('wait_for counts the connections of a port', () => {
  const mapped = '0000000000000000FFFF0000';
  const rows = ['sl local rem st', '0: 0100007F:0050 00000000:0000 0A', '1: 0100007F:0050 010200C0:9000 01'];
  const text = [...rows, `2: ${mapped}0100007F:0050 ${mapped}020200C0:9000 06`].join('\n');
  const count = (filter) =>
    countConnections(text, { addresses: ['127.0.0.1'], port: 80, states: tcpStates, excluded: [], ...filter });
  const filters = [{}, { port: 81 }, { excluded: ['192.0.2.2'] }, { addresses: ['0.0.0.0'] }, { states: ['SYN_SENT'] }];
  assert.deepEqual(filters.map(count), [2, 0, 1, 2, 0]);
});
