import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { nativeModules } from '../../../shared/modules/native.ts';
import { toDict } from '../../../shared/values/plain.ts';
import { asRoot, fleetTarget, startFleet } from '../../support/fleet.ts';
import { moduleContext, runLoop, runModule, toLiteral } from '../../support/module-context.ts';

let fleet;
let host;
before(async () => {
  fleet = await startFleet('sysmodules', { systemd: true, python: false });
  host = await fleetTarget(fleet, 'h1', { become: asRoot });
});
after(async () => {
  await host?.close();
  await fleet?.stop();
});

const run = (name, args, options = {}) => runModule(name, args, { target: host.target, ...options });
const key = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAID+0FuUwKWm17icKrvv4pu3JVH5RxtFdhY7WLjxrLUWe';

for (const [name, args, probe, expected] of [
  ['group', { name: 'team', gid: 3000 }, 'getent group team', 'team:x:3000:\n'],
  [
    'user',
    { name: 'ann', groups: 'team', password: '$1$s$h' },
    'id -Gn ann; getent shadow ann | cut -d: -f2',
    'ann team\n$1$s$h\n',
  ],
  [
    'cron',
    { name: 'a', user: 'ann', job: "echo '$x'", special_time: 'yearly' },
    'crontab -l -u ann',
    "#Ansible: a\n@yearly echo '$x'\n",
  ],
  ['authorized_key', { user: 'ann', key }, 'stat -c "%a %U" ~ann/.ssh ~ann/.ssh/*', '700 ann\n600 ann\n'],
  [
    'known_hosts',
    { name: 'a', key: `a ${key}`, path: '/opt/hosts', hash_host: true },
    'ssh-keygen -F a -f /opt/hosts | wc -l',
    '2\n',
  ],
  [
    'service',
    { name: 'cron', state: 'stopped', enabled: false },
    'systemctl is-active cron; systemctl is-enabled cron',
    'inactive\ndisabled\n',
  ],
  [
    'sysctl',
    { name: 'net.ipv4.ip_default_ttl', value: 77, sysctl_file: '/etc/sysctl.d/a.conf', reload: false },
    'cat /etc/sysctl.d/a.conf',
    'net.ipv4.ip_default_ttl=77\n',
  ],
  [
    'mount',
    { path: '/mnt/a b', src: 'tmpfs', fstype: 'tmpfs', state: 'mounted' },
    'findmnt -no FSTYPE "/mnt/a b"',
    'tmpfs\n',
  ],
]) {
  test(`${name} predicts, changes and then rests`, async () => {
    const look = () => fleet.shell('h1', `{ ${probe}; } 2>/dev/null; true`);
    const outcome = async (options) => {
      const { changed, msg } = await run(name, args, options);
      return msg ?? changed;
    };
    const untouched = await look();
    assert.equal(await outcome({ checkMode: true }), true);
    assert.equal(await look(), untouched);
    assert.deepEqual([await outcome(), await outcome()], [true, false]);
    assert.equal(await look(), expected);
  });
}

test('authorized_key has nothing to remove from a folder', async () => {
  const { changed, msg } = await run('authorized_key', { user: 'root', key, path: '/opt', state: 'absent' });
  assert.deepEqual([changed, msg], [false, undefined]);
});

const job = (name, more) => ({ name, job: 'true', special_time: 'yearly', ...more });
const jobIn = (name, more) => job(name, { cron_file: 'loop', user: 'root', ...more });
const keyOf = (blob, more) => ({ user: 'ann', path: '/opt/keys/all', key: `ssh-rsa ${blob}`, ...more });
const gone = { state: 'absent' };

