import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import { sh } from '../../shared/transport/script.ts';
import { asRoot, type Fleet, fleetTarget, startFleet } from '../support/fleet.ts';
import { describeShell } from './shell-behaviours.ts';

let fleet: Fleet;
before(async () => {
  fleet = await startFleet('shells', { hosts: 4, python: false });
});
after(() => fleet.stop());

describeShell('dash over SSH, as another unprivileged user', async () => {
  await fleet.shell('h1', 'useradd -m app; sed -i "1i echo noise; printf more >&2; printf unfinished" ~ops/.bashrc');
  return fleetTarget(fleet, 'h1', { become: { method: 'sudo', user: 'app' } });
});

describeShell('bash as /bin/sh, in a UTF-8 locale', async () => {
  await fleet.shell('h2', 'ln -sf bash /bin/sh; echo LANG=C.UTF-8 >/etc/environment');
  return fleetTarget(fleet, 'h2');
});

describeShell('a host that looks as if SELinux were enforcing', async () => {
  await fleet.shell('h4', 'mount -t tmpfs none /sys/fs; mkdir /sys/fs/selinux; printf 1 >/sys/fs/selinux/enforce');
  return fleetTarget(fleet, 'h4', { become: asRoot });
});

test('there, scripts have anonymous pipes for all three streams', async (context) => {
  const { target, close } = await fleetTarget(fleet, 'h4');
  context.after(close);
  for (const send of [target.read, target.change]) {
    const { stdout } = await send(sh`cd /proc/self/fd; readlink 0 1 2; cat`, { stdin: Buffer.from('input') });
    assert.match(String(stdout), /^(pipe:\S+\n){3}input$/);
  }
});

describeShell('BusyBox as the whole userland', async () => {
  const { target, close } = await fleetTarget(fleet, 'h3', { become: asRoot });
  const install = sh`cat >/busybox && chmod 755 /busybox &&
    for name in $(/busybox --list); do /busybox ln -sf /busybox "/usr/bin/$name"; done`;
  await target.change(install, { stdin: readFileSync('/usr/bin/busybox') });
  await close();
  return fleetTarget(fleet, 'h3');
});