for (const [title, name, items, writes] of [
  ['jobs and variables', 'builtin.cron', [job('a'), { name: 'V', env: true, job: '1' }, job('b'), job('c', gone)], 1],
  ['one job of a file', 'builtin.cron', [jobIn('a'), jobIn('a'), jobIn('b'), jobIn('a', { job: 'false' })], 1],
  ['a file that becomes empty', 'builtin.cron', [jobIn('x', gone), jobIn('old', gone), jobIn('old', gone)], 1],
  ['a job that cron refuses', 'builtin.cron', [job('a'), { name: 'b', job: 'true', hour: 'x' }, job('c')], 4],
  ['a refused job that a later item replaces', 'builtin.cron', [{ name: 'a', job: 'true', hour: 'x' }, job('a')], 2],
  ['keys', 'posix.authorized_key', [keyOf('A', gone), keyOf('A'), keyOf('A'), keyOf('BB'), keyOf('A', gone)], 1],
  ['a bad key', 'posix.authorized_key', [keyOf('A'), keyOf(''), keyOf('B')], 2],
]) {
  test(`a loop over ${title} ends as its items do singly`, async () => {
    const module = await nativeModules.get(`ansible.${name}`)();
    let changes = 0;
    const change = (...request) => ++changes && host.target.change(...request);
    const context = moduleContext({ target: { ...host.target, change }, diffMode: true });
    const outcome = async (work) => {
      await fleet.shell(
        'h1',
        `crontab -r; rm -rf /opt/keys; printf '#Ansible: old\\n@yearly root true\\n' >/etc/cron.d/loop`,
      );
      const results = toLiteral(await work());
      return [results, await fleet.shell('h1', 'crontab -l; tail -v /opt/keys/all /etc/cron.d/loop; true')];
    };
    const together = await outcome(() => runLoop(module, items, { target: context.target, diffMode: true }));
    assert.equal(changes, writes);
    const singly = await outcome(async () => {
      const results = [];
      for (const args of items) results.push(await module.run(toDict(args), context));
      return results;
    });
    assert.deepEqual(together, singly);
  });
}

test('a password that holds a second entry changes nobody', async () => {
  const before = await fleet.shell('h1', 'cat /etc/shadow');
  assert.match((await run('user', { name: 'ann', password: 'x\nops:y' })).msg, /line break/);
  assert.equal(await fleet.shell('h1', 'cat /etc/shadow'), before);
});

test('a mount that fails leaves no entry and no folder', async () => {
  const result = await run('mount', { path: '/mnt/x/y', src: '/none', fstype: 'none', opts: 'bind', state: 'mounted' });
  assert.match(result.msg, /^Error mounting \/mnt\/x\/y/);
  assert.equal(await fleet.shell('h1', 'grep /mnt/x /etc/fstab; ls /mnt'), 'a b\n');
});

test('a loop that empties a linked cron_file edits the file behind the link, and then removes the link', async () => {
  const entry = (name) => `#Ansible: ${name}\n@yearly root true\n`;
  await fleet.shell('h1', `printf '${entry('a')}${entry('b')}' >/opt/jobs; ln -s /opt/jobs /etc/cron.d/linked`);
  const items = ['a', 'b'].map((name) => jobIn(name, { ...gone, cron_file: 'linked' }));
  await runLoop(await nativeModules.get('ansible.builtin.cron')(), items, { target: host.target });
  assert.equal(await fleet.shell('h1', 'cat /opt/jobs; find /etc/cron.d -name linked'), entry('b'));
});

test('a link that leads into itself fails cron and mount', { timeout: 60_000 }, async () => {
  await fleet.shell('h1', 'ln -s knot/b /opt/knot');
  assert.match((await run('cron', jobIn('a', { cron_file: '/opt/knot' }))).msg, /Could not write \/opt\/knot/);
  assert.equal(
    (await run('mount', { path: '/opt/knot', src: 'tmpfs', fstype: 'tmpfs', state: 'mounted' })).failed,
    true,
  );
});

test('wait_for reads a greeting, and gives up on a closed port', async () => {
  assert.equal((await run('wait_for', { port: 22, search_regex: 'OpenSSH', timeout: 30 })).port, 22);
  assert.equal((await run('wait_for', { port: 9, timeout: 1 })).msg, 'Timeout when waiting for 127.0.0.1:9');
});

test('reboot waits for a new boot, after which the host answers', async () => {
  const rebooting = run('reboot', { reboot_command: 'touch /root/asked', reboot_timeout: 60 });
  while ((await fleet.shell('h1', 'ls /root')) === '') await setTimeout(100);
  await fleet.reset();
  assert.equal((await rebooting).rebooted, true);
  assert.equal((await run('wait_for_connection', { timeout: 30 })).failed, undefined);
});

test('locale_gen makes and removes a locale, and names an unknown one', async () => {
  const changes = async (state) => (await run('locale_gen', { name: 'en_GB', state })).changed;
  assert.deepEqual([await changes('present'), await changes('present')], [true, false]);
  assert.match(await fleet.shell('h1', 'locale -a'), /^en_GB$/m);
  assert.deepEqual([await changes('absent'), await changes('absent')], [true, false]);
  assert.match((await run('locale_gen', { name: ['C.UTF-8', 'xx_XX'] })).msg, /not available on your system: xx_XX$/);
});
